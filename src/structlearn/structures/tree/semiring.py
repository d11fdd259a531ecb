"""Arithmetic on weights, so that the sum over crossing trees is written once.

`mode` says whether numbers are weights, or their logarithms.
"""

import math

from structlearn._kernels.compiling import inlined

PLAIN, LOG = 0, 1
LEAST_PLAIN_LOG = -230.0
"""With log Z above this, and weights of at most 1, whatever underflows is too small to matter."""


@inlined
def zero(mode: int) -> float:
    return 0.0 if mode == PLAIN else -math.inf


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
    return high + math.log1p(math.exp(low - high)) if low > high - 40 else high


@inlined
def to_plain(mode: int, value: float) -> float:
    return value if mode == PLAIN else math.exp(value)


@inlined
def to_log(mode: int, value: float) -> float:
    return math.log(value) if mode == PLAIN else value
