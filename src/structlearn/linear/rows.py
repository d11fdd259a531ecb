"""Feature rows: one for each token, or whatever else a group of parts is about."""

import functools
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from structlearn._kernels.arrays import Floats, Ints, Longs


@dataclass(frozen=True)
class SparseRows:
    """A matrix in compressed rows. Column -1 is an attribute that the model does not know."""

    starts: Longs
    columns: Ints
    values: Floats
    """Empty if all are 1, as they are for most text."""
    n_columns: int

    @classmethod
    def from_matrix(cls, matrix: Any) -> "SparseRows":
        starts, columns = matrix.indptr.astype(np.int64), matrix.indices.astype(np.int32)
        return cls(starts, columns, matrix.data.astype(np.float64), matrix.shape[1])

    def to_matrix(self) -> Any:
        """For rows that have no unknown attributes."""
        values = self.values if len(self.values) else np.ones(len(self.columns))
        shape = (len(self.starts) - 1, self.n_columns)
        return sparse.csr_array((values, self.columns, self.starts), shape)

    @functools.cached_property
    def counts(self) -> Longs:
        """How often each attribute occurs, in rows that have no unknown ones."""
        counts = np.zeros(self.n_columns, np.int64)
        np.add.at(counts, self.columns, 1)
        return counts

    def magnitudes(self) -> Floats:
        """The root mean square of each attribute's values."""
        if not len(self.values):
            return np.ones(self.n_columns)
        squares = np.bincount(self.columns, self.values**2, minlength=self.n_columns)
        return np.sqrt(squares / np.maximum(self.counts, 1))


@dataclass(frozen=True)
class Rows:
    """The rows of many examples, end to end. A row may have a sparse and a dense half."""

    example_starts: Longs
    sparse: SparseRows | None = None
    dense: NDArray[np.float64] | None = None

    @property
    def lengths(self) -> Longs:
        return np.diff(self.example_starts)

    def n_entries(self) -> Longs:
        """How many feature values each example has."""
        count = self.lengths * (0 if self.dense is None else self.dense.shape[1])
        if self.sparse is not None:
            count += np.diff(self.sparse.starts[self.example_starts])
        return count
