"""Sources in which a word has one vector, wherever it stands."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from structlearn._arrays import Longs
from structlearn._importing import sparse
from structlearn.errors import InputError
from structlearn.features.embeddings.source import (
    Passages,
    Reduction,
    Source,
    Vectors,
    add_neighbours,
)
from structlearn.linear.rows import new_matrix

_WIDTH, _OF_NEIGHBOURS, _WIDTH_OF_TEXTS = 128, 32, 384
_AT_ONCE = 4096


class Static(Source):
    def pieces(self, units: list[str], of_texts: bool) -> tuple[Longs, Longs]:
        """The rows of the table that make up each word or text, and where each one's start."""
        raise NotImplementedError

    def rows(self, numbers: Longs) -> Vectors:
        raise NotImplementedError

    def reduction(self, passages: Passages, width: int | None) -> Reduction:
        (distinct, numbers), _, of_texts = passages.sample()
        means, vectors, is_known = self._pooling(distinct, of_texts)
        if not is_known.any():
            raise InputError("the embeddings have no vector for any of the training words")
        width = width or (_WIDTH_OF_TEXTS if of_texts else _WIDTH)
        # By their counts, a few function words would decide the axes.
        weights = np.sqrt(np.bincount(numbers)) * is_known
        return Reduction.fitted(means @ vectors, weights, width, 0 if of_texts else _OF_NEIGHBOURS)

    def features(self, passages: Passages, reduction: Reduction, *, keep: bool) -> Any:
        (distinct, numbers), starts, of_texts = passages
        table = np.empty((len(distinct), reduction.axes.shape[1]), np.float32)
        for first in range(0, len(distinct), _AT_ONCE):
            means, vectors, _ = self._pooling(distinct[first : first + _AT_ONCE], of_texts)
            table[first : first + _AT_ONCE] = means @ reduction.applied(vectors)
        rows = new_matrix(len(numbers), reduction.width)
        for first in range(0, len(numbers), _AT_ONCE):
            rows[first : first + _AT_ONCE, : table.shape[1]] = table[numbers[first:][:_AT_ONCE]]
        add_neighbours(rows, starts, reduction)
        return rows

    def _pooling(self, units: list[str], of_texts: bool) -> tuple[Any, Vectors, NDArray[np.bool_]]:
        """A matrix that takes means of those vectors, and which units have any."""
        pieces, starts = self.pieces(units, of_texts)
        (used, columns), counts = np.unique(pieces, return_inverse=True), np.diff(starts)
        shares = np.repeat(1 / np.maximum(counts, 1), counts).astype(np.float32)
        means = sparse.csr_array((shares, columns, starts), (len(units), len(used)))
        return means, self.rows(used), counts > 0
