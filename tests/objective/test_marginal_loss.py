import itertools

import numpy as np
import pytest
from scipy.special import softmax

from structlearn.losses.cost import Cost
from structlearn.losses.marginal import Marginal
from structlearn.structures.graph import Pairwise
from structlearn.structures.workspace import Workspace
from tests.structures.test_graph import example

TREE = [(0, 1), (2, 1), (1, 3), (4, 3)]
LOOPS = [*TREE, (0, 2), (4, 0), (2, 3), (5, 4)]
POSSIBLE = np.vstack([np.eye(3, dtype=bool), [True, True, True], [True, False, True]])
GOLD = np.array([0, 3, 4, 2, 1, 1], np.int32)
"""Among single labels, an unknown one and a set."""
COSTS = np.array([[0, 1, 1], [3, 0, 3], [2, 2, 0.0]])


def problem(edges, sharing, n_labels=3):
    graph, rng = Pairwise(n_labels, sharing, scheme="unrolled"), np.random.default_rng(0)
    shape, blank = example(graph, 6, edges)
    space = Workspace(graph, 6, len(blank), len(edges), 2)
    space.n_parts = len(blank)

    def evaluate(loss, theta):
        space.theta[:] = theta
        return loss.evaluate(graph, shape, GOLD, space), space.delta.copy()

    return graph, shape, blank + rng.normal(size=len(blank)), evaluate


@pytest.mark.parametrize("sharing", ["directed", "symmetric", "associative"])
@pytest.mark.parametrize("edges", [TREE, LOOPS, []])
@pytest.mark.parametrize(("n_labels", "hints"), [(3, False), (3, True), (9, False)])
def test_the_gradient_is_that_of_finite_differences(edges, sharing, n_labels, hints):
    _, _, theta, evaluate = problem(edges, sharing, n_labels)
    loss = Marginal(Cost(COSTS, POSSIBLE) if n_labels == 3 else Cost(1 - np.eye(9)))
    loss.gives_hints = hints
    gradient = evaluate(loss, theta)[1]
    assert not gradient[theta == -np.inf].any()
    for step in 1e-6 * np.random.default_rng(1).normal(size=(5, len(theta))):
        change = evaluate(loss, theta + step)[0] - evaluate(loss, theta - step)[0]
        assert change / 2 == pytest.approx(gradient @ step, rel=1e-6)


def test_on_a_forest_it_is_the_log_loss_of_enumerated_marginals():
    graph, shape, theta, evaluate = problem(TREE, "directed")
    outputs = np.array(list(itertools.product(range(3), repeat=6)), np.int32)
    chances = softmax([graph.add_parts(shape, y, theta, 0.0, theta) for y in outputs])
    marginals = np.einsum("o,onl->nl", chances, np.eye(3)[outputs])
    expected = -np.log((marginals * POSSIBLE[GOLD]).sum(axis=1)).sum()
    assert evaluate(Marginal(Cost(1 - np.eye(3), POSSIBLE)), theta)[0] == pytest.approx(expected)
