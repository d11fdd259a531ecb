"""Weights for dense features, such as pixels and embeddings."""

import math
from typing import Any

import numpy as np

from structlearn._kernels.arrays import LANES, Floats
from structlearn._kernels.compiling import kernel
from structlearn._kernels.lanes import load, splat, store
from structlearn._kernels.rows import add_combination, is_zero
from structlearn.linear.base import Table, Term, load_shrunk
from structlearn.linear.rows import Rows, mean_overlap


class DenseTerm(Term):
    n_columns: int
    non_negative: int
    """Read a negative weight as zero, which lets online solvers keep to the bound for nothing."""
    values: Floats

    @kernel
    def add_scores(
        self, example: int, weights: Floats, scale: float, shrink: float, theta: Floats
    ) -> None:
        stride, n_columns = self.stride, self.n_columns
        low, high = splat(-math.inf if self.non_negative else -shrink), splat(shrink)
        values = self.values[self.example_starts[example] * n_columns :]
        n_rows = len(theta) // stride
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
        values = self.values[self.example_starts[example] * n_columns :]
        n_rows = len(delta) // stride
        # In blocks of rows, so that each weight is loaded once a block and the block stays cached.
        for row in range(0, n_rows, 16):
            block = delta[row * stride : (row + 16) * stride]
            if is_zero(block):
                continue
            for feature in range(n_columns):
                amounts = values[row * n_columns + feature :]
                weights = target[feature * stride : (feature + 1) * stride]
                add_combination(amounts, n_columns, min(16, n_rows - row), block, scale, weights)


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

    def statistics(self, rows: Rows, row_weights: Floats) -> tuple[Floats, Floats]:
        assert rows.dense is not None
        counts = np.einsum("i,ij->j", row_weights, rows.dense != 0)
        squares = np.einsum("i,ij,ij->j", row_weights, rows.dense, rows.dense) / np.maximum(
            counts, 1e-300
        )
        return np.repeat(counts, self.stride), np.repeat(np.sqrt(squares), self.stride)

    def row_products(self, rows: Rows) -> tuple[Floats, float]:
        assert rows.dense is not None
        return np.einsum("ij,ij->i", rows.dense, rows.dense), mean_overlap(
            rows.dense, rows.example_starts
        )
