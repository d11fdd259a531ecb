"""Where the parts of a segmentation lie in theta, and how an output marks its segments."""

import math

import numpy as np

from structlearn._arrays import Floats, Ints, Longs
from structlearn._kernels.compiling import inlined
from structlearn.data.codes import LABEL_BITS
from structlearn.limits import require_room
from structlearn.structures.axes import Axis
from structlearn.structures.base import Structure

SPANS, LAST, FIRST = "spans", "last", "first"
OPENS = 1 << LABEL_BITS
"""Set in an output, beside the label, at the first token of each segment."""
TOO_LONG = "Split long sequences, or use SequenceTagger, whose spans may have any length."


class Spans(Axis):
    """A row for each span of up to `max_length` tokens, by last token and then by length."""

    def __init__(self, max_length: int) -> None:
        self.max_length = max_length

    def sites(self, index: int, edges: Ints | None) -> tuple[int, ...]:
        # The inverse of `span_row`. The first tokens end fewer spans than `max_length`.
        short = min((math.isqrt(8 * index + 1) - 1) // 2, self.max_length)
        later, before = divmod(index - short * (short + 1) // 2, self.max_length)
        return tuple(range(short + later - before, short + later + 1))


class SegmentParts(Structure):
    max_length: int
    longer: Floats
    """A row that is added to spans of several tokens. It bars the label of outside tokens."""


def spans_ending_at(site_starts: Longs, max_length: int) -> Longs:
    """For each token of all the examples, how many candidate spans have it as their last."""
    before = np.arange(site_starts[-1]) - np.repeat(site_starts[:-1], np.diff(site_starts))
    return np.minimum(before + 1, max_length)


def check_room(segments: SegmentParts, example: int, n_tokens: int) -> None:
    n_spans = int(spans_ending_at(np.array([0, n_tokens]), segments.max_length).sum())
    n_parts = (segments.n_labels + 2 + n_spans + 3 * n_tokens) * segments.stride
    subject = (
        f"example {example}, with {n_spans:,} possible spans and {segments.n_labels:,} labels,"
    )
    require_room(n_parts, subject, TOO_LONG)


@inlined
def split_parts(
    segments: SegmentParts, n_tokens: int, parts: Floats
) -> tuple[Floats, Floats, Floats, Floats]:
    """Views of spans [span, label], and of lasts, firsts and labels [token, label]."""
    strip = n_tokens * segments.stride
    spans, lasts = (segments.n_labels + 2) * segments.stride, len(parts) - 3 * strip
    firsts, labels = lasts + strip, lasts + 2 * strip
    return parts[spans:lasts], parts[lasts:firsts], parts[firsts:labels], parts[labels:]


@inlined
def opening_row(segments: SegmentParts) -> int:
    """Where the scores of the first segment's label start. Those of the last one's follow."""
    return segments.n_labels * segments.stride


@inlined
def span_row(segments: SegmentParts, stop: int, length: int) -> int:
    """Where a span's row starts within SPANS."""
    short = min(stop - 1, segments.max_length)
    before = short * (short + 1) // 2 + (stop - 1 - short) * segments.max_length
    return (before + length - 1) * segments.stride


@inlined
def segment_stop(output: Ints, start: int, n_tokens: int) -> int:
    stop = start + 1
    while stop < n_tokens and not output[stop] & OPENS:
        stop += 1
    return stop
