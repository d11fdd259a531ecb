"""The one-slack cutting-plane method (Joachims, Finley and Yu, 2009)."""

import numpy as np

from structlearn._arrays import Floats, aligned_copy, aligned_zeros
from structlearn._importing import sparse
from structlearn.losses.base import Loss
from structlearn.losses.contrast import Hinge
from structlearn.objective.objective import Penalty
from structlearn.solvers.base import Solution, Solver, Step

_IDLE_LIMIT = 30
"""Iterations for which a plane may go unused before it is dropped."""
_FREE_PENALTY = 0.1
"""The share of l2 that holds unpenalised weights near the best ones, so the QP is bounded."""


class CuttingPlane(Solver):
    """Bounds the summed loss from below by planes, and minimises that bound plus the penalty.

    The next plane is taken part of the way from the best weights to the bound's minimum, which
    damps the method's swings (Ben-Ameur and Neto, 2007).
    """

    name = "cutting_plane"
    needs_convexity = True
    max_iter = 2000
    default_tol = 1e-3
    patience = 50
    bounds_optimum = True

    @classmethod
    def refusal(cls, loss: type[Loss], penalty: Penalty) -> str | None:
        if loss is not Hinge:
            return "needs the hinge loss"
        return None if penalty.l2 > 0 and penalty.l1 == 0 else "needs l2 > 0 and l1 = 0"

    def begin(self, start: Floats) -> None:
        self._best, self._query, self._best_value = aligned_copy(start), aligned_copy(start), np.inf
        self._boldness = 0.5
        # The first plane says that no loss is negative.
        self._slopes, self._heights = [np.zeros(len(start))], np.zeros(1)
        self._gram, self._idle = np.zeros((1, 1)), np.zeros(1, int)
        self._stiffness = np.full(len(start), 2 * self.objective.l2)
        self._stiffness[self.objective.n_penalised :] *= _FREE_PENALTY

    def solution(self) -> Solution:
        return Solution(aligned_copy(self._best))

    def iterate(self) -> Step:
        value = self._add_plane(self._query)
        if value < self._best_value:
            self._best, self._best_value = self._query, value
            self._boldness = min(1.5 * self._boldness, 1.0)
        else:
            self._boldness = max(self._boldness / 1.2, 0.05)

        centre = self._best.copy()
        centre[: self.objective.n_penalised] = 0
        heights = self._heights + [_dot(slope, centre) for slope in self._slopes]
        mixture, move, bound = self._minimise_bound(heights)
        step = self._boldness * (centre + move - self._best)
        self._query = self.objective.project(self._best + step)
        self._drop_idle_planes(mixture)
        gap = max(self._best_value - bound, 0.0)
        return Step(self._best_value, gap <= max(self.tol, 1e-9) * self._best_value, gap=gap)

    def _minimise_bound(self, heights: Floats) -> tuple[Floats, Floats, float]:
        """The planes' shares, the move from the centre, and the value there.

        In the dual, a weight's bound is one more plane, whose share is free of the others' sum.
        """
        bounded, stiffness = slice(self.objective.n_bounded), 2 * self.objective.l2
        slopes = np.array([slope[bounded] for slope in self._slopes])
        across = -slopes[:, slopes.any(axis=0)] / stiffness
        gram = np.block([[self._gram, across], [across.T, np.eye(across.shape[1]) / stiffness]])
        mixture = _best_mixture(gram, heights)
        used = (share * slope for share, slope in zip(mixture, self._slopes, strict=True) if share)
        move = -sum(used, np.zeros_like(self._best)) / self._stiffness
        move[bounded] = np.maximum(move[bounded], 0)
        return mixture, move, float(mixture @ heights) - _dot(move, move * self._stiffness) / 2

    def _add_plane(self, weights: Floats) -> float:
        objective, slope = self.objective, aligned_zeros(len(weights))
        losses = objective.losses_and_gradient(weights, slope)
        self._slopes.append(slope)
        self._heights = np.append(self._heights, losses - _dot(slope, weights))
        self._idle, scaled = np.append(self._idle, 0), slope / self._stiffness
        self._gram = np.pad(self._gram, (0, 1))
        self._gram[-1] = self._gram[:, -1] = [_dot(other, scaled) for other in self._slopes]
        return losses + objective.penalty(weights)

    def _drop_idle_planes(self, mixture: Floats) -> None:
        self._idle = np.where(mixture > 0, 0, self._idle + 1)
        self._idle[0] = 0
        kept = np.flatnonzero(self._idle < _IDLE_LIMIT)
        self._slopes = [self._slopes[plane] for plane in kept]
        self._heights, self._idle = self._heights[kept], self._idle[kept]
        self._gram = self._gram[np.ix_(kept, kept)]


def _dot(first: Floats, second: Floats) -> float:
    """Not through BLAS, whose idle threads would spin on the cores that ours need."""
    return float(np.einsum("i,i->", first, second))


def _best_mixture(gram: Floats, heights: Floats) -> Floats:
    """The a >= 0 that maximises a . heights - a . gram . a / 2, whose first entries sum to 1.

    Only those, one for each height, are returned.
    """
    import clarabel  # Only this solver needs it.

    size, n_planes = len(gram), len(heights)
    heights = np.pad(heights, (0, size - n_planes))
    settings = clarabel.DefaultSettings()
    settings.verbose, settings.max_threads = False, 1
    settings.tol_gap_abs = settings.tol_gap_rel = settings.tol_feas = 1e-10
    # Early planes are far steeper than late ones: solve for shares scaled to even them out.
    unit = max(heights.max(), 1e-12)
    is_plane = np.arange(size) < n_planes
    scales = 1 / np.sqrt(is_plane + gram.diagonal() / unit)
    constraints = sparse.csc_array(np.vstack([scales * is_plane, -np.eye(size)]))
    cones = [clarabel.ZeroConeT(1), clarabel.NonnegativeConeT(size)]
    quadratic = sparse.csc_array(np.triu(gram * np.outer(scales, scales)) / unit)
    problem = (quadratic, -heights * scales / unit, constraints, np.eye(1, size + 1)[0], cones)
    scaled = np.array(clarabel.DefaultSolver(*problem, settings).solve().x)
    mixture = np.where(scaled > 1e-9, scaled * scales, 0.0)[:n_planes]
    return mixture / mixture.sum()
