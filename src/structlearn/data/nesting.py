"""Spans that may lie within each other, and a rule for those that cannot stand together."""

from collections.abc import Iterable, Sequence
from typing import Any, TypeVar

import numpy as np

from structlearn._arrays import Longs

S = TypeVar("S", bound=Sequence[Any])


def compatible_spans(
    spans: Iterable[S], *, nested: bool, max_length: int | None = None
) -> tuple[list[S], list[S]]:
    """One example's (start, stop, label) that a Segmenter can take together, and the others.

    Those over `max_length` are dropped first. Of two that overlap or, if `nested`, that cross or
    have the same ends, the longer wins, then the earlier, then the one listed first. So a repeated
    span is dropped too. Both lists are in order of start, longest first.
    """
    kept: list[S] = []
    dropped: list[S] = []
    # For each position, the ends of the shortest span so far that covers it.
    around: dict[int, tuple[int, int]] = {}
    for span in sorted(spans, key=lambda span: (span[0] - span[1], span[0])):
        start, stop = ends = span[0], span[1]
        # Those so far are no shorter, so any that touches this one covers one of its ends.
        first, last = around.get(start), around.get(stop - 1)
        fits = first == last and (first != ends if nested else first is None)
        if fits and (max_length is None or stop - start <= max_length):
            kept.append(span)
            around.update(dict.fromkeys(range(start, stop), ends))
        else:
            dropped.append(span)
    return sorted(kept, key=_outer_first), sorted(dropped, key=_outer_first)


def sites_of(starts: Longs, stops: Longs) -> Longs:
    """Where an output holds each of its spans, which come by start and then longest first.

    The longest at a start has that token's first site. Any other has its last token's second.
    """
    return np.where(np.diff(starts, prepend=-1) != 0, 2 * starts, 2 * stops - 1)


def _outer_first(span: Sequence[Any]) -> tuple[int, int]:
    return span[0], -span[1]
