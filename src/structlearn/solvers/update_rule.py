"""What the perceptron and its kin share: they update on a mistake, and may average."""

from typing import Any, ClassVar

from structlearn._arrays import Floats, aligned_copy, aligned_zeros
from structlearn._kernels.compiling import kernel
from structlearn.linear.gradient import SparseGradient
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
        return Solution(
            self.objective.project(self.weights - self.lateness / max(self.n_visits, 1))
        )

    def memory(self) -> Memory:
        return Memory(
            {name: getattr(self, name) for name in self.carried}, {"n_visits": self.n_visits}
        )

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
