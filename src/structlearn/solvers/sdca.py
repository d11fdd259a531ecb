"""Stochastic dual coordinate ascent (Shalev-Shwartz and Zhang, 2013), proximal under L1."""

import math

import numpy as np

from structlearn._arrays import LANES, Floats, Longs, Singles, starts_of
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
from structlearn.limits import require_memory, usable_memory
from structlearn.losses.base import Loss
from structlearn.losses.contrast import LogLoss, SoftmaxMargin
from structlearn.objective.dataset import Dataset, locate
from structlearn.objective.objective import Objective, Penalty
from structlearn.solvers.base import Solution, Step
from structlearn.solvers.dual import DualSolver
from structlearn.solvers.lbfgs import Lbfgs
from structlearn.structures.workspace import Workspace

_FIRST_DAMPING = 1.5
_STRETCH = 4
"""Passes over which the rate of convergence is judged."""
_PASSES_WORTH_MAKING = 45
"""With more than these still to go, L-BFGS is likely to finish sooner."""


class Sdca(DualSolver):
    """Each example's dual is a vector of marginals, which a visit moves towards the model's own.

    With d their difference, the step is K / (K + damping * Q * weight / (2 * l2)). K, the sum over
    labels of d^2 / (their mean), stands for the entropy's curvature along d, and Q for the squared
    norm of d's features. K also estimates twice the example's duality gap.

    K is too large where neighbouring labels go together, so damping grows if the gap does not
    shrink. If progress is still slow, as it is with a tiny l2, L-BFGS takes over.
    """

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
        if loss not in (LogLoss, SoftmaxMargin):
            return "needs the log or the softmax-margin loss"
        return None if penalty.l2 > 0 else "needs l2 > 0"

    @classmethod
    def suits(cls, objective: Objective) -> bool:
        if (
            not objective.exact
            or len(objective.examples) < _fewest_examples(objective)
            or 4 * objective.data.linear_map.sizes.sum() > usable_memory() / 8
            or _tied_parts_dominate(objective.data)
        ):
            return False
        rows, intercept = objective.rows, objective.n_penalised < objective.n_weights
        # Beside sparse features, of which L-BFGS needs many more passes, dense ones hardly count.
        is_beside_sparse = rows.sparse is not None and (rows.is_standard or not intercept)
        dense = rows.dense is not None and not is_beside_sparse
        if dense == intercept:
            return not dense
        # The reach is how far one example can move its own scores. Dense features, which are
        # correlated, converge slowly if it is long. An intercept does if it is short.
        reach = objective.sample_weight.mean() * objective.measure_rows() / (2 * objective.l2)
        return bool(reach < 20 if dense else reach > 0.25)

    def begin(self, start: Floats) -> None:
        self.begin_dual()
        objective = self.objective
        self.dual_starts = starts_of(objective.data.linear_map.sizes)
        require_memory(4 * self.dual_starts[-1], "The duals of sdca", "Use the solver lbfgs.")
        self.duals = np.empty(self.dual_starts[-1], np.float32)
        self.distances = np.ones(len(objective.sample_weight))
        self.losses = np.zeros(len(objective.sample_weight))
        objective.measure_rows()
        share = 0.0
        if start.any():
            objective.losses_and_gradient(start, self.sums)
            self.sums /= -2 * objective.l2
            share = self.share_of_duals(start)
        objective.team.share_out(self.set_duals, start, share)
        # Weights that L1 holds at zero do not follow a step, so a longer one is safe.
        self.damping = _FIRST_DAMPING - min(self.shrink, 0.5)
        self._finisher: Lbfgs | None = None
        self._gaps: list[float] = []

    @property
    def has_handed_over(self) -> bool:
        return self._finisher is not None

    def solution(self) -> Solution:
        return super().solution() if self._finisher is None else self._finisher.solution()

    def iterate(self) -> Step:
        if self._finisher is not None:
            return self._finisher.iterate()
        objective, examples = self.objective, self.objective.examples
        weights = objective.sample_weight[examples]
        self.visit_all(self.rng.permutation(np.repeat(examples, self._numbers_of_visits())))
        self.move_centre()
        value = float((self.losses[examples] * weights).sum())
        value += objective.penalty(self.solution().weights)
        gap = float((self.distances[examples] * weights).sum()) / 2
        gap += self.uncertainty_of_free_weights()
        if gap <= self.tol * value or gap <= 0:
            return Step(value, converged=True, gap=gap)
        self._gaps.append(gap)
        self._guard(max(self.tol, 1e-16) * value)
        return Step(value, gap=gap)

    def _numbers_of_visits(self) -> Longs:
        """One on average, and more where the gap is larger and a site is cheaper to visit."""
        examples, data = self.objective.examples, self.objective.data
        n_sites = data.n_sites[examples]
        prices = np.maximum(data.structure.operations(n_sites) / n_sites, 1)
        gaps = self.distances[examples] * self.objective.sample_weight[examples]
        needs = np.sqrt(gaps * (prices.min() / prices))
        if len(self._gaps) < 2 or not needs.any():
            return np.ones(len(examples), np.int64)
        expected = np.minimum(0.3 + 0.7 * needs / needs.mean(), 4)
        return (expected + self.rng.random(len(examples))).astype(np.int64)

    def _guard(self, wanted_gap: float) -> None:
        gaps = self._gaps
        if len(gaps) > 2 and gaps[-1] > 0.9 * gaps[-2] and self.damping < 4 * _FIRST_DAMPING:
            self.damping *= 1.5
        if len(gaps) > 2 * _STRETCH:
            rate = math.log(gaps[-1 - _STRETCH] / gaps[-1]) / _STRETCH
            if not rate * _PASSES_WORTH_MAKING > math.log(gaps[-1] / wanted_gap):
                self._finisher = Lbfgs(self.objective, self.solution().weights, self.settings)
                self.duals = np.zeros(0, np.float32)

    @kernel
    def set_duals(self, examples: Longs, space: Workspace, start: Floats, share: float) -> None:
        """Sets each dual to the gold parts, moved by `share` towards the marginals at `start`."""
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

        distance, first_label = splat(0.0), len(dual) - data.structure.n_site_parts(shape)
        for at in range(0, len(dual), LANES):
            model, held = load(delta, at), load_singles(dual, at)
            store(delta, at, model - held)
            if at >= first_label:
                distance += (model - held) * (model - held) / maximum(model + held, splat(1e-30))
        curvature = 2 * total(distance)
        self.distances[example], self.losses[example] = curvature, value
        reach = objective.sample_weight[example] / (2 * objective.l2)
        spread = self.damping * reach * data.linear_map.estimate_norm(example, delta)
        step = splat(curvature / (curvature + spread) if curvature > 0 else 0.0)
        for at in range(0, len(dual), LANES):
            held = load_singles(dual, at)
            store_singles(dual, at, held + step * load(delta, at))
            # The weights follow the change as it was rounded, or they would drift from the duals.
            store(delta, at, load_singles(dual, at) - held)
        data.linear_map.add_transposed(example, delta, -reach, self.sums)
        return value


def _tied_parts_dominate(data: Dataset) -> bool:
    """True with hundreds of labels. SDCA pays for transitions at each visit, L-BFGS per bundle."""
    groups = data.structure.groups().values()
    n_tied = len(data.n_sites) * sum((group.tied_rows or 0) * len(group.blank) for group in groups)
    return bool(n_tied > 0.9 * data.linear_map.sizes.sum() and data.structure.n_labels > 100)


def _fewest_examples(objective: Objective) -> int:
    """A pass over sequences of vectors is dear, and from 100 on dual ascent halves the time."""
    rows = objective.rows
    return 100 if rows.is_standard and rows.sparse is not None and rows.lengths.max() > 1 else 300
