"""Sums over projective trees with one root, by Eisner's (1996) spans, in O(words^3).

`weights` is [dependent, head], with each word's arc from the root on the diagonal. Three tables,
all [head, other end], hold the weight of a span: `whole` if the head's descendants on that side
end there, `arc` if the other end is its dependent, and `halves` likewise but without that arc.
"""

import math

from structlearn._arrays import Floats
from structlearn._kernels.compiling import inlined
from structlearn.structures.tree.semiring import LEAST_PLAIN_LOG


@inlined
def inside(n: int, weights: Floats, work: Floats) -> float:
    """Fill the tables, and return the weight of all trees."""
    whole, arc, halves = work, work[n * n :], work[2 * n * n :]
    for word in range(n):
        whole[word * n + word] = 1.0
    for width in range(1, n):
        for left in range(n - width):
            right, joined = left + width, 0.0
            for cut in range(left, right):
                joined += whole[left * n + cut] * whole[right * n + cut + 1]
            for head, end in ((left, right), (right, left)):
                halves[head * n + end] = joined
                arc[head * n + end] = joined * weights[end * n + head]
                total, first = 0.0, left + (head == left)
                for last in range(first, first + width):
                    total += arc[head * n + last] * whole[last * n + end]
                whole[head * n + end] = total
    total = 0.0
    for root in range(n):
        total += weights[root * n + root] * (whole[root * n] * whole[root * n + n - 1])
    return total


@inlined
def inside_outside(n: int, weights: Floats, marginals: Floats, work: Floats) -> float:
    """Write each arc's probability, and return log Z, or -infinity if weights cannot hold it."""
    total = inside(n, weights, work)
    if not math.log(total) > LEAST_PLAIN_LOG:
        return -math.inf
    whole, arc, halves = work, work[n * n :], work[2 * n * n :]
    # The derivatives of log Z in the entries of `whole` and `arc`.
    by_whole, by_arc = work[3 * n * n :], work[4 * n * n :]
    for at in range(2 * n * n):
        by_whole[at] = 0.0
    for root in range(n):
        share = weights[root * n + root] / total
        _pass_back(share, whole, by_whole, root * n, whole, by_whole, root * n + n - 1)
        marginals[root * n + root] = share * (whole[root * n] * whole[root * n + n - 1])
    for width in range(n - 1, 0, -1):
        for left in range(n - width):
            right, by_joined = left + width, 0.0
            for head, end in ((left, right), (right, left)):
                share, first = by_whole[head * n + end], left + (head == left)
                for last in range(first, first + width):
                    _pass_back(share, arc, by_arc, head * n + last, whole, by_whole, last * n + end)
                share = by_arc[head * n + end] * weights[end * n + head]
                by_joined += share
                marginals[end * n + head] = share * halves[head * n + end]
            for cut in range(left, right):
                at, other = left * n + cut, right * n + cut + 1
                _pass_back(by_joined, whole, by_whole, at, whole, by_whole, other)
    return math.log(total)


@inlined
def _pass_back(
    share: float,
    first: Floats,
    by_first: Floats,
    at: int,
    second: Floats,
    by_second: Floats,
    other: int,
) -> None:
    """The chain rule for the product of first[at] and second[other]."""
    by_first[at] += share * second[other]
    by_second[other] += share * first[at]
