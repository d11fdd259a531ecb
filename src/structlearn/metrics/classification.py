"""Scores for examples with one label each."""

from collections.abc import Sequence

from structlearn.errors import InputError
from structlearn.metrics._inputs import Label, aligned_sequences
from structlearn.metrics.counts import Counts, ratio
from structlearn.metrics.tagging import TaggingScores, count_labels


def classification_scores(y_true: Sequence[Label], y_pred: Sequence[Label]) -> TaggingScores:
    """Accuracy, and precision, recall and F1 by label. Labels are never read as spans."""
    if len(y_true) != len(y_pred):
        raise InputError(f"y_true has {len(y_true)} labels but y_pred has {len(y_pred)}.")
    gold, predicted = aligned_sequences([[x] for x in y_true], [[x] for x in y_pred])
    by_type = count_labels(gold, predicted)
    n_correct, n_examples = sum(counts.correct for counts in by_type.values()), len(gold)
    return TaggingScores(
        accuracy=ratio(n_correct, n_examples),
        sentence_accuracy=ratio(n_correct, n_examples),
        n_tokens=n_examples,
        n_sentences=n_examples,
        unit="example",
        overall=Counts(n_correct, n_examples, n_examples),
        by_type=by_type,
    )
