"""Where dual ascent keeps a vector of marginals for each example, in single precision."""

import numpy as np

from structlearn._arrays import LANES, Floats, Ints, Longs, Singles, starts_of
from structlearn._kernels.compiling import kernel
from structlearn._kernels.lanes import (
    any_nonzero,
    load,
    load_singles,
    splat,
    store,
    store_singles,
    where_greater,
)
from structlearn._kernels.records import Record
from structlearn.limits import require_memory
from structlearn.objective.objective import Objective
from structlearn.structures.workspace import Workspace

_BLOCKS_PER_SITE = 20
_NEGLIGIBLE = 1e-3


class Duals(Record):
    """They start as zeros."""

    values: Singles
    starts: Longs

    def __init__(self, sizes: Longs) -> None:
        require_memory(4 * sizes.sum(), "The duals of sdca", "Use the solver lbfgs.")
        super().__init__(values=np.zeros(sizes.sum(), np.float32), starts=starts_of(sizes))

    @kernel
    def of(self, example: int, space: Workspace) -> tuple[Singles]:
        """In a tuple, since a kernel cannot return a bare array."""
        return (self.values[self.starts[example] : self.starts[example + 1]],)

    @kernel
    def move(self, example: int, dual: Singles, step: float, delta: Floats) -> None:
        """Add step * delta, and leave in `delta` the change as it was rounded.

        The weights must follow that, or they would drift from the duals.
        """
        for at in range(0, len(dual), LANES):
            held = load_singles(dual, at)
            store_singles(dual, at, held + splat(step) * load(delta, at))
            store(delta, at, load_singles(dual, at) - held)


class PackedDuals(Duals):
    """Only the likeliest parts, for a rough solution. Most of a change is then zero too."""

    places: Ints
    """Of each block of eight values that is kept."""
    counts: Longs

    def __init__(self, sizes: Longs) -> None:
        super().__init__(sizes)
        self.places = np.zeros(len(self.values) // LANES, np.int32)
        self.counts = np.zeros(len(sizes), np.int64)

    @kernel
    def of(self, example: int, space: Workspace) -> tuple[Singles]:
        dual, first = space.scratch.view(np.float32)[: space.n_parts], self.starts[example]
        for at in range(0, len(dual), LANES):
            store_singles(dual, at, splat(0.0))
        for at in range(first, first + LANES * self.counts[example], LANES):
            store_singles(dual, self.places[at // LANES], load_singles(self.values, at))
        return (dual,)

    @kernel
    def move(self, example: int, dual: Singles, step: float, delta: Floats) -> None:
        first, end, zero = self.starts[example], self.starts[example + 1], splat(0.0)
        least, kept = _NEGLIGIBLE / 2, end + 1
        while kept > end:
            least, kept = 2 * least, first
            for at in range(0, len(dual), LANES):
                moved = load_singles(dual, at) + splat(step) * load(delta, at)
                moved = where_greater(moved, splat(least), moved, zero)
                if any_nonzero(moved):
                    if kept < end:
                        store_singles(self.values, kept, moved)
                        self.places[kept // LANES] = at
                    kept += LANES
        self.counts[example] = (kept - first) // LANES
        for at in range(0, len(dual), LANES):
            store(delta, at, zero - load_singles(dual, at))
        for block in range(first, kept, LANES):
            at = self.places[block // LANES]
            store(delta, at, load(delta, at) + load_singles(self.values, block))


def dual_sizes(objective: Objective) -> Longs:
    """Packing pays where a site has hundreds of parts, as in a tree."""
    sizes, packed = (
        objective.data.linear_map.sizes,
        LANES * _BLOCKS_PER_SITE * objective.data.n_sites,
    )
    pays = objective.is_rough and objective.data.structure.has_sparse_marginals
    return np.minimum(sizes, packed) if pays and 2 * packed.sum() < sizes.sum() else sizes


def new_duals(objective: Objective) -> Duals:
    sizes = dual_sizes(objective)
    return (PackedDuals if sizes.sum() < objective.data.linear_map.sizes.sum() else Duals)(sizes)
