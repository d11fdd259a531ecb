"""scikit-learn's metrics over the tokens of all sequences. Further arguments are passed on."""

from typing import Any

import numpy as np
from sklearn import metrics

from structlearn.compat.pycrfsuite._items import SequenceError, not_labels
from structlearn.compat.sklearn_crfsuite.utils import flatten
from structlearn.data.inputs import describe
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
    gold, predicted = list(y_true), list(y_pred)
    if len(gold) != len(predicted):
        raise InputError(f"y_true has {len(gold)} sequences, but y_pred has {len(predicted)}")
    for number, (labels, other) in enumerate(zip(gold, predicted, strict=True)):
        gold[number] = _as_list(labels, other, f"y_true, sequence {number}")
        predicted[number] = _as_list(other, gold[number], f"y_pred, sequence {number}")
        if (lengths := (len(gold[number]), len(predicted[number])))[0] != lengths[1]:
            raise InputError(f"sequence {number} has the lengths {lengths} in y_true and y_pred")
    _check_labels({"y_true": gold, "y_pred": predicted})
    return gold, predicted


def _as_list(labels: Any, others: Any, place: str) -> list[Any]:
    """A string such as "BIO" is a label a character, unless the other side is a string too."""
    if not np.iterable(labels) or (isinstance(labels, str) and isinstance(others, str)):
        raise not_labels(labels).within(place)
    return list(labels)


def _check_labels(sides: dict[str, list[list[Any]]]) -> None:
    """Numbers can be compared with numbers, but never equal the strings that a CRF predicts."""
    kinds = {type(label) for side in sides.values() for labels in side for label in labels}
    has_strings = any(issubclass(kind, str) for kind in kinds)
    wrong = {kind for kind in kinds if not issubclass(kind, str)} if has_strings else {type(None)}
    for name, side in sides.items() if wrong & kinds else ():
        for number, labels in enumerate(side):
            if places := [at for at, label in enumerate(labels) if type(label) in wrong]:
                problem = f"a label must be a string, not {describe(labels[places[0]])}"
                raise SequenceError(problem, places[0], f"{name}, sequence {number}")
