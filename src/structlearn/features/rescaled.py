"""Another encoder's features, with their values changed."""

import dataclasses
from typing import Self

import numpy as np
from numpy.typing import NDArray

from structlearn.data.inputs import Inputs
from structlearn.features.base import Encoder, WrappingEncoder
from structlearn.features.values import scale_counts
from structlearn.linear.rows import Rows, SparseRows


class RescaledEncoder(WrappingEncoder):
    """The scaling "binary" is 1 for any positive value.

    "unit" is 1 + log(count), in rows scaled to length 1.
    """

    kind = "rescaled"
    saved = ("inner", "scaling")

    def __init__(self, inner: Encoder, scaling: str) -> None:
        if scaling not in ("binary", "unit") or (scaling == "unit" and inner.kind != "text"):
            raise ValueError(f"{inner.kind} features have no scaling {scaling!r}")
        self.inner, self.scaling = inner, scaling

    @property
    def has_only_texts(self) -> bool:
        return self.scaling == "unit"

    def without_unused(self, used: NDArray[np.bool_]) -> tuple[Self, NDArray[np.bool_]]:
        if self.scaling == "unit":  # A word with no weight still counts in a row's length.
            return super().without_unused(used)
        inner, kept = self.inner.without_unused(used)
        return self.replaced(inner=inner), kept

    def encode(self, inputs: Inputs, *, learn: bool = False) -> Rows:
        return self.rescale(self.inner.encode(inputs, learn=learn))

    def rescale(self, rows: Rows) -> Rows:
        if rows.dense is not None:
            rows = dataclasses.replace(rows, dense=(rows.dense > 0).astype(float))
        if rows.sparse is None:
            return rows
        matrix = rows.sparse.to_matrix()
        if self.scaling == "unit":
            scale_counts(matrix, 1.0)
        else:
            matrix.data = (matrix.data > 0).astype(float)
        return dataclasses.replace(rows, sparse=SparseRows.from_matrix(matrix))
