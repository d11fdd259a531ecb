import numpy as np
import pandas as pd
import pytest
from sklearn import metrics
from sklearn.datasets import load_iris, make_classification
from sklearn.model_selection import KFold, LeaveOneOut, cross_val_predict, cross_val_score

from structlearn import LinearClassifier, NaiveBayes, SequenceTagger
from structlearn.errors import InputError
from structlearn.metrics import TaggingScorer
from structlearn.selection import compare, tune
from tests.toy import tagged_words

ROWS, CLASSES = make_classification(400, 6, weights=[0.8], class_sep=0.6, random_state=0)
X, y, TEST = ROWS[:200], CLASSES[:200], (ROWS[200:], CLASSES[200:])
ONE = {"l1": 0, "l2": 0.5}


@pytest.mark.parametrize("cv", [3, LeaveOneOut()])
def test_class_weights_weigh_the_pooled_folds(cv):
    model = LinearClassifier(class_weight="balanced", tol=1e-8)
    result = tune(model, X[:30], y[:30], cv=cv, **ONE)
    found = cross_val_predict(model, X[:30], y[:30], cv=cv)
    assert result.metric == "balanced_accuracy"
    assert result.score == pytest.approx(metrics.balanced_accuracy_score(y[:30], found))


@pytest.mark.parametrize("name", ["roc_auc", "neg_log_loss"])
def test_a_scorer_is_averaged_over_the_folds_and_overrides_the_estimators(name):
    model = LinearClassifier(tol=1e-10, scoring="f1")
    expected = cross_val_score(model, X, y, scoring=name).mean()
    assert tune(model, X, y, scoring=name, **ONE).score == pytest.approx(expected, abs=1e-4)
    assert tune(model, X, y, **ONE).metric == "f1"


@pytest.mark.parametrize("scoring", ["accuracy", metrics.get_scorer("accuracy")])
def test_sample_weights_count_in_the_held_out_part(scoring):
    weights, model = np.random.default_rng(0).random(200) ** 4, LinearClassifier(tol=1e-8)
    cv = [next(KFold(2).split(X))]
    result = tune(model, X, y, sample_weight=weights, cv=cv, scoring=scoring, **ONE)
    model.fit(X[100:], y[100:], weights[100:])
    assert result.score == pytest.approx(model.score(X[:100], y[:100], weights[:100]))
    assert result.score != pytest.approx(model.score(X[:100], y[:100]))


def test_a_scorer_that_cannot_weigh_or_has_no_value_says_so():
    with pytest.warns(UserWarning, match="takes no sample_weight"):
        tune(LinearClassifier(), X, y, sample_weight=y + 1, scoring=lambda *_: 0, **ONE)
    with pytest.raises(InputError, match="NaN on all"):
        tune(LinearClassifier(), X, y, scoring=lambda *_: np.nan, **ONE)


def test_when_no_setting_beats_a_constant_the_weights_are_not_flattened():
    result = tune(LinearClassifier(), X, np.arange(200) % 40 == 0, l1=[0, 100], l2=[1e4, 1])
    assert (result.metric, result.score, result.params) == ("rare_f1", 0, {"l1": 0, "l2": 1})


def test_every_family_is_judged_by_the_users_weights_and_the_tree_is_given_them():
    model = LinearClassifier("hinge", class_weight="balanced")
    result = compare(model, X, y, *TEST, families=["log", "hinge", "tree"])
    for family in result.families.values():
        found = family.tuning.estimator.predict(TEST[0])
        assert family.test_score == pytest.approx(metrics.balanced_accuracy_score(TEST[1], found))
    root = result.families["tree"].tuning.estimator.tree_.tree_.value[0, 0]
    assert root == pytest.approx([0.5, 0.5])


def test_a_family_that_a_scorer_cannot_take_is_skipped(tmp_path):
    families, page = ["log", "hinge", "tree"], tmp_path / "page"
    result = compare(
        LinearClassifier(), X, y, *TEST, families=families, scoring="neg_log_loss", report=page
    )
    assert "predict_proba" in result.skipped["hinge"]
    log = result.families["log"]
    expected = -metrics.log_loss(TEST[1], log.tuning.estimator.predict_proba(TEST[0]))
    assert log.interval[0] < log.test_score == pytest.approx(expected)
    assert f"{expected:.4f}" in page.read_text(encoding="utf-8")


def test_a_function_gets_about_the_interval_of_the_same_score_by_name():
    data = (*tagged_words(40), *tagged_words(200, seed=1))
    named, called = (
        compare(SequenceTagger(), *data, families=["generative"], scoring=own).families[
            "generative"
        ]
        for own in ("accuracy", TaggingScorer("accuracy"))
    )
    assert called.test_score == pytest.approx(named.test_score)
    assert np.ptp(called.interval) == pytest.approx(np.ptp(named.interval), rel=0.4)


def test_families_that_cannot_train_with_costs_decode_by_them():
    model = LinearClassifier("hinge", cost={(1, 0): 3}, class_weight="balanced")
    families = compare(model, X, y, *TEST, families=["generative", "log", "tree"]).families
    bayes, log, tree = (family.tuning.estimator for family in families.values())
    chances = NaiveBayes(alpha=bayes.alpha).fit(X, y).predict_proba(TEST[0])
    risks = chances * [1, 3] / np.bincount(y)
    assert np.array_equal(bayes.predict(TEST[0]), risks.argmax(axis=1))
    for weighted in (log, tree):
        assert np.array_equal(
            weighted.predict(TEST[0]), weighted.predict_proba(TEST[0])[:, 1] > 0.25
        )


def test_a_taggers_log_loss_and_hmm_decode_by_its_class_weights():
    words, tags = tagged_words(40)
    test, model = tagged_words(30, seed=1), SequenceTagger("hinge", class_weight={"L1": 20})
    for family in compare(
        model, words, tags, *test, families=["generative", "log"]
    ).families.values():
        fitted = family.tuning.estimator
        risks = np.vstack(fitted.predict_proba(test[0])) * [1, 20, 1, 1]
        assert np.array_equal(
            np.hstack(fitted.predict(test[0])), fitted.classes_[risks.argmax(axis=1)]
        )


def test_a_frame_of_costs_goes_by_its_labels_in_the_folds():
    frame = pd.DataFrame([[0, 9], [1, 0]], index=[1, 0], columns=[1, 0])
    scores = [
        tune(LinearClassifier(cost=cost, decode="min_cost"), X, y, **ONE).score
        for cost in (frame, {(1, 0): 9})
    ]
    assert scores[0] == scores[1]


def test_a_mix_of_tags_is_an_error_unless_tokens_are_to_be_counted():
    words, tags, mix = [["a", "b", "c"]] * 4, [["B-X", "I-X", "O"]] * 4, [["B-X", "I_X", "O"]] * 4
    new = [["b", "a", "c"]] * 4
    for train, held_out in ((mix, mix), (tags, mix)):
        dev = {"X_val": new, "y_val": held_out}
        with pytest.raises(InputError, match=r"'I_X'.*accuracy"):
            SequenceTagger().fit(words, train, **dev)
        with pytest.raises(InputError, match="'I_X'"):
            tune(SequenceTagger(), words, train, **dev)
        with pytest.raises(InputError, match="'I_X'"):
            compare(SequenceTagger(), words, train, new, held_out)
    assert tune(SequenceTagger(), words, mix, cv=2, scoring="accuracy").score == 1


def test_tuning_keeps_the_default_penalty_where_only_that_reads_tiny_columns(tmp_path):
    rows, kinds = load_iris(return_X_y=True)
    tiny, labels, test = rows[::2] * 1e-6, kinds[::2], (rows[1::2] * 1e-6, kinds[1::2])
    result = tune(LinearClassifier(), tiny, labels, cv=2)
    assert result.params == {"l1": 0, "l2": "auto"}
    assert result.estimator.score(*test) > 0.9
    compare(LinearClassifier(), tiny, labels, *test, families=["log"], report=tmp_path / "page")
    assert "l2=auto" in (tmp_path / "page").read_text(encoding="utf-8")
    assert all(step["l2"] != "auto" for step in tune(LinearClassifier(), X, y, cv=2).path)


def test_a_fold_that_lacks_a_label_of_the_costs_does_not_warn():
    model = LinearClassifier(cost={(2, 0): 5}, decode="min_cost")
    assert tune(model, X, np.append(2, y[1:]), **ONE).metric == "cost"
