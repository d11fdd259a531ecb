"""The structured perceptron with averaging (Collins, 2002)."""

from structlearn._kernels.arrays import Floats, aligned_copy, aligned_zeros
from structlearn._kernels.compiling import kernel
from structlearn.losses.base import Loss
from structlearn.losses.contrast import PerceptronLoss
from structlearn.objective.objective import Penalty
from structlearn.solvers.base import Step
from structlearn.solvers.online import OnlineSolver
from structlearn.structures.workspace import Workspace


class AveragedPerceptron(OnlineSolver):
    name = "averaged_perceptron"
    max_iter = 10
    update_rule = True

    weights: Floats
    lateness: Floats
    """Each update times the visits before it. Taking it off the weights gives their average."""
    n_visits: int
    n_updates: int

    @classmethod
    def refusal(cls, loss: type[Loss], penalty: Penalty) -> str | None:
        if loss is not PerceptronLoss:
            return "needs the perceptron loss"
        return "takes no penalty" if penalty != Penalty() else None

    def begin(self, start: Floats) -> None:
        self.weights, self.lateness = aligned_copy(start), aligned_zeros(len(start))

    def iterate(self) -> Step:
        before = self.n_updates
        return Step(self.visit_all(), converged=self.n_updates == before)

    def solution(self) -> Floats:
        return aligned_copy(self.weights - self.lateness / max(self.n_visits, 1))

    @kernel
    def visit(self, example: int, space: Workspace) -> float:
        objective = self.objective
        value = objective.evaluate(example, self.weights, 1.0, 0.0, space)
        if not space.flat:
            linear_map, step = objective.data.linear_map, -objective.sample_weight[example]
            linear_map.add_transposed(example, space.delta, step, self.weights)
            linear_map.add_transposed(example, space.delta, step * self.n_visits, self.lateness)
            self.n_updates += 1
        self.n_visits += 1
        return value
