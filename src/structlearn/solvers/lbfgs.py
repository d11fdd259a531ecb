"""L-BFGS (Liu and Nocedal, 1989) and, under an L1 penalty, OWL-QN (Andrew and Gao, 2007)."""

import math

import numpy as np

from structlearn._arrays import Floats, aligned_copy, aligned_zeros
from structlearn._kernels.compiling import sweep
from structlearn.losses.base import Loss
from structlearn.objective.objective import Objective, Penalty
from structlearn.solvers.base import Solution, Solver, Step
from structlearn.solvers.curvature import InverseHessian

_SUFFICIENT_DECREASE = 1e-4
_ROUNDING = 1e-11
"""A relative change in the objective that is lost in the rounding of its sum."""


class Lbfgs(Solver):
    name = "lbfgs"
    max_iter = 2000
    patience = 20

    weights: Floats
    gradient: Floats
    steepest: Floats
    """The subgradient of least norm: the gradient itself, without an L1 penalty."""
    direction: Floats

    @classmethod
    def refusal(cls, loss: type[Loss], penalty: Penalty) -> str | None:
        return None if loss.smooth else "needs a smooth loss"

    def begin(self, start: Floats, memory: int | None = None, max_trials: int = 30) -> None:
        self._max_trials = max_trials
        self.weights = aligned_copy(start)
        self.gradient, self.steepest, self.direction = (aligned_zeros(len(start)) for _ in range(3))
        self._trial, self._trial_gradient = aligned_zeros(len(start)), aligned_zeros(len(start))
        self._hessian = InverseHessian(
            _preconditioner(self.objective),
            self.objective.l1 > 0 or self.objective.n_bounded > 0,
            memory or _memory_for(self.objective),
        )
        self._values = [self.objective.value_and_gradient(self.weights, self.gradient)]
        self._squared_norm = self.find_steepest()

    def solution(self) -> Solution:
        return Solution(aligned_copy(self.weights))

    def iterate(self) -> Step:
        if self._squared_norm == 0:
            return Step(self._values[-1], converged=True)
        value, promised = self._search_line()
        if value is None and self._hessian.count:
            self._hessian.count = 0
            value, promised = self._search_line()
        if value is None:
            allowed = max(self.tol, _ROUNDING) * self._scale()
            if promised <= allowed or self._squared_norm <= 4 * self.objective.l2 * allowed:
                return Step(self._values[-1], converged=True)
            advice = "The line search of lbfgs failed. Scale large features, or raise l2."
            if not self.objective.exact:
                advice = "lbfgs stopped where loopy marginals are too rough. Raise l2, or use sgd."
            return Step(self._values[-1], failure=advice)
        self._hessian.remember(self.weights, self._trial, self.gradient, self._trial_gradient)
        self.weights, self._trial = self._trial, self.weights
        self.gradient, self._trial_gradient = self._trial_gradient, self.gradient
        self._values.append(value)
        self._squared_norm = self.find_steepest()
        return Step(value, self._has_converged())

    def _search_line(self) -> tuple[float | None, float]:
        """Backtrack until the objective falls enough. Also returns the fall first hoped for."""
        slope = self._hessian.descend(self.steepest, self.direction)
        current = self._values[-1]
        # With no curvature to go by, go no further than would bring a linear model to zero.
        length = 1.0 if self._hessian.count else min(abs(current) / max(-slope, 1e-300), 1.0)
        promised = -slope * length
        for _ in range(self._max_trials):
            change = self.move(length, self._trial)
            value = self.objective.value_and_gradient(self._trial, self._trial_gradient)
            if change < 0 and value < current + _SUFFICIENT_DECREASE * change:
                return value, promised
            if abs(change) <= _ROUNDING * self._scale():
                break
            excess = value - current - change
            at_minimum = -change / (2 * excess) if 0 < excess < math.inf else 0.0
            length *= min(max(at_minimum, 0.1), 0.5)
        return None, promised

    def _scale(self) -> float:
        """What `tol` is relative to. The floor serves separable data, whose optimum is 0."""
        return max(abs(self._values[-1]), 1e-6 * abs(self._values[0]))

    def _has_converged(self) -> bool:
        objective, allowed = self.objective, self.tol * self._scale()
        # Strong convexity bounds the distance to the optimum, where every weight is penalised.
        if (
            objective.n_penalised == objective.n_weights
            and self._squared_norm <= 4 * objective.l2 * allowed
        ):
            return True
        # Otherwise what is left is taken to be less than the last stretch gained. The slower the
        # convergence, the longer that stretch must be.
        stretch = max(10, len(self._values) // 6)
        return (
            len(self._values) > stretch and self._values[-1 - stretch] - self._values[-1] <= allowed
        )

    @sweep
    def find_steepest(self) -> float:
        """Returns its squared norm."""
        weights, gradient, steepest = self.weights, self.gradient, self.steepest
        l1, n_penalised = self.objective.l1, self.objective.n_penalised
        n_bounded, squared_norm = self.objective.n_bounded, 0.0
        for i in range(len(weights)):
            limit = l1 if i < n_penalised else 0.0
            at_zero = -min(max(gradient[i], -limit), math.inf if i < n_bounded else limit)
            steepest[i] = gradient[i] + (
                math.copysign(limit, weights[i]) if weights[i] else at_zero
            )
            squared_norm += steepest[i] ** 2
        return squared_norm

    @sweep
    def move(self, length: float, trial: Floats) -> float:
        """Step along the direction, within the orthant. Returns the change to first order."""
        weights, steepest, direction = self.weights, self.steepest, self.direction
        n_confined = (
            self.objective.n_penalised if self.objective.l1 > 0 else self.objective.n_bounded
        )
        change = 0.0
        for i in range(len(weights)):
            moved = weights[i] + length * direction[i]
            side = weights[i] if weights[i] else -steepest[i]
            trial[i] = 0.0 if (i < n_confined) & (moved * side <= 0) else moved
            change += steepest[i] * (trial[i] - weights[i])
        return change


def _memory_for(objective: Objective) -> int:
    """A pass over loopy graphs costs far more than a long memory, which saves most of them."""
    return 8 if objective.exact else int(np.clip(4_000_000 // objective.n_weights, 8, 200))


def _preconditioner(objective: Objective) -> Floats:
    """A first guess at the inverse Hessian's diagonal.

    The size of a feature's values is undone in full. Its frequency is undone only in part, since
    frequent features are correlated: the fourth root took the fewest passes on text.
    """
    counts, magnitudes = objective.statistics()
    squares = np.maximum(magnitudes, 1.0) ** 2
    return (max(2 * objective.l2, 0.1) / squares + 0.1 * counts + 1e-3) ** -0.25 / squares
