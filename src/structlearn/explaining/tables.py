"""A model's tables of weights, with names for their rows and columns."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from structlearn._arrays import Floats
from structlearn.errors import InputError
from structlearn.features.hashing import hash_bits_of
from structlearn.linear.hashed import HashedTable
from structlearn.model import Model, table_name
from structlearn.structures.custom import Custom


@dataclass(frozen=True)
class NamedTable:
    model: Model
    group: str
    kind: str
    matrix: Any
    half: str
    """Which of the encoder's names its rows have, unless it is tied."""

    def divisor(self, column: int) -> float:
        """A user's structure may keep a feature divided. `matrix` is in the user's units."""
        return float(_divisors(self.model, [column])[0])

    def labels(self, column: int) -> tuple[Any, ...]:
        return self.model.structure.column_labels(self.group, column, self.model.labels)

    def features(self, rows: list[int]) -> list[str]:
        return self.model.encoder.names_at(self.half, rows)

    @property
    def is_intercept(self) -> bool:
        return self.kind == "tied" and self.model.structure.groups()[self.group].tied_rows is None

    def tied_part(self, row: int, column: int) -> tuple[Any, tuple[Any, ...]]:
        if self.is_intercept:
            return "(intercept)", self.labels(column)
        return self.model.structure.tied_part(self.group, row, column, self.model.labels)


def named_tables(model: Model) -> list[NamedTable]:
    require_named_weights(model)
    tables = []
    for name, matrix in model.layout.to_matrices(model.weights).items():
        table = model.layout.tables[name]
        halves = model.encoder.other_halves().get(table.group, [])
        half = next((half for half in halves if table_name(table.group, half) == name), table.kind)
        as_read = np.maximum(matrix, 0) if table.non_negative else matrix
        if isinstance(model.structure, Custom):
            as_read = as_read / _divisors(model, range(as_read.shape[1]))
        tables.append(NamedTable(model, table.group, table.kind, as_read, half))
    return tables


def _divisors(model: Model, columns: Sequence[int]) -> Floats:
    if not isinstance(model.structure, Custom):
        return np.ones(len(columns))
    return model.structure.examples.columns.divisors_at(np.array(columns))


def require_named_weights(model: Model) -> None:
    if model.encoder.has_kernel:
        reason = (
            "with a Kernel, weights belong to training examples and not to features. "
            'Train it with features="auto".'
        )
    elif any(table.kind == HashedTable.kind for table in model.layout.tables.values()):
        reason = "its features are hashed, so their names are not kept and they share weights."
    elif hash_bits_of(model.encoder):
        reason = "its features are hashed, so their names are not kept. Train it without hash_bits."
    elif model.voters:
        reason = (
            "a voted perceptron predicts by a vote among many vectors of weights. "
            'Train it with the solver "averaged_perceptron".'
        )
    else:
        return
    raise InputError(f"this model cannot be inspected or explained: {reason}")
