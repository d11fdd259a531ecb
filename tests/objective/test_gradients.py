import numpy as np
import pytest

from structlearn.losses import LOSSES
from structlearn.objective.objective import Penalty
from structlearn.structures import Chain
from tests.toy import STRUCTURES, random_objective, random_weights


@pytest.mark.parametrize("n_labels", [2, 5, 19])
@pytest.mark.parametrize("cost", ["matrix", "whole"])
@pytest.mark.parametrize("loss", LOSSES)
@pytest.mark.parametrize("structure", STRUCTURES)
def test_gradient_equals_finite_differences(structure, loss, cost, n_labels):
    with random_objective(structure(n_labels), loss, Penalty(l2=0.3), cost=cost) as objective:
        weights = random_weights(objective.layout) / 3
        gradient = np.empty_like(weights)
        value = objective.value_and_gradient(weights, gradient)
        assert value == pytest.approx(objective.value(weights), rel=1e-14)
        for seed in range(1, 6):
            step = 1e-6 * random_weights(objective.layout, seed)
            change = (objective.value(weights + step) - objective.value(weights - step)) / 2
            assert gradient @ step == pytest.approx(change, rel=1e-5, abs=1e-13)
        assert not gradient[weights == 0].any()


@pytest.mark.parametrize("n_labels", [3, 19, 70])
def test_scores_equal_matrix_products(n_labels):
    chain = Chain(n_labels)
    with random_objective(chain, "log", n_examples=80) as objective:
        weights, rows = random_weights(objective.layout), objective.rows
        shrunk = 3 * np.sign(weights) * np.maximum(np.abs(weights) - 0.4, 0)
        matrices = objective.layout.to_matrices(shrunk)
        labels = rows.sparse.to_matrix() @ matrices["sparse"] + rows.dense @ matrices["dense"]
        theta = objective.team.spaces[0].theta
        for example in objective.examples:
            size = objective.data.linear_map.scores(example, weights, 3.0, 0.4, theta)
            own = labels[rows.example_starts[example] : rows.example_starts[example + 1]]
            found = theta[:size].reshape(-1, chain.stride)
            expected = np.vstack([matrices["transitions"], matrices["boundaries"], own])
            np.testing.assert_allclose(found[:, :n_labels], expected, atol=1e-12)
            assert (found[:, n_labels:] == -np.inf).all()


def test_threads_sum_to_the_same_gradient():
    results = []
    for n_jobs in (1, 3):
        with random_objective(Chain(40), "log", n_examples=1500, n_jobs=n_jobs) as objective:
            assert len(objective.team.shares) == n_jobs
            weights = random_weights(objective.layout)
            gradient = np.empty_like(weights)
            value = objective.value_and_gradient(weights, gradient)
            results.append(np.append(gradient, value))
    np.testing.assert_allclose(*results, rtol=1e-10, atol=1e-10)
