"""Operations on padded rows, whose lengths are multiples of the vector width."""

import math

from structlearn._arrays import LANES, Floats
from structlearn._kernels.compiling import inlined
from structlearn._kernels.lanes import (
    any_nonzero,
    exp,
    highest,
    load,
    maximum,
    splat,
    store,
    total,
    where_greater,
)

LOG_FLOOR = -230.0
"""`exponentiate` gives no less than e to this power, about 1e-100, so products cannot underflow."""


@inlined
def fill(row: Floats, value: float) -> None:
    for at in range(0, len(row), LANES):
        store(row, at, splat(value))


@inlined
def copy(source: Floats, target: Floats) -> None:
    for at in range(0, len(source), LANES):
        store(target, at, load(source, at))


@inlined
def add_scaled(source: Floats, scale: float, target: Floats) -> None:
    for at in range(0, len(source), LANES):
        store(target, at, load(target, at) + splat(scale) * load(source, at))


@inlined
def dot(first: Floats, second: Floats) -> float:
    products = splat(0.0)
    for at in range(0, len(first), LANES):
        products += load(first, at) * load(second, at)
    return total(products)


@inlined
def is_zero(row: Floats) -> bool:
    at = 0
    while at < len(row) and not any_nonzero(load(row, at)):
        at += LANES
    return at == len(row)


@inlined
def exponentiate(scores: Floats, factors: Floats) -> float:
    """Set factors = exp(scores - peak), 0 where barred, and return the peak score."""
    barred = splat(-math.inf)
    peaks = barred
    for at in range(0, len(scores), LANES):
        peaks = maximum(peaks, load(scores, at))
    peak = highest(peaks)
    for at in range(0, len(scores), LANES):
        score = load(scores, at)
        factor = exp(maximum(score - splat(peak), splat(LOG_FLOOR)))
        store(factors, at, where_greater(score, barred, factor, splat(0.0)))
    return peak


@inlined
def log_sum_exp(row: Floats) -> float:
    top, mass = -math.inf, 0.0
    for value in row:
        top = max(top, value)
    for value in row:
        mass += math.exp(value - top) if value > -math.inf else 0.0
    return top + math.log(mass)


@inlined
def add_combination(
    amounts: Floats, step: int, count: int, matrix: Floats, scale: float, row: Floats
) -> None:
    """row += scale * sum over i < count of amounts[i * step] * matrix[i], a row of equal length.

    Four matrix rows at a time: that streams through a large matrix, and hides latency in a small.
    """
    width = len(row)
    whole = count & ~3
    for i in range(0, whole, 4):
        first, second = splat(amounts[i * step]), splat(amounts[(i + 1) * step])
        third, fourth = splat(amounts[(i + 2) * step]), splat(amounts[(i + 3) * step])
        for column in range(0, width, LANES):
            at = i * width + column
            terms = first * load(matrix, at) + second * load(matrix, at + width)
            terms += third * load(matrix, at + 2 * width) + fourth * load(matrix, at + 3 * width)
            store(row, column, load(row, column) + splat(scale) * terms)
    for i in range(whole, count):
        amount = splat(scale * amounts[i * step])
        for column in range(0, width, LANES):
            store(row, column, load(row, column) + amount * load(matrix, i * width + column))
