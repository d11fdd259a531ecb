"""From the arguments `cost`, `class_weight` and `decode` to matrices."""

import warnings
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from structlearn import arguments
from structlearn._arrays import Floats
from structlearn.data.frames import is_frame, wrapped
from structlearn.data.labels import Label
from structlearn.errors import InputError
from structlearn.limits import MAX_VALUE

_COSTS = '"hamming", "zero_one", a square matrix [gold, predicted], or a dict of such pairs'


def by_labels(cost: Any) -> Any:
    """A data frame names its labels, so it is read as a dict of pairs, in whatever order."""
    if not is_frame(cost, "cost"):
        return cost
    columns = wrapped(cost).to_dict(as_series=False)
    if hasattr(cost, "index"):
        golds = list(cost.index)
        if golds == list(columns) == list(range(len(golds))):
            return cost
    else:  # The first column stands for the index, and headings can only be strings.
        golds = columns.pop(next(iter(columns), ""), [])
        by_heading = {str(gold): gold for gold in golds}
        if by_heading.keys() != columns.keys():
            raise InputError(
                "cost, as a data frame with no index, must have the gold labels in its first "
                "column, and then a column named after each"
            )
        columns = {by_heading[heading]: cells for heading, cells in columns.items()}
    return {
        (gold, found): cells[row]
        for row, gold in enumerate(golds)
        for found, cells in columns.items()
    }


def check_cost(cost: Any) -> None:
    cost = by_labels(cost)
    if isinstance(cost, str):
        valid = cost in ("hamming", "zero_one")
    elif isinstance(cost, Mapping):
        valid = all(isinstance(pair, tuple) and len(pair) == 2 for pair in cost)
        for pair, value in cost.items() if valid else ():
            arguments.amount(f"cost[{pair!r}]", value)
    else:
        try:
            matrix = np.array(cost, np.float64)
            valid = (
                matrix.ndim == 2
                and matrix.shape == matrix.T.shape
                and bool((np.abs(matrix) <= MAX_VALUE).all())
            )
        except (TypeError, ValueError):
            valid = False
    if not valid:
        raise InputError(f"cost must be {_COSTS}, not {cost!r}")


def is_named(cost: Any, name: str) -> bool:
    return isinstance(cost, str) and cost == name


def cost_matrix(cost: Any, labels: Sequence[Label]) -> NDArray[np.float64] | None:
    """What each label costs beyond the gold one. None for the cost of the whole output."""
    check_cost(cost)
    cost, matrix = by_labels(cost), 1 - np.eye(len(labels))
    if isinstance(cost, str):
        return matrix if cost == "hamming" else None
    if isinstance(cost, Mapping):
        numbers = _numbers(labels, [label for pair in cost for label in pair], "cost")
        for (gold, predicted), value in cost.items():
            if gold in numbers and predicted in numbers:
                matrix[numbers[gold], numbers[predicted]] = value
    else:
        matrix = np.array(cost, np.float64)
    if len(matrix) != len(labels):
        raise InputError(
            f"cost has {len(matrix)} rows, but there are {len(labels)} labels. Order it as the "
            'sorted labels, or give a dict such as {("gold", "predicted"): 2.0}.'
        )
    # What every answer costs alike changes no decision.
    return matrix - matrix.diagonal()[:, None]


def check_class_weight(class_weight: Any) -> None:
    if isinstance(class_weight, Mapping):
        for label, value in class_weight.items():
            arguments.amount(f"class_weight[{label!r}]", value)
    elif class_weight is not None and not is_named(class_weight, "balanced"):
        raise InputError(f'class_weight must be None, "balanced" or a dict, not {class_weight!r}')


def class_weights(class_weight: Any, labels: Sequence[Label], counts: Floats) -> Floats:
    if isinstance(class_weight, str):
        return counts.sum() / np.count_nonzero(counts) / np.where(counts > 0, counts, np.inf)
    given = class_weight or {}
    _numbers(labels, list(given), "class_weight")
    return np.array([given.get(label, 1.0) for label in labels], float)


def _numbers(labels: Sequence[Label], named: list[Any], argument: str) -> dict[Label, int]:
    """A label that is absent may just be missing from one fold, so it is only a warning."""
    numbers = {label: number for number, label in enumerate(labels)}
    if unknown := [label for label in dict.fromkeys(named) if label not in numbers]:
        warnings.warn(
            f"{argument} names labels that the training data lacks: {unknown}", stacklevel=2
        )
    return numbers
