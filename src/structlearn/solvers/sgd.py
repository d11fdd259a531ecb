"""Stochastic gradient descent, with lazy penalties and averaging."""

import math
from statistics import fmean
from typing import Any, ClassVar

import numpy as np

from structlearn._arrays import Floats, Longs, aligned_copy, aligned_zeros
from structlearn._kernels.compiling import kernel
from structlearn._kernels.records import Record
from structlearn.losses.base import Loss
from structlearn.objective.objective import Objective, Penalty
from structlearn.solvers.base import Memory, Solution, Step
from structlearn.solvers.online import OnlineSolver
from structlearn.structures.workspace import Workspace

_TRIAL_SIZE = 500
_FEWEST_TRIAL_VISITS = 20
"""The best single step is far shorter than the steps that are best over many."""
_FEWEST_SITES = 40
"""A smaller batch of a stream is too small to choose a rate on."""
_RECENCY = 2
_LARGEST_SAFE_FEATURE = 30
_LEAST_PROGRESS = 0.01
_STRETCH = 10
"""Epochs over which the objective is averaged, since single ones are noisy."""
_OTHER_RATES = (4.0, 0.25)


class Sgd(OnlineSolver):
    """Within an epoch that began at w0, with step size 1 / b and a share p of it done,

        w = soft_threshold(b * w0 - the sum of gradients, p * l1) / (b + 2 * p * l2).

    Without L1 that is plain SGD. With it, it is dual averaging (Xiao, 2010), which gives exact
    zeros. Either way only the sum changes, and only where an example has features.

    A feature of another size s than about 1 has b * s^2 in place of b, so that its steps are
    those of a standardised one. The few such weights are worked out at every visit.
    """

    name = "sgd"
    max_iter = 1000
    default_tol = 1e-3
    incremental = True
    units = "sized"
    options: ClassVar[dict[str, Any]] = {"rate": None, "average": True}

    sums: Floats
    stiffness: float
    """b, above."""
    share_per_visit: float
    n_visits: int
    average: int
    lateness: Floats
    """Each change of the sums, times the sum of the scales before it."""
    sum_of_scales: float
    sized: Longs
    """The weights whose feature's size is not about 1. Each has a separate b, sum and total."""
    sized_stiffness: Floats
    sized_sums: Floats
    sized_totals: Floats

    @classmethod
    def refusal(cls, loss: type[Loss], penalty: Penalty) -> str | None:
        if not loss.smooth and not loss.cost_aware:
            return "cannot take the perceptron loss, which is least with all weights zero"
        return None

    @classmethod
    def tol_for(cls, objective: Objective) -> float:
        return super().tol_for(objective) * (1 if objective.loss.smooth else 10)

    @classmethod
    def suits(cls, objective: Objective) -> bool:
        return False

    def begin(self, start: Floats, rate: float | None, average: bool) -> None:
        numbers, n_examples = self.settings.memory.numbers, len(self.objective.examples)
        # The mean of sparse vectors is not sparse.
        self.average = average and self.objective.l1 == 0
        self.sums, self.lateness = aligned_zeros(len(start)), aligned_zeros(len(start))
        self._sizes = 1.0 if self.settings.sizes is None else self.settings.sizes
        self.sized = np.flatnonzero(np.abs(np.log2(self._sizes)) > 1)
        self._squares = np.atleast_1d(self._sizes)[self.sized] ** 2
        carried = self.settings.memory.vectors.get("weights")
        self._answer, self._weights = start, start if carried is None else carried / self._sizes
        self._seen = numbers.get("n_seen", 0)
        self._epoch_length = numbers.get("epoch_length", n_examples)
        if self._is_trickle():
            self._epoch_length = max(self._epoch_length, _FEWEST_SITES)
        self._from_zero, self._stalls = not start.any(), Stalls(self.tol)
        self.share_per_visit = 1 / (self._seen + n_examples)
        self._rate = rate or numbers.get("rate") or self.on_each_part(self._choose_rate, 1)[0]
        self._keeps_rate = bool(rate or numbers.get("rate")) or not self._is_trickle()
        self._share = numbers.get("share", 0.0)

    def iterate(self) -> Step:
        objective = self.objective
        rate = self._rate / math.sqrt(1 + self._seen / self._epoch_length)
        losses, self._weights, answer = self._run(None, rate, 2 * objective.l2 * self._share)
        if self.average and self._is_stream():
            # A batch may be small, or unlike the rest, so the mean reaches back over the stream.
            kept = (self._seen / (self._seen + self.n_visits)) ** _RECENCY
            answer = objective.project(kept * self._answer + (1 - kept) * answer)
        self._answer = answer
        self._seen += self.n_visits
        self._share += self.n_visits * self.share_per_visit
        value = losses + objective.penalty(self._answer)
        if not math.isfinite(value):
            self._answer = np.zeros_like(self._answer)
            return Step(math.inf, failure="sgd diverged. Lower its rate, or scale large features.")
        if not self._stalls.has_stalled(value):
            return Step(value)
        other_rate = self._stalls.next_rate(self._answer, objective.value(self._answer), self._rate)
        self._weights = self._answer = self._stalls.best_weights
        if other_rate is None:
            return Step(value, converged=True, failure=self._doubt(value))
        self._rate = other_rate
        return Step(value)

    def _doubt(self, value: float) -> str | None:
        """A warning, if there is reason to think that the stall is not an optimum."""
        if (size := (self._magnitudes() / self._sizes).max()) > _LARGEST_SAFE_FEATURE:
            return (
                f"sgd stalled, but with features of size {size:.3g} its steps are too short for "
                "that to mean convergence. Scale the features."
            )
        if (
            self._from_zero
            and value > (1 - _LEAST_PROGRESS) * self._stalls.first_value > 0
            and self.settings.options.get("rate")
        ):
            return "sgd stalled where it began. Raise its rate, or leave that unset."
        return None

    def solution(self) -> Solution:
        stalls = self._stalls
        return Solution(aligned_copy(stalls.best_weights if stalls.is_behind else self._answer))

    def memory(self) -> Memory:
        numbers = {"share": self._share, "epoch_length": self._epoch_length}
        numbers["rate"] = self._rate * self._keeps_rate
        return Memory({"weights": self._weights * self._sizes}, numbers)

    def _is_stream(self) -> bool:
        return "n_seen" in self.settings.memory.numbers

    def _is_trickle(self) -> bool:
        return self._is_stream() and len(self.objective.gold) < _FEWEST_SITES

    def _run(self, order: Longs | None, rate: float, decay: float) -> tuple[float, Floats, Floats]:
        """The losses met from the current weights on, the last weights, and those to report."""
        objective = self.objective
        self.stiffness, self.n_visits, self.sum_of_scales = 1 / rate + decay, 0, 0.0
        np.multiply(self._weights, self.stiffness, out=self.sums)
        self.sized_stiffness, self.sized_totals = self._squares / rate + decay, 0 * self._squares
        self.sized_sums = self._weights[self.sized] * self.sized_stiffness
        self.lateness.fill(0.0)
        losses = self.visit_all(order)
        share = self.n_visits * self.share_per_visit
        self.sums[self.sized], growth = self.sized_sums, 2 * objective.l2 * share
        last = objective.project(self.sums, objective.l1 * share)
        last[self.sized] *= (self.stiffness + growth) / (self.sized_stiffness + growth)
        last /= self.stiffness + growth
        if not self.average:
            return losses, last, last
        totals = self.sum_of_scales * self.sums - self.lateness
        totals[self.sized] = self.sized_totals
        return losses, last, objective.project(totals / self.n_visits)

    def _choose_rate(self, order: Longs) -> float:
        """Train briefly at rates a factor apart, and judge each on other examples."""
        objective = self.objective
        trial, judged = order[:_TRIAL_SIZE], order[-_TRIAL_SIZE:]
        trial = np.tile(trial, -(-_FEWEST_TRIAL_VISITS // len(trial)))
        visits_in_all = 1 / self.share_per_visit

        def outcome(rate: float) -> float:
            with np.errstate(all="ignore"):
                weights = self._run(trial, rate, 0.0)[2]
            losses = objective.sum_losses(judged, objective.team.spaces[0], weights, np.zeros(0))
            value = losses * visits_in_all / len(judged) + objective.penalty(weights)
            return value if math.isfinite(value) else math.inf

        typical_weight = objective.sample_weight[objective.examples].mean()
        rate = 1 / (typical_weight * (1 + self._row_norm()))
        if is_rugged := not (objective.loss.convex or objective.loss.convex_start):
            # Rates that are far too high end in chance local optima, so the search starts below.
            rate *= len(objective.examples) / len(objective.gold)
        if self._is_trickle():
            return rate
        # A fitted model is near its optimum, and a rate that suits a few examples throws it out.
        is_few = self._is_stream() and len(order) < _FEWEST_TRIAL_VISITS
        is_cautious = is_rugged and is_few and not self._from_zero
        best = outcome(rate)
        for factor, n_steps in ((2.0, 1 if is_cautious else 12), (0.5, 8)):
            for _ in range(n_steps):
                if (value := outcome(rate * factor)) >= best:
                    break
                rate, best = rate * factor, value
        return rate

    def _magnitudes(self) -> Floats:
        """The typical size of each weight's feature, and 0 for padding."""
        layout = self.objective.layout
        return layout.from_matrices(layout.to_matrices(self.objective.statistics()[1]))

    def _row_norm(self) -> float:
        """The mean squared norm of a row, as the steps see it."""
        norm = self.objective.measure_rows()
        if not len(self.sized):
            return norm
        squares = self.objective.statistics()[0] * self._magnitudes() ** 2
        before = squares.sum()
        squares[self.sized] /= self._squares
        return norm * squares.sum() / before

    @kernel
    def visit(self, example: int, space: Workspace) -> float:
        objective, sums, lateness = self.objective, self.sums, self.lateness
        share = self.n_visits * self.share_per_visit
        stiffness = self.stiffness + 2 * objective.l2 * share
        shrink, decay, sized = objective.l1 * share, 2 * objective.l2 * share, self.sized
        sized_sums, sized_totals = self.sized_sums, self.sized_totals
        sized_stiffness = self.sized_stiffness
        for at in range(len(sized)):  # Write the sum that `evaluate` will read as that weight.
            held = min(max(sized_sums[at], -shrink), shrink)
            excess = sized_sums[at] - held
            sums[sized[at]] = held + excess * stiffness / (sized_stiffness[at] + decay)
        value = objective.evaluate(example, sums, 1 / stiffness, shrink, space)
        for index in sized:
            sums[index] = 0.0
        growth = 2 * objective.l2 * self.share_per_visit
        # The few weights with no penalty must not decay as the scale does.
        for index in range(objective.n_penalised, len(sums)):
            lateness[index] += self.sum_of_scales * sums[index] * growth / stiffness
            sums[index] += sums[index] * growth / stiffness
        if not space.flat:
            linear_map, step = objective.data.linear_map, -objective.sample_weight[example]
            linear_map.add_transposed(example, space.delta, step, sums)
            if self.average:
                linear_map.add_transposed(example, space.delta, step * self.sum_of_scales, lateness)
        for at in range(len(sized)):
            sized_sums[at] += sums[sized[at]]
            sized_totals[at] += sized_sums[at] / (sized_stiffness[at] + decay + growth)
        self.sum_of_scales += 1 / (stiffness + growth)
        self.n_visits += 1
        return value


class Stalls(Record):
    """Decides when SGD has converged. It is a record so that checkpoints include it.

    Progress also stalls when steps are too short or too long, so a stall counts only after a
    higher and a lower rate have gained nothing either.
    """

    def __init__(self, tol: float) -> None:
        super().__init__()
        self._tol, self._n_epochs, self._factors = tol, 0, list[float]()
        self._values: list[float] = []
        """The objectives of the last epochs at the current rate."""
        self.first_value = math.nan
        self.best_weights, self._best_value, self._best_rate = np.zeros(0), math.inf, 0.0
        self._last_gain, self._value_then = 0, math.inf
        """The last epoch at which a stall was more than `tol` below the earlier ones."""

    def has_stalled(self, value: float) -> bool:
        """Notes an epoch's objective, and says whether the last epochs have gained too little."""
        self.first_value = self.first_value if self._n_epochs else value
        self._n_epochs += 1
        self._values = [*self._values[1 - 2 * _STRETCH :], value]
        if len(self._values) < 2 * _STRETCH:
            return False
        return not self._is_gain(fmean(self._values[:_STRETCH]), fmean(self._values[_STRETCH:]))

    def next_rate(self, weights: Floats, value: float, rate: float) -> float | None:
        """After a stall at these weights: the rate to try from the best so far, if any is left."""
        if self._is_gain(self._value_then, value):
            self._last_gain, self._value_then, self._factors = self._n_epochs, value, []
        # The slower the convergence, the longer the time without a gain must be.
        if not self._factors and self._last_gain > 0.75 * self._n_epochs:
            self._factors = list(_OTHER_RATES[:: -1 if rate < self._best_rate else 1])
        if value < self._best_value:
            self.best_weights, self._best_value, self._best_rate = weights, value, rate
        self._values = []
        return self._best_rate * self._factors.pop(0) if self._factors else None

    @property
    def is_behind(self) -> bool:
        """Whether the rate on trial has so far made things worse."""
        return bool(self._values) and self._values[-1] > self._best_value

    def _is_gain(self, earlier: float, later: float) -> bool:
        return earlier - later > self._tol * max(later, 1e-2 * self.first_value)
