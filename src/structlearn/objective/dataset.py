"""Examples that are ready for inference: a structure, their shapes and their linear map."""

import math
from typing import Any, Self

import numpy as np

from structlearn._arrays import Floats, Ints, Longs, Spares
from structlearn._kernels.compiling import inlined, kernel
from structlearn._kernels.random import Random
from structlearn._kernels.records import Record
from structlearn.data.partial import PartlyKnown
from structlearn.errors import InputError
from structlearn.limits import require_room
from structlearn.linear.bars import Bars
from structlearn.linear.layout import Layout, LinearMap
from structlearn.linear.rows import Rows
from structlearn.structures.base import LABELS, Links, Structure
from structlearn.structures.graph.parts import PAIRS
from structlearn.structures.workspace import Workspace

_MOST_SPARE_PARTS = 1 << 20
"""In all the spare data sets of one model, which then take about 30 MB."""


def rows_by_group(structure: Structure, rows: Rows) -> dict[str, Rows]:
    examples = np.arange(len(rows.example_starts), dtype=np.int64)
    untied = {LABELS: rows} | rows.others
    return rows.others | {
        name: untied[name] if group.tied_rows is None else Rows(examples * group.tied_rows)
        for name, group in structure.groups().items()
    }


def check_room(structure: Structure, rows: Rows) -> None:
    """Refuses an example whose scores would not fit, before there are any weights."""
    grouped = rows_by_group(structure, rows)
    sizes = sum(
        grouped[name].lengths * len(group.blank) for name, group in structure.groups().items()
    )
    _require_room(np.asarray(sizes), structure)


def _sizes(rows: Rows) -> list[int]:
    return [each.example_starts.item(-1) for each in (rows, *rows.others.values())]


def _require_room(sizes: Longs, structure: Structure) -> None:
    if len(sizes):
        subject = f"example {sizes.argmax()}, with {structure.n_labels:,} labels,"
        require_room(int(sizes.max()), subject, "Split it, or use fewer labels.")


class Dataset(Record):
    structure: Structure
    linear_map: LinearMap
    shapes: Ints
    shape_starts: Longs
    site_starts: Longs
    space: "Workspace | None" = None
    """A short example has its own, since it needs no threads."""
    _home: "tuple[Spares, Any] | None" = None

    def __init__(
        self, structure: Structure, layout: Layout, rows: Rows, allowed: PartlyKnown | None = None
    ) -> None:
        groups = structure.groups()
        blanks = {name: group.blank for name, group in groups.items()}
        viewed = {name: view.of for name, view in structure.views().items()}
        n_sites, links = rows.lengths * structure.sites_per_row, None
        if rows.edges is not None:
            links = Links(rows.edges, rows.others[PAIRS].example_starts)
        shapes, shape_starts = structure.shapes(n_sites, links)
        super().__init__(
            structure=structure,
            linear_map=layout.bind(blanks, rows_by_group(structure, rows), viewed),
            shapes=shapes,
            shape_starts=shape_starts,
            site_starts=rows.example_starts * structure.sites_per_row,
        )
        _require_room(self.linear_map.sizes, structure)
        bars = [
            Bars(group=index, masks=group.bars, width=len(group.bars))
            for index, group in enumerate(groups.values())
            if group.bars is not None
        ]
        if allowed is not None:
            axis = list(groups.values())[-1].rows
            codes, starts = axis.allowed_codes(allowed.codes, allowed.heads, self.site_starts)
            bars.append(
                Bars(
                    group=len(groups) - 1,
                    masks=allowed.masks(structure.sublabels),
                    width=structure.stride,
                )
            )
            bars[-1].choices, bars[-1].example_starts = codes + 1, starts
        self.linear_map.bars = bars
        self.layout, self.n_sites, self.examples = layout, n_sites, np.flatnonzero(n_sites)
        self._row_counts = _sizes(rows)
        self._max_links = 0 if links is None else int(np.diff(links.starts).max(initial=0))
        self.operations = structure.operations(self.n_sites) + structure.stride * rows.n_entries()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        if home := vars(self).pop("_home", None):
            home[0][home[1]] = self

    def take(self, rows: Rows) -> bool:
        """Bind other rows in place of its own, if they have their sizes and make no graph."""
        if fits := rows.edges is None and _sizes(rows) == self._row_counts:
            self.layout.rebind(self.linear_map, {LABELS: rows, **rows.others})
        return fits

    def leave_to(self, spares: Spares, key: Any) -> None:
        """If it is short, and ends a `with` block, the next example of its size may take it."""
        if self.space is None:
            if (size := self.linear_map.sizes[0]) > _MOST_SPARE_PARTS // 8:
                return
            if size + sum(len(x.space.theta) for x in spares.copy().values()) > _MOST_SPARE_PARTS:
                spares.clear()
            self.space = self.workspace()
        vars(self)["_home"] = spares, key

    def workspace(self, n_best: int = 2) -> Workspace:
        max_sites, max_parts = self.n_sites.max(initial=1), self.linear_map.sizes.max(initial=0)
        return Workspace(self.structure, int(max_sites), int(max_parts), self._max_links, n_best)

    def is_exact(self, operation: str) -> bool:
        return self.structure.is_exact(operation, self.shapes, self.shape_starts)

    def require_probabilities(self) -> None:
        if not (self.structure.has_fitted_marginals() or self.is_exact("marginals")):
            raise InputError(
                'decode="min_cost" needs exact marginals, so graphs without loops, or else '
                "GraphLabeler's default loss"
            )

    @kernel
    def decode(
        self, examples: Longs, space: Workspace, weights: Floats, cost: Floats, outputs: Ints
    ) -> None:
        """Write each example's best output or, given a cost matrix, that of least expected cost."""
        for example in examples:
            if space.cancelled:
                return
            theta = space.theta[: self.linear_map.scores(example, weights, 1.0, 0.0, space.theta)]
            shape, first, end = locate(self, example)
            if len(cost):
                mu = space.delta[: len(theta)]
                self.structure.marginals(shape, theta, mu, space.work)
                self.structure.score_by_expected_cost(shape, mu, cost, theta)
            self.structure.argmax(shape, theta, outputs[first:end], space.work)

    @kernel
    def first_impossible(self, space: Workspace, weights: Floats) -> int:
        """The first example all of whose outputs are barred, or -1."""
        for example in range(len(self.site_starts) - 1):
            shape, first, end = locate(self, example)
            if end > first:
                size = self.linear_map.scores(example, weights, 1.0, 0.0, space.theta)
                output = space.output[: end - first]
                output[0] = -1
                best = self.structure.argmax(shape, space.theta[:size], output, space.work)
                if best == -math.inf:
                    return example
        return -1

    @kernel
    def nbest(
        self, examples: Longs, space: Workspace, weights: Floats, outputs: Ints, scores: Floats
    ) -> None:
        """Write each example's n best outputs end to end. `scores` is a matrix [example, n]."""
        n = len(scores) // (len(self.site_starts) - 1)
        for example in examples:
            if space.cancelled:
                return
            theta = space.theta[: self.linear_map.scores(example, weights, 1.0, 0.0, space.theta)]
            shape, first, end = locate(self, example)
            ranked = scores[example * n : (example + 1) * n]
            found = self.structure.nbest(
                shape, theta, outputs[first * n : end * n], ranked, space.work
            )
            for rank in range(found, n):
                ranked[rank] = -math.inf

    @kernel
    def sample(
        self,
        examples: Longs,
        space: Workspace,
        weights: Floats,
        random: Random,
        outputs: Ints,
        scores: Floats,
    ) -> None:
        """Like `nbest`, for draws from the model's distribution, with their log-probabilities."""
        n = len(scores) // (len(self.site_starts) - 1)
        for example in examples:
            if space.cancelled:
                return
            draws = outputs[self.site_starts[example] * n : self.site_starts[example + 1] * n]
            self.sample_one(
                example, space, weights, random, draws, scores[example * n : (example + 1) * n]
            )

    @kernel
    def sample_one(
        self,
        example: int,
        space: Workspace,
        weights: Floats,
        random: Random,
        outputs: Ints,
        scores: Floats,
    ) -> None:
        theta = space.theta[: self.linear_map.scores(example, weights, 1.0, 0.0, space.theta)]
        shape = locate(self, example)[0]
        log_partition = self.structure.sample(shape, theta, random, outputs, scores, space.work)
        for index in range(len(scores)):
            scores[index] = min(scores[index] - log_partition, 0.0)

    @kernel
    def log_probability(
        self, examples: Longs, space: Workspace, weights: Floats, outputs: Ints, values: Floats
    ) -> None:
        for example in examples:
            if space.cancelled:
                return
            theta = space.theta[: self.linear_map.scores(example, weights, 1.0, 0.0, space.theta)]
            shape, first, end = locate(self, example)
            mu = space.delta[: len(theta)]
            log_partition = self.structure.marginals(shape, theta, mu, space.work)
            score = self.structure.add_output(shape, outputs[first:end], theta, 0.0, mu, space.work)
            values[example] = min(score - log_partition, 0.0)

    @kernel
    def label_table(
        self, examples: Longs, space: Workspace, weights: Floats, marginals: bool, table: Floats
    ) -> None:
        """Write each example's rows of a matrix [site, column] of marginals, or of scores."""
        n_labels, stride = (
            len(table) // max(self.site_starts[len(self.site_starts) - 1], 1),
            self.structure.stride,
        )
        for example in examples:
            if space.cancelled:
                return
            size = self.linear_map.scores(example, weights, 1.0, 0.0, space.theta)
            shape, first, end = locate(self, example)
            parts, limit = space.theta[:size], math.inf
            if marginals:
                self.structure.marginals(shape, parts, space.delta[:size], space.work)
                parts, limit = space.delta[:size], 1.0
            for site in range(first, end):
                for label in range(n_labels):
                    table[site * n_labels + label] = min(
                        parts[size - (end - site) * stride + label], limit
                    )


def first_impossible(structure: Structure, rows: Rows, allowed: PartlyKnown | None) -> int | None:
    """The first example for which the constraints and `allowed` leave no output."""
    if allowed is None and not structure.may_bar_everything():
        return None
    data = Dataset(structure, Layout({}), rows, allowed)
    example = data.first_impossible(data.workspace(), np.zeros(0))
    return None if example < 0 else example


@inlined
def locate(data: Dataset, example: int) -> tuple[Ints, int, int]:
    """An example's shape, its first site, and the site after its last."""
    shape = data.shapes[data.shape_starts[example] : data.shape_starts[example + 1]]
    return shape, data.site_starts[example], data.site_starts[example + 1]
