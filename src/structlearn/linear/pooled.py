"""One weight for each dense feature, which several columns of a group share."""

from typing import Any

import numpy as np

from structlearn._arrays import Floats, padded
from structlearn._kernels.compiling import kernel
from structlearn._kernels.rows import add_scaled, dot
from structlearn.linear.base import Table, Term
from structlearn.linear.rows import Rows


class PooledTerm(Term):
    n_columns: int
    non_negative: int
    values: Floats
    pattern: Floats

    @kernel
    def add_scores(
        self, example: int, weights: Floats, scale: float, shrink: float, theta: Floats
    ) -> None:
        values = self.values[self.example_starts[example] * self.n_columns :]
        for row in range(len(theta) // self.stride):
            score = 0.0
            for column in range(self.n_columns):
                weight = max(weights[column], 0.0) if self.non_negative else weights[column]
                weight -= min(max(weight, -shrink), shrink)
                score += weight * values[row * self.n_columns + column]
            add_scaled(self.pattern, scale * score, theta[row * self.stride :])

    @kernel
    def add_transposed(self, example: int, delta: Floats, scale: float, target: Floats) -> None:
        values = self.values[self.example_starts[example] * self.n_columns :]
        for row in range(len(delta) // self.stride):
            amount = scale * dot(self.pattern, delta[row * self.stride :])
            for column in range(self.n_columns):
                target[column] += amount * values[row * self.n_columns + column]


class PooledTable(Table):
    """Adds to a dense table one shared weight a feature, for the columns that `pattern` marks.

    It exists during training only: `spread` gives what it adds to that table.
    """

    kind = "pooled"

    def __init__(self, beside: Table, pattern: Floats) -> None:
        super().__init__(beside.group, (beside.shape[0], 1), beside.stride, penalised=True)
        self.size, self.non_negative = padded(beside.shape[0]), beside.non_negative
        self._beside, self._pattern = beside, pattern

    def spread(self, matrix: Any) -> Any:
        return matrix * self._pattern

    def bind(self, rows: Rows) -> Term:
        assert rows.dense is not None
        return PooledTerm(
            stride=self.stride,
            example_starts=rows.example_starts,
            n_columns=self.shape[0],
            non_negative=self.non_negative,
            values=rows.dense.ravel(),
            pattern=np.pad(self._pattern, (0, self.stride - len(self._pattern))),
        )

    def to_matrix(self, weights: Floats) -> Any:
        return weights[: self.shape[0], None].copy()

    def from_matrix(self, matrix: Any) -> Floats:
        return np.pad(matrix.ravel(), (0, self.size - self.shape[0]))

    def statistics(self, rows: Rows, row_weights: Floats) -> tuple[Floats, Floats]:
        counts, sizes = np.array(self._beside.statistics(rows, row_weights))[:, :: self.stride]
        return self.from_matrix(counts), self.from_matrix(sizes * self._pattern.max())

    def row_products(self, rows: Rows) -> tuple[Floats, float]:
        assert rows.dense is not None
        return (rows.dense**2).sum(axis=1) * self._pattern.max() ** 2, 0.0
