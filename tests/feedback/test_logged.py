import numpy as np
import pytest
from scipy.special import softmax

from structlearn import DependencyParser, LinearClassifier, Segmenter, SequenceTagger
from structlearn._arrays import aligned_copy, aligned_zeros
from structlearn.feedback import learn_from_log
from structlearn.objective.logged import Log, LoggedObjective
from structlearn.objective.objective import Penalty, TrainingSet
from structlearn.structures import Chain
from tests.toy import random_objective, random_weights, tagged_words


@pytest.fixture(scope="module")
def log():
    """A poor tagger, and what it showed."""
    logger = SequenceTagger(l2=1).fit(*tagged_words(4, seed=5, noise=0))
    X, gold = tagged_words(2000, noise=0)
    shown = [draws[0] for draws in logger.sample(X, random_state=0)]
    costs = [np.mean(np.array(own) != right) for own, right in zip(shown, gold, strict=True)]
    return logger, X, shown, np.array(costs), logger.log_probability(X, shown)


def test_the_objective_is_its_formula_and_has_that_gradient():
    rng = np.random.default_rng(0)
    with random_objective(Chain(3), "log") as plain:
        n, layout = len(plain.sample_weight), plain.layout
        records = Log(-rng.uniform(1, 5, n), rng.random(n), 0.3)
        origin, move, direction = (random_weights(layout, seed) for seed in range(3))
        training = TrainingSet(plain.rows, plain.gold, np.ones(n))
        problem = (plain.data.structure, layout, training, plain.loss, Penalty(l2=0.5))
        space, weights = plain.data.workspace(), aligned_copy(origin + move)
        logs = -np.array([plain.evaluate(i, weights, 1.0, 0.0, space) for i in range(n)])
    with LoggedObjective(records, origin, *problem) as objective:
        gradient = aligned_zeros(layout.size)
        value = objective.value_and_gradient(move, gradient)
        up, down = (objective.value(move + step * direction) for step in (1e-6, -1e-6))
    estimate = softmax(logs - records.log_propensities) @ records.costs
    assert value == pytest.approx(n * estimate - 0.3 * logs.sum() + 0.5 * move @ move)
    assert gradient @ direction == pytest.approx((up - down) / 2e-6, rel=1e-5)


def test_it_beats_the_model_that_made_the_log(log):
    logger, X, shown, costs, logs = log
    better = learn_from_log(logger, X, shown, cost=costs, log_propensity=logs)
    test = tagged_words(seed=9, noise=0)
    assert 1 - better.score(*test) < (1 - logger.score(*test)) / 2
    assert better.solver_ == "lbfgs"


def test_shifting_and_scaling_the_costs_changes_nothing(log):
    logger, X, shown, costs, logs = log
    first = learn_from_log(logger, X, shown, cost=costs, log_propensity=logs)
    second = learn_from_log(logger, X, shown, cost=7 * costs - 100, propensity=np.exp(logs))
    assert second.objective_ == pytest.approx(first.objective_, rel=1e-4)


def test_a_new_classifier_learns_from_uniform_choices():
    rng = np.random.default_rng(0)
    rows, shown = rng.normal(size=(1500, 3)), rng.integers(3, size=1500)
    right = rows.argmax(axis=1)
    model = learn_from_log(
        LinearClassifier(), rows, shown, cost=shown != right, propensity=np.full(1500, 1 / 3)
    )
    assert model.score(rows, right) > 0.85


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"cost": [0, 1]}, "either propensity or log_propensity"),
        ({"cost": [0, 1], "propensity": [0.5, 0]}, r"propensity\[1\] is 0"),
        ({"cost": [0, 1], "log_propensity": [0.5, 0]}, r"log_propensity\[0\] is 0.5"),
        ({"cost": [0, np.nan], "propensity": [0.5, 1]}, r"cost\[1\] is nan"),
        ({"cost": [0], "propensity": [0.5, 1]}, "X has 2 examples"),
        ({"cost": [1, 1], "propensity": [0.5, 1]}, "nothing to learn"),
    ],
)
def test_a_bad_log_is_refused(given, message):
    with pytest.raises(ValueError, match=message):
        learn_from_log(SequenceTagger(), [["a"], ["b"]], [["A"], ["B"]], **given)


def test_an_online_solver_is_refused():
    with pytest.raises(ValueError, match="ratio of two sums"):
        learn_from_log(SequenceTagger(solver="sgd"), [["a"]], [["A"]], cost=[1], propensity=[1])


@pytest.mark.parametrize(
    ("estimator", "x", "outputs", "message"),
    [
        (
            SequenceTagger(constraints=[("B", "A")]),
            ["a", "b"],
            [["A", "B"], ["B", "A"]],
            r"constraints bar y\[1\]",
        ),
        (Segmenter(max_length=1), ["a", "b"], [[], [(0, 2, "A")]], "longer than max_length"),
        (
            DependencyParser(projective=True),
            [{"form": word} for word in "abc"],
            [[(2, "x"), (0, "root"), (2, "x")], [(3, "x"), (0, "root"), (2, "x")]],
            "example 1, .* its arc crosses another",
        ),
    ],
)
def test_an_output_that_cannot_have_been_shown(estimator, x, outputs, message):
    with pytest.raises(ValueError, match=message):
        learn_from_log(estimator, [x, x], outputs, cost=[0, 1], propensity=[0.5, 0.5])


def test_even_a_tiny_unit_of_cost_does_not_matter():
    record = SequenceTagger(), [["a"], ["a"]], [["A"], ["B"]]
    plain, tiny = (
        learn_from_log(*record, cost=[0, unit], propensity=[0.5, 0.5]) for unit in (1, 1e-200)
    )
    assert tiny.objective_ == plain.objective_
