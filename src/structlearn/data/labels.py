"""Labels as users give them, and as the numbers that structures use."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np

from structlearn._arrays import Ints
from structlearn.data.inputs import Inputs, describe
from structlearn.errors import InputError
from structlearn.limits import MAX_LABELS

Label = str | int

_WHOLE_NUMBER = re.compile(r"[-+]?[0-9]{1,18}(?:\.0*)?")


def distinct_labels(outputs: Inputs, *, allow_unknown: bool = False) -> list[Label]:
    """In sorted order, numbers first. Whole floats pass, as arrays of labels often hold them."""
    allowed = str | int | np.integer | np.bool_ | (None if allow_unknown else str)
    if not all(issubclass(kind, allowed) for kind in set(map(type, outputs.tokens))):
        for row, label in enumerate(outputs.tokens):
            if not (
                isinstance(label, allowed) or (isinstance(label, float) and label.is_integer())
            ):
                problem = f"a label must be a string or an integer, not {describe(label)}"
                raise InputError(f"{outputs.locate(row)}: {problem}")
    labels = set(outputs.tokens) - {None}
    return sort_labels(
        [label.item() if isinstance(label, np.generic) else label for label in labels]
    )


def sort_labels(labels: Sequence[Label]) -> list[Label]:
    if len(labels) > MAX_LABELS:
        raise InputError(
            f"there are {len(labels):,} distinct labels, and the limit is {MAX_LABELS:,}. "
            "Are the inputs and the labels the right way round?"
        )
    return sorted(labels, key=lambda label: (isinstance(label, str), label))


def typed_like(labels: list[Label], given: Sequence[Label]) -> list[Label]:
    """The labels as `given` has them, where one side has 1 and the other a file's "1"."""
    by_value = {_value(label): label for label in given}
    same_types = {isinstance(x, str) for x in labels} & {isinstance(x, str) for x in given}
    typed = [by_value.get(_value(label), label) for label in labels]
    return labels if same_types or len(set(typed)) < len(labels) else typed


def _value(label: Label) -> Label:
    is_number = isinstance(label, str) and _WHOLE_NUMBER.fullmatch(label)
    return int(str(label).partition(".")[0]) if is_number else label


def number_labels(given: Sequence[Any], labels: Sequence[Any]) -> Ints:
    numbers = {label: number for number, label in enumerate(labels)}
    return np.fromiter(map(numbers.__getitem__, given), np.int32, len(given))
