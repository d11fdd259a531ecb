"""Training on dense features less their means, which an unpenalised intercept makes up for.

The optimum is the same, but a column far from zero is no longer nearly a copy of the intercept,
which slows every solver and fools its stopping rule.
"""

import dataclasses

import numpy as np

from structlearn._kernels.arrays import Floats, aligned_copy
from structlearn.estimators.tables import INTERCEPT
from structlearn.linear.layout import Layout
from structlearn.objective.objective import TrainingSet
from structlearn.solvers.base import Solution


class Centring:
    """Changes nothing unless it is `wanted` and there are dense features and an intercept.

    A part of a corpus must be given the `means` of the whole.
    """

    def __init__(
        self, layout: Layout, training: TrainingSet, *, wanted: bool, means: Floats | None = None
    ) -> None:
        self._layout, self._means, self.training = layout, None, training
        dense = training.rows.dense
        if wanted and dense is not None and INTERCEPT in layout.tables:
            if means is None:
                weights = training.sample_weight
                means = np.einsum("i,ij->j", weights, dense) / weights.sum()
            self._means = means
            rows = dataclasses.replace(training.rows, dense=dense - self._means)
            self.training = dataclasses.replace(training, rows=rows)

    def for_centred(self, weights: Floats) -> Floats:
        return self._shifted(weights, 1.0)

    def for_original(self, solution: Solution) -> Solution:
        return solution._replace(weights=self._shifted(solution.weights, -1.0))

    def _shifted(self, weights: Floats, sign: float) -> Floats:
        if self._means is None:
            return weights
        slices, shifted = self._layout.slices, aligned_copy(weights)
        matrix = weights[slices["dense"]].reshape(len(self._means), -1)
        shifted[slices[INTERCEPT]] += sign * np.einsum("i,ij->j", self._means, matrix)
        return shifted
