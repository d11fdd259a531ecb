"""Weights for chosen (attribute, label) pairs.

An attribute with many labels is *wide*: it has a whole padded row, read with vector instructions,
and a mask that keeps its absent pairs at zero. Any other is *narrow*: a short list of weights
with their labels. Wide rows come first in the table, so an attribute's *place*, the index of its
first weight, tells which it is.
"""

from typing import Any

import numpy as np
from scipy import sparse

from structlearn._kernels.arrays import LANES, Bytes, Floats, Ints, Longs, padded, starts_of
from structlearn._kernels.compiling import kernel
from structlearn._kernels.lanes import any_nonzero, keep, load, splat, store
from structlearn._kernels.rows import is_zero
from structlearn.linear.base import Table, Term, load_shrunk
from structlearn.linear.rows import Rows

_WIDE_SHARE = 1 / 4
"""The share of a row that an attribute must fill to be wide. It bounds the padding's cost."""


class SparseTerm(Term):
    n_wide_weights: int
    masks: Bytes
    """A bit for each wide weight, set if the pair exists."""
    labels: Ints
    """The label of each narrow weight; inverted, so negative, for an attribute's last."""
    places: Ints
    """The place of each entry's attribute."""
    values: Floats
    bounds: Longs
    """Row r has wide entries from bounds[2r], and narrow ones from bounds[2r + 1]."""

    @kernel
    def add_scores(
        self, example: int, weights: Floats, scale: float, shrink: float, theta: Floats
    ) -> None:
        stride, places, values, labels = self.stride, self.places, self.values, self.labels
        bounds, n_wide = self.bounds[2 * self.example_starts[example] :], self.n_wide_weights
        low, high = splat(-shrink), splat(shrink)
        for row in range(len(theta) // stride):
            first, middle, end = bounds[2 * row], bounds[2 * row + 1], bounds[2 * row + 2]
            for column in range(0, stride, LANES):
                lanes = splat(0.0)
                for entry in range(first, middle):
                    value = splat(values[entry] if len(values) else 1.0)
                    lanes += value * load_shrunk(weights, places[entry] + column, low, high)
                at = row * stride + column
                store(theta, at, load(theta, at) + splat(scale) * lanes)
        # A loop of its own: with no vector stores to wait for, its cache misses overlap.
        for row in range(len(theta) // stride):
            for entry in range(bounds[2 * row + 1], bounds[2 * row + 2]):
                amount = scale * values[entry] if len(values) else scale
                at, label = places[entry] + 0, 0
                while label >= 0:
                    label, weight = labels[at - n_wide], weights[at]
                    weight -= min(max(weight, -shrink), shrink)
                    theta[row * stride + max(label, ~label)] += amount * weight
                    at += 1

    @kernel
    def add_transposed(self, example: int, delta: Floats, scale: float, target: Floats) -> None:
        stride, places, values, labels = self.stride, self.places, self.values, self.labels
        bounds, n_wide = self.bounds[2 * self.example_starts[example] :], self.n_wide_weights
        masks = self.masks
        for row in range(len(delta) // stride):
            change = delta[row * stride : (row + 1) * stride]
            if is_zero(change):
                continue
            first, middle, end = bounds[2 * row], bounds[2 * row + 1], bounds[2 * row + 2]
            for column in range(0, stride, LANES):
                lanes = splat(scale) * load(change, column)
                if any_nonzero(lanes):
                    for entry in range(first, middle):
                        value = splat(values[entry] if len(values) else 1.0)
                        at = places[entry] + column
                        store(target, at, load(target, at) + value * keep(masks[at >> 3], lanes))
            for entry in range(middle, end):
                amount = scale * values[entry] if len(values) else scale
                at, label = places[entry] + 0, 0
                while label >= 0:
                    label = labels[at - n_wide]
                    target[at] += amount * change[max(label, ~label)]
                    at += 1

    @kernel
    def arrange(self, starts: Longs, columns: Ints, values: Floats, place_of: Ints) -> None:
        """Fill the entries from compressed rows, dropping attributes that have no weights."""
        places, ordered, bounds, n_wide = self.places, self.values, self.bounds, self.n_wide_weights
        count = 0
        for row in range(len(starts) - 1):
            for half in range(2):
                for entry in range(starts[row], starts[row + 1]):
                    place = place_of[columns[entry]]
                    # Always written, and kept by counting it: a branch here would be mispredicted.
                    places[count] = place
                    if len(values):
                        ordered[count] = values[entry]
                    count += (place >= 0) & ((place >= n_wide) == half)
                bounds[2 * row + half + 1] = count


class SparseTable(Table):
    kind = "sparse"

    def __init__(self, group: str, pattern: Any, stride: int, penalised: bool = True) -> None:
        """`pattern` is a matrix in compressed rows, whose stored entries get weights."""
        super().__init__(group, pattern.shape, stride, penalised)
        self._pair_starts, self._pair_labels = pattern.indptr, pattern.indices
        n_pairs = np.diff(pattern.indptr)
        wide = n_pairs > _WIDE_SHARE * stride
        narrow_starts = starts_of(np.where(wide, 0, n_pairs))
        self._n_wide_weights = int(wide.sum()) * stride
        self.size = padded(self._n_wide_weights + int(narrow_starts[-1]))

        places = np.where(
            wide, (wide.cumsum() - 1) * stride, self._n_wide_weights + narrow_starts[:-1]
        )
        # The extra last entry is the place of column -1, an unknown attribute.
        self._place_of = np.append(np.where(n_pairs > 0, places, -1), -1).astype(np.int32)
        in_wide = np.repeat(wide, n_pairs)
        ranks = np.arange(pattern.nnz) - np.repeat(pattern.indptr[:-1], n_pairs)
        self._positions = np.repeat(places, n_pairs) + np.where(in_wide, pattern.indices, ranks)

        present = np.zeros(self._n_wide_weights, bool)
        present[self._positions[in_wide]] = True
        self._masks = np.packbits(present, bitorder="little")
        self._labels = pattern.indices[~in_wide].astype(np.int32)
        self._labels[narrow_starts[1:][~wide & (n_pairs > 0)] - 1] ^= -1

    def bind(self, rows: Rows) -> Term:
        entries = rows.sparse
        assert entries is not None
        assert entries.n_columns == self.shape[0]
        term = SparseTerm(
            n_wide_weights=self._n_wide_weights,
            masks=self._masks,
            labels=self._labels,
            places=np.empty(len(entries.columns) + 1, np.int32),
            values=np.empty(len(entries.values) + 1 if len(entries.values) else 0),
            bounds=np.zeros(2 * len(entries.starts) - 1, np.int64),
        )
        term.arrange(entries.starts, entries.columns, entries.values, self._place_of)
        return term

    def to_matrix(self, weights: Floats) -> Any:
        parts = (weights[self._positions], self._pair_labels, self._pair_starts)
        return sparse.csr_array(parts, shape=self.shape, copy=True)

    def from_matrix(self, matrix: Any) -> Floats:
        """`matrix` must store exactly the entries of the pattern."""
        weights = np.zeros(self.size)
        weights[self._positions] = matrix.data
        return weights

    def statistics(self, rows: Rows) -> tuple[Floats, Floats]:
        assert rows.sparse is not None
        counts, magnitudes = np.zeros(self.size), np.ones(self.size)
        n_pairs = np.diff(self._pair_starts)
        counts[self._positions] = np.repeat(rows.sparse.counts(), n_pairs)
        magnitudes[self._positions] = np.repeat(rows.sparse.magnitudes(), n_pairs)
        return counts, magnitudes
