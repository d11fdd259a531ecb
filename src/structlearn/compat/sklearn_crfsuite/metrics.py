"""scikit-learn's metrics over the tokens of all sequences. Further arguments are passed on."""

from typing import Any

from sklearn import metrics

from structlearn.compat.sklearn_crfsuite.utils import flatten
from structlearn.errors import InputError


def flat_accuracy_score(y_true: Any, y_pred: Any) -> float:
    return metrics.accuracy_score(*_flat(y_true, y_pred))


def flat_precision_score(y_true: Any, y_pred: Any, **kwargs: Any) -> Any:
    return metrics.precision_score(*_flat(y_true, y_pred), **kwargs)


def flat_recall_score(y_true: Any, y_pred: Any, **kwargs: Any) -> Any:
    return metrics.recall_score(*_flat(y_true, y_pred), **kwargs)


def flat_f1_score(y_true: Any, y_pred: Any, **kwargs: Any) -> Any:
    return metrics.f1_score(*_flat(y_true, y_pred), **kwargs)


def flat_fbeta_score(y_true: Any, y_pred: Any, beta: float, **kwargs: Any) -> Any:
    return metrics.fbeta_score(*_flat(y_true, y_pred), beta=beta, **kwargs)


def flat_classification_report(y_true: Any, y_pred: Any, labels: Any = None, **kwargs: Any) -> Any:
    return metrics.classification_report(*_flat(y_true, y_pred), labels=labels, **kwargs)


def sequence_accuracy_score(y_true: Any, y_pred: Any) -> float:
    """The share of sequences in which every label is right."""
    gold, predicted = _aligned(y_true, y_pred)
    return sum(map(list.__eq__, gold, predicted)) / max(len(gold), 1)


def _flat(y_true: Any, y_pred: Any) -> list[list[Any]]:
    return list(map(flatten, _aligned(y_true, y_pred)))


def _aligned(y_true: Any, y_pred: Any) -> tuple[list[list[Any]], list[list[Any]]]:
    gold, predicted = [list(own) for own in y_true], [list(own) for own in y_pred]
    if list(map(len, gold)) != list(map(len, predicted)):
        raise InputError("y_true and y_pred differ in the number or the lengths of their sequences")
    return gold, predicted
