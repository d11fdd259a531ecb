"""The chart's sums as plain numbers, not logarithms: a product for each split, not an exponential.

Every interior is at least 1, for having no span, so only overflow can make them inexact.
"""

import math

from structlearn._arrays import LANES, Floats
from structlearn._kernels.compiling import inlined, kernel
from structlearn._kernels.lanes import (
    exp,
    load,
    maximum,
    minimum,
    splat,
    store,
    total,
    where_greater,
)
from structlearn._kernels.pauses import EXP, pause
from structlearn._kernels.rows import add_scaled, copy, fill
from structlearn.structures.nested.chart import (
    NestedParts,
    label_options,
    piece_at,
    row_size,
    split_chart,
)
from structlearn.structures.segments.parts import span_row, split_parts

_LARGEST = 1e100
_EXTREME = 300.0
"""e to this power is too large, and its inverse is negligible even beside the largest mass."""


@inlined
def _exponentiate(labels: Floats) -> float:
    masses, floor = splat(0.0), splat(-_EXTREME)
    for at in range(0, len(labels), LANES):
        score = load(labels, at)
        mass = exp(minimum(maximum(score, floor), splat(_EXTREME)))
        mass = where_greater(score, floor, mass, splat(0.0))
        store(labels, at, mass)
        masses += mass
    return total(masses)


@kernel
def fill_masses(nested: NestedParts, n_tokens: int, theta: Floats, work: Floats) -> bool:
    """Like `fill_chart`, but gives up and returns False if a mass is too large."""
    stride, size = nested.stride, row_size(nested, n_tokens)
    lifted, chart, spare, _ = split_chart(nested, n_tokens, len(theta), work)
    spans, owns, labels = split_parts(nested, n_tokens, lifted)[0], spare[:size], spare[size:]
    copy(theta, lifted)
    fill(chart, 0.0)
    for stop in range(1, n_tokens + 1):
        pause(stop, size * (size + EXP * stride))
        longest = min(stop, nested.max_length)
        # Each interior waits for the one before, so the slow functions have loops of their own.
        for length in range(1, longest + 1):
            label_options(nested, n_tokens, theta, stop - length, stop, labels)
            owns[length] = _exponentiate(labels[:stride])
        for length in range(1, longest + 1):
            runs, piece = (stop - length) * size, piece_at(chart, size, stop, length)
            products = splat(0.0)
            for at in range(0, length - 1, LANES):
                products += load(chart, runs + at) * load(chart, piece + 1 + at)
            interior = total(products) if length > 1 else 1.0
            chart[runs + length - 1] = run = interior * (1 + owns[length])
            if not run < _LARGEST:
                return False
            chart[piece] = interior * owns[length] if length > 1 else run
            owns[length] = interior
        for length in range(2, longest + 1):
            row, lift = span_row(nested, stop, length), splat(math.log(owns[length]))
            for at in range(row, row + stride, LANES):
                store(spans, at, load(spans, at) + lift)
    return True


@kernel
def add_inner_masses(
    nested: NestedParts, n_tokens: int, theta: Floats, mu: Floats, work: Floats
) -> None:
    """Like `add_inner_marginals`, by the derivatives of log Z in each run and each piece."""
    stride, size = nested.stride, row_size(nested, n_tokens)
    _, chart, spare, _ = split_chart(nested, n_tokens, len(theta), work)
    spans, lasts, firsts, _ = split_parts(nested, n_tokens, mu)
    by_piece, labels, by_run = spare[:size], spare[size : size + stride], spare[2 * size + stride :]
    fill(by_run, 0.0)
    for stop in range(n_tokens, 0, -1):
        pause(stop, size * (size + EXP * stride))
        fill(by_piece, 0.0)
        for length in range(min(stop, nested.max_length), 0, -1):
            start, row = stop - length, span_row(nested, stop, length)
            runs, place = start * size, size - LANES - length
            label_options(nested, n_tokens, theta, start, stop, labels)
            own = _exponentiate(labels)
            interior = chart[runs + length - 1] / (1 + own)
            by_both, outermost = by_run[runs + length - 1] + by_piece[place], splat(0.0)
            for at in range(row, row + stride, LANES):
                outermost += load(spans, at)
            direct = total(outermost) / interior + by_run[runs + length - 1]
            by_interior, pieces = splat(direct + by_both * own), piece_at(chart, size, stop, length)
            for at in range(0, length - 1, LANES):
                run, piece = load(chart, runs + at), load(chart, pieces + 1 + at)
                store(by_run, runs + at, load(by_run, runs + at) + by_interior * piece)
                store(by_piece, place + 1 + at, load(by_piece, place + 1 + at) + by_interior * run)
            add_scaled(labels, by_both * interior, spans[row:])
            add_scaled(labels, by_both * interior, firsts[start * stride :])
            add_scaled(labels, by_both * interior, lasts[(stop - 1) * stride :])
