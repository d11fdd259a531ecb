import doctest

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.datasets import load_iris, load_wine, make_classification
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression
from sklearn.svm import SVC, LinearSVC
from sklearn.utils.estimator_checks import parametrize_with_checks

from structlearn import LinearClassifier, NaiveBayes, load
from structlearn.estimators import classifier, hmm, naive_bayes


def data(n_classes):
    return make_classification(
        120,
        6,
        n_informative=4,
        n_classes=n_classes,
        flip_y=0.1,
        weights=[0.6, 0.25][: n_classes - 1],
        random_state=0,
    )


@parametrize_with_checks([LinearClassifier(), NaiveBayes(), NaiveBayes("bernoulli")])
def test_scikit_learns_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("module", [classifier, hmm, naive_bayes])
def test_the_docstring_example(module):
    assert doctest.testmod(module) == (0, 3)


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize("n_classes", [2, 3])
@pytest.mark.parametrize("class_weight", [None, "balanced"])
def test_logistic_regression(n_classes, class_weight, form):
    X, y = data(n_classes)
    ours = LinearClassifier(l2=2.5, tol=1e-13, class_weight=class_weight).fit(form(X), y)
    theirs = LogisticRegression(tol=1e-10, class_weight=class_weight)
    theirs.fit(X, y, sample_weight=np.full(len(y), 0.2))  # As C=0.2, which newer releases lack.
    np.testing.assert_allclose(ours.coef_, theirs.coef_, atol=1e-5)
    np.testing.assert_allclose(ours.predict_proba(X), theirs.predict_proba(X), atol=1e-5)


@pytest.mark.parametrize("solver", ["frank_wolfe", "cutting_plane"])
def test_the_soft_margin_svm_with_an_unpenalised_bias(solver):
    X, y = data(2)
    ours = LinearClassifier("hinge", solver=solver, l2=2.5, tol=1e-8).fit(X + 1, y)
    theirs = SVC(kernel="linear", C=0.2, tol=1e-9).fit(X + 1, y)
    np.testing.assert_allclose(ours.decision_function(X), theirs.decision_function(X), atol=3e-3)
    hinge = np.maximum(1 - (2 * y - 1) * theirs.decision_function(X + 1), 0).sum()
    assert ours.objective_ == pytest.approx(hinge + 2.5 * (theirs.coef_**2).sum(), rel=1e-6)


@pytest.mark.filterwarnings("ignore:Liblinear failed to converge")
def test_the_crammer_singer_svm():
    X, y = data(3)
    ours = LinearClassifier("hinge", l2=2.5, fit_intercept=False, tol=1e-9).fit(X, y)
    theirs = LinearSVC(multi_class="crammer_singer", C=0.2, fit_intercept=False, tol=1e-9).fit(X, y)
    np.testing.assert_allclose(ours.coef_, theirs.coef_, atol=1e-3)


FRAME = pd.DataFrame({"size": [1.0, 2.0, 8.0, 9.0], "colour": ["red", "red", "blue", "red"]})


@pytest.mark.parametrize(
    "X",
    [
        FRAME,
        FRAME.astype({"colour": "category"}),
        FRAME.to_dict("list"),
        FRAME.to_dict("records"),
        FRAME.to_numpy(),
        FRAME.to_numpy().tolist(),
    ],
)
def test_all_forms_of_a_table_give_one_model(X, tmp_path):
    y = ["small", "small", "large", "large"]
    expected = (
        LogisticRegression(tol=1e-10)
        .fit(pd.get_dummies(FRAME), y)
        .predict_proba(pd.get_dummies(FRAME))
    )
    LinearClassifier(tol=1e-12).fit(X, y).save(tmp_path / "model")
    np.testing.assert_allclose(load(tmp_path / "model").predict_proba(X), expected, atol=1e-5)


def test_coefficients_have_names():
    fitted = LinearClassifier().fit(FRAME, [0, 0, 1, 1])
    assert fitted.feature_names_ == ["colour:red", "colour:blue", "size"]
    assert fitted.coef_[0, 1] > 0 > fitted.coef_[0, 0]
    assert fitted.predict(pd.DataFrame({"size": [9.0], "colour": ["new"]})).tolist() == [1]


@pytest.mark.parametrize("kind", [LinearClassifier, NaiveBayes])
@pytest.mark.parametrize("container", [list, tuple, iter, pd.Series, np.array])
def test_texts_in_any_container(kind, container):
    texts, y = ["Cheap pills", "the meeting", "cheap watches!", ""], [1, "mail", 1, "mail"]
    fitted = kind().fit(container(texts), y)
    assert fitted.predict(container(["CHEAP", "meeting"])).tolist() == [1, "mail"]


@pytest.mark.parametrize("kind", [LinearClassifier, NaiveBayes])
def test_one_label_gives_a_constant_model(kind):
    assert kind().fit([[1.0], [2.0]], ["a", "a"]).predict([[5.0]]).tolist() == ["a"]


@pytest.mark.parametrize("kind", [LinearClassifier, NaiveBayes])
@pytest.mark.parametrize(
    ("X", "message"),
    [
        ("one text", "many examples"),
        ({"size": 1.0}, "many examples"),
        ([[1.0]] * 3, "X has 3 examples, but y has 2"),
        ([[1.0, 2.0], [3.0, np.nan]], "example 1, column 1: the value is nan"),
        (pd.DataFrame({"a": [1.0, np.inf]}), "example 1, column 'a'"),
        ({"a": ["x", None]}, "example 1, column 'a'"),
        (["text", None], "example 1: expected a text"),
        ([{"a": 1}, {"a": None}], "example 1, feature 'a'"),
        ({"a": [1, 2], "b": [1]}, "one length"),
    ],
)
def test_bad_input(kind, X, message):
    with pytest.raises(ValueError, match=message):
        kind().fit(X, [0, 1])


def test_a_failed_fit_leaves_the_last_model_whole():
    fitted = LinearClassifier().fit([[0.0], [1.0]], [0, 1])
    with pytest.raises(ValueError, match="nan"):
        fitted.fit([[0.0, np.nan]], [0])
    assert fitted.predict([[0.0], [1.0]]).tolist() == [0, 1]


@pytest.mark.parametrize(
    ("loss", "solver"),
    [
        ("log", "auto"),
        ("log", "sdca"),
        ("hinge", "auto"),
        ("hinge", "frank_wolfe"),
        ("ramp", "auto"),
    ],
)
def test_shifting_the_columns_changes_only_the_intercept(loss, solver):
    X, y = load_iris(return_X_y=True)
    near, far = (LinearClassifier(loss, solver=solver).fit(X + shift, y) for shift in (0, 1000))
    assert far.objective_ == pytest.approx(near.objective_, rel=1e-2)
    assert far.score(X + 1000, y) > 0.95


def test_unscaled_columns_are_solved_or_pointed_out():
    X, y = load_wine(return_X_y=True)
    assert LinearClassifier("hinge").fit(X, y).score(X, y) > 0.99
    assert LinearClassifier("hinge", solver="sgd").fit(X, y).score(X, y) > 0.99
    with pytest.warns(ConvergenceWarning, match="where it began"):
        LinearClassifier(solver="sgd", solver_options={"rate": 1e-9}).fit(X[:, :2], y)


def test_two_classes_have_one_weight_for_each_feature():
    X, y = [{"a"}, {"b"}] * 5, [0, 1] * 5
    np.testing.assert_array_equal(
        LinearClassifier(all_pairs=False).fit(X, y).coef_, LinearClassifier().fit(X, y).coef_
    )


def test_one_column_of_strings_leaves_the_others_numbers():
    fitted = LinearClassifier().fit([[1, 1.5], ["b", 8]], [0, 1])
    assert fitted.feature_names_ == ["0:1", "0:b", "1"]


@pytest.mark.parametrize(
    ("arguments", "second", "message"),
    [
        ({}, {"a": [0, 1], "b": [0, 1]}, "columns stay fixed"),
        ({"min_count": 2}, {"a": [0, 1]}, "min_count"),
    ],
)
def test_what_cannot_go_on_is_refused(arguments, second, message):
    with pytest.raises(ValueError, match=message):
        LinearClassifier(**arguments).fit({"a": [0, 1]}, [0, 1]).partial_fit(second, [0, 1])
    with pytest.raises(ValueError, match="cannot start from nothing"):
        LinearClassifier("ramp").partial_fit(second, [0, 1])
