"""When a solver with a step size has converged.

Steps that are too short stall as an optimum does, and so do those that are too long. So a stall
counts only once a higher and a lower rate have gained nothing either.
"""

import math
from statistics import fmean

import numpy as np

from structlearn._arrays import Floats
from structlearn._kernels.records import Record

_STRETCH = 10
"""Epochs over which the objective is averaged, since single ones are noisy."""
_OTHER_RATES = (4.0, 0.25)


class Stalls(Record):
    """A record, so that a checkpoint holds it."""

    def __init__(self, tol: float) -> None:
        super().__init__()
        self._tol, self._n_epochs, self._factors = tol, 0, list[float]()
        self._values: list[float] = []
        """Those of the epochs at the current rate."""
        self.first_value = math.nan
        self.best_weights, self._best_value, self._best_rate = np.zeros(0), math.inf, 0.0
        self._last_gain, self._value_then = 0, math.inf
        """The last epoch at which a stall was more than `tol` below the earlier ones."""

    def has_stalled(self, value: float) -> bool:
        """After one more epoch."""
        self.first_value = self.first_value if self._n_epochs else value
        self._n_epochs, self._values = (
            self._n_epochs + 1,
            [*self._values[1 - 2 * _STRETCH :], value],
        )
        if len(self._values) < 2 * _STRETCH:
            return False
        return not self._is_gain(fmean(self._values[:_STRETCH]), fmean(self._values[_STRETCH:]))

    def next_rate(self, weights: Floats, value: float, rate: float) -> float | None:
        """After a stall at these weights: the rate to try from the best so far, if any is left."""
        if self._is_gain(self._value_then, value):
            self._last_gain, self._value_then, self._factors = self._n_epochs, value, []
        # The slower the convergence, the longer the time without a gain must be.
        if not self._factors and self._last_gain > 0.75 * self._n_epochs:
            self._factors = list(_OTHER_RATES[:: -1 if rate < self._best_rate else 1])
        if value < self._best_value:
            self.best_weights, self._best_value, self._best_rate = weights, value, rate
        self._values = []
        return self._best_rate * self._factors.pop(0) if self._factors else None

    @property
    def is_behind(self) -> bool:
        """Whether the rate on trial has so far made things worse."""
        return bool(self._values) and self._values[-1] > self._best_value

    def _is_gain(self, earlier: float, later: float) -> bool:
        return earlier - later > self._tol * max(later, 1e-2 * self.first_value)
