"""Check the arguments of a metric, and turn them into plain lists."""

import math
import reprlib
from collections.abc import Iterable, Mapping, Set
from itertools import chain
from numbers import Integral
from typing import Any

from structlearn.data.frames import unwrapped
from structlearn.errors import InputError

Label = str | int
LabelSequences = Iterable[Iterable[Label]]

_EXPECTED_SHAPE = "a list of label sequences, such as [['B-PER', 'O'], ['O']]"


def aligned_sequences(
    y_true: LabelSequences, y_pred: LabelSequences
) -> tuple[list[list[Any]], list[list[Any]]]:
    """Both arguments as lists of lists, with equal lengths throughout."""
    gold, predicted = _as_sequences(y_true, "y_true"), _as_sequences(y_pred, "y_pred")
    if len(gold) != len(predicted):
        raise InputError(f"y_true has {len(gold)} sequences but y_pred has {len(predicted)}.")
    for position, (expected, found) in enumerate(zip(gold, predicted, strict=True)):
        if len(expected) != len(found):
            raise InputError(
                f"Example {position} has {len(expected)} labels in y_true "
                f"but {len(found)} in y_pred."
            )
    check_label_types(gold, predicted)
    return gold, predicted


def sequence_weights(sample_weight: Iterable[float] | None, n_sequences: int) -> list[float]:
    """One finite, non-negative weight a sequence."""
    if sample_weight is None:
        return [1] * n_sequences
    try:
        weights = [float(weight) for weight in as_list(sample_weight)]
    except (TypeError, ValueError):
        raise InputError("sample_weight must hold one number for each sequence.") from None
    if len(weights) != n_sequences:
        raise InputError(f"sample_weight has {len(weights)} weights for {n_sequences} sequences.")
    for position, weight in enumerate(weights):
        if not 0 <= weight < math.inf:
            raise InputError(
                f"sample_weight must be finite and at least 0, but example {position} has {weight}."
            )
    return weights


def plain_label(label: Any) -> Label:
    """The Python string or integer that a NumPy scalar stands for."""
    return str(label) if isinstance(label, str) else int(label)


def _as_sequences(sequences: LabelSequences, name: str) -> list[list[Any]]:
    if not is_ordered_collection(sequences):
        raise InputError(f"{name} must be {_EXPECTED_SHAPE}, not {reprlib.repr(sequences)}.")
    lists = []
    for position, labels in enumerate(unwrapped(sequences)):
        if not is_ordered_collection(labels):
            raise InputError(
                f"{name} must be {_EXPECTED_SHAPE}, but example {position} is "
                f"{reprlib.repr(labels)}. Put a single sequence in a list of its own."
            )
        lists.append(as_list(labels))
    return lists


def is_ordered_collection(value: object) -> bool:
    if isinstance(value, list):
        return True
    return isinstance(value, Iterable) and not isinstance(value, str | bytes | Mapping | Set)


def as_list(values: Any) -> list[Any]:
    if isinstance(values, list):
        return values
    # tolist() gives Python scalars, which compare much faster than NumPy's.
    return values.tolist() if hasattr(values, "tolist") else list(unwrapped(values))


def check_label_types(gold: list[list[Any]], predicted: list[list[Any]]) -> None:
    gold_kinds, predicted_kinds = _label_kinds(gold, "y_true"), _label_kinds(predicted, "y_pred")
    # 1 and "1" never match, and a score of 0 would not say why.
    if gold_kinds and gold_kinds.isdisjoint(predicted_kinds):
        raise InputError(
            f"The labels of y_true are {gold_kinds.pop()} but those of y_pred are "
            f"{predicted_kinds.pop()}. Convert one to match the other."
        )


def _label_kinds(sequences: list[list[Any]], name: str) -> set[str]:
    types = set(map(type, chain.from_iterable(sequences)))
    wrong_types = {kind for kind in types if not issubclass(kind, str | Integral)}
    if wrong_types:
        position, token, label = next(
            (position, token, label)
            for position, labels in enumerate(sequences)
            for token, label in enumerate(labels)
            if type(label) in wrong_types
        )
        raise InputError(
            f"Labels must be strings or integers, but {name} has {reprlib.repr(label)} "
            f"at example {position}, token {token}."
        )
    return {"strings" if issubclass(kind, str) else "integers" for kind in types}
