"""The semi-Markov recursion (Sarawagi and Cohen, 2004), for maxima, sums and marginals.

    opened[s, j] = firsts[s, j] + best or sum over i of (closed[s - 1, i] + transitions[i, j])
    closed[e, j] = best or sum over s of (opened[s, j] + the rest of the score of s..e as j)

Both are logarithms, in O(tokens * labels * (labels + max_length)). Segments of different lengths
have scores on very different scales, so rescaled probabilities would often leave their range.
"""

import math

from structlearn._arrays import LANES, Floats
from structlearn._kernels.compiling import inlined, kernel
from structlearn._kernels.lanes import exp, load, maximum, splat, store, total, where_greater
from structlearn._kernels.pauses import pause
from structlearn._kernels.rows import LOG_FLOOR, add_scaled, copy, exponentiate, fill
from structlearn.structures.segments.parts import SegmentParts, opening_row, span_row, split_parts

_LOWEST = -1e300
"""Stands for the peak of options that are all barred, since infinity less itself is NaN."""


@inlined
def split_work(
    segments: SegmentParts, n_tokens: int, work: Floats
) -> tuple[Floats, Floats, Floats, Floats]:
    """Views of opened, closed, rows of options, and the rest, which is two rows or more."""
    strip = n_tokens * segments.stride
    n_options = max(segments.n_labels, min(segments.max_length, n_tokens))
    rest = 2 * strip + n_options * segments.stride
    return work[:strip], work[strip : 2 * strip], work[2 * strip : rest], work[rest:]


@kernel
def forward(segments: SegmentParts, n_tokens: int, theta: Floats, soft: bool, work: Floats) -> None:
    """Fill opened and closed, with sums if `soft` and otherwise with maxima."""
    stride = segments.stride
    firsts = split_parts(segments, n_tokens, theta)[2]
    opened, closed, options, masses = split_work(segments, n_tokens, work)
    for token in range(n_tokens):
        pause(token, 4 * len(options))
        first, end = token * stride, (token + 1) * stride
        if token == 0:
            copy(theta[opening_row(segments) : opening_row(segments) + stride], opened)
        else:
            arrivals = arrival_options(segments, theta, closed[first - stride :], options)
            _reduce(options[:arrivals], segments.n_labels, soft, opened[first:end], masses)
        add_scaled(firsts[first:end], 1.0, opened[first:end])
        lengths = span_options(segments, n_tokens, theta, opened, token + 1, options)
        _reduce(options[:lengths], segments.n_labels, soft, closed[first:end], masses)


@inlined
def arrival_options(segments: SegmentParts, theta: Floats, before: Floats, options: Floats) -> int:
    """Write options[i, j] = before[i] + transitions[i, j], and return their size."""
    stride = segments.stride
    for previous in range(segments.n_labels):
        for at in range(previous * stride, (previous + 1) * stride, LANES):
            store(options, at, splat(before[previous]) + load(theta, at))
    return segments.n_labels * stride


@kernel
def span_options(
    segments: SegmentParts, n_tokens: int, theta: Floats, opened: Floats, stop: int, options: Floats
) -> int:
    """Write the scores [length - 1, label] of prefixes by their last segment; return their size."""
    stride, n_lengths = segments.stride, min(stop, segments.max_length)
    spans, lasts, _, labels = split_parts(segments, n_tokens, theta)
    ending = spans[span_row(segments, stop, 1) :]
    for column in range(0, stride, LANES):
        # A running sum, as differences of prefix sums would not survive a barred label.
        at = (stop - 1) * stride + column
        inside = load(lasts, at)
        for row in range(column, n_lengths * stride, stride):
            inside += load(labels, at)
            store(options, row, load(opened, at) + inside + load(ending, row))
            inside += load(segments.longer, column)
            at -= stride
    return n_lengths * stride


@kernel
def _reduce(options: Floats, n_labels: int, soft: bool, result: Floats, masses: Floats) -> None:
    """Each column's maximum or, if `soft`, the logarithm of its sum of exponentials."""
    if not soft:
        _find_peaks(options, result)
        return
    weigh_columns(options, result, masses)
    for label in range(n_labels):
        result[label] += math.log(masses[label])


@inlined
def _find_peaks(options: Floats, peaks: Floats) -> None:
    for column in range(0, len(peaks), LANES):
        peak = splat(-math.inf)
        for at in range(column, len(options), len(peaks)):
            peak = maximum(peak, load(options, at))
        store(peaks, column, peak)


@kernel
def weigh_columns(options: Floats, peaks: Floats, masses: Floats) -> None:
    """Replace each option by exp(option - its column's peak), and sum the columns."""
    _find_peaks(options, peaks)
    floor, zero = splat(LOG_FLOOR), splat(0.0)
    for column in range(0, len(peaks), LANES):
        peak, mass = maximum(load(peaks, column), splat(_LOWEST)), zero
        for at in range(column, len(options), len(peaks)):
            gap = load(options, at) - peak
            factor = where_greater(gap, floor, exp(maximum(gap, floor)), zero)
            store(options, at, factor)
            mass += factor
        store(masses, column, mass)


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
    """The way back shares each marginal out among the options that led to it.

    So the marginals sum to 1 however large the scores are.
    """
    stride, opening = segments.stride, opening_row(segments)
    _, lasts, firsts, _ = split_parts(segments, n_tokens, mu)
    fill(mu, 0.0)
    final = mu[opening + stride : opening + 2 * stride]
    log_partition = sum_prefixes(segments, n_tokens, theta, final, work)
    copy(final, lasts[(n_tokens - 1) * stride :])
    for stop in range(n_tokens, 0, -1):
        pause(stop, 4 * (segments.n_labels + min(stop, segments.max_length)) * stride)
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
    ending = spans[span_row(segments, stop, 1) :]
    size = span_options(segments, n_tokens, theta, opened, stop, ending)
    weigh_columns(ending[:size], rest[:stride], rest[stride:])
    for column in range(0, stride, LANES):
        scale = load(lasts, last + column) / maximum(load(rest, stride + column), splat(1.0))
        covering = splat(0.0)
        for row in range(size - stride, -1, -stride):
            share, at = scale * load(ending, row + column), last - row + column
            covering += share
            store(ending, row + column, share)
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
