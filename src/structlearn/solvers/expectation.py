"""Expectation-maximisation (Dempster, Laird and Rubin, 1977); on a chain, Baum-Welch."""

import math
from collections.abc import Callable

from structlearn._kernels.arrays import Floats, aligned_copy, aligned_zeros
from structlearn.solvers.base import Solution, Solver, Step


class ExpectationMaximisation(Solver):
    """For the joint likelihood only. `maximise` turns expected counts into weights."""

    name = "em"

    def begin(self, start: Floats, maximise: Callable[[Floats], Floats]) -> None:
        self._weights, self._counts = aligned_copy(start), aligned_zeros(len(start))
        self._maximise, self._value = maximise, math.inf

    def solution(self) -> Solution:
        return Solution(aligned_copy(self._weights))

    def iterate(self) -> Step:
        before, self._value = (
            self._value,
            -self.objective.losses_and_gradient(self._weights, self._counts),
        )
        nothing_hidden = self.objective.gold.min() >= 0
        if nothing_hidden or abs(before - self._value) <= self.tol * abs(self._value):
            return Step(self._value, converged=True)
        self._weights = self._maximise(self._counts)
        return Step(self._value)
