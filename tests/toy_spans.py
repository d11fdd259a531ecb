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
