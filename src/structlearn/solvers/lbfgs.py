"""L-BFGS (Liu and Nocedal, 1989) and, under an L1 penalty, OWL-QN (Andrew and Gao, 2007)."""

import math

import numpy as np

from structlearn._arrays import Floats, aligned_copy, aligned_zeros
from structlearn._kernels.compiling import inlined, sweep
from structlearn._kernels.records import Record
from structlearn.losses.base import Loss
from structlearn.objective.objective import Objective, Penalty
from structlearn.solvers.base import Solution, Solver, Step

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
        self._max_trials, self._head_start = max_trials, 0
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

    def count_earlier(self, n_iterations: int) -> None:
        """It goes on from another solver, whose work was worth so many of its own iterations."""
        self._head_start = n_iterations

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
        objective, values, allowed = self.objective, self._values, self.tol * self._scale()
        # Strong convexity bounds the distance to the optimum, where every weight is penalised.
        all_penalised = objective.n_penalised == objective.n_weights
        if all_penalised and self._squared_norm <= 4 * objective.l2 * allowed:
            return True
        # Otherwise what is left is taken to be less than the last stretch gained. The slower the
        # convergence, the longer that stretch must be.
        stretch = max(10, (self._head_start + len(values)) // 6)
        return len(values) > stretch and values[-1 - stretch] - values[-1] <= allowed

    @sweep
    def find_steepest(self) -> float:
        """Sets `steepest`, and returns its squared norm."""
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
        objective = self.objective
        n_confined = objective.n_penalised if objective.l1 > 0 else objective.n_bounded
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


class InverseHessian(Record):
    """An estimate from a scaled diagonal and a ring of the last steps s and gradient changes y."""

    diagonal: Floats
    diagonal_scale: float
    steps: Floats
    changes: Floats
    products: Floats
    """s . y for each pair."""
    coefficients: Floats
    memory: int
    count: int
    """Pairs seen since the last restart."""
    moving_only: int
    """Ignore the gradient of weights that stayed put, as those held at zero by L1 do."""

    def __init__(self, diagonal: Floats, moving_only: bool, memory: int) -> None:
        super().__init__(
            diagonal=diagonal,
            steps=np.zeros((memory + 1) * len(diagonal)),
            changes=np.zeros((memory + 1) * len(diagonal)),
            products=np.zeros(memory + 1),
            coefficients=np.zeros(memory + 1),
            moving_only=moving_only,
            memory=memory,
        )

    @sweep
    def remember(
        self, old: Floats, new: Floats, old_gradient: Floats, new_gradient: Floats
    ) -> None:
        # The ring has a spare place, so a pair that is turned down overwrites nothing in use.
        place, size = self.count % (self.memory + 1), len(old)
        step, change = self.steps[place * size :], self.changes[place * size :]
        diagonal, moving_only = self.diagonal, self.moving_only != 0
        product = squared = 0.0
        for i in range(size):
            s = new[i] - old[i]
            y = 0.0 if moving_only & (s == 0) else new_gradient[i] - old_gradient[i]
            step[i], change[i] = s, y
            product += s * y
            squared += y * y * diagonal[i]
        if product > 0 and squared > 0:
            self.products[place], self.diagonal_scale = product, product / squared
            self.count += 1

    @sweep
    def descend(self, gradient: Floats, direction: Floats) -> float:
        """direction = -H gradient, by the two-loop recursion. Returns gradient . direction."""
        size, diagonal, oldest = len(gradient), self.diagonal, max(self.count - self.memory, 0)
        for i in range(size):
            direction[i] = -gradient[i]
        for pair in range(self.count - 1, oldest - 1, -1):
            place = pair % (self.memory + 1)
            along = _dot(self.steps[place * size :], direction) / self.products[place]
            self.coefficients[place] = along
            _add(self.changes[place * size :], -along, direction)
        scale = self.diagonal_scale if self.count else 1.0
        for i in range(size):
            direction[i] *= scale * diagonal[i]
        for pair in range(oldest, self.count):
            place = pair % (self.memory + 1)
            along = _dot(self.changes[place * size :], direction) / self.products[place]
            _add(self.steps[place * size :], self.coefficients[place] - along, direction)
        slope = 0.0
        for i in range(size):
            slope += gradient[i] * direction[i]
        return slope


@inlined
def _dot(stored: Floats, vector: Floats) -> float:
    total = 0.0
    for i in range(len(vector)):
        total += stored[i] * vector[i]
    return total


@inlined
def _add(stored: Floats, scale: float, vector: Floats) -> None:
    for i in range(len(vector)):
        vector[i] += scale * stored[i]
