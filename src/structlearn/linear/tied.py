"""Weights that are themselves part scores, such as transitions and intercepts."""

import numpy as np

from structlearn._kernels.arrays import LANES, Floats
from structlearn._kernels.compiling import kernel
from structlearn._kernels.lanes import load, splat, store
from structlearn._kernels.rows import add_scaled, dot
from structlearn.linear.base import Term, load_shrunk
from structlearn.linear.dense import PaddedTable
from structlearn.linear.rows import Rows


class TiedTerm(Term):
    @kernel
    def add_scores(
        self, example: int, weights: Floats, scale: float, shrink: float, theta: Floats
    ) -> None:
        low, high = splat(-shrink), splat(shrink)
        for at in range(0, len(weights), LANES):
            store(theta, at, load(theta, at) + splat(scale) * load_shrunk(weights, at, low, high))

    @kernel
    def add_transposed(self, example: int, delta: Floats, scale: float, target: Floats) -> None:
        add_scaled(delta[: len(target)], scale, target)

    @kernel
    def estimate_norm(self, example: int, delta: Floats) -> float:
        return dot(delta, delta)


class TiedTable(PaddedTable):
    kind = "tied"

    def bind(self, rows: Rows) -> Term:
        return TiedTerm()

    def statistics(self, rows: Rows, row_weights: Floats) -> tuple[Floats, Floats]:
        return np.full(self.size, row_weights.sum() / self.shape[0]), np.ones(self.size)

    def row_products(self, rows: Rows) -> tuple[Floats, float]:
        return np.zeros(0), 0.0
