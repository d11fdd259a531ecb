"""Small made-up treebanks."""

import numpy as np


def _word(form, upos, case=None):
    return {"form": form, "upos": upos, "feats": f"Case={case}" if case else "_"}


def clauses(count, *, scrambled=False, seed=0):
    """A verb, a subject and an object. Case marks those, and the adjectives that agree with them.

    In scrambled clauses the words come in any order, so that arcs cross.
    """
    rng, X, y = np.random.default_rng(seed), [], []
    for _ in range(count):
        words = {}
        for case, relation in (("Nom", "nsubj"), ("Acc", "obj")):
            if rng.random() < 0.7:
                words[f"{case} adjective"] = (
                    _word(f"a{rng.integers(9)}", "ADJ", case),
                    case,
                    "amod",
                )
            words[case] = (_word(f"n{rng.integers(9)}", "NOUN", case), "verb", relation)
            words.setdefault("verb", (_word(f"v{rng.integers(9)}", "VERB"), None, "root"))
        order = rng.permutation(list(words)).tolist() if scrambled else list(words)
        X.append([words[name][0] for name in order])
        y.append([([None, *order].index(words[name][1]), words[name][2]) for name in order])
    return X, y


def as_conllu(X, y):
    return "".join(
        "".join(
            f"{i}\t{word['form']}\t_\t{word['upos']}\t_\t{word['feats']}\t{head}\t{relation}\t_\t_\n"
            for i, (word, (head, relation)) in enumerate(zip(words, tree, strict=True), 1)
        )
        + "\n"
        for words, tree in zip(X, y, strict=True)
    )
