"""Arithmetic on weights, so that each algorithm over trees is written once.

`mode` says whether numbers are weights, or their logarithms, summed or maximised.
"""

import math

from structlearn._kernels.compiling import inlined

PLAIN, LOG, MAX = 0, 1, 2


@inlined
def zero(mode: int) -> float:
    return 0.0 if mode == PLAIN else -math.inf


@inlined
def one(mode: int) -> float:
    return 1.0 if mode == PLAIN else 0.0


@inlined
def times(mode: int, left: float, right: float) -> float:
    return left * right if mode == PLAIN else left + right


@inlined
def inverse(mode: int, value: float) -> float:
    return 1 / value if mode == PLAIN else -value


@inlined
def plus(mode: int, left: float, right: float) -> float:
    if mode == PLAIN:
        return left + right
    high, low = max(left, right), min(left, right)
    # Beyond 40 the smaller term is lost in rounding.
    return high + math.log1p(math.exp(low - high)) if mode == LOG and low > high - 40 else high


@inlined
def to_plain(mode: int, value: float) -> float:
    return value if mode == PLAIN else math.exp(value)


@inlined
def to_log(mode: int, value: float) -> float:
    return math.log(value) if mode == PLAIN else value
