"""All the ways to nest spans within each stretch of up to `max_length` tokens.

    own[s, e]      = best or sum over labels of the scores of the span, its first and its last token
    interior[s, e] = best or sum over s < m < e of (run[s, m] + piece[m, e]), and 0 for one token
    run[s, e]      = interior[s, e] + best or sum of (own[s, e], 0): anything over s..e
    piece[s, e]    = interior[s, e] + own[s, e]: one span; but for one token, run[s, e]

The last piece of a stretch is its last child, or a token in no child, so each nesting is derived
once. With each span's interior added to its scores, the outermost spans are a flat segmentation.

All are logarithms, in O(tokens * max_length * (labels + max_length)). A row of `run` has one start
and a row of `piece` one stop, so the terms of an interior lie side by side in both.
"""

import math

from structlearn._arrays import LANES, Floats
from structlearn._kernels.compiling import inlined, kernel
from structlearn._kernels.lanes import highest, load, maximum, splat, store, total
from structlearn._kernels.pauses import EXP, pause
from structlearn._kernels.rows import add_scaled, copy, exponentiate, fill
from structlearn.structures.segments.parts import SegmentParts, span_row, split_parts


class NestedParts(SegmentParts):
    outside: int


@inlined
def row_size(nested: NestedParts, n_tokens: int) -> int:
    """With room for a vector that starts at the last entry."""
    return (min(nested.max_length, n_tokens) + 2 * LANES - 1) & -LANES


@inlined
def split_chart(
    nested: NestedParts, n_tokens: int, n_parts: int, work: Floats
) -> tuple[Floats, Floats, Floats, Floats]:
    """Views of theta with the interiors added, of run and piece, of spare room, and of the rest."""
    table = n_tokens * row_size(nested, n_tokens)
    spare = n_parts + 2 * table
    rest = spare + table + 2 * row_size(nested, n_tokens) + nested.stride
    return work[:n_parts], work[n_parts:spare], work[spare:rest], work[rest:]


@inlined
def label_options(
    nested: NestedParts, n_tokens: int, theta: Floats, start: int, stop: int, options: Floats
) -> None:
    """Write the scores of an inner span's labels."""
    stride = nested.stride
    spans, lasts, firsts, _ = split_parts(nested, n_tokens, theta)
    row = span_row(nested, stop, stop - start)
    for at in range(0, stride, LANES):
        ends = load(firsts, start * stride + at) + load(lasts, (stop - 1) * stride + at)
        store(options, at, load(spans, row + at) + ends + load(nested.longer, at))


@inlined
def split_options(chart: Floats, size: int, start: int, stop: int, options: Floats) -> int:
    """Write an interior's scores by the start of its last piece, and return their padded size."""
    n_splits = stop - start - 1
    pieces = piece_at(chart, size, stop, n_splits)
    for at in range(0, n_splits, LANES):
        store(options, at, load(chart, start * size + at) + load(chart, pieces + at))
    return (n_splits + LANES - 1) & -LANES


@inlined
def piece_at(chart: Floats, size: int, stop: int, length: int) -> int:
    return (len(chart) >> 1) + stop * size - LANES - length


@inlined
def _weigh(options: Floats) -> tuple[float, float]:
    """Replace the options by exp(option - peak), and return the peak and their sum."""
    peak, masses = exponentiate(options, options), splat(0.0)
    for at in range(0, len(options), LANES):
        masses += load(options, at)
    return peak, total(masses)


@inlined
def _reduce(options: Floats, soft: bool) -> float:
    if soft:
        peak, mass = _weigh(options)
        return peak + math.log(mass)
    peaks = splat(-math.inf)
    for at in range(0, len(options), LANES):
        peaks = maximum(peaks, load(options, at))
    return highest(peaks)


@kernel
def fill_chart(nested: NestedParts, n_tokens: int, theta: Floats, soft: bool, work: Floats) -> None:
    """With sums if `soft`, and otherwise with maxima."""
    stride, size = nested.stride, row_size(nested, n_tokens)
    lifted, chart, options, _ = split_chart(nested, n_tokens, len(theta), work)
    spans = split_parts(nested, n_tokens, lifted)[0]
    copy(theta, lifted)
    fill(chart, -math.inf)
    for stop in range(1, n_tokens + 1):
        pause(stop, size * (size + EXP * stride))
        for length in range(1, min(stop, nested.max_length) + 1):
            start, interior = stop - length, 0.0
            if length > 1:
                interior = _reduce(
                    options[: split_options(chart, size, start, stop, options)], soft
                )
            label_options(nested, n_tokens, theta, start, stop, options)
            own = _reduce(options[:stride], soft)
            run = interior + max(own, 0.0) + (math.log(1 + math.exp(-abs(own))) if soft else 0.0)
            chart[start * size + length - 1] = run
            chart[piece_at(chart, size, stop, length)] = interior + own if length > 1 else run
            row = span_row(nested, stop, length)
            for at in range(row, row + stride, LANES):
                store(spans, at, load(spans, at) + splat(interior))


@kernel
def add_inner_marginals(
    nested: NestedParts, n_tokens: int, theta: Floats, mu: Floats, work: Floats
) -> None:
    """Given those of the outermost spans. Each marginal is shared out among its options."""
    stride, size = nested.stride, row_size(nested, n_tokens)
    _, chart, spare, _ = split_chart(nested, n_tokens, len(theta), work)
    spans, lasts, firsts, _ = split_parts(nested, n_tokens, mu)
    as_piece, options = spare[:size], spare[size : 2 * size + stride]
    as_run, labels = spare[2 * size + stride :], options[:stride]
    fill(as_run, 0.0)
    for stop in range(n_tokens, 0, -1):
        pause(stop, size * (size + EXP * stride))
        fill(as_piece, 0.0)
        for length in range(min(stop, nested.max_length), 0, -1):
            start, row = stop - length, span_row(nested, stop, length)
            run, piece = as_run[start * size + length - 1], as_piece[size - LANES - length]
            if length > 1:
                outermost = splat(0.0)
                for at in range(row, row + stride, LANES):
                    outermost += load(spans, at)
                splits = options[: split_options(chart, size, start, stop, options)]
                share = (total(outermost) + run + piece) / max(_weigh(splits)[1], 1.0)
                add_scaled(splits, share, as_run[start * size :])
                add_scaled(splits, share, as_piece[size - LANES - length + 1 :])
            else:
                run, piece = run + piece, 0.0
            label_options(nested, n_tokens, theta, start, stop, labels)
            peak, mass = _weigh(labels)
            share = piece / max(mass, 1.0) + run / (mass + math.exp(-peak))
            add_scaled(labels, share, spans[row:])
            add_scaled(labels, share, firsts[start * stride :])
            add_scaled(labels, share, lasts[(stop - 1) * stride :])
