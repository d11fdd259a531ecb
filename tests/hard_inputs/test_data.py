"""Awkward examples, given to every estimator that can meet them."""

import numpy as np
import pandas as pd
import pytest

from structlearn import NaiveBayes, load
from tests.hard_inputs.problems import (
    COUNTING,
    FLAT,
    LABELS,
    TOKENS,
    every_estimator,
    fitted,
    plain,
    predicts,
    renamed,
    tokens_of,
)


@every_estimator()
@pytest.mark.parametrize("nothing", [[], [[], []]], ids=["none", "empty"])
def test_no_examples_or_only_empty_sequences_are_refused(form, nothing):
    with pytest.raises(ValueError, match=r"nothing to learn from"):
        form.new().fit(form.X(nothing), form.y(nothing))


@every_estimator()
def test_no_examples_have_no_predictions(form):
    assert len(fitted(form).predict([])) == 0


@every_estimator(*FLAT)
def test_an_empty_sequence_is_skipped_in_training_and_predicted_as_empty(form):
    tokens, labels = [[], *TOKENS, []], [[], *LABELS, []]
    estimator = form.fit(tokens, labels)
    assert estimator.objective_ == pytest.approx(fitted(form).objective_, rel=1e-3)
    assert predicts(estimator, form, tokens, labels)
    assert predicts(estimator, form, [[]], [[]])


@every_estimator()
def test_40_inputs_and_5_outputs_are_refused_with_both_counts(form):
    X, y = form.X([TOKENS[2]] * 40), form.y([["A"]] * 5)
    for call in (form.new().fit, fitted(form).score):
        with pytest.raises(ValueError, match=r"\b40\b.*\b5\b|\b5\b.*\b40\b"):
            call(X, y)


@every_estimator(*FLAT)
def test_a_sequence_and_labels_of_different_lengths_are_located(form):
    X, y = form.X(TOKENS[:2]), form.y([LABELS[0], ["A"] * 4])
    for call in (form.new().fit, fitted(form).score):
        with pytest.raises(ValueError, match=r"example 1\b(?=.*\b3\b)(?=.*\b4\b)"):
            call(X, y)


@every_estimator()
def test_one_label_in_all_the_data_gives_a_constant_model(form):
    labels = renamed({"A": "A", "B": "A"})
    assert predicts(form.fit(TOKENS, labels), form, TOKENS, labels)


@every_estimator()
def test_a_label_that_training_never_saw_counts_as_an_error(form):
    X, y, unseen = form.X(TOKENS), form.y(LABELS), form.y(renamed({"A": "A", "B": "new"}))
    assert fitted(form).score(X, unseen) < fitted(form).score(X, y)
    if form.name not in COUNTING:
        validated = form.new().fit(X, y, X_val=X, y_val=unseen)
        assert max(step["validation"] for step in validated.history_) < 1


@every_estimator("DependencyParser")
@pytest.mark.parametrize("value", [np.nan, np.inf, None])
def test_nan_infinity_or_none_as_a_value_is_located(form, value):
    if (form.name, value) == ("StructuredPredictor", None):
        pytest.skip("the user's own code meets it first")
    tokens = [TOKENS[0], [{"a": 1}, {"is A": value}, {"a": 1}]]
    where = r"example 3\b" if form.name in FLAT else "example 1, (token|node) 1"
    with pytest.raises(ValueError, match=f"{where}.*'is A'"):
        form.fit(tokens, LABELS[:2])
    with pytest.raises(ValueError, match=f"{where}.*'is A'"):
        fitted(form).predict(form.X(tokens))


@every_estimator("DependencyParser", *COUNTING)
def test_a_timestamp_does_no_harm_or_is_named_in_a_warning(form):
    tokens = tokens_of(LABELS, lambda label: {label: 1, "time": 1.7e9})
    if form.name != "StructuredPredictor":
        assert predicts(form.fit(tokens, LABELS), form, tokens, LABELS)
        return
    with pytest.warns(UserWarning) as caught:  # noqa: PT030
        form.fit(tokens, LABELS)
    assert any("'time'" in str(warning.message) for warning in caught)


@every_estimator("DependencyParser")
def test_features_that_are_only_ever_negative_are_learnt(form):
    tokens = tokens_of(LABELS, lambda label: {label: -1.0})
    assert predicts(form.fit(tokens, LABELS), form, tokens, LABELS)


@every_estimator()
@pytest.mark.parametrize("container", [iter, tuple, pd.Series], ids=lambda kind: kind.__name__)
def test_a_generator_a_tuple_or_a_series_of_examples_works(form, container):
    X, y = form.X(TOKENS), form.y(LABELS)
    estimator = form.new().fit(container(X), container(y))
    assert plain(estimator.predict(container(X))) == plain(y)
    assert estimator.score(container(X), container(y)) == fitted(form).score(X, y)


@every_estimator("MultilabelClassifier")
def test_numpy_scalars_and_integer_labels_work_and_are_saved(form, tmp_path):
    labels = renamed({"A": np.int64(7), "B": np.int8(-1)})
    tokens = tokens_of(LABELS, lambda label: {np.str_(label): np.float32(1)})
    estimator = form.fit(tokens, labels)
    assert predicts(saved_and_loaded(estimator, tmp_path), form, tokens, renamed({"A": 7, "B": -1}))


def saved_and_loaded(estimator, folder):
    estimator.save(folder / "model")
    return load(folder / "model", getattr(estimator, "structure", None))


@every_estimator()
def test_a_string_or_a_single_example_in_place_of_a_list_shows_the_shape(form):
    wrong = ["two words", form.X(TOKENS)[0], *[["two words"]] * (form.name not in FLAT)]
    for X in wrong:
        with pytest.raises(ValueError, match=r"\blist\b"):
            fitted(form).predict(X)
        with pytest.raises(ValueError, match=r"\blist\b"):
            form.new().fit(X, form.y(LABELS)[:1])


@every_estimator()
@pytest.mark.parametrize("mark", ["\n", "\t", ":", "\0", "😀"], ids=ascii)
def test_newline_tab_colon_nul_or_emoji_keep_names_distinct(form, mark, tmp_path):
    names = {"A": "a", "B": f"a{mark}"}
    tokens = tokens_of(renamed(names), lambda name: {name: 1})
    labels = LABELS if form.name == "MultilabelClassifier" else renamed(names)
    loaded = saved_and_loaded(form.fit(tokens, labels), tmp_path)
    assert predicts(loaded, form, tokens, labels)
    if form.name not in ("DependencyParser", "StructuredPredictor"):
        assert {weight.feature for weight in loaded.inspect(50).features} >= {*names.values()}


@every_estimator()
@pytest.mark.parametrize("n_examples", [1, 2])
def test_equal_lengths_and_a_batch_of_one_give_what_ragged_data_gives(form, n_examples):
    estimator, ragged = fitted(form), fitted(form).predict(form.X(TOKENS))
    X, y = form.X(TOKENS[:1] * n_examples), form.y(LABELS[:1] * n_examples)
    found = estimator.predict(X)
    assert (type(found), type(found[0])) == (type(ragged), type(ragged[0]))
    assert estimator.score(X, y) == estimator.score(form.X(TOKENS), form.y(LABELS))


def untouchable():
    raise AssertionError("the data was read before the arguments were checked")
    yield


@every_estimator()
@pytest.mark.parametrize("value", ["abc", -1])
def test_a_penalty_that_is_text_or_negative_is_refused_before_any_work(form, value):
    name = "alpha" if form.name in COUNTING else "l2"
    with pytest.raises(ValueError, match=f"{name} must be a number that is 0 or more"):
        form.new(**{name: value}).fit(untouchable(), untouchable())


@every_estimator(*COUNTING)
def test_a_solver_that_cannot_take_the_loss_is_refused_with_those_that_can(form):
    with pytest.raises(ValueError, match=r"valid solvers are: .*perceptron"):
        form.new(loss="perceptron", solver="lbfgs").fit(untouchable(), untouchable())


def test_accents_and_vowel_signs_stay_in_the_words_of_a_text(tmp_path):
    bayes = NaiveBayes().fit(["हिन्दी भाषा", "Re\u0301sume\u0301, ok ❤\ufe0f"], ["A", "B"])
    assert bayes.feature_names_ == ["हिन्दी", "भाषा", "r\xe9sum\xe9", "ok"]
    texts = ["r\xe9sum\xe9", "re\u0301sume\u0301"]
    assert saved_and_loaded(bayes, tmp_path).predict(texts).tolist() == ["B", "B"]
