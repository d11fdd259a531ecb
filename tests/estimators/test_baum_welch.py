import numpy as np
import pytest
from sklearn.datasets import load_breast_cancer

from benchmarks import corpora
from structlearn import HMM, NaiveBayes
from structlearn.solvers.expectation import Climb, Problem
from tests.toy_series import dice, matched_accuracy, stays


@pytest.mark.parametrize("seed", range(20))
def test_it_leaves_the_plateau_from_every_seed(seed):
    assert HMM(2, random_state=seed).fit([list("ab" * 300)]).objective_ < 7.5
    X, y = dice(20, 300)
    found = HMM(2, random_state=seed).fit(X).predict(X)
    assert matched_accuracy(found, y) > HMM().fit(X, y).score(X, y) - 0.03


def test_dice_may_be_words():
    X, y = dice(20, 300)
    X = [list(map(str, throws)) for throws in X]
    hmm = HMM(2).fit(X)
    assert matched_accuracy(hmm.predict(X), y) > HMM().fit(X, y).score(X, y) - 0.03
    assert hmm.symbols_ == list("123456")
    np.testing.assert_allclose(hmm.emissionprob_.sum(axis=1), 1)
    np.testing.assert_allclose(sorted(hmm.emissionprob_[:, 5]), [1 / 6, 1 / 2], atol=0.03)


def test_small_gains_that_grow_are_no_convergence():
    problem = Problem(lambda x: (x, x), lambda x: x + x * (1 - x) / 2, least_gain=1e-3)
    climb = Climb(problem, 1e-9)
    climb.run(1000)
    assert climb.converged
    assert climb.parameters > 0.999


SERIES = {
    "volatility": (2, lambda z, e: e[0] * np.array([0.01, 0.04])[z]),
    "correlation": (2, lambda z, e: np.column_stack([e[0], (2 * z - 1) * e[0] + 0.4 * e[1]])),
    "off, standby and on": (3, lambda z, e: np.array([0, 5, 2000])[z] + e[0] * z**6),
    "one column of several": (3, lambda z, e: np.column_stack([e[0] + 3 * z, 1e3 * e[1], e[2]])),
    "timestamps": (2, lambda z, e: 1.7e9 + 0.001 * e[0] + 0.005 * z),
}


@pytest.mark.parametrize("name", SERIES)
def test_it_finds_the_states_of_measurements(name):
    rng, (n_states, emit) = np.random.default_rng(1), SERIES[name]
    states = stays(rng, n_states, 1500)
    X = [emit(states, rng.normal(size=(3, 1500)))]
    supervised = HMM().fit(X, [states]).score(X, [states])
    assert matched_accuracy(HMM(n_states).fit(X).predict(X), [states]) > supervised - 0.02
    assert supervised > 0.9


def test_a_few_labels_name_the_states():
    rng = np.random.default_rng(0)
    states = stays(rng, 2, 1000)
    X, y = [rng.normal(size=1000) + 2 * states], [np.array(["low", "high"])[states].tolist()]
    few = [[label if token % 100 == 0 else None for token, label in enumerate(y[0])]]
    assert HMM().fit(X, few).score(X, y) > HMM().fit(X, y).score(X, y) - 0.01


def test_spells_of_rain_are_states_and_showers_are_not():
    rng = np.random.default_rng(3)
    states = stays(rng, 2, 2000)
    X = [rng.exponential(5, 2000) * (rng.random(2000) < np.array([0.1, 0.8])[states])]
    assert matched_accuracy(HMM(2).fit(X).predict(X), [states]) > 0.83


@pytest.mark.parametrize("seed", range(3))
def test_a_few_labels_outweigh_likelier_states(seed):
    rng, (rows, labels) = np.random.default_rng(seed), load_breast_cancer(return_X_y=True)
    states = stays(rng, 2, 1000)
    X = [np.array([rows[rng.choice(np.flatnonzero(labels == own)), :10] for own in states])]
    few = [[own if token % 50 == 0 else None for token, own in enumerate(states)]]
    labelled_only = NaiveBayes().fit(X[0][::50], states[::50]).score(X[0], states)
    assert HMM().fit(X, few).score(X, [states]) > labelled_only


def test_sample_weights_are_repeats():
    X, _ = dice(3, 100)
    start = {
        "emissionprob": np.random.default_rng(0).dirichlet(np.ones(7), 2),
        "transmat": np.full((2, 2), 0.5),
    }
    weighted, repeated = HMM(init=start).fit(X, None, [2, 1, 0]), HMM(init=start).fit(X[:1] + X[:2])
    assert weighted.objective_ == pytest.approx(repeated.objective_, rel=1e-4)


@pytest.mark.usefixtures("data_dir")
def test_unlabelled_text_does_not_undo_the_labels():
    X, y = (part[::12] for part in corpora.treebank(corpora.EWT, "dev"))
    X, y, n = X[::2] + X[1::2], y[::2] + y[1::2], 40
    partly = HMM().fit(X, y[:n] + [None] * (len(X) - n))
    assert partly.score(X[n:], y[n:]) > HMM().fit(X[:n], y[:n]).score(X[n:], y[n:]) - 0.01
