import doctest

import numpy as np
import pytest
from scipy import sparse
from sklearn.linear_model import LogisticRegression

from structlearn import MultilabelClassifier, load
from structlearn.estimators import multilabel

RNG = np.random.default_rng(0)
X = RNG.normal(size=(600, 4))
# Labels 0 and 2 mostly agree, and 1 and 3 mostly differ, for reasons that X does not show.
HIDDEN = X[:, :2] + RNG.normal(size=(600, 2))
Y = (np.column_stack([HIDDEN, HIDDEN * [1, -1]]) + 0.5 * X[:, ::-1] * [0, 0, 1, 1] > 0).astype(int)


def test_the_docstring_example():
    assert doctest.testmod(multilabel) == (0, 2)


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
def test_without_pairs_it_is_one_logistic_regression_for_each_label(form):
    ours = MultilabelClassifier(pairs="none", tol=1e-12).fit(form(X), form(Y))
    for label, column in enumerate(Y.T):
        theirs = LogisticRegression(tol=1e-10).fit(X, column)
        np.testing.assert_allclose(ours.coef_[label], theirs.coef_[0], atol=1e-4)
        np.testing.assert_allclose(
            ours.predict_proba(form(X))[:, label], theirs.predict_proba(X)[:, 1], atol=1e-4
        )


def test_the_tree_joins_the_labels_that_go_together():
    fitted = MultilabelClassifier().fit(X, Y)
    assert fitted.exact_
    assert len(fitted.pairs_) == 3
    assert {(0, 2), (1, 3)} <= set(map(tuple, fitted.pairs_.tolist()))
    assert fitted.objective_ < 0.8 * MultilabelClassifier(pairs="none").fit(X, Y).objective_


@pytest.mark.parametrize("pairs", ["none", "tree", "all"])
@pytest.mark.parametrize("loss", ["log", "hinge", "perceptron"])
def test_it_learns_and_is_saved(loss, pairs, tmp_path):
    fitted = MultilabelClassifier(loss, pairs=pairs, tol=1e-2).fit(X[:300], Y[:300])
    assert (fitted.predict(X[300:]) == Y[300:]).mean() > 0.68
    fitted.save(tmp_path / "model")
    assert load(tmp_path / "model").score(X, Y) == (fitted.predict(X) == Y).all(axis=1).mean()


def test_texts_constant_labels_and_further_batches():
    fitted = MultilabelClassifier().fit(
        ["red fox", "blue fox", "red hen"], [[1, 1, 0], [0, 1, 0], [1, 0, 0]]
    )
    assert fitted.partial_fit(["blue hen"], [[0, 0, 0]]).predict(["red fox"]).tolist() == [
        [1, 1, 0]
    ]
    with pytest.raises(ValueError, match="2 columns, but the model has 3"):
        fitted.partial_fit(["hen"], [[0, 0]])


@pytest.mark.parametrize(
    ("y", "message"),
    [
        ([0, 1], "MultiLabelBinarizer"),
        ([["a"], ["a", "b"]], "matrix of 0 and 1"),
        ([[0, 1], [2, 0]], "example 1, label 0"),
        ([[0, 1]], "2 examples, but y has 1"),
    ],
)
def test_bad_labels(y, message):
    with pytest.raises(ValueError, match=message):
        MultilabelClassifier().fit([[0.0], [1.0]], y)


def test_the_pairs_follow_the_weights_and_the_argument():
    shuffled = np.vstack([Y[:50], Y[50:, [0, 2, 1, 3]]])
    fitted = MultilabelClassifier(warm_start=True).fit(X, shuffled, np.arange(600) < 50)
    np.testing.assert_array_equal(fitted.pairs_, MultilabelClassifier().fit(X[:50], Y[:50]).pairs_)
    assert len(fitted.set_params(pairs="none").fit(X, Y).pairs_) == 0
