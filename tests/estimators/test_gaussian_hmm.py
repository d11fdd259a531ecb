import itertools
import pickle

import numpy as np
import pandas as pd
import pytest
from scipy.special import logsumexp
from scipy.stats import multivariate_normal

from structlearn import HMM, SequenceTagger, compare, load, tune
from tests.toy_series import dice, matched_accuracy, stays

RNG = np.random.default_rng(0)
Y = [stays(RNG, 2, 100) for _ in range(6)]
LEVELS = [RNG.normal(10 + 10 * states) for states in Y]
PAIRS = [np.column_stack([own, 3 * own + RNG.normal(size=100) - 40]) for own in LEVELS]
FORMS = {
    "arrays": lambda own: own,
    "floats": lambda own: own.tolist(),
    "series": pd.Series,
    "columns": lambda own: own[:, None],
    "rows": lambda own: own[:, None].tolist(),
    "whole floats": np.round,
    "integer readings": lambda own: own.round().astype(int)[:, None],
    "whole pairs": lambda own: np.column_stack([own, 5 + 2 * own]).round().astype(int),
    "timestamps": lambda own: 1.7e9 + own / 1000,
    "tiny": lambda own: own * 1e-12,
    "beside a constant": lambda own: np.column_stack([own, np.full(100, 1.7e9)]),
    "twice": lambda own: np.column_stack([own, own]),
    "dicts": lambda own: [{"level": value, "room": "ab"[at % 2]} for at, value in enumerate(own)],
    "vectors": lambda own: [{"level": [value], "room": "a"} for value in own],
    "frames": lambda own: pd.DataFrame({"level": own}),
    "mixed frames": lambda own: pd.DataFrame({"room": list("ab" * 50), "level": own}),
}


@pytest.mark.parametrize("form", FORMS)
def test_measurements_in_any_form_are_gaussian(form, tmp_path):
    X = list(map(FORMS[form], LEVELS))
    hmm = HMM().fit(X[:4], Y[:4])
    assert hmm.distribution_ == "gaussian"
    assert hmm.score(X[4:], Y[4:]) == 1
    assert matched_accuracy(HMM(2, n_init=2).fit(X).predict(X), Y) == 1
    hmm.save(tmp_path / "model")
    for copy in (load(tmp_path / "model"), pickle.loads(pickle.dumps(hmm))):
        np.testing.assert_array_equal(copy.log_likelihood(X), hmm.log_likelihood(X))
        np.testing.assert_array_equal(copy.means_, hmm.means_)
        assert copy.covariance_type_ == hmm.covariance_type_


@pytest.mark.parametrize("kind", ["diag", "full"])
@pytest.mark.parametrize("ends", [False, True])
def test_parameters_and_likelihoods_are_the_textbooks(kind, ends):
    hmm = HMM(covariance_type=kind, ends=ends).fit([1.7e9 + own for own in PAIRS], Y)
    rows, states = np.vstack(PAIRS), np.concatenate(Y)
    for state in (0, 1):
        covariance = np.cov(rows[states == state].T, bias=True)
        expected = covariance if kind == "full" else covariance * np.eye(2)
        np.testing.assert_allclose(hmm.covars_[state], expected, atol=1e-6)
        np.testing.assert_allclose(
            hmm.means_[state] - 1.7e9, rows[states == state].mean(0), atol=1e-6
        )

    def joint(x, path):
        path, gaussians = np.array(path), map(multivariate_normal, hmm.means_, hmm.covars_)
        densities = np.array([gaussian.logpdf(x) for gaussian in gaussians])
        moves = hmm.transmat_[path[:-1], path[1:]] * (1 - hmm.endprob_[path[:-1]])
        edges = hmm.startprob_[path[0]] * (hmm.endprob_[path[-1]] if ends else 1)
        return densities[path, np.arange(len(x))].sum() + np.log(moves).sum() + np.log(edges)

    total = sum(joint(1.7e9 + x, path) for x, path in zip(PAIRS, Y, strict=True))
    assert hmm.objective_ == pytest.approx(-total)
    x = 1.7e9 + np.array([[15, 5], [14, 3], [16, 7.0]])
    paths = sorted((joint(x, path) for path in itertools.product((0, 1), repeat=3)), reverse=True)
    assert hmm.log_likelihood([x, x[:0]]) == pytest.approx([logsumexp(paths), 0])
    assert [score for _, score in hmm.predict_nbest([x], 8)[0]] == pytest.approx(paths)
    assert sum(share.share for share in hmm.explain(x).shares) == pytest.approx(paths[0])


def test_covariances_are_full_only_on_evidence():
    apart = [np.column_stack([own, RNG.normal(size=100)]) for own in LEVELS]
    for X, kind in ((PAIRS, "full"), (apart, "diag")):
        assert HMM().fit(X, Y).covariance_type_ == HMM(2).fit(X).covariance_type_ == kind


@pytest.mark.parametrize("kind", ["auto", "diag", "full", "tied"])
@pytest.mark.parametrize(
    "X", [[[1.5]], [[1.5] * 9], [[0.0] * 9 + [7.5]], [np.eye(3) / 2 - 3], [[], [0.5, 2.5]]], ids=str
)
def test_more_states_than_values_give_a_finite_model(X, kind):
    hmm = HMM(4, covariance_type=kind, n_init=4, tol=1e-3).fit(X)
    assert np.isfinite([hmm.objective_, hmm.means_.sum(), hmm.covars_.sum()]).all()


def test_an_outlier_does_not_blur_the_others():
    X, y = [*LEVELS, [1e12]], [*Y, [2]]
    np.testing.assert_allclose(HMM().fit(X, y).covars_[:2].ravel(), 1, atol=0.2)


@pytest.mark.parametrize("form", [list, np.array, lambda own: own[:, None], lambda own: own * 100])
def test_integers_are_symbols(form, tmp_path):
    throws, y = dice(5, 100)
    X = list(map(form, throws))
    HMM(alpha=0).fit(X, y).save(tmp_path / "model")
    hmm, loaded = load(tmp_path / "model"), np.concatenate(throws)[np.concatenate(y) == 1]
    assert (hmm.distribution_, hmm.symbols_) == ("categorical", np.unique(X).tolist())
    np.testing.assert_allclose(hmm.emissionprob_[1], np.bincount(loaded)[1:] / len(loaded))
    assert not hasattr(hmm, "means_")


def test_an_unknown_symbol_is_unlikely():
    known, unknown = HMM().fit(*dice(5, 100)).log_likelihood([[1, 2, 3], [1, 99, 3]])
    assert unknown < known - 4


def test_switches_and_counts_are_not_gaussian():
    chances = np.array([[0.1] * 6, [0.8] * 6])
    pixels = [(RNG.random((100, 6)) < chances[states]).astype(int) for states in Y]
    rates = np.repeat([[0.02, 0.3], [0.3, 0.02]], 30, axis=1)
    counts = [RNG.poisson(rates[states]) for states in Y]
    for X, distribution in ((pixels, "bernoulli"), (counts, "multinomial")):
        hmm = HMM(2).fit(X)
        assert hmm.distribution_ == distribution
        assert matched_accuracy(hmm.predict(X), Y) > 0.98
        np.testing.assert_allclose(hmm.transmat_.diagonal(), 0.95, atol=0.03)


@pytest.mark.parametrize(
    ("X", "message"),
    [
        (np.ones((5, 2)), r"Give \[X\] if its rows"),
        ([[1.5, 2.0], [1.0, np.nan]], "example 1, token 1, column 0: the value is nan"),
        ([[1.5, None]], "example 0, token 1"),
        ([[1, "a"]], "example 0"),
        ([[[1], [2, 3]]], "example 0"),
    ],
)
def test_bad_input_is_named(X, message):
    with pytest.raises(ValueError, match=message):
        HMM(2).fit(X)


def test_inspect_tune_and_compare():
    names = {weight.feature for weight in HMM().fit(PAIRS, Y).inspect().features}
    assert names >= {"(constant)", "z(x0)", "z(x1)^2", "z(x0)*z(x1)"}
    assert tune(HMM(), LEVELS, Y).estimator.score(LEVELS, Y) == 1
    generative = compare(
        SequenceTagger(), PAIRS[:5], Y[:5], PAIRS[5:], Y[5:], families=["generative"]
    ).families["generative"]
    assert generative.tuning.estimator.score(PAIRS, Y) == 1


def days(path, columns):
    frame = pd.read_csv(path)
    groups = [own for _, own in frame.groupby(frame["date"].str[:10])]
    return [own[columns].to_numpy() for own in groups], [
        own["Occupancy"].tolist() for own in groups
    ]


@pytest.mark.parametrize(
    "columns", [["Light"], ["Temperature", "Humidity", "Light", "CO2", "HumidityRatio"]]
)
def test_occupancy(data_dir, columns):
    X, y = days(data_dir / "occupancy/datatraining.txt.gz", columns)
    tests = [days(data_dir / f"occupancy/datatest{n}.txt.gz", columns) for n in ("", "2")]
    X_test, y_test = (first + second for first, second in zip(*tests, strict=True))
    assert HMM().fit(X, y).score(X_test, y_test) >= 0.98
    assert matched_accuracy(HMM(2).fit(X).predict(X_test), y_test) >= 0.96


@pytest.mark.parametrize(("share", "least"), [(0.002, 0.95), (0.01, 0.97)])
def test_occupancy_with_few_labels(data_dir, share, least):
    columns = ["Temperature", "Humidity", "Light", "CO2", "HumidityRatio"]
    X, y = days(data_dir / "occupancy/datatraining.txt.gz", columns)
    rng = np.random.default_rng(0)
    few = [np.where(rng.random(len(own)) < share, own, None).tolist() for own in y]
    assert HMM().fit(X, few).score(X, y) > least
