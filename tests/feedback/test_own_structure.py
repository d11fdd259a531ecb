import numpy as np
import pytest

from structlearn import StructuredPredictor, load
from structlearn.feedback import FeedbackLearner, learn_from_log
from tests.custom import users

ROWS, Y = users.rows(90)


@pytest.fixture(params=["vectors", "dicts"])
def start(request):
    structure, X = users.Classes(), list(ROWS)
    if request.param == "dicts":
        structure = users.NamedClasses()
        X = [own | {f"late{i % 20}": 0.1} for i, own in enumerate(users.as_dicts(ROWS))]
    return StructuredPredictor(structure, "log", l2=100).fit(X[:1], Y[:1]), X


def test_rounds_lower_the_cost(start, tmp_path):
    predictor, X = start
    learner = FeedbackLearner(predictor)
    for i in list(range(len(X))) * 6:
        proposal = learner.propose(X[i])
        learner.learn(proposal, users.COSTS[Y[i], proposal.output])
    learner.estimator_.save(tmp_path / "model")
    assert -load(tmp_path / "model", predictor.structure).score(X, Y) < -0.7 * predictor.score(X, Y)


def test_a_log_lowers_the_cost(start):
    predictor, X = start
    shown, right = np.repeat([0, 1, 2], len(X)), np.tile(Y, 3)
    log = {"cost": users.COSTS[right, shown], "propensity": np.full(len(shown), 1 / 3)}
    better = learn_from_log(predictor.set_params(l2=1), X * 3, shown, **log)
    assert -better.score(X, Y) < -0.7 * predictor.score(X, Y)


def test_the_form_of_the_features_must_be_known():
    with pytest.raises(ValueError, match="first fit"):
        FeedbackLearner(StructuredPredictor(users.Classes(), "log")).propose(ROWS[0])


def test_a_large_feature_does_not_drown_the_others():
    X = list(np.c_[ROWS, np.random.default_rng(0).normal(0, 1000, len(ROWS))])
    costs = []
    for inputs in list(ROWS), X:
        predictor = StructuredPredictor(users.Classes(), "log").fit([0 * inputs[0]], Y[:1])
        learner = FeedbackLearner(predictor).fit(inputs, lambda i, shown: users.COSTS[Y[i], shown])
        costs.append(-learner.estimator_.score(inputs, Y))
    assert costs[1] < costs[0] + 0.1


def test_first_weights_keep_their_meaning_in_other_units():
    X = list(ROWS * 1000)
    learner = FeedbackLearner(predictor := StructuredPredictor(users.Classes(), "log").fit(X, Y))
    learner.propose(X[0])
    np.testing.assert_allclose(learner.estimator_.coef_, predictor.coef_)
