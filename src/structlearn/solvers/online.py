"""The compiled loop of solvers that update after every example."""

from collections.abc import Callable

from structlearn._arrays import Longs
from structlearn._kernels.compiling import kernel
from structlearn.objective.summed import in_turn
from structlearn.solvers.base import Solver
from structlearn.structures.workspace import Workspace


class OnlineSolver(Solver):
    """Visits run on one thread, since overlapping updates would depend on their timing."""

    def visit_all(self, order: Longs | None = None) -> float:
        """By default one epoch, in a new order. Returns the weighted sum of the losses met."""
        if order is None:
            return sum(self.on_each_part(self.visit_all))
        team = self.objective.team
        return team.run(self.visit_each, [(order, team.spaces[0])])[0]

    def on_each_part(self, task: Callable[[Longs], float], limit: int | None = None) -> list[float]:
        """Call `task` with a part's examples in a new order, while that part is the objective."""
        whole, results = self.objective, []
        try:
            for part in in_turn(whole, self.rng):
                with part as self.objective:
                    if len(self.objective.examples):
                        results.append(task(self.rng.permutation(self.objective.examples)))
                if len(results) == limit:
                    break
        finally:
            self.objective = whole
        return results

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
