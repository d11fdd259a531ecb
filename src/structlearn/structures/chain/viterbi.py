"""The best labelling of a chain, and the n best."""

import math

from structlearn._arrays import LANES, Floats, Ints
from structlearn._kernels.compiling import inlined
from structlearn._kernels.lanes import load, maximum, splat, store
from structlearn._kernels.pauses import EXP, pause
from structlearn._kernels.rows import add_scaled, copy, fill
from structlearn.structures.candidates import is_empty, offer, reset, take
from structlearn.structures.chain.parts import ChainParts, into, split_parts


@inlined
def viterbi(chain: ChainParts, n_tokens: int, theta: Floats, output: Ints, work: Floats) -> float:
    transitions, _, ends, _ = split_parts(chain, n_tokens, theta)
    best_prefixes(chain, n_tokens, theta, work)
    return trace_back(chain, work, ends, 1, transitions, output[:n_tokens])


@inlined
def best_prefixes(chain: ChainParts, n_tokens: int, theta: Floats, best: Floats) -> None:
    """best[t, j] = labels[t, j] + max over i of (best[t - 1, i] + transitions[i, j]).

    No back pointers are kept: finding each again on the way back costs O(labels) a token,
    and leaves the O(labels^2) loop with nothing but vector sums and maxima.
    """
    stride = chain.stride
    transitions, starts, _, labels = split_parts(chain, n_tokens, theta)
    for token in range(n_tokens):
        pause(token, chain.n_labels * stride)
        row = token * stride
        current = best[row : row + stride]
        if row == 0:
            copy(starts, current)
        else:
            _max_plus(
                best[row - stride :], chain.n_labels, transitions[into(chain, token) :], current
            )
        add_scaled(labels[row : row + stride], 1.0, current)


@inlined
def trace_back(
    chain: ChainParts, best: Floats, onward: Floats, step: int, transitions: Floats, output: Ints
) -> float:
    """Write the best prefix, given the score `onward[label * step]` of what follows its end."""
    score = -math.inf
    for token in range(len(output) - 1, -1, -1):
        winner, top = 0, -math.inf
        for label in range(chain.n_labels):
            candidate = best[token * chain.stride + label] + onward[label * step]
            if candidate > top:
                winner, top = label, candidate
        output[token] = winner
        if token == len(output) - 1:
            score = top
        onward, step = transitions[into(chain, token) + winner :], chain.stride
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


@inlined
def nbest(
    chain: ChainParts, n_tokens: int, theta: Floats, outputs: Ints, scores: Floats, work: Floats
) -> int:
    """Lawler's (1972) partition, in O(tokens * labels * (labels + n log n)) at most.

    Each further output shares a suffix with an earlier one, departs from it at one token, and
    takes the best way from there to the start, whose score Viterbi's table already holds.
    """
    stride, wanted = chain.stride, len(scores)
    transitions, _, ends, _ = split_parts(chain, n_tokens, theta)
    best, heap = work[: n_tokens * stride], work[n_tokens * stride :]
    best_prefixes(chain, n_tokens, theta, best)
    scores[0] = trace_back(chain, best, ends, 1, transitions, outputs[:n_tokens])
    if scores[0] == -math.inf:
        return 0
    reset(heap, wanted - 1)
    departure = n_tokens
    for rank in range(wanted):
        pause(rank, EXP * n_tokens * stride)
        output = outputs[rank * n_tokens : (rank + 1) * n_tokens]
        if rank:
            if is_empty(heap):
                return rank
            scores[rank], parent, departure, label = take(heap)
            for token in range(departure + 1, n_tokens):
                output[token] = outputs[parent * n_tokens + token]
            output[departure] = label
            onward = transitions[into(chain, departure) + label :]
            trace_back(chain, best, onward, stride, transitions, output[:departure])
        for token in range(departure if rank + 1 < wanted else 0):
            pause(token, EXP * stride)
            onward, step = ends, 1
            if token < n_tokens - 1:
                onward, step = transitions[into(chain, token + 1) + output[token + 1] :], stride
            taken = best[token * stride + output[token]] + onward[output[token] * step]
            for label in range(chain.n_labels):
                if label != output[token]:
                    other = best[token * stride + label] + onward[label * step]
                    offer(heap, scores[rank] - (taken - other), rank, token, label)
    return wanted
