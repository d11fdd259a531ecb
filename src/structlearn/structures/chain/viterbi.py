"""The best labelling of a chain."""

import math

from structlearn._kernels.arrays import LANES, Floats, Ints
from structlearn._kernels.compiling import inlined
from structlearn._kernels.lanes import load, maximum, splat, store
from structlearn._kernels.rows import add_scaled, fill
from structlearn.structures.base import Structure
from structlearn.structures.chain.parts import split_parts


@inlined
def viterbi(chain: Structure, n_tokens: int, theta: Floats, output: Ints, best: Floats) -> float:
    """best[t, j] = labels[t, j] + max over i of (best[t - 1, i] + transitions[i, j]).

    No back pointers are kept: finding each again on the way back costs O(labels) a token,
    and leaves the O(labels^2) loop with nothing but vector sums and maxima.
    """
    n_labels, stride = chain.n_labels, chain.stride
    transitions, starts, ends, labels = split_parts(chain, theta)
    for column in range(0, stride, LANES):
        store(best, column, load(starts, column) + load(labels, column))
    for row in range(stride, n_tokens * stride, stride):
        current = best[row : row + stride]
        _max_plus(best[row - stride :], n_labels, transitions, current)
        add_scaled(labels[row : row + stride], 1.0, current)

    score = -math.inf
    onward, step = ends, 1
    for token in range(n_tokens - 1, -1, -1):
        winner, top = 0, -math.inf
        for label in range(n_labels):
            candidate = best[token * stride + label] + onward[label * step]
            if candidate > top:
                winner, top = label, candidate
        output[token] = winner
        if token == n_tokens - 1:
            score = top
        onward, step = transitions[winner:], stride
    return score


@inlined
def _max_plus(scores: Floats, count: int, matrix: Floats, row: Floats) -> None:
    """row = max over i < count of scores[i] + matrix[i], streaming four rows at a time."""
    width, last = len(row), count - 1
    fill(row, -math.inf)
    for a in range(0, count, 4):
        b, c, d = min(a + 1, last), min(a + 2, last), min(a + 3, last)
        first, second = splat(scores[a]), splat(scores[b])
        third, fourth = splat(scores[c]), splat(scores[d])
        for at in range(0, width, LANES):
            top = maximum(
                first + load(matrix, a * width + at), second + load(matrix, b * width + at)
            )
            top = maximum(top, third + load(matrix, c * width + at))
            top = maximum(top, fourth + load(matrix, d * width + at))
            store(row, at, maximum(top, load(row, at)))
