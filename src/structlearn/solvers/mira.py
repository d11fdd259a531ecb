"""Passive-aggressive updates, or one-best MIRA (PA-I of Crammer and others, 2006)."""

from typing import Any, ClassVar

from structlearn._kernels.compiling import kernel
from structlearn.linear.gradient import add_gradient, squared_norm
from structlearn.solvers.update_rule import MarginRule
from structlearn.structures.workspace import Workspace


class Mira(MarginRule):
    """The least change that gives the gold output its lead, with a step of at most `max_step`."""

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
