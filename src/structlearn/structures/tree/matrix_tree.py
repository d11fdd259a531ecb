"""Sums over trees with one root, whose arcs may cross: the matrix-tree theorem, in O(words^3).

The determinant is found by removing one word at a time, and rerouting the paths through it. Each
pivot is a sum of weights (Grassmann, Taksar and Heyman, 1985), so nothing cancels, and the same
steps work on logarithms. Leaving the root out of all pivots but the last allows only one root.
"""

import math

from structlearn._arrays import Floats
from structlearn._kernels.compiling import inlined
from structlearn._kernels.pauses import EXP, pause
from structlearn.structures.tree.semiring import (
    LEAST_PLAIN_LOG,
    LOG,
    PLAIN,
    inverse,
    plus,
    times,
    to_log,
    to_plain,
    zero,
)


@inlined
def matrix_tree(mode: int, n: int, weights: Floats, marginals: Floats, work: Floats) -> float:
    """Write each arc's probability, and return log Z, or -infinity if `mode` cannot hold it.

    `weights` is [dependent, head], with each word's arc from the root on the diagonal.
    """
    graph, slopes, pivots, order = work, work[n * n :], work[2 * n * n :], work[2 * n * n + n :]
    for word in range(n):
        order[word] = word
    for at in range(n * n):
        graph[at] = weights[at]
    log_partition = 0.0
    for word in range(n - 1, 0, -1):
        pause(word, EXP * n * n)
        pivot = _sum(mode, graph[word * n : word * n + word])
        if pivot == zero(mode):  # Only the root can be its head, so it must be left until last.
            _swap_with_first(n, word, graph, order)
            pivot = _sum(mode, graph[word * n : word * n + word])
        log_partition += to_log(mode, pivot)
        if not log_partition > (LEAST_PLAIN_LOG if mode == PLAIN else -math.inf):
            return -math.inf
        pivots[word] = pivot
        _remove(mode, n, word, inverse(mode, pivot), graph)
    if graph[0] == zero(mode):
        return -math.inf
    slopes[0] = inverse(mode, graph[0])
    for word in range(1, n):
        pause(word, EXP * n * n)
        _restore(mode, n, word, inverse(mode, pivots[word]), graph, slopes)
    for word in range(n):
        for head in range(n):
            at = int(order[word]) * n + int(order[head])
            marginals[at] = to_plain(mode, times(mode, slopes[word * n + head], weights[at]))
    return log_partition + to_log(mode, graph[0])


@inlined
def _sum(mode: int, values: Floats) -> float:
    total = zero(mode)
    for at in range(len(values)):
        total = plus(mode, total, values[at])
    return total


@inlined
def _swap_with_first(n: int, word: int, graph: Floats, order: Floats) -> None:
    order[0], order[word] = order[word], order[0]
    for other in range(n):
        graph[other], graph[word * n + other] = graph[word * n + other], graph[other]
    for row in range(0, n * n, n):
        graph[row], graph[row + word] = graph[row + word], graph[row]


@inlined
def _remove(mode: int, n: int, word: int, per_pivot: float, graph: Floats) -> None:
    """Each earlier word gains the heads of `word`, in proportion to its own arc from `word`."""
    arcs = graph[word * n :]
    for dependent in range(word):
        row = graph[dependent * n :]
        share, from_root = times(mode, row[word], per_pivot), row[dependent]
        for head in range(word):
            row[head] = plus(mode, row[head], times(mode, share, arcs[head]))
        row[dependent] = plus(mode, from_root, times(mode, share, arcs[word]))


@inlined
def _restore(mode: int, n: int, word: int, per_pivot: float, graph: Floats, slopes: Floats) -> None:
    """Extend the derivatives of log Z in the weights to the arcs of `word`: `_remove` backwards."""
    arcs, arc_slopes, n_dependents = graph[word * n :], slopes[word * n :], 0.0
    for head in range(word + 1):
        arc_slopes[head] = zero(mode)
    for dependent in range(word):
        row, arc, slope = slopes[dependent * n :], graph[dependent * n + word], zero(mode)
        for other in range(word):
            head = word if other == dependent else other
            slope = plus(mode, slope, times(mode, row[other], arcs[head]))
            arc_slopes[head] = plus(mode, arc_slopes[head], times(mode, row[other], arc))
        row[word] = times(mode, slope, per_pivot)
        n_dependents += to_plain(mode, times(mode, row[word], arc))
    for head in range(word):
        # The pivot's own derivative. This is the one subtraction, and it is between counts.
        through = arc_slopes[head]
        if mode == PLAIN or through < 40:
            through = max(to_plain(mode, through) + 1 - n_dependents, 0.0)
            through = math.log(through) if mode == LOG else through
        arc_slopes[head] = times(mode, through, per_pivot)
    arc_slopes[word] = times(mode, arc_slopes[word], per_pivot)
