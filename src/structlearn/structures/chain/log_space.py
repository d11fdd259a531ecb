"""A chain in log space: marginals of scores too far apart for probabilities, and samples."""

import math

from structlearn._arrays import Floats, Ints
from structlearn._kernels.compiling import inlined
from structlearn._kernels.pauses import EXP, pause
from structlearn._kernels.random import Random, draw
from structlearn._kernels.rows import copy, fill
from structlearn.structures.chain.parts import ChainParts, into, split_parts


@inlined
def log_forward_backward(
    chain: ChainParts, n_tokens: int, theta: Floats, mu: Floats, work: Floats
) -> float:
    """Write the marginals and return log Z, with O(tokens * labels^2) exponentials.

    The way back shares each label's marginal out among its predecessors, so that the marginals
    sum to 1 however many digits the scores have used up.
    """
    n_labels, stride = chain.n_labels, chain.stride
    transition_scores, _, end_scores, _ = split_parts(chain, n_tokens, theta)
    transitions, starts, ends, labels = split_parts(chain, n_tokens, mu)
    shares, forward = work[:n_labels], work[stride:]
    log_forward(chain, n_tokens, theta, shares, forward)
    fill(mu, 0.0)
    last = (n_tokens - 1) * stride
    log_partition = softmax(forward[last:], end_scores, 1, ends[:n_labels])
    copy(ends, labels[last:])
    for token in range(n_tokens - 1, 0, -1):
        row, pairs = token * stride, transitions[into(chain, token) :]
        pair_scores = transition_scores[into(chain, token) :]
        for label in range(n_labels):
            pause(token * n_labels + label, EXP * stride)
            softmax(forward[row - stride :], pair_scores[label:], stride, shares)
            for previous in range(n_labels):
                pair = labels[row + label] * shares[previous]
                pairs[previous * stride + label] += pair
                labels[row - stride + previous] += pair
    copy(labels[:stride], starts)
    return log_partition


@inlined
def sample_chain(
    chain: ChainParts, n_tokens: int, theta: Floats, random: Random, outputs: Ints, work: Floats
) -> float:
    """Fill `outputs` with draws, each from its last label back to its first. Returns log Z."""
    stride = chain.stride
    transitions, _, ends, _ = split_parts(chain, n_tokens, theta)
    shares, forward = work[: chain.n_labels], work[stride:]
    log_forward(chain, n_tokens, theta, shares, forward)
    for first in range(0, len(outputs), n_tokens):
        onward, step = ends, 1
        for token in range(n_tokens - 1, -1, -1):
            pause(first + token, EXP * stride)
            softmax(forward[token * stride :], onward, step, shares)
            outputs[first + token] = draw(random, shares)
            onward, step = transitions[into(chain, token) + outputs[first + token] :], stride
    return softmax(forward[(n_tokens - 1) * stride :], ends, 1, shares)


@inlined
def log_forward(
    chain: ChainParts, n_tokens: int, theta: Floats, shares: Floats, forward: Floats
) -> None:
    """forward[t, j] = the log of the summed exp(score) of the prefixes that end with j at t."""
    stride = chain.stride
    transitions, starts, _, labels = split_parts(chain, n_tokens, theta)
    for label in range(chain.n_labels):
        forward[label] = starts[label] + labels[label]
    for token in range(1, n_tokens):
        row, pairs = token * stride, transitions[into(chain, token) :]
        for label in range(chain.n_labels):
            pause(token * chain.n_labels + label, EXP * stride)
            arriving = softmax(forward[row - stride :], pairs[label:], stride, shares)
            forward[row + label] = arriving + labels[row + label]


@inlined
def softmax(scores: Floats, onward: Floats, step: int, shares: Floats) -> float:
    """shares = softmax over i of scores[i] + onward[i * step]. Returns the log of its sum."""
    peak = -math.inf
    for i in range(len(shares)):
        shares[i] = scores[i] + onward[i * step]
        peak = max(peak, shares[i])
    mass = 0.0
    for i in range(len(shares)):
        shares[i] = math.exp(shares[i] - peak) if peak > -math.inf else 0.0
        mass += shares[i]
    for i in range(len(shares)):
        shares[i] /= max(mass, 1.0)
    return peak + math.log(mass)
