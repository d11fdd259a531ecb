"""Stochastic dual coordinate ascent (Shalev-Shwartz and Zhang, 2013), proximal under L1."""

import os

import numpy as np

from structlearn._kernels.arrays import LANES, Floats, Longs, Singles, starts_of
from structlearn._kernels.compiling import kernel
from structlearn._kernels.lanes import (
    load,
    load_singles,
    maximum,
    splat,
    store,
    store_singles,
    total,
)
from structlearn._kernels.rows import fill
from structlearn.limits import physical_memory, require_memory
from structlearn.losses.base import Loss
from structlearn.objective.dataset import locate
from structlearn.objective.objective import Objective, Penalty
from structlearn.solvers.base import Solution, Step
from structlearn.solvers.dual import DualSolver
from structlearn.solvers.lbfgs import Lbfgs
from structlearn.structures.workspace import Workspace

E = lambda k, d: float(os.environ.get(k, d))


class Sdca(DualSolver):
    """Each example's dual is a vector of marginals. A visit moves it towards the model's own."""

    name = "sdca"
    max_iter = 2000

    duals: Singles
    dual_starts: Longs
    distances: Floats
    """For each example, how far the model's marginals were from its dual at the last visit."""
    losses: Floats
    damping: float

    @classmethod
    def refusal(cls, loss: type[Loss], penalty: Penalty) -> str | None:
        if not (loss.smooth and loss.convex):
            return "needs the log or the softmax-margin loss"
        return None if penalty.l2 > 0 else "needs l2 > 0"

    @classmethod
    def suits(cls, objective: Objective) -> bool:
        return (
            len(objective.examples) > 500
            and 4 * objective.data.linear_map.sizes.sum() < physical_memory() / 8
        )

    def begin(self, start: Floats) -> None:
        self.begin_dual()
        objective = self.objective
        self.dual_starts = starts_of(objective.data.linear_map.sizes)
        require_memory(4 * self.dual_starts[-1], "The duals of sdca", "Use the solver lbfgs.")
        self.duals = np.empty(self.dual_starts[-1], np.float32)
        self.distances, self.losses = (
            np.ones(len(objective.sample_weight)),
            np.zeros(len(objective.sample_weight)),
        )
        objective.measure_rows()
        share = 0.0
        if start.any():
            objective.losses_and_gradient(start, self.sums)
            self.sums /= -2 * objective.l2
            share = self.share_of_duals(start)
        objective.team.share_out(self.set_duals, start, share)
        self.damping = E("DAMP", 1.5)
        self._finisher: Lbfgs | None = None
        self._gaps: list[float] = []

    def solution(self) -> Solution:
        return super().solution() if self._finisher is None else self._finisher.solution()

    def iterate(self) -> Step:
        objective, examples = self.objective, self.objective.examples
        weights = objective.sample_weight[examples]
        order = examples
        if len(self._gaps) >= E("FROM", 2) and E("POW", 0.5):
            p = (self.distances[examples] * weights) ** E("POW", 0.5)
            p = E("BASE", 0.3) + (1 - E("BASE", 0.3)) * p / p.mean()
            order = np.repeat(
                examples, (np.minimum(p, E("CAP", 4)) + self.rng.random(len(p))).astype(int)
            )
        self.visit_all(self.rng.permutation(order))
        self.move_centre()
        value = float((self.losses[examples] * weights).sum()) + objective.penalty(
            self.solution().weights
        )
        gap = (
            float((self.distances[examples] * weights).sum()) / 2
            + self.uncertainty_of_free_weights()
        )
        self._gaps.append(gap)
        return Step(value, gap <= self.tol * value, gap=gap)

    @kernel
    def set_duals(self, examples: Longs, space: Workspace, start: Floats, share: float) -> None:
        """To the gold parts, moved by `share` towards the marginals at `start`."""
        objective = self.objective
        for example in examples:
            dual = self.duals[self.dual_starts[example] : self.dual_starts[example + 1]]
            delta, mixture = space.delta[: len(dual)], space.spare[: len(dual)]
            if share > 0 and not space.cancelled:
                objective.evaluate(example, start, 1.0, 0.0, space)
            else:
                fill(delta, 0.0)
            shape, first, end = locate(objective.data, example)
            fill(mixture, 0.0)
            objective.data.structure.add_parts(
                shape, objective.gold[first:end], delta, 1.0, mixture
            )
            for at in range(0, len(dual), LANES):
                store_singles(dual, at, load(mixture, at) + splat(share) * load(delta, at))

    @kernel
    def visit(self, example: int, space: Workspace) -> float:
        objective, data = self.objective, self.objective.data
        dual = self.duals[self.dual_starts[example] : self.dual_starts[example + 1]]
        value = objective.evaluate(example, self.sums, 1.0, self.shrink, space)
        theta, delta = space.theta[: len(dual)], space.delta[: len(dual)]
        shape, first, end = locate(data, example)
        data.structure.add_parts(shape, objective.gold[first:end], theta, 1.0, delta)

        distance, first_label = splat(0.0), len(dual) - (end - first) * data.structure.stride
        for at in range(0, len(dual), LANES):
            model, own = load(delta, at), load_singles(dual, at)
            store(delta, at, model - own)
            if at >= first_label:
                distance += (model - own) * (model - own) / maximum(model + own, splat(1e-30))
        curvature = 2 * total(distance)
        self.distances[example], self.losses[example] = curvature, value
        reach = objective.sample_weight[example] / (2 * objective.l2)
        spread = self.damping * reach * data.linear_map.estimate_norm(example, delta)
        step = splat(curvature / (curvature + spread) if curvature > 0 else 0.0)
        for at in range(0, len(dual), LANES):
            own = load_singles(dual, at)
            store_singles(dual, at, own + step * load(delta, at))
            # The weights follow the change as it was rounded, or they would drift from the duals.
            store(delta, at, load_singles(dual, at) - own)
        data.linear_map.add_transposed(example, delta, -reach, self.sums)
        return value
