"""Eisner's spans in log space, for maxima and for sums that plain weights cannot hold.

The tables `whole` and `arc` are those of `eisner`, and `ending` is `whole` transposed, so that
the options of a span are the sum of two contiguous rows. A tree is 2 * words - 1 *decisions*: its
root, the last dependent in each whole span, and the cut under each arc. It has no other derivation.
"""

import math

from structlearn._arrays import LANES, Floats
from structlearn._kernels.compiling import inlined, kernel
from structlearn._kernels.lanes import load, splat, total
from structlearn._kernels.pauses import pause
from structlearn._kernels.rows import exponentiate
from structlearn.structures.base import first_peak

_ROOT, _WHOLE, _ARC = range(3)
_NEGLIGIBLE = 1e-30
"""A span less likely than this passes nothing on."""


def chart_size(n: int) -> int:
    return 6 * n * n + 7 * n + 2 * LANES


@inlined
def _split(n: int, chart: Floats) -> tuple[Floats, Floats, Floats]:
    """The options, a stack of decisions, and the tables: whole, ending, arc and their chances."""
    return chart[: n + LANES], chart[n + LANES :], chart[7 * n + 2 * LANES :]


@inlined
def _operands(n: int, kind: int, head: int, end: int) -> tuple[int, int]:
    """Where in the tables the two rows start whose sum is a span's options."""
    left, right = min(head, end), max(head, end)
    if kind == _ARC:
        return left * n + left, right * n + left + 1
    first = left + (head == left)
    return (2 * n + head) * n + first, (n + end) * n + first


@inlined
def _span_options(n: int, kind: int, head: int, end: int, chart: Floats) -> int:
    """Write them at the chart's start, and return how many."""
    options, _, tables = _split(n, chart)
    first, second = _operands(n, kind, head, end)
    for at in range(abs(head - end)):
        options[at] = tables[first + at] + tables[second + at]
    return abs(head - end)


@inlined
def _root_options(n: int, scores: Floats, chart: Floats) -> int:
    options, _, whole = _split(n, chart)
    for root in range(n):
        options[root] = scores[root * n + root] + (whole[root * n] + whole[root * n + n - 1])
    return n


@kernel
def weigh(count: int, chart: Floats) -> tuple[float, float]:
    """Replace the options by exp(option - peak), and return the peak and their sum."""
    options, masses = chart[: (count + LANES - 1) & -LANES], splat(0.0)
    for at in range(count, len(options)):
        options[at] = -math.inf
    peak = exponentiate(options, options)
    for at in range(0, len(options), LANES):
        masses += load(options, at)
    return peak, total(masses)


@inlined
def _reduce(n: int, kind: int, head: int, end: int, soft: bool, chart: Floats) -> float:
    if soft:
        peak, mass = weigh(_span_options(n, kind, head, end, chart), chart)
        return peak + math.log(mass)
    tables, (first, second), peak = _split(n, chart)[2], _operands(n, kind, head, end), -math.inf
    for at in range(abs(head - end)):
        peak = max(peak, tables[first + at] + tables[second + at])
    return peak


@kernel
def fill_chart(n: int, scores: Floats, soft: bool, chart: Floats) -> float:
    """With sums if `soft`, and otherwise with maxima. Returns log Z, or the best score."""
    whole = _split(n, chart)[2]
    ending, arc = whole[n * n :], whole[2 * n * n :]
    for word in range(n):
        whole[word * n + word] = ending[word * n + word] = 0.0
    for width in range(1, n):
        pause(width, 4 * n * n)
        for left in range(n - width):
            joined = _reduce(n, _ARC, left, left + width, soft, chart)
            for head, end in ((left, left + width), (left + width, left)):
                arc[head * n + end] = joined + scores[end * n + head]
                value = _reduce(n, _WHOLE, head, end, soft, chart)
                whole[head * n + end] = ending[end * n + head] = value
    options = chart[: _root_options(n, scores, chart)]
    if not soft:
        return options[first_peak(options)]
    peak, mass = weigh(n, chart)
    return peak + math.log(mass)


@inlined
def log_marginals(n: int, scores: Floats, marginals: Floats, chart: Floats) -> float:
    """The way back shares each span's probability out among its options. Returns log Z."""
    log_partition = fill_chart(n, scores, True, chart)
    if log_partition == -math.inf:
        return log_partition
    chances = _split(n, chart)[2][3 * n * n :]
    for at in range(3 * n * n):
        chances[at] = 0.0
    mass = weigh(_root_options(n, scores, chart), chart)[1]
    for root in range(n):
        marginals[root * n + root] = chart[root] / mass
        chances[root * n] = chances[root * n + n - 1] = chart[root] / mass
    for width in range(n - 1, 0, -1):
        pause(width, 4 * n * n)
        for left in range(n - width):
            right = left + width
            for head, end in ((left, right), (right, left)):
                chance = chances[head * n + end] + chances[(n + end) * n + head]
                _share_out(n, _WHOLE, head, end, chance, chart)
                marginals[end * n + head] = chances[(2 * n + head) * n + end]
            chance = marginals[left * n + right] + marginals[right * n + left]
            _share_out(n, _ARC, left, right, chance, chart)
    return log_partition


@inlined
def _share_out(n: int, kind: int, head: int, end: int, chance: float, chart: Floats) -> None:
    if chance > _NEGLIGIBLE:
        chances, (first, second) = _split(n, chart)[2][3 * n * n :], _operands(n, kind, head, end)
        scale = chance / weigh(_span_options(n, kind, head, end, chart), chart)[1]
        for at in range(abs(head - end)):
            chances[first + at] += scale * chart[at]
            chances[second + at] += scale * chart[at]


@inlined
def begin_tree(n: int, chart: Floats) -> int:
    """Start reading a tree off the chart, and return the number of decisions to make."""
    stack = _split(n, chart)[1]
    stack[0], stack[3] = 1, _ROOT
    return 2 * n - 1


@kernel
def score_options(n: int, scores: Floats, chart: Floats) -> int:
    """Write the options of the next decision at the chart's start, and return how many."""
    stack = _split(n, chart)[1]
    top = stack[3 * int(stack[0]) :]
    if top[0] == _ROOT:
        return _root_options(n, scores, chart)
    return _span_options(n, int(top[0]), int(top[1]), int(top[2]), chart)


@kernel
def decide(n: int, choice: int, heads: Floats, chart: Floats) -> None:
    """Take that option of the next decision. The root's head is the word itself."""
    stack = _split(n, chart)[1]
    top = stack[3 * int(stack[0]) :]
    stack[0] -= 1
    if top[0] == _ROOT:
        heads[choice] = choice
        _postpone(stack, _WHOLE, choice, 0)
        _postpone(stack, _WHOLE, choice, n - 1)
        return
    head, end = int(top[1]), int(top[2])
    left, right = min(head, end), max(head, end)
    if top[0] == _WHOLE:
        last = left + (head == left) + choice
        heads[last] = head
        _postpone(stack, _ARC, head, last)
        _postpone(stack, _WHOLE, last, end)
    else:
        _postpone(stack, _WHOLE, left, left + choice)
        _postpone(stack, _WHOLE, right, left + choice + 1)


@inlined
def _postpone(stack: Floats, kind: int, head: int, end: int) -> None:
    if head != end:
        stack[0] += 1
        top = stack[3 * int(stack[0]) :]
        top[0], top[1], top[2] = kind, head, end
