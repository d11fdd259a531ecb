import inspect

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.base import clone
from sklearn.datasets import make_classification
from sklearn.exceptions import ConvergenceWarning

from structlearn import HMM, LinearClassifier, NaiveBayes, SequenceTagger
from structlearn.errors import InputError
from structlearn.metrics import tagging_scores
from structlearn.selection import tune
from tests.toy import tagged_words

X, y = tagged_words(60)
DEV = dict(zip(("X_val", "y_val"), tagged_words(40, seed=1), strict=True))
ROWS, CLASSES = make_classification(90, 6, n_informative=4, n_classes=3, random_state=0)


@pytest.fixture
def fits(monkeypatch):
    """Every call of the tagger's fit: the tagger, its parameters then, and X."""
    calls, fit = [], SequenceTagger.fit

    def spy(self, X, y):
        calls.append((self, self.get_params(), X))
        return fit(self, X, y)

    monkeypatch.setattr(SequenceTagger, "fit", spy)
    return calls


def test_the_path_has_the_scores_of_separate_fits_and_the_best_is_refitted():
    tagger = SequenceTagger(tol=1e-8)
    result = tune(tagger, X, y, l1=[0, 0.5], l2=[0.1, 30], **DEV)
    assert [(x["l1"], x["l2"]) for x in result.path] == [(0.5, 30), (0.5, 0.1), (0, 30), (0, 0.1)]
    for step in result.path:
        alone = clone(tagger).set_params(l1=step["l1"], l2=step["l2"]).fit(X, y)
        assert step["score"] == pytest.approx(alone.score(*DEV.values()))
    assert result.score == max(step["score"] for step in result.path)
    assert result.estimator.objective_ == tagger.set_params(**result.params).fit(X, y).objective_


def test_the_users_estimator_is_untouched_and_the_result_keeps_its_arguments():
    tagger = SequenceTagger(min_count=2)
    result = tune(tagger, X, y, cv=2)
    assert not hasattr(tagger, "classes_")
    assert result.estimator.get_params() == tagger.get_params() | result.params
    assert len({step["l1"] for step in result.path}) > 2


def test_span_labels_are_scored_by_f1():
    names = {"L0": "B-A", "L1": "I-A", "L2": "O", "L3": "B-B"}
    tags, dev_tags = ([[names[x] for x in row] for row in rows] for rows in (y, DEV["y_val"]))
    result = tune(SequenceTagger(tol=1e-8), X, tags, X_val=DEV["X_val"], y_val=dev_tags, l1=0, l2=1)
    expected = tagging_scores(dev_tags, result.estimator.predict(DEV["X_val"])).overall.f1
    assert (result.metric, result.score) == ("f1", pytest.approx(expected))


def test_a_tie_goes_to_the_stronger_penalty():
    result = tune(SequenceTagger(), *tagged_words(noise=0), l1=[0, 0.01], l2=[0.01, 0.1], cv=2)
    assert {step["score"] for step in result.path} == {1}
    assert result.params == {"l1": 0.01, "l2": 0.1}


def test_each_fold_warm_starts_from_its_own_model(fits):
    tune(SequenceTagger(), X, y, l1=0, l2=[1, 0.1], cv=3)
    *path, (_, final, everything) = fits
    for first, second in zip(path[:3], path[3:], strict=True):
        assert first[0] is second[0]
        assert first[2] == second[2]
        assert (len(second[2]), second[1]["warm_start"]) == (40, True)
    assert (everything, final["warm_start"], final["tol"]) == (X, False, None)


def test_a_non_convex_loss_is_not_warm_started(fits):
    tune(SequenceTagger("risk"), X, y, l1=0, l2=[1, 0.1], **DEV)
    assert not any(params["warm_start"] for _, params, _ in fits)


@pytest.mark.parametrize(
    ("estimator", "data", "names"),
    [
        (SequenceTagger("perceptron"), (X, y), ["max_iter"]),
        (SequenceTagger("hinge"), (X, y), ["l1", "l2"]),
        (HMM(), (X, y), ["alpha"]),
        (NaiveBayes(), ([" ".join(words[:1]) for words in X], [row[0] for row in y]), ["alpha"]),
    ],
)
def test_each_kind_of_model_has_its_own_parameters_tuned(estimator, data, names):
    result = tune(estimator, *data, cv=2)
    assert list(result.params) == names
    assert result.score > 0.4


@pytest.mark.parametrize(
    "form",
    [
        sparse.coo_array,
        np.ndarray.tolist,
        lambda rows: pd.DataFrame(rows, index=range(90, 0, -1), columns=list("abcdef")),
        lambda rows: dict(zip("abcdef", rows.T.tolist(), strict=True)),
        lambda rows: (dict(zip("abcdef", row, strict=True)) for row in rows.tolist()),
    ],
)
def test_every_form_of_flat_data_is_split_by_row(form):
    model = LinearClassifier(tol=1e-8, all_pairs=True)
    labels = pd.Series(CLASSES, index=range(90, 0, -1))
    expected = tune(model, ROWS, CLASSES, l1=0, l2=[10, 1], cv=3)
    assert tune(model, form(ROWS), labels, l1=0, l2=[10, 1], cv=3).path == expected.path


def test_empty_sequences_unseen_labels_and_one_label_are_no_trouble():
    assert tune(SequenceTagger(), [[], ["a"], [], ["b"]], [[], ["A"], [], ["B"]], cv=2).score == 0
    assert tune(SequenceTagger(), [["a"], ["b"]], [[7], [7]], cv=2).score == 1


def test_a_cost_matrix_survives_a_fold_that_lacks_a_label():
    labels, cost = [3, *CLASSES[1:]], 1 - np.eye(4)
    result = tune(LinearClassifier("hinge", cost=cost), ROWS, labels, l1=0, l2=1, cv=2)
    assert result.path == tune(LinearClassifier("hinge"), ROWS, labels, l1=0, l2=1, cv=2).path
    assert np.array_equal(result.estimator.cost, cost)


def test_only_the_final_fit_warns_and_the_path_records_the_rest():
    with pytest.warns(ConvergenceWarning) as caught:
        result = tune(SequenceTagger(solver="lbfgs", max_iter=1), X, y, l1=0, l2=[1, 0.1], cv=2)
    assert len(caught) == 1
    assert not any(step["converged"] for step in result.path)


def test_a_bad_value_is_reported_at_its_place_in_the_users_data():
    tokens = [[{"x": np.nan if position == 17 else 1.0}] for position in range(20)]
    with pytest.raises(InputError, match="example 17"):
        tune(SequenceTagger(), tokens, [["A"], ["B"]] * 10)


def test_it_cannot_be_given_test_data():
    assert not [name for name in inspect.signature(tune).parameters if "test" in name]
    with pytest.warns(UserWarning, match="dev set is the training set"):
        tune(SequenceTagger(), X, y, X_val=X, y_val=y, l1=0, l2=1)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"cv": 1}, "cv must be"),
        ({"cv": 2.5}, "cv must be"),
        ({"cv": 61}, "more than the 60 examples"),
        ({"cv": 0.999}, "more than the 60 examples"),
        ({"l2": "abc"}, "l2 must be"),
        ({"l1": [1, -1]}, "l1 must be"),
        ({"l2": []}, "at least one"),
        ({"X_val": X}, "given together"),
        ({"y": y[:5]}, "60 examples, but y has 5"),
        ({"X_val": [["a"]], "y_val": [["A", "B"]]}, "dev data, example 0"),
        ({"X_val": [["a"]], "y_val": [[1]]}, "dev labels are numbers"),
        ({"estimator": SequenceTagger("perceptron"), "l2": [1]}, "picks its max_iter"),
        ({"estimator": SequenceTagger("nope")}, "loss must be"),
        ({"estimator": SequenceTagger}, "estimator must be"),
        ({"estimator": LinearClassifier(), "X": {"a": [1]}, "y": [0, 1]}, "column 'a' has 1"),
        (
            {"estimator": LinearClassifier(), "X": ["a", "b"], "y": [0, None]},
            "example 1: a label must",
        ),
    ],
)
def test_mistakes_are_refused_before_any_fit(changes, message, fits):
    with pytest.raises(InputError, match=message):
        tune(**{"estimator": SequenceTagger(), "X": X, "y": y} | changes)
    assert not fits
