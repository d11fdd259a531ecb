"""A small seeded problem of segmenting."""

import numpy as np


def segmented_words(n_sequences, seed=0):
    """A word tells its span's label and its place there. Spans of one label often touch."""
    rng, X, y = np.random.default_rng(seed), [], []
    for _ in range(n_sequences):
        words, spans = [], []
        for label in rng.choice(["A", "B", "O"], rng.integers(2, 5)).tolist():
            length = int(rng.integers(1, 4))
            if label != "O":
                spans.append((len(words), len(words) + length, label))
            words += [f"{label.lower()}{place}" for place in range(length)]
        X.append(words)
        y.append(spans)
    return X, y


def nested_words(n_sequences, seed=0):
    """Each span of three words has one of the other label within it, at its start or its end."""
    X, y = segmented_words(n_sequences, seed)
    for spans in y:
        for start, stop, label in [span for span in spans if span[1] - span[0] == 3]:
            spans.append((start, start + 1, "B") if label == "A" else (start + 1, stop, "A"))
        spans.sort(key=lambda span: (span[0], -span[1]))
    return X, y


def nestings(n_tokens, labels, max_length):
    """Every set of labelled spans of which no two cross or have the same ends, outer ones first."""
    found = [[]]
    for start in range(n_tokens):
        for stop in range(min(start + max_length, n_tokens), start, -1):
            fitting = [y for y in found if not any(s < start < e < stop for s, e, _ in y)]
            found += [[*y, (start, stop, label)] for y in fitting for label in labels]
    return found
