"""One example's gradient in w, for solvers that need its norm or its single entries."""

import numpy as np

from structlearn._arrays import LANES, Floats, Ints, aligned_zeros
from structlearn._kernels.compiling import inlined
from structlearn._kernels.lanes import any_nonzero, load, splat, store, total
from structlearn._kernels.records import Record


class SparseGradient(Record):
    """The blocks of eight weights where it is not zero, so that updates are vector operations."""

    places: Ints
    values: Floats
    n_blocks: int
    scratch: Floats
    """As long as w, and all zeros between uses. Repeated features add up in it."""

    def __init__(self, n_weights: int) -> None:
        super().__init__(
            places=np.zeros(n_weights // LANES + 1, np.int32),
            values=aligned_zeros(n_weights + LANES),
            scratch=aligned_zeros(n_weights),
        )


@inlined
def take_block(gradient: SparseGradient, at: int) -> None:
    """Move a block out of the scratch vector. Taken again, it is zero and is not kept."""
    lanes, count = load(gradient.scratch, at), gradient.n_blocks
    store(gradient.scratch, at, splat(0.0))
    store(gradient.values, count * LANES, lanes)
    gradient.places[count] = at
    gradient.n_blocks = count + any_nonzero(lanes)


@inlined
def squared_norm(gradient: SparseGradient) -> float:
    squares = splat(0.0)
    for at in range(0, gradient.n_blocks * LANES, LANES):
        squares += load(gradient.values, at) * load(gradient.values, at)
    return total(squares)


@inlined
def add_gradient(gradient: SparseGradient, scale: float, target: Floats) -> None:
    places, values = gradient.places, gradient.values
    for block in range(gradient.n_blocks):
        at = places[block]
        store(target, at, load(target, at) + splat(scale) * load(values, block * LANES))
