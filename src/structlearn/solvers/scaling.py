"""Generalised iterative scaling (Darroch and Ratcliff, 1972), with penalties."""

import functools

import numpy as np

from structlearn._arrays import Floats, Longs, aligned_copy, aligned_zeros
from structlearn._kernels.compiling import kernel
from structlearn._kernels.rows import fill
from structlearn.errors import InputError
from structlearn.losses.base import Loss
from structlearn.losses.contrast import LogLoss
from structlearn.objective.dataset import locate
from structlearn.objective.objective import Objective, Penalty
from structlearn.objective.summed import over_parts
from structlearn.solvers.base import Solution, Solver, Step
from structlearn.structures.workspace import Workspace

_LONGEST_MOVE = 5.0
"""In units of 1 / C. Without a penalty, a weight that is never observed would go to -infinity."""


class IterativeScaling(Solver):
    """With C the largest sum of any output's features, each weight moves by the d that minimises

        expected * exp(C * d) / C  -  observed * d  +  its penalty,

    a bound on the objective that holds when no feature is negative.
    """

    name = "gis"
    needs_convexity = True
    max_iter = 100_000
    patience = 200
    units = "given"

    @classmethod
    def refusal(cls, loss: type[Loss], penalty: Penalty) -> str | None:
        return None if loss is LogLoss else "needs the log loss"

    @classmethod
    def suits(cls, objective: Objective) -> bool:
        return False

    def begin(self, start: Floats) -> None:
        objective = self.objective
        self._weights, self._gradient = aligned_copy(start), aligned_zeros(len(start))
        ones = objective.layout.from_matrices(objective.layout.to_matrices(np.ones(len(start))))
        self._observed, largest = over_parts(objective, functools.partial(_observed, ones), _joined)
        self._largest_sum = largest or 1.0
        self._values = [self._evaluate()]

    def solution(self) -> Solution:
        return Solution(aligned_copy(self._weights))

    def iterate(self) -> Step:
        penalised = np.zeros_like(self._weights)
        penalised[: self.objective.n_penalised] = 1
        l1 = self.objective.l1 * penalised
        # The minimum is at zero unless it lies on one side, where the L1 term is linear.
        moved = np.maximum(self._move(l1, penalised), 0)
        self._weights = self.objective.project(moved + np.minimum(self._move(-l1, penalised), 0))
        values = self._values
        values.append(self._evaluate())
        # Convergence is slow: what is left is about what the second half of the run has gained.
        gained = values[len(values) // 2 - 1] - values[-1]
        return Step(values[-1], gained <= self.tol * max(values[-1], 1e-2 * values[0]))

    def _evaluate(self) -> float:
        losses = self.objective.losses_and_gradient(self._weights, self._gradient)
        return losses + self.objective.penalty(self._weights)

    def _move(self, slope: Floats, penalised: Floats) -> Floats:
        """Newton's method on the bound, with the L1 term replaced by one of this slope."""
        weights, c, stiffness = self._weights, self._largest_sum, 2 * self.objective.l2 * penalised
        expected, move = np.maximum(self._gradient + self._observed, 0), np.zeros_like(weights)
        for _ in range(8):
            grown = expected * np.exp(c * move)
            residual = grown - self._observed + stiffness * (weights + move) + slope
            move -= residual / np.maximum(c * grown + stiffness, 1e-100)
            move = np.clip(move, -_LONGEST_MOVE / c, _LONGEST_MOVE / c)
        return weights + move


def _observed(ones: Floats, part: Objective) -> tuple[Floats, float]:
    if part.rows.has_negative_values():
        raise InputError("solver 'gis' needs features that are never negative; use 'auto'")
    observed = aligned_zeros(len(ones))
    call = (part, part.examples, part.team.spaces[0], ones, observed)
    return observed, part.team.run(_observe, [call])[0]


def _joined(first: tuple[Floats, float], second: tuple[Floats, float]) -> tuple[Floats, float]:
    return first[0] + second[0], max(first[1], second[1])


@kernel
def _observe(
    objective: Objective, examples: Longs, space: Workspace, ones: Floats, observed: Floats
) -> float:
    """Add up the gold outputs' features, and return C."""
    data, largest = objective.data, 0.0
    for example in examples:
        size = data.linear_map.scores(example, ones, 1.0, 0.0, space.theta)
        theta, delta = space.theta[:size], space.delta[:size]
        shape, first, end = locate(data, example)
        space.output[0] = -1
        largest = max(largest, data.structure.argmax(shape, theta, space.output, space.work))
        fill(delta, 0.0)
        data.structure.add_parts(shape, objective.gold[first:end], theta, 1.0, delta)
        data.linear_map.add_transposed(example, delta, objective.sample_weight[example], observed)
    return largest
