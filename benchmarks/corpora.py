"""The corpora that benchmarks and real-data tests use, from the folder in STRUCTLEARN_DATA."""

import os
import re
from pathlib import Path

import numpy as np
import pandas as pd

from structlearn import Graph
from structlearn.formats import open_corpus
from structlearn.formats.text import read_lines
from tests.features.plain_views import VIEWS

EWT, LATIN = "ud_english_ewt/en_ewt", "ud_latin_perseus/la_perseus"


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
    """Word forms and one column of labels, such as `treebank(EWT, "dev")`."""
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


def word_features(words):
    """What CRFsuite's users make of plain words: the word, its shape and ends, and neighbours."""
    lowered, shapes = [word.lower() for word in words], list(map(VIEWS["shape"], words))

    def features(at):
        word = lowered[at]
        names = ["bias", f"word={word}", f"shape={shapes[at]}"]
        names += [f"start={word[:n]}" for n in (1, 2, 3) if len(word) >= n]
        names += [f"end={word[-n:]}" for n in (1, 2, 3, 4) if len(word) >= n]
        near = [step for step in (-2, -1, 1, 2) if 0 <= at + step < len(words)]
        names += [f"word{step}={lowered[at + step]}" for step in near]
        return names + [f"shape{step}={shapes[at + step]}" for step in near]

    return [features(at) for at in range(len(words))]


def built_in_features(words):
    """Ours, written out as a user of CRFsuite would, with each view made once for a word."""
    before, after = ["_B-2", "_B-1"], ["_B+1", "_B+2"]
    lower, shape, end2, end3 = (
        [*before, *map(VIEWS[view], words), *after]
        for view in ("lower", "shape", "ending2", "ending3")
    )

    def features(at, word):
        names = ["bias", f"text={word}", f"long_shape={VIEWS['long_shape'](word)}"]
        for n in range(1, min(len(word), 6)):
            names += [f"prefix{n}={lower[at][:n]}", f"suffix{n}={lower[at][-n:]}"]
        return [
            *names,
            *(f"-2={lower[at - 2]}", f"-1={lower[at - 1]}", f"0={lower[at]}"),
            *(f"1={lower[at + 1]}", f"2={lower[at + 2]}"),
            *(f"s-1={shape[at - 1]}", f"s0={shape[at]}", f"s1={shape[at + 1]}"),
            *(
                f"e-1={end2[at - 1]}",
                f"e1={end2[at + 1]}",
                f"f-1={end3[at - 1]}",
                f"f1={end3[at + 1]}",
            ),
            *(f"-1|0={lower[at - 1]}|{lower[at]}", f"0|1={lower[at]}|{lower[at + 1]}"),
            *(f"s-1|0={shape[at - 1]}|{shape[at]}", f"s0|1={shape[at]}|{shape[at + 1]}"),
        ]

    return [features(at, word) for at, word in enumerate(words, 2)]


def word_dicts(words):
    """The same kind of features as dicts, which is how sklearn-crfsuite's users write them."""

    def features(at):
        word = words[at]
        own = {"bias": 1.0, "lower": word.lower(), "start": word[:3]}
        own |= {"end2": word[-2:], "end3": word[-3:]}
        own |= {"upper": word.isupper(), "title": word.istitle(), "digit": word.isdigit()}
        for step in (-2, -1, 1, 2):
            if 0 <= at + step < len(words):
                other = words[at + step]
                own[f"{step}:lower"] = other.lower()
                own[f"{step}:title"], own[f"{step}:upper"] = other.istitle(), other.isupper()
            elif abs(step) == 1:
                own["BOS" if step < 0 else "EOS"] = True
        return own

    return [features(at) for at in range(len(words))]


def danish(part):
    rows = sentences(f"uner_danish/da_ddt-ud-{part}.iob2.gz")
    return column(rows, 1), column(rows, 2)


def citations():
    """Words, and the field that each is in."""
    lines = read_lines(data_path("cora_citations/tagged_references.txt.gz"))
    fields = filter(None, (re.findall(r"<(\w+)>(.*?)</\1>", line) for line in lines))
    rows = [[(word, name) for name, text in own for word in text.split()] for own in fields]
    return column(rows, 0), column(rows, 1)


def letters(*, training):
    """Handwritten words: fold 1 to train on, and the other nine to test on."""
    with np.load(data_path("ocr_letters/letters.npz")) as data:
        cuts, chosen = (
            data["lengths"].cumsum()[:-1],
            np.flatnonzero((data["folds"] == 1) == training),
        )
        X, y = np.split(data["X"].astype(float), cuts), np.split(data["y"], cuts)
    return [X[word] for word in chosen], [y[word] for word in chosen]


def _labelled_texts(name, separator):
    pairs = [line.split(separator, 1) for line in read_lines(data_path(name), "latin-1")]
    return [text for _, text in pairs], [label for label, _ in pairs]


def news(part):
    return _labelled_texts(f"reuters_r8/r8-{part}-all-terms.txt.gz", "\t")


def questions(part):
    return _labelled_texts(f"trec_questions/{part}.txt.gz", " ")


def mushrooms():
    table = pd.read_csv(data_path("mushroom/mushrooms.csv.gz"))
    return table.drop(columns="type"), table["type"]


def scene():
    """Features and rows of 0/1 labels, to train on and to test on."""
    with np.load(data_path("scene/scene.npz")) as data:
        return [(data[f"X_{part}"], data[f"y_{part}"].astype(int)) for part in ("train", "test")]


def yeast():
    """Like `scene`, with the first 1,500 rows to train on."""
    table = pd.read_csv(data_path("yeast/yeast.csv.gz")).to_numpy()
    return [(part[:, :103], part[:, 103:].astype(int)) for part in np.split(table, [1500])]


def cora_network():
    """The graph, every paper's topic, and the nodes of the usual split."""
    with np.load(data_path("cora_network/cora.npz")) as data:
        parts = {name: data[name] for name in ("train", "val", "test")}
        return Graph(data["X"], data["edges"]), data["y"], parts


def superpixels():
    """Training and test scenes, standardised. An edge has 1, and its ends' likeness in colour."""
    with np.load(data_path("camvid_superpixels/superpixels.npz")) as file:
        data = dict(file)
    mean, spread = data["nodes_train"].mean(axis=0), data["nodes_train"].std(axis=0)

    def scenes(part):
        node_cuts, edge_cuts = data[f"sizes_{part}"].cumsum(axis=0)[:-1].T
        nodes = np.split((data[f"nodes_{part}"] - mean) / spread, node_cuts)
        graphs = []
        for own, edges in zip(nodes, np.split(data[f"edges_{part}"], edge_cuts), strict=True):
            likeness = np.exp(-(np.diff(own[edges, :3], axis=1) ** 2).sum(axis=(1, 2)))
            graphs.append(Graph(own, edges, np.column_stack([np.ones(len(edges)), likeness])))
        return graphs, np.split(data[f"y_{part}"], node_cuts)

    return scenes("train"), scenes("test")
