"""Constraints as a term of the linear map that has no weights."""

from structlearn._arrays import Floats, Ints, Longs
from structlearn._kernels.compiling import kernel
from structlearn._kernels.records import Record
from structlearn._kernels.rows import add_scaled


class Bars(Record):
    """Adds minus infinity to barred parts of one group."""

    group: int
    masks: Floats
    width: int
    """The length of a mask. The group's parts are cut into rows of this length."""
    choices: Ints
    """The mask of each row. Empty if there is only one mask."""
    example_starts: Longs

    @kernel
    def apply(self, example: int, theta: Floats) -> None:
        width = self.width
        for row in range(len(theta) // width):
            mask = self.choices[self.example_starts[example] + row] if len(self.choices) else 0
            add_scaled(self.masks[mask * width : (mask + 1) * width], 1.0, theta[row * width :])
