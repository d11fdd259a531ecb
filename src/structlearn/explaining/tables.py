"""A model's tables of weights, with names for their rows and columns."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from structlearn.errors import InputError
from structlearn.features.joined import joined_in
from structlearn.linear.hashed import HashedTable
from structlearn.model import Model, table_name
from structlearn.structures.axes import Group, PartName


@dataclass(frozen=True)
class NamedTable:
    model: Model
    group: str
    parts: Group
    kind: str
    matrix: Any
    """In the user's units."""
    half: str
    """Which of the encoder's names its rows have, unless it is tied."""

    @property
    def is_intercept(self) -> bool:
        return self.kind == "tied" and self.parts.tied_rows is None

    def name(self, row: int, column: int) -> PartName:
        return self.parts.name(row, column, self.model.labels)

    def vectors(self) -> list[tuple[str, Any]]:
        """The name and the rows of each vector, which is shown as one feature."""
        joined = joined_in(self.model.encoder)
        if not joined or self.half != "dense" or joined.widths().get("dense") != len(self.matrix):
            return []
        return [(f"vector {name}", rows) for name, rows in joined.dense_vectors()]

    def features(self, rows: list[int]) -> list[str]:
        return self.model.encoder.names_at(self.half, rows)


def named_tables(model: Model) -> list[NamedTable]:
    require_named_weights(model)
    groups, tables = model.structure.groups(), []
    for name, matrix in model.layout.to_matrices(model.weights).items():
        table = model.layout.tables[name]
        halves = model.encoder.other_halves().get(table.group, [])
        half = next((half for half in halves if table_name(table.group, half) == name), table.kind)
        parts = groups[table.group]
        as_read = np.maximum(matrix, 0) if table.non_negative else matrix
        if table.kind == "tied":
            as_read = as_read / parts.columns.divisors()
        tables.append(NamedTable(model, table.group, parts, table.kind, as_read, half))
    return tables


def require_named_weights(model: Model) -> None:
    if model.stages:
        reason = "a TextParser is several models, whose features are hashed."
    elif model.encoder.has_kernel:
        reason = (
            "with a Kernel, weights belong to training examples and not to features. "
            'Train it with features="auto".'
        )
    elif any(table.kind == HashedTable.kind for table in model.layout.tables.values()):
        reason = "its features are hashed, so their names are not kept and they share weights."
    elif model.encoder.name_bits:
        reason = "its features are hashed, so their names are not kept. Train it without hash_bits."
    elif model.voters:
        reason = (
            "a voted perceptron predicts by a vote among many vectors of weights. "
            'Train it with the solver "averaged_perceptron".'
        )
    else:
        return
    raise InputError(f"this model cannot be inspected or explained: {reason}")
