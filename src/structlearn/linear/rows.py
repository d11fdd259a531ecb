"""Feature rows: one for each token, or whatever else a group of parts is about."""

import functools
import shutil
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from structlearn._arrays import Floats, Ints, Longs, starts_of
from structlearn._importing import sparse
from structlearn.limits import require_memory

OVERLAP_SAMPLE = 100
_MOST_BYTES_IN_MEMORY = 1 << 28


@dataclass(frozen=True)
class SparseRows:
    """A matrix in compressed rows. Column -1 is an attribute that the model does not know."""

    starts: Longs
    columns: Ints
    values: Floats
    """Empty if all are 1, as they are for most text."""
    n_columns: int
    merged: bool = False
    """Whether no row can list a column twice."""

    @classmethod
    def from_matrix(cls, matrix: Any) -> "SparseRows":
        starts, columns = matrix.indptr.astype(np.int64), matrix.indices.astype(np.int32)
        values = matrix.data.astype(np.float64)
        return cls(starts, columns, values, matrix.shape[1], matrix.has_canonical_format)

    def to_matrix(self, n_rows: int | None = None) -> Any:
        """All rows or the first few, as a SciPy matrix without the unknown attributes."""
        starts = self.starts if n_rows is None else self.starts[: n_rows + 1]
        columns = self.columns[: starts[-1]]
        values = self.values[: starts[-1]] if len(self.values) else np.ones(len(columns))
        known = columns >= 0
        parts = (values[known], columns[known], starts_of(known)[starts])
        matrix = sparse.csr_array(parts, (len(starts) - 1, self.n_columns))
        matrix.sum_duplicates()
        return matrix

    @functools.cached_property
    def counts(self) -> Longs:
        """How often each attribute occurs, in rows that have no unknown ones."""
        counts = np.zeros(self.n_columns, np.int64)
        np.add.at(counts, self.columns, 1)
        return counts

    def statistics(self, row_weights: Floats) -> tuple[Floats, Floats]:
        """Each attribute's weighted count, and the root mean square of its values."""
        if not len(self.values) and (row_weights == 1).all():
            return self.counts.astype(float), np.ones(self.n_columns)
        weights = np.repeat(row_weights, np.diff(self.starts))
        counts = np.bincount(self.columns, weights, self.n_columns)
        squares = np.bincount(
            self.columns, weights * (self.values**2 if len(self.values) else 1), self.n_columns
        )
        return counts.astype(float), np.sqrt(squares / np.maximum(counts, 1e-300))

    def squared_norms(self) -> Floats:
        lengths = np.diff(self.starts)
        if not len(self.values):
            return lengths.astype(float)
        return np.add.reduceat(np.append(self.values**2, 0), self.starts[:-1]) * (lengths > 0)


@dataclass(frozen=True)
class Rows:
    """The rows of many examples, end to end. A row may have a sparse and a dense half."""

    example_starts: Longs
    sparse: SparseRows | None = None
    dense: NDArray[np.float64] | None = None
    edges: Ints | None = None
    """In graphs, pairs of rows, counted within their example."""
    others: "dict[str, Rows]" = field(default_factory=dict)
    """The rows of other groups of parts than labels, such as edges or spans."""
    is_standard: bool = False
    """Whether the dense half is already centred, and scaled to suit the sparse one."""
    standard_columns: Sequence[int] = ()
    """Those of the dense half that are so, if others are not."""

    @property
    def lengths(self) -> Longs:
        return np.diff(self.example_starts)

    def n_entries(self) -> Longs:
        """How many feature values each example has."""
        count = self.lengths * (0 if self.dense is None else self.dense.shape[1])
        if self.sparse is not None:
            count += np.diff(self.sparse.starts[self.example_starts])
        return count + sum(rows.n_entries() for rows in self.others.values())

    def to_matrix(self) -> Any:
        """Sparse columns, then dense ones: an array if there are only those."""
        if self.sparse is None:
            return self.dense
        dense = [] if self.dense is None else [sparse.csr_array(self.dense)]
        return sparse.csr_array(sparse.hstack([self.sparse.to_matrix(), *dense]))

    def are_single(self) -> bool:
        """Whether each example is one row of distinct features, so `estimate_norm` is a bound."""
        distinct = self.sparse is None or self.sparse.merged
        return bool(distinct and not self.others and self.lengths.max() == 1)

    def has_negative_values(self) -> bool:
        if any(rows.has_negative_values() for rows in self.others.values()):
            return True
        halves = (self.dense, None if self.sparse is None else self.sparse.values)
        return any(half is not None and half.min(initial=0) < 0 for half in halves)


def mean_overlap(matrix: Any, example_starts: Longs) -> float:
    """The mean product of two different rows of one example, over the first examples."""
    starts = example_starts[: OVERLAP_SAMPLE + 1]
    rows, lengths = matrix[: starts[-1]], np.diff(starts)
    n_pairs = (lengths * (lengths - 1)).sum()
    if not n_pairs:
        return 0.0
    sums = sparse.csr_array((np.ones(starts[-1]), np.arange(starts[-1]), starts)) @ rows
    return max(float(((sums * sums).sum() - (rows * rows).sum()) / n_pairs), 0.0)


def stacked(blocks: list[Any], width: int) -> NDArray[np.float64]:
    """Dense blocks of rows as one matrix. A single block, which may be huge, is not copied."""
    return np.ascontiguousarray(
        blocks[0] if len(blocks) == 1 else np.vstack([np.zeros((0, width)), *blocks]), np.float64
    )


def new_matrix(n_rows: int, width: int, *, on_disk: bool = False) -> NDArray[np.float64]:
    """Of zeros. A large one lies in a temporary file, so the system can take its memory back."""
    size = 8 * n_rows * width
    if size <= (0 if on_disk else _MOST_BYTES_IN_MEMORY):
        return np.zeros((n_rows, width))
    # A mapped file that cannot grow would end the process, with no message.
    if shutil.disk_usage(tempfile.gettempdir()).free < 1.1 * size:
        require_memory(size, f"The vectors of {n_rows:,} rows", "Set TMPDIR to a larger disk.")
        return np.zeros((n_rows, width))
    with tempfile.TemporaryFile() as file:
        return np.asarray(np.memmap(file, np.float64, "w+", shape=(n_rows, width)))


def side_by_side(parts: list[SparseRows]) -> SparseRows:
    """Rows whose columns already share one numbering, each with the entries of all the parts."""
    if len(parts) == 1:
        return parts[0]
    starts = np.sum([part.starts for part in parts], axis=0)
    columns, ends = np.empty(starts[-1], np.int32), starts[:-1].copy()
    values = np.ones(starts[-1] if any(len(part.values) for part in parts) else 0)
    for part in parts:
        lengths = np.diff(part.starts)
        places = np.repeat(ends - part.starts[:-1], lengths) + np.arange(len(part.columns))
        columns[places] = part.columns
        if len(part.values):
            values[places] = part.values
        ends += lengths
    merged = all(part.merged for part in parts)
    return SparseRows(starts, columns, values, parts[0].n_columns, merged)
