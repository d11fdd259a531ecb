"""Label a laser scan with an SVM, a voted SVM and an associative Markov network.

    python examples/laser_scans.py TRAIN.csv.gz TEST.csv.gz [picture.png]

The files have the columns x, y, z, intensity, return_number, number_of_returns and label. The three
models are those of Anguelov and others, "Discriminative Learning of Markov Random Fields for
Segmentation of 3D Scan Data" (2005), and see the same features. Needs Matplotlib.
"""

import sys
import time

import numpy as np
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from scipy.spatial import KDTree

from structlearn import Graph, GraphLabeler, LinearClassifier
from structlearn.errors import InputError
from structlearn.files import read_table
from structlearn.pointclouds import scan_graph, spatial_blocks

COLUMNS = ("x", "y", "z", "intensity", "return_number", "number_of_returns", "label")
PENALTIES = (1000, 100, 10, 1)
VOTERS = (5, 10, 20, 40)
CLASSES = {1: ("other", "#2a9d6f"), 2: ("ground", "#c9b48a"), 6: ("building", "#4468b0")}


def read_scan(path):
    table = read_table(path, numbers=COLUMNS)
    points = np.column_stack([table[axis] for axis in "xyz"])
    graph = scan_graph(points)
    echoes = [table["number_of_returns"] > 1, table["return_number"] < table["number_of_returns"]]
    nodes = np.column_stack([graph.nodes, np.tanh(table["intensity"] / 100), *echoes])
    return points, Graph(nodes, graph.edges, graph.edge_features), table["label"].astype(int)


def fit_svm(graph, labels, l2):
    svm = LinearClassifier("hinge", l2=l2, fit_intercept=False, tol=1e-2).fit(graph.nodes, labels)
    return lambda other: svm.predict(other.nodes)


def fit_network(graph, labels, l2):
    network = GraphLabeler("hinge", associative=True, l2=l2).fit([graph], [labels])
    return lambda other: network.predict([other])[0]


def vote(points, labels, n_voters):
    classes, heard = np.unique(labels), labels[KDTree(points).query(points, n_voters)[1]]
    return classes[(heard[:, :, None] == classes).sum(axis=1).argmax(axis=1)]


def train(points, graph, labels):
    """Choose each model's setting on a third of the scan's squares, then train on all of it."""
    held = spatial_blocks(points, size=13) % 3 == 0
    inner, outer = graph.subgraph(~held), graph.subgraph(held)
    models = {}
    for name, fit in (("SVM", fit_svm), ("network", fit_network)):
        started = time.perf_counter()
        answers = {l2: fit(inner, labels[~held], l2)(outer) for l2 in PENALTIES}
        l2 = max(PENALTIES, key=lambda l2: np.mean(answers[l2] == labels[held]))
        models[name] = fit(graph, labels, l2)
        print(f"{name}: l2={l2}, tuned and trained in {time.perf_counter() - started:.0f} s")
        if name == "SVM":
            n_voters = max(
                VOTERS, key=lambda n: np.mean(vote(points[held], answers[l2], n) == labels[held])
            )
    return models, n_voters


def draw(points, labels, predictions, path):
    figure = Figure(figsize=(16, 4.8), layout="constrained")
    order = points[:, 2].argsort()
    panels = {"survey": labels} | predictions
    for axes, (name, found) in zip(figure.subplots(1, 4), panels.items(), strict=True):
        colours = np.array([CLASSES.get(label, ("", "grey"))[1] for label in found])
        axes.scatter(*points[order, :2].T, c=colours[order], s=3, linewidths=0)
        axes.scatter(*points[found != labels, :2].T, c="#d62728", s=3, linewidths=0)
        errors = "" if name == "survey" else f": {np.sum(found != labels):,} errors"
        axes.set(title=name + errors, aspect="equal", xticks=[], yticks=[])
    keys = [*CLASSES.values(), ("wrong", "#d62728")]
    handles = [
        Line2D([], [], marker="o", linestyle="", color=colour, label=name) for name, colour in keys
    ]
    figure.legend(handles=handles, loc="outside lower center", ncols=4, frameon=False)
    figure.savefig(path, dpi=110)


def main(train_path, test_path, picture="laser_scans.png"):
    models, n_voters = train(*read_scan(train_path))
    points, graph, labels = read_scan(test_path)
    by_svm = models["SVM"](graph)
    predictions = {
        "SVM": by_svm,
        "voted SVM": vote(points, by_svm, n_voters),
        "network": models["network"](graph),
    }
    for name, found in predictions.items():
        print(
            f"{name}: accuracy {100 * np.mean(found == labels):.2f}, "
            f"{np.sum(found != labels):,} errors"
        )
    draw(points, labels, predictions, picture)
    return labels, predictions


if __name__ == "__main__":
    if len(sys.argv) not in (3, 4):
        sys.exit(__doc__)
    try:
        main(*sys.argv[1:])
    except InputError as error:
        print(f"error: {error}", file=sys.stderr)
        sys.exit(2)
