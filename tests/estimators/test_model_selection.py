"""Estimators of sequences in scikit-learn's searches and cross-validation."""

import numpy as np
import pytest
import sklearn
from sklearn.metrics import accuracy_score, get_scorer, make_scorer
from sklearn.model_selection import (
    GridSearchCV,
    KFold,
    cross_val_predict,
    cross_val_score,
    cross_validate,
)
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

from structlearn import HMM, Segmenter, SequenceTagger
from structlearn.metrics import TaggingScorer
from structlearn.schemes import spans_to_tags
from tests.metrics.test_strict import Echo
from tests.toy_spans import segmented_words

X, SPANS = segmented_words(12)
TAGS = list(map(spans_to_tags, SPANS, map(len, X)))
WEIGHTS = np.arange(12) % 4
SQUARE_X, SQUARE_Y = [[["a"], ["b"]], [["b"], ["b"]]] * 2, [[0, 1], [1, 1]] * 2


def repeated(items, weights):
    return [item for item, weight in zip(items, weights, strict=True) for _ in range(weight)]


@pytest.mark.parametrize(
    "scorer",
    [
        TaggingScorer(),
        TaggingScorer("precision", average="weighted"),
        TaggingScorer("recall", strict=True),
        TaggingScorer("accuracy"),
        TaggingScorer("sentence_accuracy"),
    ],
)
def test_a_weight_is_so_many_copies(scorer):
    found = [own if at % 2 else [*own[1:], "O"] for at, own in enumerate(TAGS)]
    cases = [(found, TAGS)]
    if not scorer.strict:
        cases.append(tuple([[tag[2:] or tag for tag in own] for own in y] for y in cases[0]))
    for predicted, gold in cases:
        expected = scorer(Echo(), repeated(predicted, WEIGHTS), repeated(gold, WEIGHTS))
        assert scorer(Echo(), predicted, gold, sample_weight=WEIGHTS) == pytest.approx(expected)
        assert expected != scorer(Echo(), predicted, gold)


def test_weights_of_partly_known_labels():
    gold, found = [["a", None], [{"a", "b"}, "a"]], [["b", "b"], ["b", "a"]]
    assert TaggingScorer("accuracy")(Echo(), found, gold, sample_weight=[6, 1]) == 0.25


def weighted_scores(estimator, y):
    scores = []
    for train, test in KFold(2).split(X):
        fitted = sklearn.clone(estimator).fit(
            [X[i] for i in train], [y[i] for i in train], sample_weight=WEIGHTS[train]
        )
        held_out = (repeated([own[i] for i in test], WEIGHTS[test]) for own in (X, y))
        scores.append(TaggingScorer()(fitted, *held_out))
    return scores


@pytest.mark.parametrize("routing", [False, True])
@pytest.mark.parametrize("in_dict", [False, True])
@pytest.mark.parametrize(("kind", "y"), [(SequenceTagger, TAGS), (Segmenter, SPANS)])
def test_searches_pass_weights_on(kind, y, in_dict, routing):
    if not routing and sklearn.__version__.startswith("1.6."):
        pytest.skip("without routing, searches weigh their scores only from scikit-learn 1.7")
    expected, scoring = weighted_scores(kind(), y), TaggingScorer()
    if in_dict:
        scoring = {"score": scoring, "exact": TaggingScorer("sentence_accuracy")}
    with sklearn.config_context(enable_metadata_routing=routing):
        estimator = kind().set_fit_request(sample_weight=True) if routing else kind()
        search = GridSearchCV(estimator, {}, scoring=scoring, refit=False, cv=2)
        results = search.fit(X, y, sample_weight=WEIGHTS).cv_results_
        assert results["mean_test_score"] == pytest.approx(np.mean(expected))
        if routing:
            params = {"sample_weight": WEIGHTS}
            results = cross_validate(estimator, X, y, scoring=scoring, cv=2, params=params)
            assert results["test_score"] == pytest.approx(expected)


def test_a_scorer_can_decline_weights():
    with sklearn.config_context(enable_metadata_routing=True):
        scoring = {
            "on": TaggingScorer(),
            "off": TaggingScorer().set_score_request(sample_weight=False),
        }
        tagger = SequenceTagger().set_fit_request(sample_weight=False)
        found = cross_validate(
            tagger, X, TAGS, scoring=scoring, cv=2, params={"sample_weight": WEIGHTS}
        )
    plain = cross_val_score(SequenceTagger(), X, TAGS, scoring=TaggingScorer(), cv=2)
    assert list(found["test_off"]) == list(plain) != list(found["test_on"])


@pytest.mark.parametrize(
    ("estimator", "X", "y"),
    [
        (SequenceTagger(), X, TAGS),
        (SequenceTagger(), SQUARE_X, SQUARE_Y),
        (make_pipeline(FunctionTransformer(), SequenceTagger()), X, TAGS),
        (SequenceTagger(), SQUARE_X[:3], SQUARE_Y[:3]),
        (HMM(), X, TAGS),
        (Segmenter(), X, SPANS),
    ],
)
def test_cross_val_predict_gives_each_sequences_output(estimator, X, y):
    folds, expected = KFold(3, shuffle=True, random_state=0), {}
    for train, test in folds.split(X):
        fitted = sklearn.clone(estimator).fit([X[i] for i in train], [y[i] for i in train])
        expected |= zip(test, fitted.predict([X[i] for i in test]), strict=True)
    found = cross_val_predict(estimator, X, y, cv=folds)
    assert found.tolist() == [expected[i] for i in range(len(X))]


@pytest.mark.parametrize(("X", "y"), [(X, TAGS), (SQUARE_X, SQUARE_Y)])
@pytest.mark.parametrize("in_pipeline", [False, True])
def test_what_scikit_learn_cannot_do_is_an_error_that_says_what_to_use(X, y, in_pipeline):
    tagger = (
        make_pipeline(FunctionTransformer(), SequenceTagger()) if in_pipeline else SequenceTagger()
    )
    mixed = {"f1": TaggingScorer(), "other": "f1_macro"}
    for scoring in ("accuracy", ["f1_micro"], mixed, make_scorer(accuracy_score)):
        with pytest.raises(ValueError, match="scoring=TaggingScorer"):
            cross_validate(tagger, X, y, scoring=scoring, cv=2)
        with pytest.raises(ValueError, match="scoring=TaggingScorer"):
            GridSearchCV(tagger, {}, scoring=scoring, refit=False, cv=2).fit(X, y)
    with pytest.raises(ValueError, match="scoring=TaggingScorer"):
        get_scorer("accuracy")(tagger.fit(X, y), X, y)
    with pytest.raises(ValueError, match="loop over the folds"):
        cross_val_predict(SequenceTagger(), X, y, cv=2, method="predict_proba")


def test_a_scorer_that_flattens_is_left_alone():
    def flat(y_true, y_pred):
        return accuracy_score(np.concatenate(y_true), np.concatenate(y_pred))

    scores = cross_val_score(SequenceTagger(), X, TAGS, scoring=make_scorer(flat), cv=2)
    assert scores == pytest.approx(cross_val_score(SequenceTagger(), X, TAGS, cv=2))
