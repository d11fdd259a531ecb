"""The corpora that benchmarks and real-data tests use, from the folder in STRUCTLEARN_DATA."""

import os
import re
from pathlib import Path

from structlearn.formats.corpus import open_corpus


def data_path(name):
    if "STRUCTLEARN_DATA" not in os.environ:
        raise SystemExit("Set STRUCTLEARN_DATA to the folder of corpora: see docs/benchmarks.md.")
    return Path(os.environ["STRUCTLEARN_DATA"], name)


def sentences(name):
    return [sentence.rows for sentence in open_corpus(data_path(name)) if sentence.rows]


def column(rows, index):
    return [[cells[index] for cells in sentence] for sentence in rows]


def chunking(part):
    """Tokens as [word, tag], and their chunk labels."""
    rows = sentences(f"conll2000/{part}.txt.gz")
    return [[cells[:2] for cells in sentence] for sentence in rows], column(rows, 2)


def chunking_template():
    return data_path("conll2000/chunking.template").read_text()


def treebank(name, part, label_column=3):
    """Word forms and one column of labels, such as `treebank("ud_english_ewt/en_ewt", "dev")`."""
    rows = sentences(f"{name}-ud-{part}.conllu.gz")
    return column(rows, 1), column(rows, label_column)


def feature_lists(X):
    """The chunking template as CRFsuite's users make it: nothing past the ends, and BOS and EOS."""
    templates = [
        (line[:4], [(int(row), int(col)) for row, col in re.findall(r"\[(-?\d),(\d)\]", line)])
        for line in chunking_template().splitlines()
        if line.startswith("U")
    ]

    def features(tokens, at):
        names = [
            name + "/".join(tokens[at + row][col] for row, col in cells)
            for name, cells in templates
            if all(0 <= at + row < len(tokens) for row, _ in cells)
        ]
        return names + ["__BOS__"] * (at == 0) + ["__EOS__"] * (at == len(tokens) - 1)

    return [[features(tokens, at) for at in range(len(tokens))] for tokens in X]
