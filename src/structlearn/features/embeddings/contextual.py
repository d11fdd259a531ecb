"""Vectors from a middle layer of an encoder, which depend on the words around."""

import hashlib
import itertools
from collections import defaultdict
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from structlearn._arrays import Longs, starts_of
from structlearn._progress import progress_bar
from structlearn.features.embeddings import keeping
from structlearn.features.embeddings.network import Network
from structlearn.features.embeddings.pieces import Tokeniser
from structlearn.features.embeddings.source import (
    Passages,
    Reduction,
    Source,
    Vectors,
    add_neighbours,
)
from structlearn.linear.rows import new_matrix

_WIDTH = 384
_OF_NEIGHBOURS, _MANY_TOKENS = 192, 100_000
"""An encoder's middle layer says little of the next word. Only a large corpus can learn from it."""
_MARGIN = 8
"""A window shares this part of itself with each neighbour, and leaves those pieces to it."""
_ROWS_AT_ONCE = 8192


class Window(NamedTuple):
    """One input of the network, which gives all or a share of the vectors of some rows."""

    pieces: Longs
    first_row: int
    cuts: Longs
    """Where the pieces of each of those rows start, and where the last one's end."""

    def key(self) -> bytes:
        return hashlib.sha256(self.pieces.tobytes() + b"|" + self.cuts.tobytes()).digest()[:16]


class Contextual(Source):
    def __init__(self, folder: Path, layer: int) -> None:
        self.layer, self._tokeniser, self._network = (
            layer,
            Tokeniser(folder),
            Network(folder, layer),
        )
        self._spool, self._recent = keeping.Spool(self._network.width), keeping.Recent()

    def reduction(self, passages: Passages, width: int | None) -> Reduction:
        def fit() -> Reduction:
            vectors = np.zeros((len(sample.units.numbers), self._network.width), np.float32)
            self._fill(vectors, sample, None, keep=True)
            weights = np.ones(len(vectors))
            return Reduction.fitted(vectors, weights, width or _WIDTH, count)

        sample, is_large = passages.sample(), len(passages.units.numbers) >= _MANY_TOKENS
        count = _OF_NEIGHBOURS if is_large and not passages.of_texts else 0
        return self._recent.get((sample.digest(), width, count), fit)

    def features(self, passages: Passages, reduction: Reduction, *, keep: bool) -> Any:
        def make() -> Any:
            rows = new_matrix(len(passages.units.numbers), reduction.width, on_disk=keep)
            self._fill(rows[:, : reduction.axes.shape[1]], passages, reduction, keep=keep)
            if reduction.n_of_neighbours:
                add_neighbours(rows, passages.starts, reduction)
            return rows

        keep = keep or keeping.is_wanted()
        if (recent := self._recent if keep else keeping.shared()) is None:
            return make()
        key = passages.digest(), hashlib.sha256(reduction.axes.tobytes()).digest(), reduction.width
        return recent.get(key, make)

    def _fill(self, rows: Any, passages: Passages, reduction: Reduction | None, keep: bool) -> None:
        """Each row becomes the mean of its pieces. Only some raw vectors exist at a time."""
        windows, counts = self._windows(passages)
        with progress_bar("Computing vectors", sum(len(x.pieces) for x in windows)) as advance:
            # A product for each window would keep BLAS's threads spinning beside PyTorch's.
            for group in _in_groups(self._pooled(windows, keep, advance)):
                means, at = np.concatenate([block for _, block in group]), 0
                means = means if reduction is None else reduction.applied(means)
                for (_, first, cuts), block in group:
                    own, at = slice(first, first + len(block)), at + len(block)
                    rows[own] += (
                        means[at - len(block) : at] * (np.diff(cuts) / counts[own])[:, None]
                    )

    def _windows(self, passages: Passages) -> tuple[list[Window], Longs]:
        """With the number of pieces of each row."""
        (distinct, numbers), tokeniser = passages.units, self._tokeniser
        table, table_starts = tokeniser.pieces(distinct, passages.of_texts)
        counts = np.diff(table_starts)[numbers]
        starts = starts_of(counts)
        pieces = table[
            np.repeat(table_starts[numbers] - starts[:-1], counts) + np.arange(starts[-1])
        ]
        opening, closing = (np.array(x, np.int64) for x in (tokeniser.opening, tokeniser.closing))
        size, windows = self._network.max_pieces - len(opening) - len(closing), []
        for begin, end in itertools.pairwise(starts[passages.starts].tolist()):
            for read, first, stop in _stretches(begin, end, size):
                row, end_row = starts.searchsorted(first, "right") - 1, starts.searchsorted(stop)
                cuts = np.clip(starts[row : end_row + 1], first, stop) - read.start + len(opening)
                windows.append(
                    Window(np.concatenate([opening, pieces[read], closing]), int(row), cuts)
                )
        return windows, counts

    def _pooled(
        self, windows: list[Window], keep: bool, advance: Callable[[int], None]
    ) -> Iterator[tuple[Window, Vectors]]:
        """Each window with its rows' means, in any order. Equal windows are run once."""
        alike = defaultdict(list)
        for window in windows:
            alike[window.key()].append(window)
        waiting = []
        for key, copies in alike.items():
            if (means := self._spool.read(key)) is None:
                waiting.append(copies)
            else:
                advance(len(copies) * len(copies[0].pieces))
                yield from zip(copies, itertools.repeat(means))
        waiting.sort(key=lambda copies: len(copies[0].pieces))
        while waiting:
            count = max(self._network.pieces_at_once // len(waiting[-1][0].pieces), 1)
            batch, waiting[-count:] = waiting[-count:], []
            found = self._network([copies[0].pieces for copies in batch])
            for copies, vectors in zip(batch, found, strict=True):
                cuts = copies[0].cuts
                means = np.add.reduceat(vectors[: cuts[-1]], cuts[:-1])
                means /= np.diff(cuts).astype(np.float32)[:, None]
                if keep:
                    self._spool.write(copies[0].key(), means)
                advance(len(copies) * len(copies[0].pieces))
                yield from zip(copies, itertools.repeat(means))


def _stretches(begin: int, end: int, size: int) -> Iterator[tuple[slice, int, int]]:
    """The pieces that each window reads, and the first and the end of those that it answers for."""
    first, margin = begin, size // _MARGIN
    while first < end:
        start = max(begin, min(first - margin, end - size))
        stop = end if start + size >= end else start + size - margin
        yield slice(start, min(start + size, end)), first, stop
        first = stop


def _in_groups(pooled: Iterator[tuple[Window, Vectors]]) -> Iterator[list[tuple[Window, Vectors]]]:
    group, n_rows = [], 0
    for item in pooled:
        group.append(item)
        if (n_rows := n_rows + len(item[1])) >= _ROWS_AT_ONCE:
            yield group
            group, n_rows = [], 0
    if group:
        yield group
