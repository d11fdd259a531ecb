"""The compiled loop of solvers that update after every example."""

from structlearn._kernels.arrays import Longs
from structlearn._kernels.compiling import kernel
from structlearn.solvers.base import Solver
from structlearn.structures.workspace import Workspace


class OnlineSolver(Solver):
    """One thread: updates that overlapped would make the weights depend on timing."""

    def visit_all(self, order: Longs | None = None) -> float:
        """By default one epoch, in a new order. Returns the weighted sum of the losses met."""
        team = self.objective.team
        order = self.rng.permutation(self.objective.examples) if order is None else order
        return team.run(self.visit_each, [(order, team.spaces[0])])[0]

    @kernel
    def visit_each(self, examples: Longs, space: Workspace) -> float:
        total = 0.0
        for example in examples:
            if space.cancelled:
                break
            total += self.objective.sample_weight[example] * self.visit(example, space)
        return total

    @kernel
    def visit(self, example: int, space: Workspace) -> float:
        """Update the weights for one example, and return its loss before the update."""
        raise NotImplementedError
