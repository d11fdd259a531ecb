"""The marginals of a segmentation's parts.

The way back shares each marginal out among the options that led to it, so that the marginals
sum to 1 however many digits the scores have used up.
"""

import math

from structlearn._arrays import LANES, Floats
from structlearn._kernels.compiling import inlined
from structlearn._kernels.lanes import load, maximum, splat, store, total
from structlearn._kernels.rows import add_scaled, copy, exponentiate, fill
from structlearn.structures.segments.forward import (
    arrival_options,
    forward,
    span_options,
    split_work,
    weigh_columns,
)
from structlearn.structures.segments.parts import SegmentParts, opening_row, span_row, split_parts


@inlined
def sum_prefixes(
    segments: SegmentParts, n_tokens: int, theta: Floats, final: Floats, work: Floats
) -> float:
    """Run the recursion, write the probabilities of the last segment's label, and return log Z."""
    stride = segments.stride
    forward(segments, n_tokens, theta, True, work)
    copy(split_work(segments, n_tokens, work)[1][(n_tokens - 1) * stride :], final)
    closing = opening_row(segments) + stride
    add_scaled(theta[closing : closing + stride], 1.0, final)
    peak, mass = exponentiate(final, final), 0.0
    for label in range(stride):
        mass += final[label]
    for label in range(stride):
        final[label] /= max(mass, 1.0)
    return peak + math.log(mass)


@inlined
def marginals(
    segments: SegmentParts, n_tokens: int, theta: Floats, mu: Floats, work: Floats
) -> float:
    stride, opening = segments.stride, opening_row(segments)
    _, lasts, firsts, _ = split_parts(segments, n_tokens, mu)
    fill(mu, 0.0)
    final = mu[opening + stride : opening + 2 * stride]
    log_partition = sum_prefixes(segments, n_tokens, theta, final, work)
    copy(final, lasts[(n_tokens - 1) * stride :])
    for stop in range(n_tokens, 0, -1):
        _share_among_spans(segments, n_tokens, theta, stop, mu, work)
        if stop > 1:
            _share_among_arrivals(segments, n_tokens, theta, stop - 1, mu, work)
    copy(firsts[:stride], mu[opening:])
    return log_partition


@inlined
def _share_among_spans(
    segments: SegmentParts, n_tokens: int, theta: Floats, stop: int, mu: Floats, work: Floats
) -> None:
    """From the segments that end before `stop`, to their spans, first tokens and labels."""
    stride, last = segments.stride, (stop - 1) * segments.stride
    spans, lasts, firsts, labels = split_parts(segments, n_tokens, mu)
    opened, _, _, rest = split_work(segments, n_tokens, work)
    own = spans[span_row(segments, stop, 1) :]
    size = span_options(segments, n_tokens, theta, opened, stop, own)
    weigh_columns(own[:size], rest[:stride], rest[stride:])
    for column in range(0, stride, LANES):
        scale = load(lasts, last + column) / maximum(load(rest, stride + column), splat(1.0))
        covering = splat(0.0)
        for row in range(size - stride, -1, -stride):
            share, at = scale * load(own, row + column), last - row + column
            covering += share
            store(own, row + column, share)
            store(firsts, at, load(firsts, at) + share)
            store(labels, at, load(labels, at) + covering)


@inlined
def _share_among_arrivals(
    segments: SegmentParts, n_tokens: int, theta: Floats, start: int, mu: Floats, work: Floats
) -> None:
    """From the segments that begin at `start`, to transitions and the segments before them."""
    stride, before = segments.stride, (start - 1) * segments.stride
    _, lasts, firsts, _ = split_parts(segments, n_tokens, mu)
    _, closed, options, rest = split_work(segments, n_tokens, work)
    size = arrival_options(segments, theta, closed[before:], options)
    weigh_columns(options[:size], rest[:stride], rest[stride:])
    for column in range(0, stride, LANES):
        mass = maximum(load(rest, stride + column), splat(1.0))
        store(rest, column, load(firsts, start * stride + column) / mass)
    for previous in range(segments.n_labels):
        leaving = splat(0.0)
        for column in range(0, stride, LANES):
            at = previous * stride + column
            share = load(rest, column) * load(options, at)
            store(mu, at, load(mu, at) + share)
            leaving += share
        lasts[before + previous] = total(leaving)
