import numpy as np
import pytest
from scipy.optimize import LinearConstraint, minimize

from structlearn.objective.objective import Penalty
from structlearn.solvers import SOLVERS
from structlearn.solvers.base import Settings
from structlearn.solvers.driver import minimise
from tests.toy import STRUCTURES, all_outputs, random_objective, random_weights

pytestmark = pytest.mark.parametrize("structure", STRUCTURES)


def solve(objective, name, max_iter=20_000, tol=1e-12, start=None, **options):
    start = np.zeros(objective.n_weights) if start is None else start
    solver = SOLVERS[name](objective, start, Settings(tol, np.random.default_rng(0), options))
    return minimise(solver, max_iter)


def epochs(objective, count):
    rng = np.random.default_rng(0)
    return [rng.permutation(objective.examples) for _ in range(count)]


def gradient_of(objective, example, weights):
    """One example's weighted loss and gradient, by the batch code."""
    gradient = np.empty_like(weights)
    return objective.sum_losses(
        np.array([example]), objective.team.spaces[0], weights, gradient
    ), gradient


@pytest.mark.parametrize("penalty", [Penalty(0, 0.5), Penalty(0.4, 0), Penalty(0.3, 0.1)])
def test_lbfgs_meets_the_conditions_of_an_optimum(structure, penalty):
    with random_objective(structure(4), "log", penalty, n_examples=40) as objective:
        result = solve(objective, "lbfgs")
        weights, gradient = result.solution.weights, np.empty(objective.n_weights)
        objective.value_and_gradient(weights, gradient)
    assert result.warning is None
    moved = weights != 0
    np.testing.assert_allclose(gradient[moved], -penalty.l1 * np.sign(weights[moved]), atol=1e-4)
    assert (np.abs(gradient[~moved]) <= penalty.l1 + 1e-4).all()


@pytest.mark.parametrize("intercept", [False, True])
@pytest.mark.parametrize("penalty", [Penalty(0, 0.5), Penalty(0.3, 0.5)])
@pytest.mark.parametrize(
    ("loss", "cost", "solver", "tol"),
    [
        ("log", "hamming", "sdca", 1e-8),
        ("log", "hamming", "sgd", 1e-4),
        ("log", "hamming", "gis", 1e-4),
        ("softmax_margin", "matrix", "sdca", 1e-8),
        ("softmax_margin", "whole", "sdca", 1e-8),
        ("softmax_margin", "matrix", "sgd", 1e-4),
    ],
)
def test_smooth_solvers_find_one_optimum(structure, loss, cost, solver, tol, penalty, intercept):
    problem = {"cost": cost, "intercept": intercept, "n_examples": 25, "positive": solver == "gis"}
    with random_objective(structure(3), loss, penalty, **problem) as objective:
        expected, found = solve(objective, "lbfgs"), solve(objective, solver, tol=tol)
    assert found.objective == pytest.approx(expected.objective, rel=10 * tol)
    if solver == "sdca":
        np.testing.assert_array_equal(found.solution.weights == 0, expected.solution.weights == 0)


def quadratic_programme(objective, cost):
    """The optimum of the hinge, from SciPy, with one constraint for every output there is."""
    live = np.flatnonzero(random_weights(objective.layout))
    n, n_examples, space = len(live), len(objective.examples), objective.team.spaces[0]
    rows, costs = [], []
    for example in objective.examples:
        shape, gold, outputs = all_outputs(objective, example)
        for output in outputs:
            delta, features = np.zeros_like(space.theta), np.zeros(objective.n_weights)
            objective.data.structure.add_parts(shape, gold, space.theta, 1.0, delta)
            objective.data.structure.add_parts(shape, output, space.theta, -1.0, delta)
            objective.data.linear_map.add_transposed(example, delta, 1.0, features)
            rows.append([*features[live], *-features[live], *np.eye(n_examples)[example]])
            costs.append((output != gold).sum() if cost == "hamming" else (output != gold).any())
    # The variables are w's positive parts, its negative parts, and a slack for each example.
    penalised = live < objective.n_penalised
    linear = np.concatenate(
        [objective.l1 * penalised, objective.l1 * penalised, objective.sample_weight]
    )

    def value_and_gradient(x):
        w = (x[:n] - x[n : 2 * n]) * penalised
        return linear @ x + objective.l2 * w @ w, linear + 2 * objective.l2 * np.concatenate(
            [w, -w, np.zeros(n_examples)]
        )

    result = minimize(
        value_and_gradient,
        np.zeros(len(linear)),
        jac=True,
        method="SLSQP",
        bounds=[(0, None)] * len(linear),
        constraints=LinearConstraint(np.array(rows), lb=np.array(costs, float)),
        options={"ftol": 1e-10, "maxiter": 500},
    )
    assert result.success
    return result.fun


@pytest.mark.parametrize(
    ("cost", "l1", "intercept"),
    [("hamming", 0, False), ("hamming", 0, True), ("hamming", 0.2, False), ("whole", 0, False)],
)
def test_hinge_solvers_find_the_optimum_of_an_independent_qp(structure, cost, l1, intercept):
    problem = {"cost": cost, "intercept": intercept, "n_examples": 14, "max_length": 2}
    with random_objective(structure(3), "hinge", Penalty(l1, 1.5), **problem) as objective:
        optimum = quadratic_programme(objective, cost)
        assert solve(objective, "sgd", tol=1e-4).objective == pytest.approx(optimum, rel=5e-3)
        for name in ["frank_wolfe"] + ["cutting_plane"] * (l1 == 0):
            result = solve(objective, name, tol=1e-7)
            assert result.objective == pytest.approx(optimum, rel=1e-5)
            for entry in result.history * (not intercept):
                assert entry["objective"] - entry["gap"] <= optimum * (1 + 1e-7)


@pytest.mark.parametrize(
    ("loss", "solver"), [("log", "sdca"), ("log", "lbfgs"), ("hinge", "frank_wolfe")]
)
def test_any_start_leads_to_the_same_optimum(structure, loss, solver):
    with random_objective(
        structure(3), loss, Penalty(0.1, 1), n_examples=30, intercept=True
    ) as objective:
        cold = solve(objective, solver, tol=1e-7)
        for start in (cold.solution.weights, random_weights(objective.layout)):
            assert solve(objective, solver, tol=1e-7, start=start).objective == pytest.approx(
                cold.objective, rel=1e-5
            )


def test_sdca_hands_slow_progress_to_lbfgs(structure, monkeypatch):
    monkeypatch.setattr("structlearn.solvers.sdca._PASSES_WORTH_MAKING", 1)
    with random_objective(structure(4), "log", Penalty(0, 1e-4), n_examples=200) as objective:
        result = solve(objective, "sdca", tol=1e-6)
        assert result.objective == pytest.approx(solve(objective, "lbfgs").objective, rel=1e-4)
    assert "gap_estimate" in result.history[0]
    assert "gap_estimate" not in result.history[-1]


@pytest.mark.parametrize("loss", ["perceptron", "hinge"])
@pytest.mark.parametrize("name", ["perceptron", "averaged_perceptron", "mira", "arow"])
def test_lazy_update_rules_equal_eager_ones(structure, name, loss):
    options = {"mira": {"max_step": 0.2}, "arow": {"damping": 2.0}}.get(name, {"rate": 0.3})
    with random_objective(structure(11), loss, n_examples=30) as objective:
        # A start with no ties, which rounding could break either way.
        weights = random_weights(objective.layout) / 10
        result = solve(objective, name, max_iter=3, start=weights, **options)
        visited, variances = [], np.ones_like(weights)
        for example in np.concatenate(epochs(objective, 3)):
            amount = objective.sample_weight[example]
            value, gradient = (x / amount for x in gradient_of(objective, example, weights))
            gradient[np.abs(gradient) < 1e-14] = 0
            if loss == "perceptron":
                _, gold, _ = all_outputs(objective, example)
                value += (objective.team.spaces[0].output[: len(gold)] != gold).sum()
            if name == "mira" and gradient.any():
                weights = weights - min(value / (gradient @ gradient), 0.2 * amount) * gradient
            elif name == "arow":
                weights = (
                    weights - value / (variances @ gradient**2 + 2 / amount) * variances * gradient
                )
                variances = 1 / (1 / variances + gradient**2 * amount / 2)
            else:
                weights = weights - 0.3 * amount * gradient
            visited.append(weights)
    expected = weights if name == "perceptron" else np.mean(visited, axis=0)
    np.testing.assert_allclose(result.solution.weights, expected, atol=1e-9)


@pytest.mark.parametrize("average", [False, True])
def test_lazy_sgd_equals_eager_sgd(structure, average):
    with random_objective(
        structure(4), "log", Penalty(0, 0.7), n_examples=20, intercept=True
    ) as objective:
        result = solve(objective, "sgd", max_iter=3, rate=0.1, average=average)
        weights, decay = np.zeros(objective.n_weights), 2 * 0.7 / 20
        penalised = np.arange(len(weights)) < objective.n_penalised
        for epoch, order in enumerate(epochs(objective, 3)):
            visited = []
            for count, example in enumerate(order, 1):
                step = 1 / (np.sqrt(1 + epoch) / 0.1 + decay * (20 * epoch + count))
                weights = weights - step * (
                    gradient_of(objective, example, weights)[1] + decay * weights * penalised
                )
                visited.append(weights)
    np.testing.assert_allclose(
        result.solution.weights, np.mean(visited, axis=0) if average else weights, atol=1e-10
    )


def test_lazy_l1_equals_thresholding_every_weight_at_every_step(structure):
    with random_objective(structure(4), "log", Penalty(1.5, 0.7), n_examples=20) as objective:
        result = solve(objective, "sgd", max_iter=1, rate=0.1)
        sums = weights = np.zeros(objective.n_weights)
        for count, example in enumerate(epochs(objective, 1)[0], 1):
            sums = sums - gradient_of(objective, example, weights)[1]
            weights = (
                np.sign(sums)
                * np.maximum(np.abs(sums) - 1.5 * count / 20, 0)
                / (10 + 1.4 * count / 20)
            )
    np.testing.assert_allclose(result.solution.weights, weights, atol=1e-12)
    assert np.count_nonzero(weights) < np.count_nonzero(sums)


def test_voters_are_bounded_and_share_out_all_the_votes(structure):
    with random_objective(structure(3), "perceptron", n_examples=60) as objective:
        voters = solve(objective, "voted_perceptron", max_iter=4, snapshots=5).solution.voters
        weights, n_right = np.zeros(objective.n_weights), 0
        for example in np.concatenate(epochs(objective, 4)):
            weights = weights - gradient_of(objective, example, weights)[1]
            n_right += objective.team.spaces[0].flat
    assert len(voters) == 5
    assert sum(votes for votes, _ in voters) == n_right + 4 * 5
    np.testing.assert_allclose(voters[-1][1], weights, atol=1e-10)
