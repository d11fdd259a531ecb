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
