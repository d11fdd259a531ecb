"""Graphs, kernels and sets of labels. Settings are chosen on training data only."""

import tempfile
import tracemalloc

import maxflow
import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, KFold

from benchmarks import corpora
from benchmarks.timing import report, report_ratio, timed
from examples import laser_scans
from structlearn import Graph, GraphLabeler, LinearClassifier, MultilabelClassifier, SequenceTagger
from structlearn.features import Kernel
from structlearn.graphs import grid_edges
from structlearn.pointclouds import scan_graph

SHUFFLED = KFold(3, shuffle=True, random_state=0)
TILES = [f"ahn_lidar/ahn_{tile}.csv.gz" for tile in ("2386_9702", "2397_9705")]


def _best_l2(estimator, X, y, values, n_held_out):
    """By the score on the last examples."""
    train, held_out = (X[:-n_held_out], y[:-n_held_out]), (X[-n_held_out:], y[-n_held_out:])
    return max(values, key=lambda l2: estimator.set_params(l2=l2).fit(*train).score(*held_out))


def kernels():
    (X, y), (X_test, y_test) = corpora.letters(training=True), corpora.letters(training=False)
    # The fold is sorted by word, so shuffle before holding any out.
    order = np.random.default_rng(0).permutation(len(X))
    X, y = [X[i] for i in order], [y[i] for i in order]
    for degree in (1, 2, 3):
        features = Kernel("poly", degree=degree)
        cases = {
            "independent": (LinearClassifier, np.vstack, np.concatenate, 1000),
            "chain": (SequenceTagger, list, list, 140),
        }
        for name, (kind, rows, labels, n_held_out) in cases.items():
            model = kind("hinge", features=features, tol=1e-2)
            l2 = _best_l2(
                model, rows(X), labels(y), (3, 1, 0.3) if degree > 1 else (0.3, 0.1), n_held_out
            )
            seconds, _ = timed(model.set_params(l2=l2).fit, rows(X), labels(y))
            score = 100 * model.score(rows(X_test), labels(y_test))
            report(
                f"OCR letters, {name}, degree {degree}, l2={l2}",
                f"accuracy {score:.2f}, fit {seconds:.0f} s",
            )


def _snakes(part):
    """A node sees the colours around it; an edge, its direction and the colours at its ends."""
    with np.load(corpora.data_path("snakes/snakes.npz")) as data:
        shapes, pixels, labels = (data[f"{name}_{part}"] for name in ("shapes", "X", "y"))
    colours = np.eye(5)[np.unique(pixels, axis=0, return_inverse=True)[1]]
    cuts, graphs = shapes.prod(axis=1).cumsum()[:-1], []
    for shape, own in zip(shapes, np.split(colours, cuts), strict=True):
        padded = np.pad(own.reshape(*shape, 5), ((1, 1), (1, 1), (0, 0)))
        windows = np.lib.stride_tricks.sliding_window_view(padded, (3, 3), axis=(0, 1))
        edges, directions = grid_edges(shape)
        ends = directions[:, :, None] * own[edges].reshape(len(edges), 1, 10)
        graphs.append(Graph(windows.reshape(len(own), -1), edges, ends.reshape(len(edges), -1)))
    return graphs, np.split(labels, cuts)


def snakes():
    X, y = _snakes("train")
    model = GraphLabeler("hinge", directed=True)
    l2 = _best_l2(model, X, y, (10, 3), 40)
    seconds, _ = timed(model.set_params(l2=l2).fit, X, y)
    report(
        f"Snakes, l2={l2}",
        f"accuracy {100 * model.score(*_snakes('test')):.2f}, fit {seconds:.0f} s",
    )


def graph_defaults():
    graph, labels, parts = corpora.cora_network()
    y = [np.where(np.isin(np.arange(len(labels)), parts["train"]), labels, None)]
    seconds, model = timed(GraphLabeler().fit, [graph], y, repeats=2)
    right = (model.predict([graph], allowed=y)[0] == labels)[parts["test"]]
    alone = LogisticRegression().fit(graph.nodes[parts["train"]], labels[parts["train"]])
    baseline = alone.score(graph.nodes[parts["test"]], labels[parts["test"]])
    _report_default("Cora", right.mean(), baseline, seconds)
    snakes = _snakes("train"), _snakes("test")
    for name, (train, test), directed in (
        ("CamVid", corpora.superpixels(), False),
        ("Snakes", snakes, True),
    ):
        seconds, model = timed(GraphLabeler(directed=directed).fit, *train)
        flat = [(np.vstack([own.nodes for own in X]), np.hstack(y)) for X, y in (train, test)]
        baseline = LogisticRegression(max_iter=1000).fit(*flat[0]).score(*flat[1])
        _report_default(name, model.score(*test), baseline, seconds)


def _report_default(name, score, baseline, seconds):
    figures = f"accuracy {100 * score:.2f}, logistic regression {100 * baseline:.2f}"
    report(f"{name}, default loss", f"{figures}, fit {seconds:.1f} s")


def multilabel():
    for name in ("scene", "yeast"):
        train, test = getattr(corpora, name)()
        for pairs in ("none", "tree"):
            search = GridSearchCV(
                MultilabelClassifier(pairs=pairs, tol=1e-3),
                {"l2": [10, 3, 1, 0.3, 0.1]},
                cv=SHUFFLED,
            )
            score = 100 * search.fit(*train).score(*test)
            report(f"{name}, pairs={pairs}, {search.best_params_}", f"exact match {score:.2f}")


def _peer_expansion(node_scores, edges, rewards):
    """The same moves from the same start, with PyMaxflow's cuts. Returns the energy."""
    first, second = edges.T
    every_node, every_edge = np.arange(len(node_scores)), np.arange(len(edges))

    def agreement(here, there):
        return rewards[every_edge, here] * (here == there)

    def energy(labels):
        return (
            -node_scores[every_node, labels].sum() - agreement(labels[first], labels[second]).sum()
        )

    labels, label, n_labels = node_scores.argmax(axis=1), 0, node_scores.shape[1]
    lowest, n_left = energy(labels), n_labels
    while n_left:
        neither, both = agreement(labels[first], labels[second]), rewards[:, label]
        only_first, only_second = both * (labels[second] == label), both * (labels[first] == label)
        supply = node_scores[every_node, labels] - node_scores[:, label]
        supply += np.bincount(first, neither - only_first + only_second - both, len(labels)) / 2
        supply += np.bincount(second, neither - only_second + only_first - both, len(labels)) / 2
        network, capacity = (
            maxflow.Graph[float](len(labels), len(edges)),
            (neither + both - only_first - only_second) / 2,
        )
        nodes = network.add_grid_nodes(len(labels))
        network.add_edges(first, second, capacity, capacity)
        network.add_grid_tedges(nodes, np.maximum(supply, 0), np.maximum(-supply, 0))
        network.maxflow()
        moved = np.where(network.get_grid_segments(nodes), label, labels)
        if (value := energy(moved)) < lowest:
            labels, lowest, n_left = moved, value, n_labels
        label, n_left = (label + 1) % n_labels, n_left - 1
    return lowest, energy


def scans():
    train, test = map(corpora.data_path, TILES)
    with tempfile.TemporaryDirectory() as folder:
        laser_scans.main(train, test, f"{folder}/picture.png")

    _, graph, labels = laser_scans.read_scan(train)
    seconds, network = timed(GraphLabeler("hinge", associative=True, l2=10).fit, [graph], [labels])
    report(
        "One network, l2=10",
        f"fit {seconds:.0f} s, {network.n_iter_} iterations of {network.solver_}",
    )
    points, graph, _ = laser_scans.read_scan(test)
    rewards = graph.edge_features @ network.edge_coef_.diagonal(axis1=1, axis2=2)
    problem = graph.nodes @ network.coef_.T + network.intercept_, graph.edges, rewards
    theirs, (lowest, energy) = timed(_peer_expansion, *problem, repeats=5)
    ours, (found,) = timed(network.predict, [graph], repeats=5)
    note = f"energy {energy(network.classes_.searchsorted(found)):.4f}, peer {lowest:.4f}"
    report_ratio("predict, against PyMaxflow's expansion", ours, theirs, note)

    _growth(network, points, graph)


def _growth(network, points, graph):
    """Ten copies of the scan side by side against one, in turns, so both meet the same load."""
    shifts = np.arange(10)[:, None, None] * [np.ptp(points[:, 0]), 0, 0]
    larger = scan_graph((points + shifts).reshape(-1, 3))
    larger.nodes = np.column_stack([larger.nodes, np.tile(graph.nodes[:, -3:], (10, 1))])
    seconds = [[timed(network.predict, [own])[0] for own in (larger, graph)] for _ in range(9)]
    peaks = []
    for own in (larger, graph):
        tracemalloc.start()
        network.predict([own])
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    growth = np.divide(*np.median(seconds, axis=0)), np.divide(*peaks)
    report("predict, ten times the points", f"time {growth[0]:.1f}x, memory {growth[1]:.1f}x")
