"""What every loss provides."""

from typing import Any, ClassVar

from structlearn._arrays import Ints
from structlearn._kernels.compiling import kernel
from structlearn._kernels.records import Record
from structlearn._kernels.rows import fill
from structlearn.losses.cost import Cost
from structlearn.structures.base import Structure
from structlearn.structures.workspace import Workspace


class Loss(Record):
    name: ClassVar[str]
    smooth: ClassVar[bool]
    """Whether it has a gradient everywhere. It then trains a distribution over outputs."""
    convex: ClassVar[bool] = True
    continuous: ClassVar[bool] = True
    cost_aware: ClassVar[bool] = True
    needs_exact_inference: ClassVar[bool] = False
    takes_bundles: ClassVar[bool] = False
    """Whether examples joined into one have the sum of their losses, under a cost that splits.

    It must then ask for no best output, and be NaN if the marginals are.
    """
    convex_start: ClassVar[Any] = None
    """For a loss that is not convex, the one whose solution it starts from."""

    cost: Cost

    def __init__(self, cost: Cost) -> None:
        super().__init__(cost=cost)

    @classmethod
    def needs(cls, whole_cost: bool) -> str:
        """The operation that a structure must have."""
        if cls.smooth:
            return "marginals"
        return "nbest" if whole_cost and cls.cost_aware else "argmax"

    @kernel
    def evaluate(self, structure: Structure, shape: Ints, gold: Ints, space: Workspace) -> float:
        """Return the loss at `space.theta`, and write its gradient to `space.delta`.

        A loss that picks a rival to the gold output leaves it in `space.output`.
        """
        raise NotImplementedError

    @kernel
    def cost_of_rival(
        self, structure: Structure, shape: Ints, gold: Ints, space: Workspace
    ) -> float:
        """The cost of `space.output`, which differs from the gold one."""
        if self.cost.whole:
            return 1.0
        costs = space.spare[: space.n_parts]
        fill(costs, 0.0)
        structure.add_cost(shape, gold, self.cost.matrix, 1.0, costs)
        return structure.add_parts(shape, space.output, costs, 0.0, costs)
