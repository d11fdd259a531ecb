"""Marginals from probabilities that are rescaled at each token, as for a first-order chain."""

import math

from structlearn._arrays import LANES, Floats
from structlearn._kernels.compiling import inlined
from structlearn._kernels.lanes import load, lowest, minimum, splat, store, total, where_greater
from structlearn._kernels.pauses import pause
from structlearn._kernels.rows import add_scaled, exponentiate, fill
from structlearn.structures.chain.forward_backward import CLEAR_OF_FLOOR, emit, finish_marginals
from structlearn.structures.chain.parts import split_parts
from structlearn.structures.higher_order.automaton import (
    Automaton,
    count_steps,
    split_work,
    write_steps,
)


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
    contexts, to_singles, last_labels = chain.contexts, chain.to_singles, chain.last_labels
    sums, singles, log_partition = rest[: len(successors)], rest[len(successors) :][:stride], 0.0
    for token in range(n_tokens):
        pause(token, len(factors))
        now, emission = forward[token * n_states :][:n_states], emitted[token * stride :][:stride]
        for state in range(n_states):
            now[state] = 0.0
        fill(singles, 0.0 if token else 1.0)
        if token:
            fill(sums, 0.0)
            for state in range(n_states):
                row, mass = (
                    factors[state * stride :][:stride],
                    forward[(token - 1) * n_states + state],
                )
                add_scaled(row, mass, sums[contexts[state] * stride :])
            for column in range(0, stride, LANES):
                masses = splat(0.0)
                for at in range(column, len(sums), stride):
                    masses += load(sums, at) * load(to_singles, at)
                store(singles, column, masses)
            for at in chain.links:
                now[successors[at]] += sums[at]
        for label in range(chain.n_labels):
            now[label] = singles[label]
        normaliser = 0.0
        for state in range(n_states):
            now[state] *= emission[last_labels[state]]
            normaliser += now[state]
        inverse, is_tiny = 1 / normaliser, False
        for state in range(n_states):
            now[state] *= inverse
            is_tiny |= (now[state] > 0) & (now[state] < CLEAR_OF_FLOOR)
        for column in range(0, stride, LANES):
            store(emission, column, load(emission, column) * splat(inverse))
        log_partition += math.nan if is_tiny else math.log(normaliser)
    return log_partition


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
    onward, backward = rest[: len(successors)], rest[len(successors) :][: n_states + stride]
    fill(counts, 0.0)
    for state in range(len(backward)):
        backward[state] = 1.0
    for token in range(len(marginals) // stride - 1, -1, -1):
        pause(token, len(factors))
        now, emission = forward[token * n_states :], emitted[token * stride :]
        for state in range(n_states):
            marginals[token * stride + last_labels[state]] += now[state] * backward[state]
        if not token:
            break
        for column in range(0, stride, LANES):
            for at in range(column, len(onward), stride):
                store(onward, at, load(backward, column) * load(emission, column))
        for at in chain.links:
            onward[at] = backward[successors[at]] * emission[last_labels[successors[at]]]
        for state in range(n_states):
            mass, row = forward[(token - 1) * n_states + state], onward[contexts[state] * stride :]
            sums = splat(0.0)
            for column in range(0, stride if mass > 0 else 0, LANES):
                at = state * stride + column
                ahead = load(factors, at) * load(row, column)
                store(counts, at, load(counts, at) + splat(mass) * ahead)
                sums += ahead
            backward[state] = total(sums)
