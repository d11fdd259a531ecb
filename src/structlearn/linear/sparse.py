"""Weights for chosen (attribute, label) pairs.

A frequent attribute with several labels is *wide*: it has a whole padded row, read with vector
instructions, and a mask that keeps its absent pairs at zero. Any other is *narrow*: it has just
its own weights. Each use of those is listed beforehand, because a loop over an attribute's few
labels ends unpredictably, and that made a pass over the data several times slower.
"""

from typing import Any, NamedTuple

import numpy as np

from structlearn._arrays import LANES, Bytes, Floats, Ints, Longs, padded, starts_of
from structlearn._importing import sparse
from structlearn._kernels.compiling import inlined, kernel
from structlearn._kernels.lanes import Lanes, any_nonzero, keep, load, splat, store
from structlearn._kernels.memory import prefetch
from structlearn._kernels.rows import is_zero
from structlearn.linear.base import Table, Term, load_shrunk
from structlearn.linear.gradient import SparseGradient, take_block
from structlearn.linear.rows import OVERLAP_SAMPLE, Rows, mean_overlap

_WIDE = -1
_ALWAYS_LISTED = 2
_STRIP = 4 * LANES
"""So many of a wide row's weights are handled in one walk over the entries."""
_AHEAD = 48
"""How many entries ahead to prefetch weights. Waiting for memory is most of these kernels' time."""
_SPARE_ROOM = 512
"""So that one short example's term is likely to serve the next."""


class SparseTerm(Term):
    masks: Bytes
    """A bit for each wide weight, set if the pair exists."""
    wide_starts: Longs
    wide_places: Ints
    """For each entry of each row, the first weight of its attribute."""
    wide_values: Floats
    narrow_starts: Longs
    narrow_uses: Ints
    """For each row, pairs of a weight and the index of its part in the example."""
    narrow_values: Floats
    attributes: Ints
    labels: Ints
    """Those of the table."""

    @kernel
    def add_scores(
        self, example: int, weights: Floats, scale: float, shrink: float, theta: Floats
    ) -> None:
        first_row, end_row = self.example_starts[example], self.example_starts[example + 1]
        stride, starts = self.stride, self.wide_starts
        places, values = self.wide_places, self.wide_values
        for row in range(first_row, end_row):
            for column in range(0, stride, _STRIP):
                left, rest = stride - column, weights[column:]
                a = b = c = d = splat(0.0)
                for entry in range(starts[row], starts[row + 1]):
                    at, later = places[entry], places[entry + _AHEAD]
                    value = splat(values[entry] if len(values) else 1.0)
                    a += value * _read(rest, at, later, shrink)
                    if left > LANES:
                        b += value * _read(rest, at + LANES, later + LANES, shrink)
                        if left > 2 * LANES:
                            c += value * _read(rest, at + 2 * LANES, later + 2 * LANES, shrink)
                            if left > 3 * LANES:
                                d += value * _read(rest, at + 3 * LANES, later + 3 * LANES, shrink)
                first = (row - first_row) * stride + column
                for at in range(first, first + min(left, _STRIP), LANES):
                    store(theta, at, load(theta, at) + splat(scale) * a)
                    a, b, c = b, c, d
        uses, values = self.narrow_uses, self.narrow_values
        for use in range(self.narrow_starts[first_row], self.narrow_starts[end_row]):
            prefetch(weights, uses[2 * (use + _AHEAD)])
            weight = weights[uses[2 * use]]
            if shrink:
                weight -= min(max(weight, -shrink), shrink)
            theta[uses[2 * use + 1]] += weight * (scale * values[use] if len(values) else scale)

    @kernel
    def add_transposed(self, example: int, delta: Floats, scale: float, target: Floats) -> None:
        first_row, end_row = self.example_starts[example], self.example_starts[example + 1]
        stride, starts = self.stride, self.wide_starts
        places, values = self.wide_places, self.wide_values
        masks, uses, narrow_values = self.masks, self.narrow_uses, self.narrow_values
        for row in range(first_row, end_row):
            change = delta[(row - first_row) * stride : (row + 1 - first_row) * stride]
            end = stride
            while end and not any_nonzero(load(change, end - LANES)):
                end -= LANES
            if not end:
                continue
            column = 0
            while column < end:
                if not any_nonzero(load(change, column)):
                    column += LANES
                    continue
                strip, left = change[column : min(column + _STRIP, end)], end - column
                last, rest, bits = len(strip) - LANES, target[column:], masks[column >> 3 :]
                a, b = load(strip, 0), load(strip, min(LANES, last))
                c, d = load(strip, min(2 * LANES, last)), load(strip, last)
                for entry in range(starts[row], starts[row + 1]):
                    at, later = places[entry], places[entry + _AHEAD]
                    value = splat(scale * values[entry] if len(values) else scale)
                    _add(rest, bits, at, later, 0, value * a)
                    if left > LANES:
                        _add(rest, bits, at, later, 1, value * b)
                        if left > 2 * LANES:
                            _add(rest, bits, at, later, 2, value * c)
                            if left > 3 * LANES:
                                _add(rest, bits, at, later, 3, value * d)
                column += _STRIP
            for use in range(self.narrow_starts[row], self.narrow_starts[row + 1]):
                prefetch(target, uses[2 * (use + _AHEAD)])
                factor = scale * narrow_values[use] if len(values) else scale
                target[uses[2 * use]] += factor * delta[uses[2 * use + 1]]

    @kernel
    def take_blocks(self, example: int, delta: Floats, gradient: SparseGradient) -> None:
        first_row, stride, offset = self.example_starts[example], self.stride, self.first_weight
        for row in range(first_row, self.example_starts[example + 1]):
            change = delta[(row - first_row) * stride : (row + 1 - first_row) * stride]
            if is_zero(change):
                continue
            for column in range(0, stride, LANES):
                if any_nonzero(load(change, column)):
                    for entry in range(self.wide_starts[row], self.wide_starts[row + 1]):
                        take_block(gradient, offset + self.wide_places[entry] + column)
            for use in range(self.narrow_starts[row], self.narrow_starts[row + 1]):
                take_block(gradient, offset + (self.narrow_uses[2 * use] & -LANES))

    @kernel
    def arrange(self, starts: Longs, columns: Ints, values: Floats) -> bool:
        """Fill the entries and the uses from compressed rows, if there is room for them.

        Each is written whether it is wanted or not, and kept by counting it, to spare branches.
        """
        places, uses, attributes = self.wide_places, self.narrow_uses, self.attributes
        is_valued, (n_wide, n_uses) = len(self.wide_values) > 0, _count_entries(columns, attributes)
        is_small = n_wide + _AHEAD > len(places) or 2 * (n_uses + _AHEAD) > len(uses)
        if is_small or (len(values) and not is_valued):
            return False
        n_wide = n_uses = 0
        for example in range(len(self.example_starts) - 1):
            first_row = self.example_starts[example]
            for row in range(first_row, self.example_starts[example + 1]):
                first_part = (row - first_row) * self.stride
                for entry in range(starts[row], starts[row + 1]):
                    prefetch(attributes, 2 * columns[min(entry + _AHEAD, len(columns) - 1)])
                    at = 2 * (columns[entry] + 1)
                    place, n_labels = attributes[at], attributes[at + 1]
                    places[n_wide] = place
                    for rank in range(max(n_labels, _ALWAYS_LISTED)):
                        uses[2 * (n_uses + rank)] = place + rank
                        uses[2 * (n_uses + rank) + 1] = first_part
                        if is_valued:
                            value = values[entry] if len(values) else 1.0
                            self.narrow_values[n_uses + rank] = self.wide_values[n_wide] = value
                    n_wide += n_labels == _WIDE
                    n_uses += max(n_labels, 0)
                self.wide_starts[row + 1], self.narrow_starts[row + 1] = n_wide, n_uses
        for use in range(n_uses):
            uses[2 * use + 1] += self.labels[uses[2 * use] - LANES * len(self.masks)]
        return True


@inlined
def _read(weights: Floats, at: int, later: int, shrink: float) -> Lanes:
    prefetch(weights, later)
    return load_shrunk(weights, at, splat(-shrink), splat(shrink)) if shrink else load(weights, at)


@inlined
def _add(target: Floats, masks: Bytes, at: int, later: int, block: int, amount: Lanes) -> None:
    prefetch(target, later + block * LANES)
    place = at + block * LANES
    store(target, place, load(target, place) + keep(masks[(at >> 3) + block], amount))


@kernel
def _count_entries(columns: Ints, attributes: Ints) -> tuple[int, int]:
    """How many wide entries, and how many uses of narrow weights, these columns make."""
    n_wide = n_uses = 0
    for entry in range(len(columns)):
        n_labels = attributes[2 * (columns[entry] + 1) + 1]
        n_wide += n_labels == _WIDE
        n_uses += max(n_labels, 0)
    return n_wide, n_uses


class Compressed(NamedTuple):
    """As much of SciPy's matrix in compressed rows as a table reads."""

    data: Floats
    indices: Ints
    indptr: Longs
    shape: tuple[int, int]

    def is_canonical(self) -> bool:
        """Whether it fits its shape, with each row's entries in order and distinct."""
        labels, starts = self.indices, self.indptr
        fits = labels.dtype == np.int32 and labels.shape == self.data.shape == (starts[-1],)
        if not (fits and len(starts) == self.shape[0] + 1):
            return False
        rises = np.append(np.diff(labels, prepend=-1) > 0, True)
        rises[starts] = True
        return bool(
            rises.all() and 0 <= labels.min(initial=0) <= labels.max(initial=0) < self.shape[1]
        )


class SparseTable(Table):
    kind = "sparse"

    def __init__(
        self, group: str, pattern: Any, stride: int, penalised: bool = True, counts: Any = None
    ) -> None:
        """The entries that `pattern`, a matrix in compressed rows, stores get weights.

        `counts`, how often each attribute occurs, keeps rare ones from wasting a wide row.
        """
        super().__init__(group, pattern.shape, stride, penalised)
        self._pair_starts, self._pair_labels = pattern.indptr, pattern.indices
        n_pairs = np.diff(pattern.indptr)
        wide = n_pairs >= max(stride // LANES, 2)
        if counts is not None:
            wide &= (counts * n_pairs >= 2 * stride) | (2 * n_pairs >= stride)
        n_wide_weights = int(wide.sum()) * stride
        narrow_starts = n_wide_weights + starts_of(n_pairs * ~wide)
        self.size = padded(int(narrow_starts[-1]))

        places = np.where(wide, (wide.cumsum() - 1) * stride, narrow_starts[:-1])
        # For each attribute, after one for column -1: its first weight, and its number of labels.
        self._attributes = np.zeros(2 * (1 + len(places)), np.int32)
        self._attributes[2::2], self._attributes[3::2] = places, np.where(wide, _WIDE, n_pairs)
        in_wide = np.repeat(wide, n_pairs)
        self._positions = np.repeat(places - pattern.indptr[:-1] * ~wide, n_pairs)
        self._positions += np.where(in_wide, pattern.indices, np.arange(len(pattern.indices)))
        self._narrow_labels = pattern.indices[~in_wide].astype(np.int32)
        present = np.zeros(n_wide_weights, bool)
        present[self._positions[in_wide]] = True
        self._masks = np.packbits(present, bitorder="little")

    def bind(self, rows: Rows) -> Term:
        entries = rows.sparse
        assert entries is not None
        assert entries.n_columns == self.shape[0]
        counts = _count_entries(entries.columns, self._attributes)
        n_wide, n_uses = (n + _AHEAD + _SPARE_ROOM for n in counts)
        valued = len(entries.values) > 0
        term = SparseTerm(
            stride=self.stride,
            example_starts=rows.example_starts,
            masks=self._masks,
            wide_starts=np.zeros_like(entries.starts),
            wide_places=np.empty(n_wide, np.int32),
            wide_values=np.empty(n_wide * valued),
            narrow_starts=np.zeros_like(entries.starts),
            narrow_uses=np.empty(2 * n_uses, np.int32),
            narrow_values=np.empty(n_uses * valued),
            attributes=self._attributes,
            labels=self._narrow_labels,
        )
        term.arrange(entries.starts, entries.columns, entries.values)
        return term

    def rebind(self, term: Term, rows: Rows) -> Term:
        entries = rows.sparse
        assert entries is not None
        assert isinstance(term, SparseTerm)
        assert (entries.n_columns, len(entries.starts)) == (self.shape[0], len(term.wide_starts))
        fits = term.arrange(entries.starts, entries.columns, entries.values)
        return term if fits else self.bind(rows)

    def to_matrix(self, weights: Floats) -> Any:
        parts = (weights[self._positions], self._pair_labels, self._pair_starts)
        return sparse.csr_array(parts, shape=self.shape, copy=True)

    def from_matrix(self, matrix: Any) -> Floats:
        """`matrix` must store only entries of the pattern, in order."""
        positions = self._positions
        if len(matrix.indices) < len(positions):
            keys = _pair_keys(self._pair_starts, self._pair_labels, self.shape[1])
            stored = _pair_keys(matrix.indptr, matrix.indices, self.shape[1])
            positions = positions[keys.searchsorted(stored)]
        weights = np.zeros(self.size)
        weights[positions] = matrix.data
        return weights

    def statistics(self, rows: Rows, row_weights: Floats) -> tuple[Floats, Floats]:
        assert rows.sparse is not None
        counts, magnitudes = np.zeros(self.size), np.ones(self.size)
        pairs = np.repeat(rows.sparse.statistics(row_weights), np.diff(self._pair_starts), axis=1)
        counts[self._positions], magnitudes[self._positions] = pairs
        return counts, magnitudes

    def row_products(self, rows: Rows) -> tuple[Floats, float]:
        assert rows.sparse is not None
        first_examples = rows.example_starts[: OVERLAP_SAMPLE + 1]
        overlap = mean_overlap(rows.sparse.to_matrix(first_examples[-1]), first_examples)
        return rows.sparse.squared_norms(), overlap


def _pair_keys(starts: Any, labels: Any, n_labels: int) -> Longs:
    return np.repeat(np.arange(len(starts) - 1) * n_labels, np.diff(starts)) + labels
