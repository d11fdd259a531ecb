"""A small invented treebank with running text, multiword tokens and morphology."""

import numpy as np

NOUNS = ["dog", "cat", "bird", "fox", "hen", "goat", "duck", "crab"]
VERBS = ["like", "chase", "see", "help", "fear", "greet"]


def sentence(rng):
    """Its text, and the cells of its rows from the ID on."""
    subject, verb, thing = rng.choice(NOUNS), rng.choice(VERBS), rng.choice(NOUNS)
    denies, stop = rng.random() < 0.4, rng.choice([".", "!"])
    head = 4 if denies else 2
    words = [(f"{subject.title()}s", subject, "NOUN", "NNS", "Number=Plur", head, "nsubj")]
    if denies:
        words += [
            ("do", "do", "AUX", "VBP", "_", 4, "aux"),
            ("n't", "not", "PART", "RB", "_", 4, "advmod"),
        ]
    words.append((verb, verb, "VERB", "VB", "VerbForm=Fin", 0, "root"))
    words.append((f"{thing}s", thing, "NOUN", "NNS", "Number=Plur", head, "obj"))
    words.append((stop, stop, "PUNCT", ".", "_", head, "punct"))
    rows = [
        [str(at), *map(str, word), "_", "SpaceAfter=No" if at == len(words) - 1 else "_"]
        for at, word in enumerate(words, 1)
    ]
    if denies:
        rows.insert(1, ["2-3", "don't", *"_" * 8])
    denial = "don't " * denies
    return f"{words[0][0]} {denial}{verb} {thing}s{stop}", rows


def treebank(n, seed=0, blank=()):
    """As CoNLL-U, with the fields at the places `blank` left empty."""
    rng, blocks = np.random.default_rng(seed), []
    for number in range(n):
        text, rows = sentence(rng)
        lines = ["\t".join("_" if at in blank else x for at, x in enumerate(row)) for row in rows]
        opening = ["# newpar"] * (number % 5 == 0) + [f"# sent_id = {number}", f"# text = {text}"]
        blocks.append("\n".join([*opening, *lines, "", ""]))
    return "".join(blocks)
