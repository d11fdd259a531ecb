"""Sources in which a word has one vector, wherever it stands."""

import itertools
from typing import Any

import numpy as np
from numpy.typing import NDArray

from structlearn._arrays import Floats, Ints, Longs, Singles
from structlearn._kernels.compiling import kernel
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
_MOST_REMEMBERED, _MOST_MODELS = 30_000, 8


class Static(Source):
    def __init__(self) -> None:
        self._recent: dict[int, tuple[Reduction, dict[str, bytes]]] = {}

    def pieces(self, units: list[str], of_texts: bool) -> tuple[Longs, Longs]:
        """The rows of the table that make up each word or text, and where each one's start."""
        raise NotImplementedError

    def rows(self, numbers: Longs) -> Vectors:
        raise NotImplementedError

    def reduction(self, passages: Passages, width: int | None) -> Reduction:
        (distinct, numbers), _, of_texts = passages.sample()
        means, is_known = self._means(distinct, of_texts)
        if not is_known.any():
            raise InputError("the embeddings have no vector for any of the training words")
        width = width or (_WIDTH_OF_TEXTS if of_texts else _WIDTH)
        # By their counts, a few function words would decide the axes.
        weights = np.sqrt(np.bincount(numbers)) * is_known
        return Reduction.fitted(means, weights, width, 0 if of_texts else _OF_NEIGHBOURS)

    def features(self, passages: Passages, reduction: Reduction, *, keep: bool) -> Any:
        (distinct, numbers), starts, of_texts = passages
        if keep or of_texts or len(distinct) > _MOST_REMEMBERED:
            table = self._reduced(distinct, reduction, of_texts)
        else:
            table = self._remembered(distinct, reduction)
        rows = new_matrix(len(numbers), reduction.width)
        _gather(table.ravel(), numbers, table.shape[1], rows.ravel(), reduction.width)
        add_neighbours(rows, starts, reduction)
        return rows

    def _reduced(self, units: list[str], reduction: Reduction, of_texts: bool) -> Vectors:
        table = np.empty((len(units), reduction.axes.shape[1]), np.float32)
        for first in range(0, len(units), _AT_ONCE):
            means, is_known = self._means(units[first : first + _AT_ONCE], of_texts)
            # In double precision, a row rounds alike in any batch, so what is remembered is exact.
            exact = reduction.applied(means.astype(np.float64))
            table[first : first + _AT_ONCE] = exact * is_known[:, None]
        return table

    def _remembered(self, words: list[str], reduction: Reduction) -> Vectors:
        """Most words of a text were in earlier ones, and making a vector costs more than a tag."""
        if id(reduction) not in self._recent and len(self._recent) >= _MOST_MODELS:
            self._recent = {}
        # The reduction is held, so that no other gets its id.
        known = self._recent.get(id(reduction), (reduction, {}))[1]
        if len(known) > _MOST_REMEMBERED:
            known = {}
        self._recent[id(reduction)] = reduction, known
        if new := list(itertools.filterfalse(known.__contains__, words)):
            known.update(zip(new, map(bytes, self._reduced(new, reduction, False)), strict=True))
        flat = np.frombuffer(bytearray().join(map(known.__getitem__, words)), np.float32)
        return flat.reshape(len(words), reduction.axes.shape[1])

    def _means(self, units: list[str], of_texts: bool) -> tuple[Vectors, NDArray[np.bool_]]:
        """Of each unit's pieces, and which units have any."""
        pieces, starts = self.pieces(units, of_texts)
        vectors = self.rows(used := np.unique(pieces))
        means = np.zeros((len(units), vectors.shape[1]), np.float32)
        _average(vectors.ravel(), used.searchsorted(pieces), starts, means.shape[1], means.ravel())
        return means, starts[1:] > starts[:-1]


@kernel
def _average(vectors: Singles, pieces: Longs, starts: Longs, width: int, means: Singles) -> None:
    for unit in range(len(starts) - 1):
        mean, own = means[unit * width :], pieces[starts[unit] : starts[unit + 1]]
        for piece in own:
            vector, share = vectors[piece * width :], np.float32(1 / len(own))
            for at in range(width):
                mean[at] += share * vector[at]


@kernel
def _gather(table: Singles, numbers: Ints, own: int, rows: Floats, width: int) -> None:
    for token in range(len(numbers)):
        vector, row = table[numbers[token] * own :], rows[token * width :]
        for at in range(own):
            row[at] = vector[at]
