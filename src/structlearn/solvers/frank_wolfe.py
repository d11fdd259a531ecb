"""Block-coordinate Frank-Wolfe (Lacoste-Julien and others, 2013) with pairwise steps."""

import math

import numpy as np

from structlearn._arrays import Floats, Ints, Longs, aligned_copy
from structlearn._kernels.compiling import inlined, kernel
from structlearn._kernels.rows import fill
from structlearn.linear.gradient import SparseGradient, add_gradient, squared_norm
from structlearn.losses.base import Loss
from structlearn.losses.contrast import Hinge, same_output
from structlearn.objective.dataset import locate
from structlearn.objective.objective import Objective, Penalty
from structlearn.solvers.base import Solution, Step
from structlearn.solvers.dual import DualSolver
from structlearn.structures.workspace import Workspace

_MAX_ROUNDS = 20
_VISITS_PER_MEASURE = 2
_RECENCY = 8
_ROUNDING = 1e-12


class FrankWolfe(DualSolver):
    """Each example's dual is a distribution over the few outputs that have been its rival.

    A step moves probability from one of them to the current rival, which converges
    linearly where plain Frank-Wolfe does not. An iteration measures every example's duality gap,
    on all threads, and then spends its steps where the gaps are (Osokin and others, 2016).
    """

    name = "frank_wolfe"
    max_iter = 1000
    default_tol = 1e-3
    bounds_optimum = True

    capacity: int
    outputs: Ints
    """For each example, `capacity` outputs, end to end."""
    shares: Floats
    costs: Floats
    """[example, output], like `shares`. An output with no share is a free place."""
    gaps: Floats
    full: int
    single_rows: int
    norm_per_site: float
    """About what each site at which two outputs differ adds to their squared distance in w."""
    gradient: SparseGradient

    @classmethod
    def refusal(cls, loss: type[Loss], penalty: Penalty) -> str | None:
        if loss is not Hinge:
            return "needs the hinge loss"
        return None if penalty.l2 > 0 else "needs l2 > 0"

    @classmethod
    def tol_for(cls, objective: Objective) -> float:
        # With outputs of many sites the last digits take ten times as long, and change no score.
        return cls.default_tol * (10 if objective.data.n_sites.max() > 1 else 1)

    @classmethod
    def suits(cls, objective: Objective) -> bool:
        """Cutting planes are faster for a few large examples, and for a few dense weights."""
        if objective.rows.dense is not None and objective.n_weights <= 300:
            return False
        return len(objective.examples) >= 20 or objective.data.n_sites.max() < 200

    def begin(self, start: Floats) -> None:
        self.begin_dual(self.objective.l2)
        objective = self.objective
        n_examples = len(objective.sample_weight)
        self.gradient = SparseGradient(objective.n_weights)
        self.single_rows = objective.rows.are_single()
        self.capacity, self.outputs = 1, objective.gold.copy()
        self.shares, self.gaps = np.ones(n_examples), np.ones(n_examples)
        self.costs = np.zeros(n_examples)
        self._make_room()
        self._mean, self._n_iterations = np.zeros(objective.n_weights), 0
        self._best: Floats | None = None
        self._best_value, self.norm_per_site = math.inf, 2 * objective.measure_rows() + 1
        if start.any():
            self._start_from(start)

    def _start_from(self, start: Floats) -> None:
        """Weights do not give the duals, but they do give each example a rival to begin with."""
        team = self.objective.team
        team.run(self.adopt_rivals, [(self.objective.examples, team.spaces[0], start)])
        shares, kept = self.shares.reshape(-1, self.capacity), self.share_of_duals(start)
        shares[:, 1] *= kept
        shares[:, 0] = 1 - shares[:, 1]

    def solution(self) -> Solution:
        return super().solution() if self._best is None else Solution(aligned_copy(self._best))

    def iterate(self) -> Step:
        objective, examples = self.objective, self.objective.examples
        self._take_steps()
        last = super().solution().weights
        value = sum(objective.team.share_out(self.measure_gaps)) + objective.penalty(last)
        gap = float((self.gaps[examples] * objective.sample_weight[examples]).sum())
        bound = value - gap - self.uncertainty_of_free_weights()
        self._consider(last, value)
        # The last weights jitter about the hinge's corners. A mean of recent ones does not.
        self._n_iterations += 1
        self._mean += (self.sums - self._mean) * (_RECENCY / (self._n_iterations + _RECENCY - 1))
        if self._n_iterations % 2 == 0:
            mean = objective.project(self._mean, self.shrink)
            self._consider(mean, objective.value(mean))
        gap = max(self._best_value - bound, 0.0)
        return Step(self._best_value, gap <= max(self.tol, _ROUNDING) * self._best_value, gap=gap)

    def _consider(self, weights: Floats, value: float) -> None:
        if value < self._best_value:
            self._best, self._best_value = weights, value

    def _take_steps(self) -> None:
        n_visits = 0
        for _ in range(_MAX_ROUNDS):
            chosen = self._choose_examples()
            self.visit_all(self.rng.permutation(chosen))
            self.move_centre()
            if self.full:
                self._make_room()
            n_visits += len(chosen)
            if n_visits >= _VISITS_PER_MEASURE * len(self.objective.examples):
                break

    def _choose_examples(self) -> Longs:
        """Draws examples by their gaps. Those with several outputs keep a chance at any gap."""
        examples = self.objective.examples
        needs = np.sqrt(self.gaps[examples] * self.objective.sample_weight[examples])
        hedging = self.shares[:: self.capacity][examples] % 1 > 0
        expected = np.clip(needs / max(2 * needs.mean(), 1e-300), 0.3 * hedging, 20)
        return np.repeat(examples, (expected + self.rng.random(len(examples))).astype(int))

    def _make_room(self) -> None:
        """Double every example's places for outputs."""
        n_sites, starts = self.objective.data.n_sites, self.objective.data.site_starts
        outputs = np.zeros(2 * len(self.outputs), np.int32)
        shifts = np.repeat(starts[:-1] * self.capacity, n_sites * self.capacity)
        outputs[np.arange(len(self.outputs)) + shifts] = self.outputs
        padding = ((0, 0), (0, self.capacity))
        self.shares = np.pad(self.shares.reshape(-1, self.capacity), padding).ravel()
        self.costs = np.pad(self.costs.reshape(-1, self.capacity), padding).ravel()
        self.outputs, self.capacity, self.full = outputs, 2 * self.capacity, False

    @kernel
    def measure_gaps(self, examples: Longs, space: Workspace) -> float:
        """Returns the weighted sum of the losses."""
        total = 0.0
        for example in examples:
            if space.cancelled:
                break
            total += self.objective.sample_weight[example] * self.examine(example, space)[0]
        return total

    @kernel
    def examine(self, example: int, space: Workspace) -> tuple[float, int, float]:
        """Note the example's gap, and return its loss.

        Also return the kept output whose share promises most if given to the rival, and how far
        its loss lags the rival's.
        """
        objective = self.objective
        value = objective.evaluate(example, self.sums, 1.0, self.shrink, space)
        structure, theta = objective.data.structure, space.theta[: space.n_parts]
        shape, gold, outputs, shares, costs = _dual_of(self, example)
        gold_score = structure.add_parts(shape, gold, theta, 0.0, space.spare)
        stiffness = objective.sample_weight[example] / (2 * objective.l2) * self.norm_per_site
        gap, donor, lag, best_gain = value, 0, 0.0, 0.0
        for place in range(self.capacity):
            if shares[place] > 0:
                output, n_differences = outputs[place * len(gold) :], 0
                score = structure.add_parts(shape, output, theta, 0.0, space.spare)
                behind = value - (score + costs[place] - gold_score)
                gap += shares[place] * (behind - value)
                for site in range(len(gold)):
                    n_differences += output[site] != space.output[site]
                step = min(behind / (stiffness * max(n_differences, 1)), shares[place])
                gain = step * (behind - step * stiffness * n_differences / 2)
                if gain > best_gain and n_differences:
                    donor, lag, best_gain = place, behind, gain
        self.gaps[example] = max(gap, 0.0)
        return value, donor, lag

    @kernel
    def visit(self, example: int, space: Workspace) -> float:
        value, donor, lag = self.examine(example, space)
        if lag <= _ROUNDING:
            return value
        place = self.place_rival(example, value, space)
        if place < 0:
            return value
        objective, theta = self.objective, space.theta[: space.n_parts]
        shape, gold, outputs, shares, _ = _dual_of(self, example)
        structure, delta = objective.data.structure, space.delta[: space.n_parts]
        fill(delta, 0.0)
        structure.add_parts(shape, space.output, theta, 1.0, delta)
        structure.add_parts(shape, outputs[donor * len(gold) :], theta, -1.0, delta)
        linear_map = objective.data.linear_map
        reach = objective.sample_weight[example] / (2 * objective.l2)
        if self.single_rows:
            norm = linear_map.estimate_norm(example, delta)
        else:
            linear_map.gather(example, delta, self.gradient)
            norm = squared_norm(self.gradient)
        moved = min(lag / (reach * norm), shares[donor])
        shares[donor] -= moved
        shares[place] += moved
        if self.single_rows:
            linear_map.add_transposed(example, delta, -moved * reach, self.sums)
        else:
            add_gradient(self.gradient, -moved * reach, self.sums)
        return value

    @kernel
    def place_rival(self, example: int, value: float, space: Workspace) -> int:
        """Where the rival, whose loss is `value`, is kept; -1 if there is no room for it yet."""
        shape, gold, outputs, shares, costs = _dual_of(self, example)
        rival, free = space.output[: len(gold)], -1
        for place in range(self.capacity):
            if shares[place] <= 0:
                free = place
            elif same_output(outputs[place * len(gold) :], rival):
                return place
        if free < 0:
            self.full = True
            return free
        for site in range(len(gold)):
            outputs[free * len(gold) + site] = rival[site]
        structure, theta = self.objective.data.structure, space.theta[: space.n_parts]
        lead = structure.add_parts(shape, rival, theta, 0.0, space.spare)
        costs[free] = value - lead + structure.add_parts(shape, gold, theta, 0.0, space.spare)
        return free

    @kernel
    def adopt_rivals(self, examples: Longs, space: Workspace, start: Floats) -> None:
        objective = self.objective
        for example in examples:
            value = objective.evaluate(example, start, 1.0, 0.0, space)
            if not space.flat and not space.cancelled:
                self.shares[example * self.capacity + self.place_rival(example, value, space)] = 1.0
                reach = objective.sample_weight[example] / (2 * objective.l2)
                objective.data.linear_map.add_transposed(example, space.delta, -reach, self.sums)


@inlined
def _dual_of(solver: FrankWolfe, example: int) -> tuple[Ints, Ints, Ints, Floats, Floats]:
    """An example's shape and gold output, and its kept outputs with their shares and costs."""
    shape, first, end = locate(solver.objective.data, example)
    at, gold = example * solver.capacity, solver.objective.gold[first:end]
    outputs = solver.outputs[first * solver.capacity :]
    return shape, gold, outputs, solver.shares[at:], solver.costs[at:]
