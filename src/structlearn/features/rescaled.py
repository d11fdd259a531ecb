"""Another encoder's features, with their values changed."""

import dataclasses
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from structlearn.data.inputs import Inputs
from structlearn.features.base import Encoder
from structlearn.linear.rows import Rows, SparseRows


class RescaledEncoder(Encoder):
    """The scaling "binary" is 1 for any positive value.

    "unit" is 1 + log(count), in rows scaled to length 1.
    """

    kind = "rescaled"

    def __init__(self, inner: Encoder, scaling: str) -> None:
        if scaling not in ("binary", "unit") or (scaling == "unit" and inner.kind != "text"):
            raise ValueError(f"{inner.kind} features have no scaling {scaling!r}")
        self.inner, self.scaling = inner, scaling

    @property
    def reads_tables(self) -> bool:
        return self.inner.reads_tables

    def state(self) -> dict[str, Any]:
        return {"inner": self.inner, "scaling": self.scaling}

    def widths(self) -> dict[str, int]:
        return self.inner.widths()

    def column_names(self, half: str) -> list[str]:
        return self.inner.column_names(half)

    def names_at(self, half: str, columns: list[int]) -> list[str]:
        return self.inner.names_at(half, columns)

    def without_unused(self, used: NDArray[np.bool_]) -> tuple[Self, NDArray[np.bool_]]:
        if self.scaling == "unit":  # A word with no weight still counts in a row's length.
            return super().without_unused(used)
        inner, kept = self.inner.without_unused(used)
        return type(self)(inner, self.scaling), kept

    def encode(self, inputs: Inputs, *, learn: bool = False) -> Rows:
        return self.rescale(self.inner.encode(inputs, learn=learn))

    def rescale(self, rows: Rows) -> Rows:
        if rows.dense is not None:
            rows = dataclasses.replace(rows, dense=(rows.dense > 0).astype(float))
        if rows.sparse is None:
            return rows
        matrix = rows.sparse.to_matrix()
        matrix.data = (
            (matrix.data > 0).astype(float) if self.scaling == "binary" else 1 + np.log(matrix.data)
        )
        if self.scaling == "unit":
            matrix.data /= np.repeat(np.sqrt((matrix * matrix).sum(axis=1)), np.diff(matrix.indptr))
        return dataclasses.replace(rows, sparse=SparseRows.from_matrix(matrix))
