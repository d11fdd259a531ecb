"""All of a model's tables in one vector w, and the map that they make together."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from structlearn._arrays import Floats, Longs, aligned_zeros, starts_of
from structlearn._kernels.compiling import kernel
from structlearn._kernels.records import Record
from structlearn._kernels.rows import copy
from structlearn.errors import InputError
from structlearn.limits import MAX_WEIGHTS
from structlearn.linear.bars import Bars
from structlearn.linear.base import Table, Term
from structlearn.linear.gradient import SparseGradient
from structlearn.linear.rows import Rows


class LinearMap(Record):
    """theta = blank + the sum of the terms, for one example at a time."""

    terms: list[Term]
    bars: list[Bars]
    n_groups: int
    blanks: Floats
    blank_starts: Longs
    offsets: Longs
    """For each example, where each group starts in theta, and where the last one ends."""

    @property
    def sizes(self) -> Longs:
        """The number of parts of each example."""
        return self.offsets[self.n_groups :: self.n_groups + 1]

    @kernel
    def scores(
        self, example: int, weights: Floats, scale: float, shrink: float, theta: Floats
    ) -> int:
        """Write theta for w = scale * soft_threshold(weights, shrink), and return its length."""
        offsets = self.offsets[example * (self.n_groups + 1) :]
        for group in range(self.n_groups):
            blank = self.blanks[self.blank_starts[group] : self.blank_starts[group + 1]]
            for at in range(offsets[group], offsets[group + 1], len(blank)):
                copy(blank, theta[at:])
        for term in self.terms:
            table = weights[term.first_weight : term.end_weight]
            parts = theta[offsets[term.group] : offsets[term.group + 1]]
            term.add_scores(example, table, scale, shrink * term.penalised, parts)
        for bars in self.bars:
            bars.apply(example, theta[offsets[bars.group] : offsets[bars.group + 1]])
        return offsets[self.n_groups]

    @kernel
    def add_transposed(self, example: int, delta: Floats, scale: float, target: Floats) -> None:
        """target += scale * the gradient in w of anything whose gradient in theta is delta."""
        offsets = self.offsets[example * (self.n_groups + 1) :]
        for term in self.terms:
            parts = delta[offsets[term.group] : offsets[term.group + 1]]
            term.add_transposed(example, parts, scale, target[term.first_weight : term.end_weight])

    @kernel
    def gather(self, example: int, delta: Floats, gradient: SparseGradient) -> None:
        """The same gradient as `add_transposed` adds, by itself and sparse."""
        self.add_transposed(example, delta, 1.0, gradient.scratch)
        offsets = self.offsets[example * (self.n_groups + 1) :]
        gradient.n_blocks = 0
        for term in self.terms:
            parts = delta[offsets[term.group] : offsets[term.group + 1]]
            term.take_blocks(example, parts, gradient)

    @kernel
    def estimate_norm(self, example: int, delta: Floats) -> float:
        """About the squared norm of that gradient, at far less cost. Needs `measure_rows`."""
        offsets, total = self.offsets[example * (self.n_groups + 1) :], 0.0
        for term in self.terms:
            parts = delta[offsets[term.group] : offsets[term.group + 1]]
            total += term.estimate_norm(example, parts)
        return total


class Layout:
    """Named tables, end to end: non-negative ones, other penalised ones, then the rest.

    So the bounds and the penalty's mask are both prefixes of w.
    """

    def __init__(self, tables: Mapping[str, Table]) -> None:
        ranks = {name: (not t.non_negative, not t.penalised) for name, t in tables.items()}
        self.tables = {name: tables[name] for name in sorted(tables, key=ranks.__getitem__)}
        starts = starts_of([table.size for table in self.tables.values()]).tolist()
        self.slices = dict(zip(self.tables, map(slice, starts, starts[1:]), strict=True))
        self.size: int = starts[-1]
        self.n_penalised = sum(table.size for table in tables.values() if table.penalised)
        self.n_bounded = sum(table.size for table in tables.values() if table.non_negative)
        if self.size > MAX_WEIGHTS:
            raise InputError(f"{self.size:,} weights are more than the limit of {MAX_WEIGHTS:,}")

    def bind(
        self,
        blanks: Mapping[str, Floats],
        rows: Mapping[str, Rows],
        viewed: Mapping[str, str] | None = None,
    ) -> LinearMap:
        """`blanks` gives the order of the groups of parts, and `viewed` the group of each view."""
        groups = list(blanks)
        terms = []
        for name, table in self.tables.items():
            term = table.bind(rows[table.group])
            term.group = groups.index((viewed or {}).get(table.group, table.group))
            term.penalised = table.penalised
            term.first_weight, term.end_weight = self.slices[name].start, self.slices[name].stop
            terms.append(term)
        sizes = [rows[group].lengths * len(blanks[group]) for group in groups]
        return LinearMap(
            terms=terms,
            n_groups=len(groups),
            blanks=np.concatenate(list(blanks.values())),
            blank_starts=starts_of([len(blank) for blank in blanks.values()]),
            offsets=np.cumsum([np.zeros_like(sizes[0]), *sizes], axis=0).T.ravel(),
        )

    def rebind(self, linear_map: LinearMap, rows: Mapping[str, Rows]) -> None:
        """To other rows, in examples of the same lengths. Tied groups need none."""
        for at, table in enumerate(self.tables.values()):
            old = linear_map.terms[at]
            if table.group in rows and (term := table.rebind(old, rows[table.group])) is not old:
                for name in ("group", "penalised", "first_weight", "end_weight"):
                    setattr(term, name, getattr(old, name))
                linear_map.terms = [term if x is old else x for x in linear_map.terms]

    def to_matrices(self, weights: Floats) -> dict[str, Any]:
        return {name: self.tables[name].to_matrix(weights[at]) for name, at in self.slices.items()}

    def from_matrices(self, matrices: Mapping[str, Any]) -> Floats:
        weights = aligned_zeros(self.size)
        for name, matrix in matrices.items():
            weights[self.slices[name]] = self.tables[name].from_matrix(matrix)
        return weights

    def statistics(self, rows: Mapping[str, Rows], sample_weight: Floats) -> tuple[Floats, Floats]:
        """For each weight, how often its attribute occurs, and the typical size of its value."""
        parts = [
            table.statistics(rows[table.group], np.repeat(sample_weight, rows[table.group].lengths))
            for table in self.tables.values()
        ]
        counts, magnitudes = zip(*parts, strict=True)
        return np.concatenate(counts, dtype=float), np.concatenate(magnitudes)

    def measure_rows(self, linear_map: LinearMap, rows: Mapping[str, Rows]) -> float:
        """Prepare a map of these rows for `estimate_norm`. Returns a row's mean squared norm."""
        for term, table in zip(linear_map.terms, self.tables.values(), strict=True):
            term.row_norms, term.overlap = table.row_products(rows[table.group])
        return sum(term.row_norms.mean() for term in linear_map.terms if len(term.row_norms))
