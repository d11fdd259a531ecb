"""The perceptrons, MIRA and AROW, which update on a mistake and may average their weights."""

from typing import Any, ClassVar

import numpy as np

from structlearn._arrays import LANES, Floats, Longs, aligned_copy, aligned_zeros
from structlearn._kernels.compiling import kernel
from structlearn._kernels.lanes import load, splat, store, total
from structlearn.linear.gradient import SparseGradient, add_gradient, squared_norm
from structlearn.losses.base import Loss
from structlearn.objective.dataset import locate
from structlearn.objective.objective import Penalty
from structlearn.solvers.base import Memory, Solution, Step
from structlearn.solvers.online import OnlineSolver
from structlearn.structures.workspace import Workspace


class UpdateRule(OnlineSolver):
    max_iter = 10
    update_rule = True
    incremental = True
    units = "standard"
    carried: ClassVar[tuple[str, ...]] = ("weights", "lateness")

    weights: Floats
    lateness: Floats
    """Each update times the visits before it. Taking it off the weights gives their average."""
    average: int
    n_visits: int
    n_updates: int

    @classmethod
    def refusal(cls, loss: type[Loss], penalty: Penalty) -> str | None:
        if loss.smooth or not loss.convex:
            return "needs the perceptron or the hinge loss"
        return "takes no penalty" if penalty != Penalty() else None

    def begin(self, start: Floats, **options: Any) -> None:
        memory = self.settings.memory
        for name in self.carried:
            fresh = start if name == "weights" else aligned_zeros(len(start))
            setattr(self, name, aligned_copy(memory.vectors.get(name, fresh)))
        self.n_visits = int(memory.numbers.get("n_visits", 0))
        for name, value in options.items():
            setattr(self, name, value)

    def iterate(self) -> Step:
        before = self.n_updates
        # An average goes on changing after the last mistake.
        return Step(self.visit_all(), converged=self.n_updates == before and not self.average)

    def solution(self) -> Solution:
        mean = self.weights - self.lateness / max(self.n_visits, 1)
        return Solution(self.objective.project(mean))

    def memory(self) -> Memory:
        vectors = {name: getattr(self, name) for name in self.carried}
        return Memory(vectors, {"n_visits": self.n_visits})

    @kernel
    def visit(self, example: int, space: Workspace) -> float:
        value = self.objective.evaluate(example, self.weights, 1.0, 0.0, space)
        if not space.flat:
            self.update(example, value, space)
            self.n_updates += 1
        self.n_visits += 1
        return value

    @kernel
    def update(self, example: int, value: float, space: Workspace) -> None:
        """Move the weights against `space.delta`, where the loss has the given value."""
        raise NotImplementedError


class MarginRule(UpdateRule):
    """An update rule that wants the gold output to lead its rival by the rival's cost."""

    cost_in_loss: int
    gradient: SparseGradient

    def begin(self, start: Floats, **options: Any) -> None:
        super().begin(start, **options)
        self.cost_in_loss = self.objective.loss.cost_aware
        self.gradient = SparseGradient(len(start))

    @kernel
    def violation(self, example: int, value: float, space: Workspace) -> float:
        """By how much the lead falls short. Also gathers the gradient in w."""
        objective = self.objective
        objective.data.linear_map.gather(example, space.delta, self.gradient)
        if self.cost_in_loss:
            return value
        shape, first, end = locate(objective.data, example)
        gold = objective.gold[first:end]
        return value + objective.loss.cost_of_rival(objective.data.structure, shape, gold, space)


class Perceptron(UpdateRule):
    """The structured perceptron (Collins, 2002)."""

    name = "perceptron"
    units = "given"
    options: ClassVar[dict[str, Any]] = {"rate": 1.0}

    rate: float

    @kernel
    def update(self, example: int, value: float, space: Workspace) -> None:
        linear_map = self.objective.data.linear_map
        step = -self.rate * self.objective.sample_weight[example]
        linear_map.add_transposed(example, space.delta, step, self.weights)
        if self.average:
            linear_map.add_transposed(example, space.delta, step * self.n_visits, self.lateness)


class AveragedPerceptron(Perceptron):
    name = "averaged_perceptron"
    units = "standard"

    def begin(self, start: Floats, **options: Any) -> None:
        super().begin(start, average=True, **options)


class VotedPerceptron(AveragedPerceptron):
    """The voted perceptron (Freund and Schapire, 1999), with a bounded number of voters.

    A snapshot of the weights stands for a stretch of training, with a vote for each right example.
    """

    name = "voted_perceptron"
    incremental = False
    options: ClassVar[dict[str, Any]] = {"rate": 1.0, "snapshots": 16}

    def begin(self, start: Floats, **options: Any) -> None:
        super().begin(start, **options)
        self._most_voters = options["snapshots"]
        self._voters: list[tuple[float, Floats]] = []

    def iterate(self) -> Step:
        before = self.n_updates
        total = sum(self.on_each_part(self._visit_in_stretches))
        return Step(total, converged=self.n_updates == before)

    def _visit_in_stretches(self, order: Longs) -> float:
        total = 0.0
        for stretch in np.array_split(order, min(self._most_voters, len(order))):
            before = self.n_updates
            total += self.visit_all(stretch)
            # One vote more, so that a stretch with nothing right still counts.
            votes = 1.0 + len(stretch) - (self.n_updates - before)
            self._voters.append((votes, self.objective.project(self.weights)))
            if len(self._voters) > self._most_voters:
                self._merge_weakest_neighbours()
        return total

    def _merge_weakest_neighbours(self) -> None:
        votes = np.array([votes for votes, _ in self._voters])
        at = int(np.argmin(votes[:-1] + votes[1:]))
        self._voters[at : at + 2] = [(float(votes[at : at + 2].sum()), self._voters[at + 1][1])]

    def solution(self) -> Solution:
        return Solution(super().solution().weights, tuple(self._voters))


class Mira(MarginRule):
    """Passive-aggressive updates, or one-best MIRA (PA-I of Crammer and others, 2006).

    Makes the least change that gives the gold output its lead, with a step of at most `max_step`.
    """

    name = "mira"
    options: ClassVar[dict[str, Any]] = {"max_step": 1.0, "average": True}

    max_step: float

    @kernel
    def update(self, example: int, value: float, space: Workspace) -> None:
        violation = self.violation(example, value, space)
        if self.gradient.n_blocks:
            limit = self.max_step * self.objective.sample_weight[example]
            step = -min(violation / squared_norm(self.gradient), limit)
            add_gradient(self.gradient, step, self.weights)
            if self.average:
                add_gradient(self.gradient, step * self.n_visits, self.lateness)


class Arow(MarginRule):
    """Adaptive regularisation of weights (Crammer, Kulesza and Dredze, 2009), kept diagonal.

    Each weight has a variance, 1 / (1 + evidence), and moves in proportion to it.
    `damping` is the paper's r. Only its ratio to the first variance matters, so that is 1.
    """

    name = "arow"
    options: ClassVar[dict[str, Any]] = {"damping": 10.0, "average": True}
    carried = (*MarginRule.carried, "evidence")

    damping: float
    evidence: Floats

    @kernel
    def update(self, example: int, value: float, space: Workspace) -> None:
        violation = self.violation(example, value, space)
        gradient, evidence, one = self.gradient, self.evidence, splat(1.0)
        damping = self.damping / self.objective.sample_weight[example]
        variance = splat(0.0)
        for block in range(gradient.n_blocks):
            lanes = load(gradient.values, block * LANES)
            variance += lanes * lanes / (one + load(evidence, gradient.places[block]))
        step = splat(-violation / (total(variance) + damping))
        visits = splat(self.n_visits * self.average)
        for block in range(gradient.n_blocks):
            at, lanes = gradient.places[block], load(gradient.values, block * LANES)
            change = step * lanes / (one + load(evidence, at))
            store(self.weights, at, load(self.weights, at) + change)
            store(self.lateness, at, load(self.lateness, at) + visits * change)
            store(evidence, at, load(evidence, at) + lanes * lanes * splat(1 / damping))
