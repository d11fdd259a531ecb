"""Marginals from probabilities that are rescaled at each token, as for a first-order chain.

The loops over states, which are long, go inside those over labels. Indices are made unsigned where
the test for a negative one would slow a loop.
"""

import math

import numpy as np

from structlearn._arrays import LANES, Floats
from structlearn._kernels.compiling import inlined
from structlearn._kernels.lanes import load, lowest, minimum, splat, store, total, where_greater
from structlearn._kernels.pauses import pause
from structlearn._kernels.rows import exponentiate, fill
from structlearn.structures.chain.forward_backward import CLEAR_OF_FLOOR, emit, finish_marginals
from structlearn.structures.chain.parts import split_parts
from structlearn.structures.higher_order.automaton import (
    Automaton,
    count_steps,
    split_work,
    write_steps,
)

_NEGLIGIBLE = 1e-13
"""A state less likely than this adds nothing to the marginals. Most are."""


@inlined
def scaled_marginals(
    chain: Automaton, n_tokens: int, theta: Floats, mu: Floats, work: Floats
) -> tuple[bool, float]:
    """Write the marginals. Return whether they can be trusted, and log Z."""
    factors, forward, rest = split_work(chain, n_tokens, work)
    strip = n_tokens * chain.stride
    counts, emitted, rest = (
        rest[: len(factors)],
        rest[len(factors) :][:strip],
        rest[len(factors) + strip :],
    )
    _, starts, ends, labels = split_parts(chain, n_tokens, theta[chain.run_size :])
    write_steps(chain, theta, factors)
    peak = exponentiate(factors, factors)
    log_partition = emit(labels[:strip], starts, ends, emitted)
    if min(_least_positive(factors), _least_positive(emitted)) < CLEAR_OF_FLOOR:
        return False, 0.0
    log_partition += _forward(chain, n_tokens, factors, emitted, forward, rest)
    if not abs(log_partition) < math.inf:
        return False, 0.0
    fill(mu, 0.0)
    marginals = split_parts(chain, n_tokens, mu[chain.run_size :])[3]
    _backward(chain, factors, emitted, forward, counts, marginals[:strip], rest)
    count_steps(chain, counts, mu)
    log_partition += (n_tokens - 1) * peak if n_tokens > 1 else 0
    return finish_marginals(chain, n_tokens, mu[chain.run_size :]), log_partition


@inlined
def _least_positive(values: Floats) -> float:
    least, zero = splat(1.0), splat(0.0)
    for at in range(0, len(values), LANES):
        least = minimum(least, where_greater(load(values, at), zero, load(values, at), least))
    return lowest(least)


@inlined
def _forward(
    chain: Automaton, n_tokens: int, factors: Floats, emitted: Floats, forward: Floats, rest: Floats
) -> float:
    """Divides `emitted` by each token's normaliser. Gives NaN if a mass comes near underflow."""
    n_states, stride, successors = chain.n_states, chain.stride, chain.successors
    contexts, to_singles = chain.contexts, chain.to_singles
    sums, singles, log_partition = rest[: len(successors)], rest[len(successors) :][:stride], 0.0
    zero, least, n_contexts = splat(0.0), splat(1.0), len(sums) // stride
    for token in range(n_tokens):
        pause(token, len(factors))
        now, emission = forward[token * n_states :][:n_states], emitted[token * stride :][:stride]
        before, masses = forward[max(token - 1, 0) * n_states :], zero
        fill(sums, 0.0)
        for column in range(0, stride, LANES):
            of_singles = zero if token else load(emission, column)
            masses += of_singles
            for state in range(n_states if token else 0):
                at, steps = (
                    contexts[state] * stride + column,
                    load(factors, state * stride + column),
                )
                store(sums, at, load(sums, at) + splat(before[state]) * steps)
            for context in range(n_contexts if token else 0):
                at = context * stride + column
                mass = load(sums, at) * load(emission, column)
                store(sums, at, mass)
                masses, of_singles = masses + mass, of_singles + mass * load(to_singles, at)
                least = minimum(least, where_greater(mass, zero, mass, least))
            store(singles, column, of_singles)
        inverse = 1 / total(masses)
        for state in range(n_states):
            now[state] = 0.0
        for label in range(chain.n_labels):
            now[label] = singles[label] * inverse
        for at in chain.links[: len(chain.links) if token else 0]:
            now[np.uint32(successors[np.uint32(at)])] += sums[np.uint32(at)] * inverse
        for column in range(0, stride, LANES):
            store(emission, column, load(emission, column) * splat(inverse))
        log_partition -= math.log(inverse)
    return log_partition if lowest(least) >= CLEAR_OF_FLOOR else math.nan


@inlined
def _backward(
    chain: Automaton,
    factors: Floats,
    emitted: Floats,
    forward: Floats,
    counts: Floats,
    marginals: Floats,
    rest: Floats,
) -> None:
    """Write the expected counts of the steps, and the labels' marginals."""
    n_states, stride, successors = chain.n_states, chain.stride, chain.successors
    contexts, last_labels = chain.contexts, chain.last_labels
    onward, ahead = rest[: len(successors)], rest[len(successors) :][: n_states * LANES]
    backward = rest[len(onward) + len(ahead) :][: n_states + stride]
    likely = rest[len(onward) + len(ahead) + len(backward) :][:n_states].view(np.uint32)
    fill(counts, 0.0)
    for state in range(len(backward)):
        backward[state] = 1.0
    for token in range(len(marginals) // stride - 1, 0, -1):
        pause(token, len(factors))
        before, emission = forward[(token - 1) * n_states :], emitted[token * stride :]
        labels = marginals[token * stride :]
        for column in range(0, stride, LANES):
            for at in range(column, len(onward), stride):
                store(onward, at, load(backward, column) * load(emission, column))
        for at in chain.links:
            later = np.uint32(successors[np.uint32(at)])
            onward[np.uint32(at)] = backward[later] * emission[np.uint32(last_labels[later])]
        fill(ahead, 0.0)
        for column in range(0, stride, LANES):
            for state in range(n_states):
                steps = load(factors, state * stride + column)
                steps *= load(onward, contexts[state] * stride + column)
                store(ahead, state * LANES, load(ahead, state * LANES) + steps)
        n_likely = 0
        for state in range(n_states):
            mass = total(load(ahead, state * LANES))
            backward[state], likely[n_likely] = mass if before[state] > 0 else 0.0, state
            n_likely += before[state] * mass > _NEGLIGIBLE
        for column in range(0, stride, LANES):
            of_labels = splat(0.0)
            for place in range(n_likely):
                at, row = likely[place] * stride + column, contexts[likely[place]] * stride
                chances = splat(before[likely[place]]) * load(factors, at)
                chances *= load(onward, row + column)
                store(counts, at, load(counts, at) + chances)
                of_labels += chances
            store(labels, column, of_labels)
    for label in range(chain.n_labels):
        marginals[label] = forward[label] * backward[label]
