"""What solvers that keep a dual variable for each example share."""

import numpy as np

from structlearn._arrays import Floats, aligned_zeros
from structlearn.solvers.base import Solution
from structlearn.solvers.online import OnlineSolver


class DualSolver(OnlineSolver):
    """w = soft_threshold(sums, l1 / (2 * k)), where sums = -(the duals' gradients) / (2 * k).

    The stiffness k is l2, unless a solver adds to it. A weight with no penalty has no such form, so
    it is penalised for its distance from a centre that follows it. This method of multipliers
    converges to the optimum without that penalty.
    """

    needs_convexity = True

    sums: Floats
    shrink: float
    stiffness: float

    def begin_dual(self, stiffness: float) -> None:
        objective = self.objective
        self.sums, self.stiffness = aligned_zeros(objective.n_weights), stiffness
        self.shrink = objective.l1 / (2 * stiffness)
        self._centre = np.zeros(objective.n_weights - objective.n_penalised)

    def solution(self) -> Solution:
        return Solution(self.objective.project(self.sums, self.shrink))

    def share_of_duals(self, start: Floats) -> float:
        """For a warm start: scales `sums`, made from the duals at `start`, so that the weights
        begin near `start`. Returns the factor, which the caller applies to the duals."""
        penalised = slice(self.objective.n_penalised)
        sums, active = self.sums[penalised], start[penalised] != 0
        wanted = start[penalised] * (self.objective.l2 / self.stiffness) + self.shrink * np.sign(
            start[penalised]
        )
        share = float(np.clip((sums * wanted).sum() / max((sums[active] ** 2).sum(), 1e-300), 0, 1))
        self.sums *= share
        free = slice(self.objective.n_penalised, None)
        self._centre = start[free] - self.sums[free]
        self.sums[free] = start[free]
        return share

    def uncertainty_of_free_weights(self) -> float:
        """Estimates what unpenalised weights add to the gap by being away from their centre."""
        free = self.sums[self.objective.n_penalised :]
        slope = 2 * self.stiffness * np.linalg.norm(free - self._centre)
        return float(slope * (1 + np.linalg.norm(free)) / 10)

    def move_centre(self) -> None:
        free = self.sums[self.objective.n_penalised :]
        move = (free - self._centre) / 2
        self._centre += move
        free += move
