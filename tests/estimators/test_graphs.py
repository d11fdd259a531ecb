import doctest
import itertools
import pickle

import numpy as np
import pytest
from scipy import sparse
from sklearn.model_selection import cross_val_score

from structlearn import Graph, GraphLabeler, SequenceTagger, load
from structlearn.estimators import graph_labeler
from structlearn.graphs import grid_edges, neighbour_edges
from structlearn.pointclouds import scan_graph, spatial_blocks


def images(count, shape=(4, 4), n_labels=3, seed=0):
    """Two regions of one label each, seen through noise."""
    rng, (edges, directions) = np.random.default_rng(seed), grid_edges(shape)
    y = [
        np.where(
            np.arange(np.prod(shape)) < rng.integers(np.prod(shape)),
            *rng.integers(n_labels, size=2),
        )
        for _ in range(count)
    ]
    return [
        Graph(
            np.eye(n_labels)[own] + 0.6 * rng.normal(size=(len(own), n_labels)), edges, directions
        )
        for own in y
    ], y


X, y = images(25)
X_new, y_new = images(40, seed=1)
ALONE = np.mean(
    [graph.nodes.argmax(axis=1) == labels for graph, labels in zip(X_new, y_new, strict=True)]
)


def test_the_docstring_example():
    assert doctest.testmod(graph_labeler) == (0, 4)


@pytest.mark.parametrize("edges", [{}, {"directed": True}, {"associative": True}])
@pytest.mark.parametrize(
    ("loss", "solver"),
    [
        *itertools.product(
            ["marginal", "log", "softmax_margin", "perceptron", "hinge", "ramp"], ["auto"]
        ),
        ("marginal", "sgd"),
        *itertools.product(["hinge"], ["cutting_plane", "sgd", "mira", "arow", "voted_perceptron"]),
    ],
)
def test_neighbours_help_under_every_loss(loss, solver, edges, tmp_path):
    labeler = GraphLabeler(loss, solver=solver, tol=2e-2, **edges).fit(X, y)
    assert labeler.score(X_new, y_new) > ALONE + 0.05
    assert not labeler.exact_
    assert not any("gap" in entry for entry in labeler.history_)
    if "associative" in edges:
        assert labeler.edge_coef_.min() == 0
    labeler.save(tmp_path / "model")
    np.testing.assert_array_equal(load(tmp_path / "model").predict(X_new), labeler.predict(X_new))


@pytest.mark.parametrize(
    ("loss", "tol"), [("log", 1e-9), ("softmax_margin", 1e-9), ("risk", 1e-9), ("hinge", 1e-6)]
)
def test_a_path_is_a_chain(loss, tol):
    paths, labels = images(20, (6,))
    labeler = GraphLabeler(loss, directed=True, l2=1, tol=tol).fit(paths, labels)
    tagger = SequenceTagger(loss, boundaries=False, l2=1, tol=tol).fit(
        [path.nodes for path in paths], labels
    )
    assert labeler.exact_
    assert labeler.objective_ == pytest.approx(tagger.objective_, rel=1e-5)
    np.testing.assert_allclose(
        labeler.edge_coef_[0],
        tagger._model.layout.to_matrices(tagger._model.weights)["transitions"],
        atol=0.02,
    )


def test_all_solvers_keep_to_the_bounds_and_find_one_optimum():
    """The second edge feature marks edges whose ends differ, so its weights would be negative."""
    graphs, labels = images(20, (5,), n_labels=2)
    for graph, own in zip(graphs, labels, strict=True):
        graph.edge_features = np.column_stack([np.ones(4), np.diff(own) != 0])
    cases = {"log": ["lbfgs", "sdca", "sgd"], "hinge": ["frank_wolfe", "cutting_plane", "sgd"]}
    for loss, solvers in cases.items():
        fitted = [
            GraphLabeler(
                loss, associative=True, solver=name, l2=2, tol=1e-3 if name == "sgd" else 1e-7
            ).fit(graphs, labels)
            for name in solvers
        ]
        for labeler, slack in zip(fitted, (0, 1e-5, 1e-2), strict=True):
            assert labeler.objective_ == pytest.approx(fitted[0].objective_, rel=slack)
            np.testing.assert_allclose(labeler.edge_coef_[1], 0, atol=1e-9)
            assert labeler.edge_coef_[0].trace() > 0


def test_the_relaxation_trains_to_the_optimum_of_exact_cuts():
    graphs, labels = images(4, (3, 3), n_labels=2)
    cuts, relaxed = (
        GraphLabeler("hinge", associative=True, inference=name, tol=1e-4).fit(graphs, labels)
        for name in ("auto", "lp")
    )
    assert cuts.exact_
    assert "gap" in cuts.history_[-1]
    assert relaxed.objective_ == pytest.approx(cuts.objective_, rel=2e-4)
    np.testing.assert_array_equal(
        pickle.loads(pickle.dumps(relaxed)).predict(graphs), cuts.predict(graphs)
    )


def test_one_large_graph():
    (graph,), (labels,) = images(1, (40, 40), seed=3)
    held = np.arange(1600) % 40 >= 30
    labeler = GraphLabeler("hinge", associative=True).fit(
        [graph.subgraph(~held)], [labels[~held]], X_val=[graph.subgraph(held)], y_val=[labels[held]]
    )
    assert labeler.solver_ == "cutting_plane"
    assert min(entry["objective"] for entry in labeler.history_) >= 0
    assert labeler.score([graph], [labels]) > 0.97


def test_forms_of_nodes_and_empty_graphs():
    expected = GraphLabeler("log").fit(X, y).objective_
    for form in (
        sparse.csr_array,
        lambda nodes: [dict(zip("abc", row, strict=True)) for row in nodes],
    ):
        graphs = [
            Graph(form(graph.nodes), graph.edges.tolist(), graph.edge_features) for graph in X
        ]
        labeler = GraphLabeler("log").fit([*graphs, Graph([], [])], [*y, []])
        assert labeler.objective_ == pytest.approx(expected, rel=1e-3)
    assert [len(labels) for labels in labeler.predict([Graph([], []), Graph([{"a": 1}], [])])] == [
        0,
        1,
    ]
    assert cross_val_score(GraphLabeler("perceptron"), X, y, cv=3).mean() > 0.7


def test_a_warm_start_moves_pair_weights_with_their_labels():
    pair = [Graph(np.eye(2), [[0, 1]])]
    labeler = GraphLabeler("log", directed=True, warm_start=True).fit(pair, [["b", "d"]])
    before = labeler.edge_coef_
    labeler.set_params(solver="sgd", solver_options={"rate": 1e-12}).fit(pair, [["a", "c"]])
    np.testing.assert_allclose(labeler.edge_coef_[:, 1::2, 1::2], before, atol=1e-9)


NODES = np.eye(3)


@pytest.mark.parametrize(
    ("graph", "arguments", "message"),
    [
        (Graph(NODES, [[0, 1], [1, 3]]), {}, r"example 1, edge 1: \[1, 3\] is out of range"),
        (Graph(NODES, [[-1, 1]]), {}, "out of range"),
        (Graph(NODES, [[2, 2]]), {}, "example 1, edge 0: .* joins a node to itself"),
        (Graph(NODES, [[0, 1, 2], [1, 2, 0]]), {}, r"shape \(edges, 2\)"),
        (Graph(NODES, [[0, 1.5]]), {}, "pairs of node numbers"),
        (
            Graph(NODES, [[0, 1]], [-1.0]),
            {"associative": True},
            "example 1, edge 0.*not be negative",
        ),
        (Graph(NODES, [[0, 1]], [np.nan]), {}, "example 1, edge 0, column 0"),
        (Graph(NODES, [[0, 1]], [1.0, 2.0]), {}, "1 edges, but edge_features has shape"),
        (Graph(NODES, [[0, 1]], [[1.0, 2.0]]), {}, "2 edge features, but the model has 1"),
        (Graph(NODES * np.nan, []), {}, "example 1, node 0, column 0"),
        (Graph(NODES, [[0, 1], [1, 0]]), {}, "example 1, edge 1: .* List each edge once"),
        (Graph(np.ones((3, 1, 3)), []), {}, "Reshape them"),
        ((NODES, [[0, 1]]), {}, "list of Graph"),
        (Graph(NODES, [[0, 1], [1, 2], [2, 0]]), {"loss": "risk"}, "needs exact marginals"),
        (
            Graph(NODES, [[0, 1], [1, 2], [2, 0]]),
            {"loss": "log", "decode": "min_cost"},
            "needs exact marginals",
        ),
        (Graph(NODES, []), {"loss": "hinge", "cost": "zero_one"}, "two best outputs"),
        (Graph(NODES, []), {"cost": "zero_one"}, "counts single nodes"),
        (Graph(NODES, []), {"loss": "log", "inference": "lp"}, "hinge loss only"),
        (Graph(NODES, []), {"solver": "frank_wolfe", "inference": "lp"}, "fractional"),
        (Graph(NODES, []), {"associative": True, "directed": True}, "no direction"),
    ],
)
def test_bad_input(graph, arguments, message):
    with pytest.raises(ValueError, match=message):
        GraphLabeler(**arguments).fit([Graph(NODES, [[0, 1]]), graph], [[0, 1, 2]] * 2)


@pytest.mark.parametrize("method", ["predict", "predict_proba", "explain", "score"])
def test_edges_in_both_directions_are_refused_after_training_too(method):
    labeler = GraphLabeler().fit([Graph(NODES, [[0, 1]])], [[0, 1, 2]])
    twice = Graph(NODES, [[0, 1], [1, 0]])
    arguments = {"explain": [twice], "score": [[twice], [[0, 1, 2]]]}.get(method, [[twice]])
    with pytest.raises(ValueError, match="List each edge once"):
        getattr(labeler, method)(*arguments)


def test_a_subgraph_renumbers_good_edges_and_refuses_bad_ones():
    mask = np.array([False, True, True])
    assert Graph(NODES, [[0, 1], [2, 1]]).subgraph(mask).edges.tolist() == [[1, 0]]
    with pytest.raises(ValueError, match="out of range"):
        Graph(NODES, [[1, -1]]).subgraph(mask)
    with pytest.raises(ValueError, match="one entry for each node"):
        Graph(NODES, []).subgraph(mask[1:])


def test_a_large_edge_feature_is_named():
    with pytest.warns(UserWarning, match="'edge feature 0' has values as large"):
        labeler = GraphLabeler(solver="perceptron").fit(
            [Graph(NODES, [[0, 1]], [1e9])], [[0, 0, 1]]
        )
    assert labeler.coef_.shape == (2, 3)


def test_grids():
    edges, directions = grid_edges((2, 3))
    assert edges.tolist() == [[0, 3], [1, 4], [2, 5], [0, 1], [1, 2], [3, 4], [4, 5]]
    assert directions.argmax(axis=1).tolist() == [0, 0, 0, 1, 1, 1, 1]
    assert grid_edges((2, 2), diagonals=True)[0][4:].tolist() == [[0, 3], [1, 2]]
    assert len(grid_edges((3, 3, 3))[0]) == 54


def test_neighbours():
    assert neighbour_edges([[0.0], [1.0], [3.0], [3.0]], 1).tolist() == [[0, 1], [2, 3]]
    assert neighbour_edges([[0.0]]).shape == (0, 2)


def test_a_scan_tells_ground_from_a_pole_wherever_it_lies():
    rng = np.random.default_rng(0)
    ground = np.column_stack([rng.random((600, 2)) * 10, rng.normal(size=600) / 100])
    pole = [5, 5, 0] + rng.normal(size=(60, 3)) / 100 + np.outer(np.linspace(0.5, 5, 60), [0, 0, 1])
    points, labels = np.vstack([ground, pole]), np.repeat(["ground", "pole"], [600, 60])
    graph, moved = scan_graph(points), scan_graph(points + np.array([120_000, 485_000, 3]))
    np.testing.assert_allclose(moved.nodes, graph.nodes, atol=1e-5)
    for features in (graph.nodes, graph.edge_features):
        assert 0 <= features.min() <= features.max() <= 1
    assert GraphLabeler(associative=True).fit([graph], [labels]).score([moved], [labels]) == 1
    assert np.unique(spatial_blocks(points, 5)).tolist() == [0, 1, 2, 3]
    flat = points * [1, 1, 0]
    np.testing.assert_allclose(
        scan_graph(flat[::-1]).nodes[::-1, -6:], scan_graph(flat).nodes[:, -6:]
    )
    assert np.isfinite(scan_graph(points[:1]).nodes).all()
    with pytest.raises(ValueError, match="x, y, z"):
        scan_graph(points[:, :2])


def test_sgd_finds_the_optimum_of_the_default_loss_on_large_graphs():
    large = images(2, (16, 16), seed=2)
    best, found = (GraphLabeler(solver=solver).fit(*large) for solver in ("lbfgs", "sgd"))
    assert found.objective_ < 1.2 * best.objective_


@pytest.mark.parametrize("seed", range(3))
def test_a_stream_of_large_graphs_keeps_what_fit_has_learnt(seed):
    model = GraphLabeler().fit(*images(8, (16, 16), seed=7))
    for graph, labels in zip(*images(15, (16, 16), seed=seed), strict=True):
        model.partial_fit([graph], [labels])
    assert model.score(*images(10, (16, 16), seed=9)) > 0.97


def with_gaps(labels):
    return [None, *labels[1:].tolist()]


def test_a_graph_of_weight_zero_does_not_change_the_loss():
    first = next(at for at, labels in enumerate(y) if len(set(labels)) > 1)
    graph, labels = X[first], with_gaps(y[first])
    alone = GraphLabeler().fit([graph], [labels])
    beside = GraphLabeler().fit([graph, graph], [labels, y[first]], sample_weight=[1, 0])
    np.testing.assert_allclose(beside.edge_coef_, alone.edge_coef_, atol=1e-6)


def test_a_source_has_the_loss_of_the_whole(monkeypatch):
    monkeypatch.setattr("structlearn.formats.batches.SITES_AT_ONCE", 16)
    labels = list(map(with_gaps, y[:6]))
    whole = GraphLabeler().fit(X[:6], labels)
    in_parts = GraphLabeler().fit(list(zip(X[:6], labels, strict=True)))
    np.testing.assert_allclose(in_parts.edge_coef_, whole.edge_coef_, atol=1e-6)
