"""Examples whose part scores are given, as by a neural network. They stand in for the weights."""

import math
import threading

import numpy as np

from structlearn._arrays import Floats, Ints, Longs, starts_of
from structlearn._kernels.compiling import kernel
from structlearn._kernels.rows import copy, fill
from structlearn.limits import require_room
from structlearn.linear.layout import LinearMap
from structlearn.losses.base import Loss
from structlearn.objective.dataset import Dataset, locate
from structlearn.structures.base import Structure
from structlearn.structures.workspace import Workspace

_KEPT = threading.local()


class Picking(LinearMap):
    """Theta is made of rows of the weights, a matrix [row, label], with zeros around them."""

    n_labels: int
    stride: int
    n_shared: int
    """So many first rows begin every example."""
    rows: Longs
    row_starts: Longs
    firsts: Longs
    """For each example, where its rows start in theta."""

    @kernel
    def scores(
        self, example: int, weights: Floats, scale: float, shrink: float, theta: Floats
    ) -> int:
        rows = self.rows[self.row_starts[example] : self.row_starts[example + 1]]
        n_labels, stride, at = self.n_labels, self.stride, self.firsts[example]
        fill(theta[:at], 0.0)
        for index in range(-self.n_shared, len(rows)):
            row = weights[(self.n_shared + (index if index < 0 else rows[index])) * n_labels :]
            parts, at = theta[at : at + stride], at + stride
            fill(parts, -math.inf)
            for label in range(n_labels):
                parts[label] = row[label]
        fill(theta[at : self.offsets[example]], 0.0)
        return self.offsets[example]

    @kernel
    def add_transposed(self, example: int, delta: Floats, scale: float, target: Floats) -> None:
        rows = self.rows[self.row_starts[example] : self.row_starts[example + 1]]
        n_labels, at = self.n_labels, self.firsts[example]
        for index in range(-self.n_shared, len(rows)):
            row = target[(self.n_shared + (index if index < 0 else rows[index])) * n_labels :]
            parts, at = delta[at:], at + self.stride
            for label in range(n_labels):
                row[label] += scale * parts[label]


class GivenScores(Dataset):
    part_starts: Longs

    def __init__(
        self,
        structure: Structure,
        n_sites: Longs,
        n_shared: int,
        rows: Longs,
        n_rows: Longs,
        zeros: tuple[Longs | int, Longs | int] = (0, 0),
    ) -> None:
        """`rows` count from the end of the shared ones. `zeros` come before and after them all."""
        sizes = zeros[0] + (n_shared + n_rows) * structure.stride + zeros[1]
        require_room(int(sizes.max(initial=0)), "an example", "Split it, or use fewer labels.")
        picking = Picking(
            offsets=sizes,
            n_labels=structure.n_labels,
            stride=structure.stride,
            n_shared=n_shared,
            rows=rows,
            row_starts=starts_of(n_rows),
            firsts=np.zeros_like(sizes) + zeros[0],
        )
        shapes, shape_starts = structure.shapes(n_sites, None)
        super(Dataset, self).__init__(
            structure=structure,
            linear_map=picking,
            shapes=shapes,
            shape_starts=shape_starts,
            site_starts=starts_of(n_sites),
            part_starts=starts_of(sizes),
        )
        self.picking, self.n_sites, self.examples = picking, n_sites, np.flatnonzero(n_sites)
        self._max_links, self.operations = 0, structure.operations(n_sites)

    def small_workspace(self) -> Workspace:
        """This thread's last one, if it is large enough: making one takes as long as a batch."""
        n_sites, space = int(self.n_sites.max(initial=1)), getattr(_KEPT, "space", None)
        if (
            space is None
            or len(space.theta) < self.picking.offsets.max(initial=0)
            or len(space.work) < self.structure.work_size(n_sites)
            or len(space.other_output) < n_sites
        ):
            space = _KEPT.space = self.workspace()
        return space

    @kernel
    def losses(
        self,
        examples: Longs,
        space: Workspace,
        weights: Floats,
        loss: Loss,
        gold: Ints,
        values: Floats,
        deltas: Floats,
    ) -> None:
        """Write each example's loss, and its gradient in theta."""
        for example in examples:
            if space.cancelled:
                return
            space.n_parts = self.linear_map.scores(example, weights, 1.0, 0.0, space.theta)
            shape, first, end = locate(self, example)
            values[example] = loss.evaluate(self.structure, shape, gold[first:end], space)
            copy(space.delta[: space.n_parts], deltas[self.part_starts[example] :])

    @kernel
    def add_gradients(self, deltas: Floats, scales: Floats, target: Floats) -> None:
        for example in range(len(scales)):
            if self.site_starts[example + 1] > self.site_starts[example]:
                delta = deltas[self.part_starts[example] :]
                self.linear_map.add_transposed(example, delta, scales[example], target)


class LogPartition(Loss):
    """Log Z, whose gradient is the marginals."""

    @kernel
    def evaluate(self, structure: Structure, shape: Ints, gold: Ints, space: Workspace) -> float:
        theta, mu = space.theta[: space.n_parts], space.delta[: space.n_parts]
        return structure.marginals(shape, theta, mu, space.work)
