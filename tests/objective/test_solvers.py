import numpy as np
import pytest

from structlearn.losses import LOSSES
from structlearn.objective.objective import Penalty
from structlearn.solvers import SOLVERS
from structlearn.solvers.driver import minimise
from structlearn.structures import STRUCTURES
from tests.toy import random_objective

pytestmark = pytest.mark.parametrize("structure", STRUCTURES.values())


def solve(objective, name, max_iter=2000, tol=1e-12):
    start = np.zeros(objective.n_weights)
    return minimise(SOLVERS[name](objective, start, tol, np.random.default_rng(0)), max_iter)


@pytest.mark.parametrize("penalty", [Penalty(0, 0.5), Penalty(0.4, 0), Penalty(0.3, 0.1)])
def test_lbfgs_meets_the_conditions_of_an_optimum(structure, penalty):
    with random_objective(structure(4), LOSSES["log"](), penalty, n_examples=40) as objective:
        result = solve(objective, "lbfgs")
        weights, gradient = result.weights, np.empty(objective.n_weights)
        objective.value_and_gradient(weights, gradient)
    assert result.warning is None
    moved = weights != 0
    np.testing.assert_allclose(gradient[moved], -penalty.l1 * np.sign(weights[moved]), atol=1e-4)
    assert (np.abs(gradient[~moved]) <= penalty.l1 + 1e-4).all()


def test_lazy_averaging_equals_the_mean_of_all_the_perceptron_weights(structure):
    with random_objective(structure(4), LOSSES["perceptron"](), n_examples=30) as objective:
        result = solve(objective, "averaged_perceptron", max_iter=3)
        rng, weights, visited = np.random.default_rng(0), np.zeros(objective.n_weights), []
        gradient = np.empty_like(weights)
        for example in np.concatenate([rng.permutation(30) for _ in range(3)]):
            objective.sum_losses(np.array([example]), objective.team.spaces[0], weights, gradient)
            weights = weights - gradient
            visited.append(weights)
    np.testing.assert_allclose(result.weights, np.mean(visited, axis=0), atol=1e-10)
