"""The best labelling of a chain."""

import math

from structlearn._kernels.arrays import LANES, Floats, Ints
from structlearn._kernels.compiling import inlined
from structlearn._kernels.lanes import load, maximum, splat, store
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
        for column in range(0, stride, LANES):
            # Two maxima, over the even and the odd labels, halve the chain of dependencies.
            even = odd = splat(-math.inf)
            for pair in range(0, n_labels, 2):
                other = min(pair + 1, n_labels - 1)
                into_even = load(transitions, pair * stride + column)
                into_odd = load(transitions, other * stride + column)
                even = maximum(even, splat(best[row - stride + pair]) + into_even)
                odd = maximum(odd, splat(best[row - stride + other]) + into_odd)
            store(best, row + column, maximum(even, odd) + load(labels, row + column))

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
