"""What every loss provides."""

from typing import ClassVar

from structlearn._kernels.arrays import Ints
from structlearn._kernels.compiling import kernel
from structlearn._kernels.records import Record
from structlearn.structures.base import Structure
from structlearn.structures.workspace import Workspace


class Loss(Record):
    name: ClassVar[str]
    smooth: ClassVar[bool]
    """Whether it has a gradient everywhere. Such a loss needs marginals, and any other argmax."""
    probabilistic: ClassVar[bool] = False
    """Whether the scores that it trains are log-probabilities, up to a constant."""

    @kernel
    def evaluate(self, structure: Structure, shape: Ints, gold: Ints, space: Workspace) -> float:
        """Return the loss at `space.theta`, and write its gradient to `space.delta`."""
        raise NotImplementedError
