"""Weights for dense features, such as pixels and embeddings."""

import math
from typing import Any

import numpy as np

from structlearn._arrays import LANES, Floats, Ints
from structlearn._kernels.compiling import kernel
from structlearn._kernels.lanes import load, splat, store
from structlearn._kernels.products import TILE, add_product
from structlearn._kernels.rows import is_zero
from structlearn.linear.base import Table, Term, load_shrunk
from structlearn.linear.rows import Rows, mean_overlap

_BLOCK = 64
"""Rows that are skipped together if their gradient is zero, as most are under a margin loss."""


class DenseTerm(Term):
    n_columns: int
    non_negative: int
    """Read a negative weight as zero, so online solvers need no step to enforce the bound."""
    values: Floats
    in_order: Ints
    """Empty, which tells `add_product` to take rows as they come."""

    @kernel
    def add_scores(
        self, example: int, weights: Floats, scale: float, shrink: float, theta: Floats
    ) -> None:
        stride, n_columns = self.stride, self.n_columns
        low, high = splat(-math.inf if self.non_negative else -shrink), splat(shrink)
        values = self.values[self.example_starts[example] * n_columns :]
        n_rows = len(theta) // stride
        if n_rows > TILE // 2 and not (shrink or self.non_negative):
            rows = (n_rows, self.in_order)
            add_product(values, (n_columns, 1), rows, weights, stride, scale, theta)
            return
        # Four rows at a time share each load of weights. Spare ones repeat the last row.
        for row in range(0, n_rows, 4):
            second, third = min(row + 1, n_rows - 1), min(row + 2, n_rows - 1)
            fourth = min(row + 3, n_rows - 1)
            a, b = values[row * n_columns :], values[second * n_columns :]
            c, d = values[third * n_columns :], values[fourth * n_columns :]
            for column in range(0, stride, LANES):
                sum_a = sum_b = sum_c = sum_d = splat(0.0)
                for feature in range(n_columns):
                    lanes = load_shrunk(weights, feature * stride + column, low, high)
                    sum_a += splat(a[feature]) * lanes
                    sum_b += splat(b[feature]) * lanes
                    sum_c += splat(c[feature]) * lanes
                    sum_d += splat(d[feature]) * lanes
                sums = (sum_a, sum_b, sum_c, sum_d)
                for offset in range(fourth - row + 1):
                    at = (row + offset) * stride + column
                    store(theta, at, load(theta, at) + splat(scale) * sums[offset])

    @kernel
    def add_transposed(self, example: int, delta: Floats, scale: float, target: Floats) -> None:
        stride, n_columns = self.stride, self.n_columns
        features = (n_columns, self.in_order)
        for row in range(0, len(delta) // stride, _BLOCK):
            block = delta[row * stride : (row + _BLOCK) * stride]
            if not is_zero(block):
                values = self.values[(self.example_starts[example] + row) * n_columns :]
                add_product(values, (1, n_columns), features, block, stride, scale, target)


class PaddedTable(Table):
    """A weight for every entry of the matrix, in padded rows."""

    def __init__(
        self, group: str, shape: tuple[int, int], stride: int, penalised: bool = True
    ) -> None:
        super().__init__(group, shape, stride, penalised)
        self.size = shape[0] * stride

    def to_matrix(self, weights: Floats) -> Any:
        return weights.reshape(-1, self.stride)[:, : self.shape[1]].copy()

    def from_matrix(self, matrix: Any) -> Floats:
        return np.pad(matrix, ((0, 0), (0, self.stride - self.shape[1]))).ravel()


class DenseTable(PaddedTable):
    kind = "dense"

    def bind(self, rows: Rows) -> Term:
        assert rows.dense is not None
        assert rows.dense.shape[1] == self.shape[0]
        return DenseTerm(
            stride=self.stride,
            example_starts=rows.example_starts,
            n_columns=self.shape[0],
            non_negative=self.non_negative,
            values=rows.dense.ravel(),
        )

    def rebind(self, term: Term, rows: Rows) -> Term:
        assert isinstance(term, DenseTerm)
        assert rows.dense is not None
        assert rows.dense.size == len(term.values)
        term.values = rows.dense.ravel()
        return term

    def statistics(self, rows: Rows, row_weights: Floats) -> tuple[Floats, Floats]:
        assert rows.dense is not None
        counts = np.einsum("i,ij->j", row_weights, rows.dense != 0)
        squares = np.einsum("i,ij,ij->j", row_weights, rows.dense, rows.dense)
        squares = squares / np.maximum(counts, 1e-300)
        return np.repeat(counts, self.stride), np.repeat(np.sqrt(squares), self.stride)

    def row_products(self, rows: Rows) -> tuple[Floats, float]:
        assert rows.dense is not None
        norms = np.einsum("ij,ij->i", rows.dense, rows.dense)
        return norms, mean_overlap(rows.dense, rows.example_starts)
