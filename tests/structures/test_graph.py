import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse
from scipy.sparse.csgraph import maximum_flow
from scipy.special import logsumexp, softmax

from structlearn.graphs import grid_edges, neighbour_edges
from structlearn.structures.base import Links
from structlearn.structures.graph import Pairwise
from structlearn.structures.graph.multilabel import ListedSets
from structlearn.structures.graph.relaxation import Relaxed
from tests.structures.suite import Case, StructureSuite

SEEDS = st.integers(0, 2**32 - 1)


def example(graph, n_nodes, edges):
    edges = np.array(edges, np.int32).reshape(-1, 2)
    shape, _ = graph.shapes(np.array([n_nodes]), Links(edges.ravel(), np.array([0, len(edges)])))
    blanks = [group.blank for group in graph.groups().values()]
    return shape, np.concatenate([np.tile(blanks[0], len(edges)), np.tile(blanks[1], n_nodes)])


class Enumerated:
    def counts(self, structure, shape, output):
        edges = shape[3 : 3 + 2 * shape[1]].reshape(-1, 2)
        pairs = np.zeros((len(edges), structure.pair_stride))
        for edge, (a, b) in enumerate(np.array(output)[edges]):
            low, high = sorted((a, b))
            parts = {
                "directed": a * structure.n_labels + b,
                "symmetric": high * (high + 1) // 2 + low,
                "associative": a,
            }
            pairs[edge, parts[structure.sharing]] = structure.sharing != "associative" or a == b
        return np.append(pairs, np.eye(structure.stride)[list(output)])


class TestForests(Enumerated, StructureSuite):
    def example(self, rng):
        n_labels, n_nodes = [(1, 3), (2, 1), (2, 7), (3, 5), (4, 4), (9, 2)][rng.integers(6)]
        sharing = rng.choice(["directed", "symmetric", "associative"])
        graph = Pairwise(n_labels, sharing, scheme=rng.choice(["bethe", "bound"]))
        names = rng.permutation(n_nodes)
        edges = [
            rng.permutation(names[[node, rng.integers(node)]])
            for node in range(1, n_nodes)
            if rng.random() < 0.85
        ]
        return (
            graph,
            *example(graph, n_nodes, edges),
            list(itertools.product(range(n_labels), repeat=n_nodes)),
        )


class TestListedSets(Enumerated, StructureSuite):
    def example(self, rng):
        n_nodes = rng.integers(3, 6)
        edges = np.column_stack(np.triu_indices(n_nodes, 1))
        outputs = list(itertools.product(range(2), repeat=n_nodes))
        shape, theta = example(Pairwise(2), n_nodes, edges)
        return ListedSets(2, n_nodes, edges, "bound"), shape, theta, outputs


class Loops(Enumerated):
    def __init__(self, graph, n_nodes):
        self.graph, self.n_nodes = graph, n_nodes

    def example(self, rng):
        ring = [(node, (node + 1) % self.n_nodes) for node in range(self.n_nodes)]
        edges = ring + [rng.permutation(self.n_nodes)[:2] for _ in range(3)]
        outputs = list(itertools.product(range(self.graph.n_labels), repeat=self.n_nodes))
        return self.graph, *example(self.graph, self.n_nodes, edges), outputs


class Fixed(Enumerated):
    def __init__(self, graph, n_nodes, edges):
        outputs = list(itertools.product(range(graph.n_labels), repeat=n_nodes))
        self.given = graph, *example(graph, n_nodes, edges), outputs

    def example(self, rng):
        return self.given


def loopy_case(graph, n_nodes, seed, change_pairs=None):
    case = Case(Loops(graph, n_nodes), seed, 1.0, 0.0)
    pairs = case.theta[: -n_nodes * graph.stride]
    if change_pairs:
        pairs[pairs > -np.inf] = change_pairs(pairs[pairs > -np.inf])
    case.scores = case.scores_under(case.theta)
    return case


def decode(case, start=None):
    output = np.full_like(case.outputs[0], -1) if start is None else start.copy()
    score = case.structure.argmax(case.shape, case.theta, output, case.work)
    assert score == pytest.approx(case.scores[case.position(output)])
    return output, score


@given(SEEDS)
def test_a_cut_is_exact_for_two_labels_from_any_start(seed):
    case = loopy_case(Pairwise(2, "associative"), 8, seed, np.abs)
    for start in (None, case.outputs[seed % 256]):
        assert decode(case, start)[1] == pytest.approx(case.scores.max())


@given(SEEDS)
def test_no_expansion_improves_on_the_result(seed):
    case = loopy_case(Pairwise(3, "associative"), 5, seed, np.abs)
    output, score = decode(case)
    for label in range(3):
        reachable = ((case.outputs == output) | (case.outputs == label)).all(axis=1)
        assert case.scores[reachable].max() == pytest.approx(score)


@pytest.mark.parametrize("inference", ["max_product", "expansion"])
def test_approximate_search_is_mostly_right_and_never_loses_its_start(inference):
    n_exact = 0
    for seed in range(40):
        case = loopy_case(Pairwise(3, inference=inference), 5, seed)
        n_exact += decode(case)[1] == pytest.approx(case.scores.max())
        assert decode(case, case.outputs[case.scores.argmax()])[1] == pytest.approx(
            case.scores.max()
        )
    assert n_exact >= (32 if inference == "max_product" else 16)


@pytest.mark.parametrize("seed", range(5))
def test_loopy_marginals_are_near_the_truth_and_are_the_gradient_of_their_log_z(seed):
    case = loopy_case(Pairwise(3), 5, seed, lambda pairs: pairs / 5)
    mu, other = np.empty_like(case.theta), np.empty_like(case.theta)
    case.structure.marginals(case.shape, case.theta, mu, case.work)
    np.testing.assert_allclose(mu, softmax(case.scores) @ case.counts, atol=0.05)
    step = 1e-5 * np.random.default_rng(seed).normal(size=len(mu))
    up, down = (
        case.structure.marginals(case.shape, case.theta + s, other, case.work)
        for s in (step, -step)
    )
    assert (up - down) / 2 == pytest.approx(mu @ step, rel=1e-4)


def log_z(case, theta):
    mu = np.empty_like(theta)
    return case.structure.marginals(case.shape, theta, mu, case.work), mu


@given(SEEDS, st.sampled_from(["directed", "associative"]))
def test_the_bound_is_above_log_z_and_convex_and_its_marginals_are_its_slope(seed, sharing):
    case = loopy_case(Pairwise(3, sharing, scheme="bound"), 5, seed)
    step = np.random.default_rng(seed).normal(size=len(case.theta))
    value, mu = log_z(case, case.theta)
    assert value >= logsumexp(case.scores)
    far, near = ([log_z(case, case.theta + s * step)[0] for s in (h, -h)] for h in (1, 0.003))
    assert np.mean(far) > value
    assert (near[0] - near[1]) / 0.006 == pytest.approx(mu @ step, abs=5e-3)


@pytest.mark.parametrize("scheme", ["bound", "unrolled"])
@pytest.mark.parametrize("scale", [720, 800_000])
def test_huge_scores_on_loops_give_probabilities(scheme, scale):
    case = loopy_case(Pairwise(3, scheme=scheme), 5, 0)
    value, mu = log_z(case, scale * case.theta)
    assert np.isfinite(value)
    np.testing.assert_allclose(mu.reshape(-1, 8)[-5:].sum(axis=1), 1)


@pytest.mark.parametrize("scheme", ["bound", "unrolled"])
def test_a_tree_that_hangs_from_a_loop_is_summed_exactly(scheme):
    graph, edges = Pairwise(2, scheme=scheme), [(0, 1), (1, 2), (1, 3), (3, 4), (4, 5), (5, 3)]
    case = Case(Fixed(graph, 6, edges), 0, 1.0, 0.0)
    case.theta.reshape(-1, 8)[3:6, :4] = 0
    expected = softmax(case.scores_under(case.theta)) @ case.counts
    np.testing.assert_allclose(log_z(case, case.theta)[1], expected, atol=1e-9)


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("scale", [1e-12, 1e-9, 1e9])
def test_the_relaxation_gives_the_same_labels_at_any_scale(seed, scale):
    case = loopy_case(Relaxed(2, "associative"), 6, seed, np.abs)
    output = np.full(6, -1, np.int32)
    case.structure.argmax(case.shape, scale * case.theta, output, case.work)
    assert output.tolist() == case.outputs[case.scores.argmax()].tolist()


@pytest.mark.parametrize("seed", range(8))
def test_the_relaxation_bounds_the_best_score_and_is_tight_for_cuts(seed):
    for graph, change in ((Relaxed(3), None), (Relaxed(2, "associative"), np.abs)):
        case = loopy_case(graph, 5, seed, change)
        mu = np.empty_like(case.theta)
        bound = graph.marginals(case.shape, case.theta, mu, case.work)
        assert bound == pytest.approx(mu[mu > 0] @ case.theta[mu > 0])
        assert bound >= case.scores.max() - 1e-9 >= decode(case)[1] - 2e-9
    assert bound == pytest.approx(decode(case)[1])


def test_a_frustrated_triangle_has_a_fractional_optimum():
    graph = Relaxed(2, "symmetric")
    shape, theta = example(graph, 3, [(0, 1), (1, 2), (2, 0)])
    theta[1 : 3 * graph.pair_stride : graph.pair_stride] = 1
    mu = np.empty_like(theta)
    assert graph.marginals(shape, theta, mu, mu) == pytest.approx(3)
    np.testing.assert_allclose(mu.reshape(-1, 8)[3:, :2], 0.5)


@pytest.mark.parametrize("seed", range(10))
def test_a_large_cut_equals_scipys_maximum_flow(seed):
    rng, n = np.random.default_rng(seed), 900
    edges = neighbour_edges(rng.random((n, 2))) if seed % 2 else grid_edges((30, 30))[0]
    rewards, costs = rng.integers(0, 8, len(edges)), rng.integers(0, 12, (n, 2))
    graph = Pairwise(2, "associative")
    shape, theta = example(graph, n, edges)
    theta.reshape(-1, 8)[:, :2] = np.vstack([np.column_stack([rewards, rewards]), -costs])
    work = np.full(graph.work_size(n, n_links=len(edges)), np.nan)
    score = graph.argmax(shape, theta, np.full(n, -1, np.int32), work)
    tails = np.concatenate([edges[:, 0], edges[:, 1], np.full(n, n), np.arange(n)])
    heads = np.concatenate([edges[:, 1], edges[:, 0], np.arange(n), np.full(n, n + 1)])
    network = sparse.csr_array(
        (np.concatenate([rewards, rewards, *costs.T]).astype(np.int32), (tails, heads)),
        (n + 2, n + 2),
    )
    assert rewards.sum() - score == maximum_flow(network, n, n + 1).flow_value
