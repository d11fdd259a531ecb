"""A small file of word vectors, and words whose labels only the vectors can tell."""

import numpy as np

KINDS = {"A": 1.0, "B": -1.0}


def random_words(n, seed):
    letters = np.random.default_rng(seed).choice(list("abcdefghijklmnopqrstuvwxyz"), (n, 7))
    return list(map("".join, letters))


KNOWN, UNSEEN = (
    {kind: random_words(30, seed + at) for at, kind in enumerate(KINDS)} for seed in (0, 2)
)


def vector_lines(width=20):
    rng = np.random.default_rng(0)
    table = {word: rng.normal(size=width) for word in ("a0", "a1", "a2", "b0", "b1", "o0", "o1")}
    for kind, sign in KINDS.items():
        table |= {x: rng.normal(size=width) + 2 * sign for x in KNOWN[kind] + UNSEEN[kind]}
    return [" ".join([word, *map("{:.4f}".format, row)]) for word, row in table.items()]


def write_vectors(path):
    path.write_text("\n".join(vector_lines()) + "\n")
    return path


def sentences(words, n=40, seed=0):
    rng = np.random.default_rng(seed)
    y = rng.choice(list(KINDS), (n, 4)).tolist()
    return [[str(rng.choice(words[kind])) for kind in kinds] for kinds in y], y
