"""The limited-memory estimate of an inverse Hessian."""

import numpy as np

from structlearn._arrays import Floats
from structlearn._kernels.compiling import inlined, sweep
from structlearn._kernels.records import Record


class InverseHessian(Record):
    """The last steps s and changes of gradient y, in a ring, over a scaled diagonal."""

    diagonal: Floats
    diagonal_scale: float
    steps: Floats
    changes: Floats
    products: Floats
    """s . y for each pair."""
    coefficients: Floats
    memory: int
    count: int
    """Pairs seen since the last restart."""
    moving_only: int
    """Ignore the gradient of weights that stayed put, as those held at zero by L1 do."""

    def __init__(self, diagonal: Floats, moving_only: bool, memory: int) -> None:
        super().__init__(
            diagonal=diagonal,
            steps=np.zeros((memory + 1) * len(diagonal)),
            changes=np.zeros((memory + 1) * len(diagonal)),
            products=np.zeros(memory + 1),
            coefficients=np.zeros(memory + 1),
            moving_only=moving_only,
            memory=memory,
        )

    @sweep
    def remember(
        self, old: Floats, new: Floats, old_gradient: Floats, new_gradient: Floats
    ) -> None:
        # The ring has a spare place, so a pair that is turned down overwrites nothing in use.
        place, size = self.count % (self.memory + 1), len(old)
        step, change = self.steps[place * size :], self.changes[place * size :]
        diagonal, moving_only = self.diagonal, self.moving_only != 0
        product = squared = 0.0
        for i in range(size):
            s = new[i] - old[i]
            y = 0.0 if moving_only & (s == 0) else new_gradient[i] - old_gradient[i]
            step[i], change[i] = s, y
            product += s * y
            squared += y * y * diagonal[i]
        if product > 0 and squared > 0:
            self.products[place], self.diagonal_scale = product, product / squared
            self.count += 1

    @sweep
    def descend(self, gradient: Floats, direction: Floats) -> float:
        """direction = -H gradient, by the two-loop recursion. Returns gradient . direction."""
        size, diagonal, oldest = len(gradient), self.diagonal, max(self.count - self.memory, 0)
        for i in range(size):
            direction[i] = -gradient[i]
        for pair in range(self.count - 1, oldest - 1, -1):
            place = pair % (self.memory + 1)
            along = _dot(self.steps[place * size :], direction) / self.products[place]
            self.coefficients[place] = along
            _add(self.changes[place * size :], -along, direction)
        scale = self.diagonal_scale if self.count else 1.0
        for i in range(size):
            direction[i] *= scale * diagonal[i]
        for pair in range(oldest, self.count):
            place = pair % (self.memory + 1)
            along = _dot(self.changes[place * size :], direction) / self.products[place]
            _add(self.steps[place * size :], self.coefficients[place] - along, direction)
        slope = 0.0
        for i in range(size):
            slope += gradient[i] * direction[i]
        return slope


@inlined
def _dot(stored: Floats, vector: Floats) -> float:
    total = 0.0
    for i in range(len(vector)):
        total += stored[i] * vector[i]
    return total


@inlined
def _add(stored: Floats, scale: float, vector: Floats) -> None:
    for i in range(len(vector)):
        vector[i] += scale * stored[i]
