import numpy as np
import pytest
from sklearn.datasets import load_wine
from sklearn.model_selection import train_test_split

from structlearn import LinearClassifier, SequenceTagger
from structlearn.feedback import FeedbackLearner, learn_from_log

X, X_test, y, y_test = train_test_split(*load_wine(return_X_y=True), test_size=0.4, random_state=0)


def played(learner, inputs, gold, n_rounds):
    for i in np.random.default_rng(0).integers(len(inputs), size=n_rounds):
        proposal = learner.propose(inputs[i])
        learner.learn(proposal, np.mean(np.array(proposal.output) != gold[i]))
    return learner


def test_epochs_do_not_depend_on_units():
    found = []
    for unit, origin in (1, 0), (np.logspace(-6, 6, 13), np.logspace(-4, 8, 13)):
        learner = FeedbackLearner(LinearClassifier(), classes=range(3))
        model = learner.fit(X * unit + origin, lambda i, output: output != y[i]).estimator_
        found.append(model.predict_proba(X_test * unit + origin))
    np.testing.assert_allclose(*found, atol=1e-6)
    assert np.mean(found[0].argmax(axis=1) == y_test) > 0.93


def test_rounds_learn_from_unscaled_columns():
    learner = played(FeedbackLearner(LinearClassifier(), classes=range(3)), X, y, 800)
    assert learner.estimator_.score(X_test, y_test) > 0.93


def test_a_tagger_learns_from_a_number_far_from_zero_beside_one_that_is_rarely_absent():
    years = np.random.default_rng(0).normal(2000, 5, (100, 3))
    inputs = [[{"year": year, "n": i % 97 * 3} for year in own] for i, own in enumerate(years, 1)]
    gold = (years > 2000).astype(int).tolist()
    learner = played(FeedbackLearner(SequenceTagger(), classes=[0, 1]), inputs, gold, 600)
    assert learner.estimator_.score(inputs, gold) > 0.93
    proposal = learner.propose(x := [{"year": 2000.0}])
    [expected] = learner.estimator_.log_probability([x], [proposal.output])
    assert proposal.log_propensity == pytest.approx(expected)


def test_first_weights_keep_their_meaning():
    learner = FeedbackLearner(start := LinearClassifier().fit(X, y))
    for x in X[:5]:
        learner.propose(x)
    np.testing.assert_allclose(learner.estimator_.coef_, start.coef_, atol=1e-9)


def test_a_log_of_tiny_columns():
    rows, shown = np.tile(np.arange(len(y)), 3), np.repeat(range(3), len(y))
    chances = np.full(len(rows), 1 / 3)
    model = learn_from_log(
        LinearClassifier(), X[rows] * 1e-6, shown, cost=shown != y[rows], propensity=chances
    )
    assert model.score(X_test * 1e-6, y_test) > 0.93
