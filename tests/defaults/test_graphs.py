"""Graph models with no arguments, beside what their users would otherwise do."""

import numpy as np
import pytest
from scipy import ndimage
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import f1_score

from benchmarks import corpora
from structlearn import Graph, GraphLabeler
from tests.defaults.networks import blobs, communities, halves


def only(labels, known):
    return [label if is_known else None for label, is_known in zip(labels, known, strict=True)]


def test_the_log_loss_on_loops_is_never_negative_and_is_as_good_as_the_hinge():
    train, test = halves(8, 0), halves(20, 1)
    log, hinge, default = (GraphLabeler(loss).fit(*train) for loss in ("log", "hinge", "auto"))
    assert min(entry["objective"] for entry in log.history_) > 0
    assert min(log.score(*test), default.score(*test)) > hinge.score(*test) - 0.03 > 0.9
    likeliest = [own.argmax(axis=1) for own in log.predict_proba(test[0])]
    np.testing.assert_array_equal(log.predict(test[0]), likeliest)


@pytest.mark.parametrize("seed", [0, 2])
def test_small_faint_objects_are_found_as_a_blur_finds_them(seed):
    (X, y), (X_test, y_test) = blobs(8, seed), blobs(12, seed + 1)

    def f1_of_blur(width):
        train, test = (
            np.reshape(
                [ndimage.gaussian_filter(g.nodes.reshape(40, 40), width) for g in own], (-1, 1)
            )
            for own in (X, X_test)
        )
        return f1_score(
            np.ravel(y_test), LogisticRegression().fit(train, np.ravel(y)).predict(test)
        )

    found = GraphLabeler().fit(X, y).predict(X_test)
    assert (
        f1_score(np.ravel(y_test), np.ravel(found)) > 0.8 * max(map(f1_of_blur, (1.5, 2, 3))) > 0.3
    )


@pytest.mark.parametrize(("n_labels", "alike"), [(4, 0.85), (8, 0.85), (2, 0.1)])
@pytest.mark.parametrize("unit", [(1, 0), (1e-4, 0), (1e3, 1e6)], ids=["plain", "tiny", "huge"])
def test_few_known_labels_on_one_network(n_labels, alike, unit):
    graph, labels = communities(600, 0, n_labels, alike)
    known = np.arange(600) < 60
    alone = LogisticRegression().fit(graph.nodes[known], labels[known]).predict(graph.nodes)
    X, y = [Graph(graph.nodes * unit[0] + unit[1], graph.edges)], [only(labels, known)]
    (found,) = GraphLabeler().fit(X, y).predict(X, allowed=y)
    assert found[known].tolist() == labels[known].tolist()
    assert np.mean(found == labels, where=~known) > np.mean(alone == labels, where=~known) + 0.2


def test_edges_that_say_nothing_do_no_harm():
    (graph, labels), (other, truth) = (communities(600, seed, alike=0.25) for seed in (0, 1))
    alone = LogisticRegression().fit(graph.nodes, labels).score(other.nodes, truth)
    assert GraphLabeler().fit([graph], [labels]).score([other], [truth]) > alone - 0.03


@pytest.mark.parametrize("width", [0, 300])
def test_known_labels_spread_where_features_are_useless(width):
    graph, labels = communities(600, 0)
    nodes = np.column_stack([np.ones(600), np.random.default_rng(1).normal(size=(600, width))])
    X, y = [Graph(nodes, graph.edges)], [only(labels, np.arange(600) < 150)]
    assert np.mean(GraphLabeler().fit(X, y).predict(X, allowed=y)[0][150:] == labels[150:]) > 0.9


def test_class_weights_and_costs_move_the_decision():
    train, (X, y) = blobs(4, 0), blobs(4, 1)
    plain, weighted, costed, both = (
        GraphLabeler(**arguments).fit(*train)
        for arguments in (
            {},
            {"class_weight": {1: 10}},
            {"cost": {(1, 0): 10}},
            {"class_weight": {1: 10}, "decode": "min_cost"},
        )
    )
    cheapest = np.array(plain.predict_proba(X))[..., 1] > 1 / 11
    np.testing.assert_array_equal(costed.predict(X), cheapest)
    np.testing.assert_array_equal(both.predict(X), cheapest)
    assert np.vdot(weighted.predict(X), y) > 1.2 * np.vdot(plain.predict(X), y) > 0


def test_one_unknown_label_leaves_the_hinge_near_its_optimum():
    """One graph is one example, so sgd has a single step an epoch to choose its rate by."""
    rng, labels = np.random.default_rng(0), np.arange(61) % 4
    graph = Graph((rng.random((61, 400)) < 0.03).astype(float), [[0, 4], [1, 5]])
    whole = GraphLabeler("hinge").fit([graph.subgraph(np.arange(61) < 60)], [labels[:60]])
    partial = GraphLabeler("hinge", max_iter=5000).fit([graph], [[*labels[:60], None]])
    assert partial.solver_ == "sgd"
    assert partial.objective_ == pytest.approx(whole.objective_, rel=0.05)


def test_the_citation_network(data_dir):
    graph, labels, parts = corpora.cora_network()
    y = [only(labels, np.isin(np.arange(len(labels)), parts["train"]))]
    (found,) = GraphLabeler().fit([graph], y).predict([graph], allowed=y)
    assert (found == labels)[parts["test"]].mean() >= 0.77


def test_street_scenes(data_dir):
    (X, y), (X_test, y_test) = corpora.superpixels()
    alone = LogisticRegression(max_iter=1000).fit(np.vstack([g.nodes for g in X]), np.hstack(y))
    baseline = alone.score(np.vstack([g.nodes for g in X_test]), np.hstack(y_test))
    assert GraphLabeler().fit(X, y).score(X_test, y_test) > baseline + 0.01
