"""Examples that are ready for inference: a structure, their shapes and their linear map."""

import numpy as np

from structlearn._kernels.arrays import Floats, Ints, Longs
from structlearn._kernels.compiling import inlined, kernel
from structlearn._kernels.records import Record
from structlearn.linear.layout import Layout, LinearMap
from structlearn.linear.rows import Rows
from structlearn.structures.base import LABELS, Structure
from structlearn.structures.workspace import Workspace


def rows_by_group(structure: Structure, rows: Rows) -> dict[str, Rows]:
    examples = np.arange(len(rows.example_starts), dtype=np.int64)
    return {
        name: rows if group.tied_rows is None else Rows(examples * group.tied_rows)
        for name, group in structure.groups().items()
    }


class Dataset(Record):
    structure: Structure
    linear_map: LinearMap
    shapes: Ints
    shape_starts: Longs
    site_starts: Longs
    label_group: int

    def __init__(self, structure: Structure, layout: Layout, rows: Rows) -> None:
        blanks = {name: group.blank for name, group in structure.groups().items()}
        shapes, shape_starts = structure.shapes(rows.lengths)
        super().__init__(
            structure=structure,
            linear_map=layout.bind(blanks, rows_by_group(structure, rows)),
            shapes=shapes,
            shape_starts=shape_starts,
            site_starts=rows.example_starts,
            label_group=list(blanks).index(LABELS),
        )
        self.n_sites = rows.lengths
        self.operations = structure.operations(self.n_sites) + structure.stride * rows.n_entries()

    def workspace(self) -> Workspace:
        max_sites, max_parts = self.n_sites.max(initial=1), self.linear_map.sizes.max(initial=0)
        return Workspace(self.structure, int(max_sites), int(max_parts))

    @kernel
    def decode(self, examples: Longs, space: Workspace, weights: Floats, outputs: Ints) -> None:
        """Write each example's best output at its sites."""
        for example in examples:
            if space.cancelled:
                return
            theta = space.theta[: self.linear_map.scores(example, weights, 1.0, 0.0, space.theta)]
            shape, first, end = locate(self, example)
            self.structure.argmax(shape, theta, outputs[first:end], space.work)

    @kernel
    def label_marginals(
        self, examples: Longs, space: Workspace, weights: Floats, table: Floats
    ) -> None:
        """Write each example's rows of a matrix [site, label]."""
        n_labels, stride, linear_map = (
            self.structure.n_labels,
            self.structure.stride,
            self.linear_map,
        )
        for example in examples:
            if space.cancelled:
                return
            size = linear_map.scores(example, weights, 1.0, 0.0, space.theta)
            theta, mu = space.theta[:size], space.delta[:size]
            shape, first, end = locate(self, example)
            self.structure.marginals(shape, theta, mu, space.work)
            at = linear_map.offsets[example * (linear_map.n_groups + 1) + self.label_group]
            for site in range(first, end):
                for label in range(n_labels):
                    table[site * n_labels + label] = min(mu[at + label], 1.0)
                at += stride


@inlined
def locate(data: Dataset, example: int) -> tuple[Ints, int, int]:
    """An example's shape, its first site, and the site after its last."""
    shape = data.shapes[data.shape_starts[example] : data.shape_starts[example + 1]]
    return shape, data.site_starts[example], data.site_starts[example + 1]
