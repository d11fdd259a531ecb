"""Adaptive regularisation of weights (Crammer, Kulesza and Dredze, 2009), kept diagonal."""

from typing import Any, ClassVar

from structlearn._arrays import LANES, Floats
from structlearn._kernels.compiling import kernel
from structlearn._kernels.lanes import load, splat, store, total
from structlearn.solvers.update_rule import MarginRule
from structlearn.structures.workspace import Workspace


class Arow(MarginRule):
    """Each weight has a variance, 1 / (1 + evidence), and moves in proportion to it.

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
