import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from seqeval import metrics as seqeval

from structlearn.errors import InputError
from structlearn.metrics import tagging_scores, token_accuracy
from structlearn.metrics.counts import Counts
from structlearn.schemes import tags_to_spans

GOLD = [["B-PER", "I-PER", "O", "B-LOC"], ["B-LOC"]]
PREDICTED = [["B-PER", "O", "B-ORG", "B-LOC"], ["B-LOC"]]


def test_span_scores():
    scores = tagging_scores(GOLD, PREDICTED)
    assert (scores.unit, scores.n_tokens, scores.n_sentences) == ("span", 5, 2)
    assert (scores.accuracy, scores.sentence_accuracy) == (0.6, 0.5)
    assert scores.overall == Counts(correct=2, predicted=4, gold=3)
    assert (scores.overall.precision, scores.overall.recall) == (0.5, 2 / 3)
    assert scores.overall.f1 == 4 / 7
    assert list(scores.by_type.items()) == [
        ("LOC", Counts(2, 2, 2)),
        ("ORG", Counts(0, 1, 0)),
        ("PER", Counts(0, 1, 1)),
    ]


def test_spans_stop_at_the_end_of_a_sentence():
    assert tagging_scores([["I-X"], ["I-X"]], [["I-X"], ["O"]]).overall == Counts(1, 1, 2)


def test_tags_with_no_scheme_are_counted_by_token():
    scores = tagging_scores([["INTJ", "INTJ", "SYM"]], [["INTJ", "SYM", "SYM"]])
    assert (scores.unit, scores.overall) == ("token", Counts(2, 3, 3))
    assert scores.by_type == {"INTJ": Counts(1, 1, 2), "SYM": Counts(1, 2, 1)}


def test_integer_labels_come_back_as_plain_integers_in_order():
    scores = tagging_scores(np.array([[10, 2]]), [list(np.array([10, 10]))])
    assert list(scores.by_type.items()) == [(2, Counts(0, 0, 1)), (10, Counts(1, 2, 1))]
    assert {type(label) for label in scores.by_type} == {int}


@pytest.mark.parametrize("sequences", [[], [[]]])
def test_empty_denominators_give_zero(sequences):
    scores = tagging_scores(sequences, sequences)
    assert (scores.accuracy, scores.sentence_accuracy, scores.n_sentences) == (0, 0, 0)
    assert (scores.overall.precision, scores.overall.recall, scores.overall.f1) == (0, 0, 0)
    assert token_accuracy(sequences, sequences) == 0


@pytest.mark.parametrize("outer", [list, tuple, iter, pd.Series])
@pytest.mark.parametrize("inner", [list, tuple, iter, np.array])
def test_any_container_will_do(outer, inner):
    def gold():
        return outer([inner(labels) for labels in GOLD])

    assert tagging_scores(gold(), PREDICTED) == tagging_scores(GOLD, PREDICTED)
    assert token_accuracy(gold(), PREDICTED) == 0.6


def test_each_token_has_the_weight_of_its_sequence():
    assert token_accuracy(GOLD, PREDICTED, sample_weight=np.array([1, 4])) == 0.75


@pytest.mark.parametrize("weights", [[1], [1, -1], [1, np.nan], [1, None], 2.0, [[1], [2]]])
def test_bad_weights(weights):
    with pytest.raises(InputError, match="sample_weight"):
        token_accuracy(GOLD, PREDICTED, weights)


@pytest.mark.parametrize("metric", [tagging_scores, token_accuracy])
@pytest.mark.parametrize(
    ("y_true", "y_pred", "message"),
    [
        (GOLD, PREDICTED[:1], "y_true has 2 sequences but y_pred has 1"),
        (GOLD, [GOLD[0], ["O", "O"]], "Example 1 has 1 labels in y_true but 2 in y_pred"),
        (["O", "O"], ["O", "O"], r"y_true must be a list of label sequences, such as \[\["),
        ([[1]], np.array([1]), "y_pred must be a list of label sequences"),
        (None, GOLD, "y_true must be a list of label sequences"),
        ([["O", None]], [["O", "O"]], "y_true has None at example 0, token 1"),
        ([[1]], [["1"]], "y_true are integers but those of y_pred are strings"),
    ],
)
def test_bad_shapes_and_labels(metric, y_true, y_pred, message):
    with pytest.raises(InputError, match=message):
        metric(y_true, y_pred)


# seqeval misreads BILOU, so L and U are left out.
TAGS = st.sampled_from(["O", "O", "B-X", "I-X", "E-X", "S-X", "B-a-b", "I-a-b", "B", "I"])


@settings(derandomize=True, max_examples=150, deadline=None, database=None)
@given(st.lists(st.lists(st.tuples(TAGS, TAGS), min_size=1, max_size=8), min_size=1, max_size=3))
def test_agrees_with_seqeval_even_on_ill_formed_sequences(sentences):
    gold = [[tag for tag, _ in pairs] for pairs in sentences]
    predicted = [[tag for _, tag in pairs] for pairs in sentences]
    for tags in gold:
        entities = seqeval.sequence_labeling.get_entities(tags)
        assert tags_to_spans(tags) == [(start, last + 1, kind) for kind, start, last in entities]
    scores = tagging_scores(gold, predicted)
    assert scores.accuracy == pytest.approx(seqeval.accuracy_score(gold, predicted))
    assert scores.overall.f1 == pytest.approx(seqeval.f1_score(gold, predicted, zero_division=0))
