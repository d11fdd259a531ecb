"""Weights that are themselves part scores, such as transitions and intercepts."""

import numpy as np

from structlearn._arrays import LANES, Floats
from structlearn._kernels.compiling import kernel
from structlearn._kernels.lanes import load, splat, store, total
from structlearn._kernels.rows import add_scaled
from structlearn.linear.base import Term, load_shrunk
from structlearn.linear.dense import PaddedTable
from structlearn.linear.rows import Rows


class TiedTerm(Term):
    """The weights repeat to fill their group, so an intercept's one row reaches every site."""

    @kernel
    def add_scores(
        self, example: int, weights: Floats, scale: float, shrink: float, theta: Floats
    ) -> None:
        low, high = splat(-shrink), splat(shrink)
        for start in range(0, len(theta), max(len(weights), LANES)):
            for at in range(0, len(weights), LANES):
                lanes = splat(scale) * load_shrunk(weights, at, low, high)
                store(theta, start + at, load(theta, start + at) + lanes)

    @kernel
    def add_transposed(self, example: int, delta: Floats, scale: float, target: Floats) -> None:
        for start in range(0, len(delta), max(len(target), LANES)):
            add_scaled(delta[start : start + len(target)], scale, target)

    @kernel
    def estimate_norm(self, example: int, delta: Floats) -> float:
        size, squares = self.end_weight - self.first_weight, splat(0.0)
        for column in range(0, size, LANES):
            sums = splat(0.0)
            for at in range(column, len(delta), size):
                sums += load(delta, at)
            squares += sums * sums
        return total(squares)


class TiedTable(PaddedTable):
    kind = "tied"

    def bind(self, rows: Rows) -> Term:
        return TiedTerm()

    def rebind(self, term: Term, rows: Rows) -> Term:
        return term

    def statistics(self, rows: Rows, row_weights: Floats) -> tuple[Floats, Floats]:
        return np.full(self.size, row_weights.sum() / self.shape[0]), np.ones(self.size)

    def row_products(self, rows: Rows) -> tuple[Floats, float]:
        return np.zeros(0), 0.0
