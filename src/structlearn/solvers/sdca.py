"""Stochastic dual coordinate ascent (Shalev-Shwartz and Zhang, 2013), proximal and accelerated."""

import math

import numpy as np

from structlearn._arrays import LANES, Floats, Longs, aligned_copy
from structlearn._kernels.compiling import kernel, sweep
from structlearn._kernels.lanes import (
    load,
    load_singles,
    maximum,
    minimum,
    splat,
    store,
    total,
)
from structlearn._kernels.rows import add_scaled, fill
from structlearn.limits import usable_memory
from structlearn.losses.base import Loss
from structlearn.losses.contrast import LogLoss, SoftmaxMargin
from structlearn.objective.dataset import Dataset, locate
from structlearn.objective.objective import Objective, Penalty
from structlearn.solvers.base import Solution, Step
from structlearn.solvers.lbfgs import Lbfgs
from structlearn.solvers.marginal_duals import Duals, PackedDuals, dual_sizes, new_duals
from structlearn.solvers.relay import Relay, RelayedSolver
from structlearn.structures.workspace import Workspace

_REACH = 7.0
"""How far one example may move its own scores, in the problems that the passes solve."""
_MOST_MOMENTUM, _MOST_DAMPING = 0.85, 6.0
_STRETCH = 12
"""Passes over which the rate of convergence is judged."""
_PASSES_WORTH_MAKING = 150
"""With more than these still to go, L-BFGS is likely to finish sooner."""
_ITERATIONS_PER_PASS = 3
"""L-BFGS takes about so many to gain as much."""


class Sdca(RelayedSolver):
    """Each example's dual is a vector of marginals, which a visit moves towards the model's own.

    With d their difference, the step is K / (K + damping * Q * weight / (2 * stiffness)). K, the
    sum over labels of d^2 / (their mean), stands for the entropy's curvature along d, and Q for the
    squared norm of d's features. Where neighbouring labels change together, K counts them once.
    K also estimates twice the example's duality gap.

    Under a weak l2 those steps would be tiny. So weights are also pulled towards an anchor, which
    runs ahead of them with momentum after each pass (Lin, Mairal and Harchaoui, 2015). Damping
    grows if the gap does. If progress is still slow, L-BFGS takes over.
    """

    name = "sdca"
    max_iter = 2000

    duals: Duals
    distances: Floats
    """For each example, how far the model's marginals were from its dual at the last visit."""
    losses: Floats
    damping: float
    in_sequence: int
    weights: Floats
    anchor: Floats
    """It adds (stiffness - l2) * |w - anchor|^2 to the objective, and so has a share in `sums`."""

    @classmethod
    def refusal(cls, loss: type[Loss], penalty: Penalty) -> str | None:
        if loss not in (LogLoss, SoftmaxMargin):
            return "needs the log or the softmax-margin loss"
        return None if penalty.l2 > 0 or penalty.l1 > 0 else "needs l1 > 0 or l2 > 0"

    @classmethod
    def suits(cls, objective: Objective) -> bool:
        if (
            not objective.exact
            or len(objective.examples) < _fewest_examples(objective)
            or 4 * dual_sizes(objective).sum() > usable_memory() / 8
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
        stiffness = _stiffness_for(objective, 20 if dense else 0.25)
        return objective.l2 > stiffness if dense else objective.l2 < stiffness

    def begin(self, start: Floats) -> None:
        objective = self.objective
        self.begin_dual(max(_stiffness_for(objective, _REACH), objective.l2, 1e-100))
        self.duals = new_duals(objective)
        self.distances = np.ones(len(objective.sample_weight))
        self.losses = np.zeros(len(objective.sample_weight))
        self.weights, self.anchor, share = aligned_copy(start), aligned_copy(start), 0.0
        if start.any():
            objective.losses_and_gradient(start, self.sums)
            self.sums /= -2 * self.stiffness
            share, penalised = self.share_of_duals(start), slice(objective.n_penalised)
            self.sums[penalised] += (1 - objective.l2 / self.stiffness) * start[penalised]
        objective.team.share_out(self.set_duals, start, share)
        # Weights that L1 holds at zero do not follow a step, so a longer one is safe.
        self.damping = 1.1 - 1.6 * min(self.shrink, 0.25)
        self.in_sequence, self._relay = (
            objective.data.structure.is_sequence,
            Relay(objective, in_rounds=isinstance(self.duals, PackedDuals)),
        )
        self._finisher: Lbfgs | None = None
        self._inner_gaps: list[float] = []
        self._gaps: list[float] = []
        self._age, self._most_momentum, self._lags = 0, _MOST_MOMENTUM, True
        self._first_stiffness = self._next_stiffness = self.stiffness

    @property
    def has_handed_over(self) -> bool:
        return self._finisher is not None

    def solution(self) -> Solution:
        return self._finisher.solution() if self._finisher else Solution(aligned_copy(self.weights))

    def iterate(self) -> Step:
        if self._finisher is not None:
            return self._finisher.iterate()
        objective, examples = self.objective, self.objective.examples
        weights = objective.sample_weight[examples]
        order = self.rng.permutation(np.repeat(examples, self._numbers_of_visits()))
        self._relay.run(self, order, lags=self._lags)
        self.move_centre()
        inner = float((self.distances[examples] * weights).sum()) / 2
        pull = self.stiffness - objective.l2
        penalty, strain, gain, speed = self._move_anchor()
        value = float((self.losses[examples] * weights).sum()) + penalty
        # The distances were met during the pass, which has since shrunk them.
        rate = min(inner / self._inner_gaps[-1], 1.0) if self._inner_gaps else 1.0
        gap = inner * max(rate, 0.25) + self.uncertainty_of_free_weights()
        # The anchor's share is bounded where l2 allows, and else guessed from the last gain.
        guess = 2 * pull * max(gain, strain) * max(len(self._gaps) / 6, 1)
        gap += min(guess, pull**2 * strain / objective.l2) if objective.l2 else guess
        if gap <= self.tol * value or gap <= 0:
            return Step(value, converged=True, gap=gap)
        self._inner_gaps.append(max(inner, 1e-300))
        self._gaps.append(gap)
        if inner < pull * speed / 2:  # The passes keep up with ease, so the pull can be weaker.
            self._next_stiffness = max(self.stiffness / 1.5, objective.l2)
        self._guard(max(self.tol, 1e-16) * value)
        return Step(value, gap=gap)

    def _move_anchor(self) -> tuple[float, float, float, float]:
        root, self._age = math.sqrt(self.objective.l2 / self.stiffness), self._age + 1
        momentum = min(
            (1 - root) / (1 + root), (self._age - 1) / (self._age + 2), self._most_momentum
        )
        free = slice(self.objective.n_penalised, None)
        self.weights[free], kept = self.sums[free], self.stiffness / self._next_stiffness
        self._centre = self.sums[free] - kept * (self.sums[free] - self._centre)
        return self.follow(momentum, self._next_stiffness)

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
        """Give up the lag if the gap shrinks slowly, and be more careful if it grows."""
        gaps, inner = self._gaps, self._inner_gaps
        if self._lags and len(inner) > 3 and inner[-1] > inner[-4] / 2:
            self._lags = False
        elif self._age > 3 and inner[-1] > inner[-3]:
            self.damping, self._age = min(1.2 * self.damping, _MOST_DAMPING), 1
            self._most_momentum *= 0.85
            self._next_stiffness = min(1.5 * self.stiffness, self._first_stiffness)
        if len(gaps) > 2 * _STRETCH:
            rate = math.log(min(gaps[:-_STRETCH]) / min(gaps)) / _STRETCH
            if not rate * _PASSES_WORTH_MAKING > math.log(min(gaps) / wanted_gap):
                self._finisher = Lbfgs(self.objective, self.solution().weights, self.settings)
                self._finisher.count_earlier(_ITERATIONS_PER_PASS * len(gaps))
                self.duals.values = np.zeros(0, np.float32)

    @kernel
    def set_duals(self, examples: Longs, space: Workspace, start: Floats, share: float) -> None:
        """Sets each dual to the gold parts, moved by `share` towards the marginals at `start`."""
        objective, linear_map = self.objective, self.objective.data.linear_map
        for example in examples:
            space.n_parts = linear_map.offsets[(example + 1) * (linear_map.n_groups + 1) - 1]
            mixture = space.delta[: space.n_parts]
            shape, first, end = locate(objective.data, example)
            if share > 0 and not space.cancelled:
                objective.evaluate(example, start, 1.0, 0.0, space)
                add_scaled(mixture, share - 1, mixture)
            else:
                fill(mixture, 0.0)
            gold = objective.gold[first:end]
            objective.data.structure.add_parts(shape, gold, mixture, 1.0, mixture)
            self.duals.move(example, self.duals.of(example, space)[0], 1.0, mixture)

    @sweep
    def follow(self, momentum: float, stiffness: float) -> tuple[float, float, float, float]:
        """Set the weights from `sums`, then the anchor ahead of them, and then the stiffness.

        Returns the penalty, r . r, r . m and m . m, where r leads from the old anchor to the
        weights, and m from the old weights.
        """
        objective, sums, weights, anchor = self.objective, self.sums, self.weights, self.anchor
        l1, l2, shrink, n_bounded = objective.l1, objective.l2, self.shrink, objective.n_bounded
        kept, old_pull = self.stiffness / stiffness, (self.stiffness - l2) / stiffness
        penalty = strain = gain = speed = 0.0
        for i in range(objective.n_penalised):
            weight = sums[i] - min(max(sums[i], -math.inf if i < n_bounded else -shrink), shrink)
            r, m = weight - anchor[i], weight - weights[i]
            ahead = weight + momentum * m
            sums[i] = kept * sums[i] + ((1 - l2 / stiffness) * ahead - old_pull * anchor[i])
            weights[i], anchor[i] = weight, ahead
            penalty += l1 * abs(weight) + l2 * weight * weight
            strain, gain, speed = strain + r * r, gain + r * m, speed + m * m
        self.stiffness, self.shrink = stiffness, l1 / (2 * stiffness)
        return penalty, strain, gain, speed

    @kernel
    def score(self, example: int, space: Workspace) -> None:
        linear_map = self.objective.data.linear_map
        space.n_parts = linear_map.scores(example, self.sums, 1.0, self.shrink, space.theta)

    @kernel
    def judge(self, example: int, space: Workspace) -> None:
        objective, data = self.objective, self.objective.data
        (shape, first, end), structure = locate(data, example), data.structure
        gold, theta, delta = (
            objective.gold[first:end],
            space.theta[: space.n_parts],
            space.delta[: space.n_parts],
        )
        self.losses[example] = objective.loss.evaluate(structure, shape, gold, space)
        structure.add_parts(shape, gold, theta, 1.0, delta)
        dual = self.duals.of(example, space)[0]

        zero, first_label = splat(0.0), len(dual) - structure.n_site_parts(shape)
        for at in range(0, first_label, LANES):
            store(delta, at, load(delta, at) - load_singles(dual, at))
        apart, together, width = zero, zero, structure.stride if self.in_sequence else LANES
        for column in range(first_label, first_label + width, LANES):
            before = inverse_before = zero
            for at in range(column, len(dual), width):
                model, held = load(delta, at), load_singles(dual, at)
                change, inverse = model - held, splat(2.0) / maximum(model + held, splat(1e-30))
                store(delta, at, change)
                apart += change * change * inverse
                together += maximum(change * before, zero) * minimum(inverse, inverse_before)
                before, inverse_before = change, inverse
        curvature = self.distances[example] = total(apart) - self.in_sequence * total(together)
        reach = objective.sample_weight[example] / (2 * self.stiffness)
        spread = self.damping * reach * data.linear_map.estimate_norm(example, delta)
        step = curvature / (curvature + spread) if curvature > 0 else 0.0
        self.duals.move(example, dual, step, delta)

    @kernel
    def update(self, example: int, space: Workspace) -> None:
        objective, delta = self.objective, space.delta[: space.n_parts]
        reach = objective.sample_weight[example] / (2 * self.stiffness)
        objective.data.linear_map.add_transposed(example, delta, -reach, self.sums)


def _stiffness_for(objective: Objective, reach: float) -> float:
    return float(objective.sample_weight.mean() * objective.measure_rows() / (2 * reach))


def _tied_parts_dominate(data: Dataset) -> bool:
    """True with hundreds of labels. SDCA pays for transitions at each visit, L-BFGS per bundle."""
    groups = data.structure.groups().values()
    n_tied = len(data.n_sites) * sum((group.tied_rows or 0) * len(group.blank) for group in groups)
    return bool(n_tied > 0.9 * data.linear_map.sizes.sum() and data.structure.n_labels > 100)


def _fewest_examples(objective: Objective) -> int:
    """A sequence's sparse features are many, and L-BFGS needs many passes to settle them."""
    return 100 if objective.rows.sparse is not None and objective.rows.lengths.max() > 1 else 300
