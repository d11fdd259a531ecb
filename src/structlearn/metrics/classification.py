"""Scores for examples with one label each."""

from collections.abc import Sequence
from dataclasses import replace

from structlearn.errors import InputError
from structlearn.metrics._inputs import Label, aligned_sequences
from structlearn.metrics.tagging import TaggingScores, token_scores


def classification_scores(y_true: Sequence[Label], y_pred: Sequence[Label]) -> TaggingScores:
    """Accuracy, and precision, recall and F1 by label. Labels are never read as spans."""
    if len(y_true) != len(y_pred):
        raise InputError(f"y_true has {len(y_true)} labels but y_pred has {len(y_pred)}.")
    gold, predicted = aligned_sequences([[x] for x in y_true], [[x] for x in y_pred])
    return replace(token_scores(gold, predicted, outside=None), unit="example")
