"""A column's unit and origin must not decide what a solver learns."""

import pickle

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.datasets import load_wine
from sklearn.feature_extraction.text import TfidfTransformer
from sklearn.linear_model import Perceptron
from sklearn.model_selection import train_test_split
from sklearn.utils import shuffle

from benchmarks import corpora
from structlearn import Graph, GraphLabeler, LinearClassifier, Segmenter, SequenceTagger, load
from structlearn.linear.rows import SparseRows
from structlearn.schemes import runs_to_spans
from structlearn.training.moments import Moments
from tests.defaults.test_estimators import as_paths, sensors

WINE, KINDS = shuffle(*load_wine(return_X_y=True), random_state=0)
STANDARD = (WINE - WINE.mean(axis=0)) / WINE.std(axis=0)
RULES = ["averaged_perceptron", "voted_perceptron", "mira", "arow"]


def as_dicts(X):
    return [{f"c{at}": value for at, value in enumerate(row)} for row in X.tolist()]


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array, as_dicts])
@pytest.mark.parametrize("solver", RULES)
def test_update_rules_learn_the_standard_model_in_the_users_units(solver, form):
    raw, standard = (
        LinearClassifier("hinge", solver=solver).fit(form(X), KINDS) for X in (WINE, STANDARD)
    )
    np.testing.assert_allclose(raw.coef_ * WINE.std(axis=0), standard.coef_, atol=1e-8)
    np.testing.assert_allclose(
        raw.intercept_ + raw.coef_ @ WINE.mean(axis=0), standard.intercept_, atol=1e-8
    )
    assert raw.predict(form(WINE)).tolist() == standard.predict(form(STANDARD)).tolist()
    assert raw.score(form(WINE), KINDS) > 0.97


@pytest.mark.parametrize("loss", ["log", "hinge", "perceptron"])
def test_the_weights_of_words_keep_their_proportions_in_a_dense_array(loss):
    rng, y = np.random.default_rng(0), np.arange(400) % 2
    rates = np.geomspace(2, 0.005, 600) * np.where(np.arange(600) % 2 == y[:, None], 1.3, 0.7)
    X = TfidfTransformer().fit_transform(rng.poisson(rates))
    stored, dense = (
        LinearClassifier(loss).fit(own[:200], y[:200]).score(own[200:], y[200:])
        for own in (X, X.toarray())
    )
    assert dense > stored - 0.02 > 0.9


@pytest.mark.parametrize("loss", ["log", "perceptron"])
@pytest.mark.parametrize("unit", [1e-4, 0.03])
def test_small_units_with_a_row_of_zeros(loss, unit):
    X = sparse.csr_array(STANDARD * unit * (np.arange(len(WINE)) > 0)[:, None])
    assert LinearClassifier(loss).fit(X[:90], KINDS[:90]).score(X[90:], KINDS[90:]) > 0.93


def test_the_plain_perceptron_is_the_textbook_rule():
    X, y = np.array([[30.0, 0.2], [50.0, -0.1]]), [0, 1]
    ours = LinearClassifier("perceptron", solver="perceptron", fit_intercept=False)
    theirs = Perceptron(fit_intercept=False, eta0=2.0)
    for model in (ours, theirs):
        model.partial_fit(X[1:], y[1:], classes=y).partial_fit(X[:1], y[:1])
    np.testing.assert_allclose(ours.coef_, theirs.coef_)


@pytest.mark.parametrize("l1", [0, 2])
def test_sgd_finds_the_optimum_in_the_users_units(l1):
    sgd, lbfgs = (
        LinearClassifier(solver=name, l1=l1, l2=2).fit(WINE, KINDS) for name in ("sgd", "lbfgs")
    )
    assert sgd.objective_ == pytest.approx(lbfgs.objective_, rel=0.01)
    assert ((sgd.coef_ == 0) == (lbfgs.coef_ == 0)).mean() > 0.85


def streamed(model, X, y, size, between=lambda model: model):
    for at in range(0, len(y), size):
        model = between(
            model.partial_fit(X[at : at + size], y[at : at + size], classes=np.unique(y))
        )
    return model


@pytest.mark.parametrize("loss", ["log", "perceptron"])
@pytest.mark.parametrize("size", [1, 20])
@pytest.mark.parametrize("form", [np.asarray, as_dicts])
def test_a_stream_needs_no_scaling(loss, size, form):
    raw, standard = (
        streamed(LinearClassifier(loss), form(X), KINDS, size).score(form(X), KINDS)
        for X in (WINE, STANDARD)
    )
    assert raw > standard - 0.03 > 0.9


@pytest.mark.parametrize("form", [np.asarray, as_dicts])
@pytest.mark.parametrize("loss", ["log", "perceptron"])
def test_a_saved_model_goes_on_in_the_same_units(loss, form, tmp_path):
    X = form(WINE)
    LinearClassifier(loss).fit(X[:150], KINDS[:150]).save(tmp_path / "model")
    assert streamed(load(tmp_path / "model"), X[150:], KINDS[150:], 1).score(X, KINDS) > 0.96


@pytest.mark.parametrize("loss", ["log", "perceptron"])
def test_a_row_that_lacks_a_key_does_not_upset_a_stream(loss):
    X = as_dicts(WINE + 100)
    model = streamed(LinearClassifier(loss), X, KINDS, 20)
    assert model.partial_fit([{}], KINDS[:1], sample_weight=[1e-6]).score(X, KINDS) > 0.95


@pytest.mark.parametrize("loss", ["log", "perceptron"])
@pytest.mark.parametrize("first", [{"word": "a"}, {"other": np.ones(1)}])
def test_a_vector_that_joins_a_stream_late_needs_no_scaling(loss, first):
    X = [first | {"vector": row} for row in WINE]
    model = LinearClassifier(loss).partial_fit([first] * 30, KINDS[:30])
    assert streamed(model, X, KINDS, 10).score(X, KINDS) > 0.93


@pytest.mark.parametrize("loss", ["log", "perceptron"])
@pytest.mark.parametrize("form", [np.asarray, as_dicts])
def test_a_column_that_varies_only_by_rounding_is_constant(loss, form):
    totals = (STANDARD / 10 + 1).sum(axis=1) - (STANDARD / 10).sum(axis=1)
    assert np.ptp(totals) > 0
    model = LinearClassifier(loss).fit(form(np.c_[STANDARD, totals]), KINDS)
    assert model.score(form(np.c_[STANDARD, totals + 1e-9]), KINDS) > 0.97


def test_a_pickle_goes_on_as_its_original():
    kept, sent = (
        streamed(LinearClassifier(), WINE, KINDS, 30, between)
        for between in (lambda model: model, lambda model: pickle.loads(pickle.dumps(model)))
    )
    np.testing.assert_array_equal(kept.coef_, sent.coef_)


def test_a_source_has_the_units_of_the_whole():
    pairs = list(zip(WINE, KINDS, strict=True))
    assert LinearClassifier("perceptron").fit(pairs).score(WINE, KINDS) > 0.97


@pytest.mark.parametrize("kind", [SequenceTagger, Segmenter, GraphLabeler])
def test_the_intercept_of_a_column_far_from_zero_is_saved_and_explained(kind, tmp_path):
    X, y = sensors(0, None)
    X, y = [x[:30] - [0, 0, 1.7e9] for x in X], [own[:30] for own in y]
    X, y = (
        as_paths(X) if kind is GraphLabeler else X,
        list(map(runs_to_spans, y)) if kind is Segmenter else y,
    )
    model = kind("perceptron").fit(X, y)
    model.save(tmp_path / "model")
    assert load(tmp_path / "model").score(X, y) == model.score(X, y) > 0.6
    explanation = model.explain(X[0])
    assert "(intercept)" in [share.feature for share in explanation.shares]
    assert sum(share.share for share in explanation.shares) == pytest.approx(explanation.score)


def test_edge_features_of_any_size():
    X, y = sensors(0, None)
    scores = [
        GraphLabeler("perceptron").fit(graphs, y).score(graphs, y)
        for size in (1e-6, 1, 1e6)
        for graphs in [[Graph(g.nodes, g.edges, np.full(99, size)) for g in as_paths(X)]]
    ]
    assert min(scores) == max(scores) > 0.85


@pytest.mark.parametrize("is_dense", [True, False])
def test_moments_add_up_to_those_of_the_whole(is_dense):
    rng = np.random.default_rng(0)
    X, weights = rng.normal([1.7e9, 0], [1, 5], (50, 2)), rng.integers(0, 3, 50).astype(float)

    def of(rows):
        if is_dense:
            return Moments.of_dense(X[rows], weights[rows])
        return Moments.of_sparse(SparseRows.from_matrix(sparse.csr_array(X[rows])), weights[rows])

    summed, repeated = (
        of(slice(20)) + of(slice(20, None)),
        np.repeat(X, weights.astype(int), axis=0),
    )
    np.testing.assert_allclose(summed.centres, repeated.mean(axis=0))
    np.testing.assert_allclose(summed.sizes(centred=True), repeated.std(axis=0), rtol=1e-6)


def real_tables():
    insurance = pd.read_csv(corpora.data_path("insurance/insurance.csv.gz"))
    yield train_test_split(insurance.drop(columns="smoker"), insurance.smoker, random_state=0), 0.93
    train, test = (
        pd.read_csv(corpora.data_path(f"occupancy/{name}.txt.gz"))
        for name in ("datatraining", "datatest")
    )
    columns = ["Temperature", "Humidity", "CO2", "HumidityRatio"]
    yield (train[columns], test[columns], train.Occupancy, test.Occupancy), 0.78


@pytest.mark.parametrize("way", ["perceptron", "sgd", "partial_fit"])
def test_real_tables(data_dir, way):
    for (X, X_test, y, y_test), floor in real_tables():
        numbers, scores = X.select_dtypes("number"), []
        standard = [
            own.assign(**(own[numbers.columns] - numbers.mean()) / numbers.std())
            for own in (X, X_test)
        ]
        for train, test in ((X, X_test), standard):
            model = (
                LinearClassifier("perceptron")
                if way == "perceptron"
                else LinearClassifier(solver="sgd")
            )
            scores.append(
                (model.partial_fit if way == "partial_fit" else model.fit)(train, y).score(
                    test, y_test
                )
            )
        assert scores[0] > max(scores[1] - 0.03, floor)
