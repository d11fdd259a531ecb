"""Projective trees with one root, by Eisner's (1996) spans, in O(words^3).

`weights` is [dependent, head], with each word's arc from the root on the diagonal. Three tables,
all [head, other end], hold the weight of a span: `whole` if the head's descendants on that side
end there, `arc` if the other end is its dependent, and `halves` likewise but without that arc.
"""

from structlearn._arrays import Floats
from structlearn._kernels.compiling import inlined
from structlearn.structures.tree.semiring import (
    MAX,
    inverse,
    one,
    plus,
    times,
    to_log,
    to_plain,
    zero,
)


@inlined
def inside(mode: int, n: int, weights: Floats, work: Floats) -> float:
    """Fill the tables, and return the weight of all trees."""
    whole, arc, halves = work, work[n * n :], work[2 * n * n :]
    for word in range(n):
        whole[word * n + word] = one(mode)
    for width in range(1, n):
        for left in range(n - width):
            right, joined = left + width, zero(mode)
            for cut in range(left, right):
                pair = times(mode, whole[left * n + cut], whole[right * n + cut + 1])
                joined = plus(mode, joined, pair)
            for head, end in ((left, right), (right, left)):
                halves[head * n + end] = joined
                arc[head * n + end] = times(mode, joined, weights[end * n + head])
                total, first = zero(mode), left + (head == left)
                for last in range(first, first + width):
                    pair = times(mode, arc[head * n + last], whole[last * n + end])
                    total = plus(mode, total, pair)
                whole[head * n + end] = total
    total = zero(mode)
    for root in range(n):
        total = plus(mode, total, _under_root(mode, n, weights, whole, root))
    return total


@inlined
def _under_root(mode: int, n: int, weights: Floats, whole: Floats, root: int) -> float:
    sides = times(mode, whole[root * n], whole[root * n + n - 1])
    return times(mode, weights[root * n + root], sides)


@inlined
def inside_outside(mode: int, n: int, weights: Floats, marginals: Floats, work: Floats) -> float:
    """Write each arc's probability, and return log Z."""
    total = inside(mode, n, weights, work)
    if total == zero(mode):
        return to_log(mode, total)
    whole, arc, halves = work, work[n * n :], work[2 * n * n :]
    # The derivatives of log Z in the entries of `whole` and `arc`.
    by_whole, by_arc = work[3 * n * n :], work[4 * n * n :]
    for at in range(2 * n * n):
        by_whole[at] = zero(mode)
    for root in range(n):
        share = times(mode, weights[root * n + root], inverse(mode, total))
        _pass_back(mode, share, whole, by_whole, root * n, whole, by_whole, root * n + n - 1)
        sides = times(mode, whole[root * n], whole[root * n + n - 1])
        marginals[root * n + root] = to_plain(mode, times(mode, share, sides))
    for width in range(n - 1, 0, -1):
        for left in range(n - width):
            right, by_joined = left + width, zero(mode)
            for head, end in ((left, right), (right, left)):
                share, first = by_whole[head * n + end], left + (head == left)
                for last in range(first, first + width):
                    _pass_back(
                        mode, share, arc, by_arc, head * n + last, whole, by_whole, last * n + end
                    )
                share = times(mode, by_arc[head * n + end], weights[end * n + head])
                by_joined = plus(mode, by_joined, share)
                marginals[end * n + head] = to_plain(
                    mode, times(mode, share, halves[head * n + end])
                )
            for cut in range(left, right):
                at, other = left * n + cut, right * n + cut + 1
                _pass_back(mode, by_joined, whole, by_whole, at, whole, by_whole, other)
    return to_log(mode, total)


@inlined
def _pass_back(
    mode: int,
    share: float,
    first: Floats,
    by_first: Floats,
    at: int,
    second: Floats,
    by_second: Floats,
    other: int,
) -> None:
    """The chain rule for the product of first[at] and second[other]."""
    by_first[at] = plus(mode, by_first[at], times(mode, share, second[other]))
    by_second[other] = plus(mode, by_second[other], times(mode, share, first[at]))


@inlined
def best_projective(n: int, scores: Floats, heads: Floats, work: Floats) -> float:
    """Write each word's head, the word itself for the root, and return the tree's score."""
    best = inside(MAX, n, scores, work)
    whole, arc = work, work[n * n :]
    uses_whole, uses_arc = work[3 * n * n :], work[4 * n * n :]
    for at in range(2 * n * n):
        uses_whole[at] = 0
    root = 0
    for word in range(1, n):
        if _under_root(MAX, n, scores, whole, word) > _under_root(MAX, n, scores, whole, root):
            root = word
    heads[root] = root
    uses_whole[root * n] = uses_whole[root * n + n - 1] = 1
    for width in range(n - 1, 0, -1):
        for left in range(n - width):
            right = left + width
            for head, end in ((left, right), (right, left)):
                if uses_whole[head * n + end]:
                    first = left + (head == left)
                    last = first + _best_pair(
                        arc[head * n + first :], whole[first * n + end :], n, width
                    )
                    uses_arc[head * n + last] = uses_whole[last * n + end] = 1
                if uses_arc[head * n + end]:
                    heads[end] = head
                    cut = left + _best_pair(
                        whole[left * n + left :], whole[right * n + left + 1 :], 1, width
                    )
                    uses_whole[left * n + cut] = uses_whole[right * n + cut + 1] = 1
    return best


@inlined
def _best_pair(first: Floats, second: Floats, step: int, count: int) -> int:
    best = 0
    for at in range(1, count):
        if first[at] + second[at * step] > first[best] + second[best * step]:
            best = at
    return best
