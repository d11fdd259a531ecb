"""The structured perceptron, plain and averaged (Collins, 2002)."""

from typing import Any, ClassVar

from structlearn._arrays import Floats
from structlearn._kernels.compiling import kernel
from structlearn.solvers.update_rule import UpdateRule
from structlearn.structures.workspace import Workspace


class Perceptron(UpdateRule):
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
