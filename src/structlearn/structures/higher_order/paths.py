"""In log space: best labellings, draws, and the marginals of scores that lie too far apart."""

import math

from structlearn._arrays import LANES, Floats, Ints
from structlearn._kernels.compiling import inlined, kernel
from structlearn._kernels.lanes import load, maximum, splat, store
from structlearn._kernels.pauses import EXP, pause
from structlearn._kernels.random import Random, draw
from structlearn._kernels.rows import fill
from structlearn.structures.base import first_peak
from structlearn.structures.candidates import is_empty, offer, reset, split_heap, take
from structlearn.structures.chain.forward_backward import finish_marginals
from structlearn.structures.chain.parts import split_parts
from structlearn.structures.higher_order.automaton import (
    Automaton,
    count_steps,
    split_work,
    successor,
    write_steps,
)


@kernel
def score_prefixes(
    chain: Automaton, n_tokens: int, theta: Floats, summing: bool, work: Floats
) -> None:
    """[token, state]: the best score of the prefixes that end there, or the log of their sum."""
    (steps, table, rest), n_states = split_work(chain, n_tokens, work), chain.n_states
    _, starts, _, labels = split_parts(chain, n_tokens, theta[chain.run_size :])
    stride, successors, peaks = chain.stride, chain.successors, rest[: len(chain.successors)]
    write_steps(chain, theta, steps)
    for token in range(n_tokens):
        pause(token, len(steps) * (EXP if summing else 1))
        now, before = table[token * n_states :][:n_states], table[max(token - 1, 0) * n_states :]
        for state in range(n_states):
            now[state] = starts[state] if state < chain.n_labels and not token else -math.inf
        fill(peaks, -math.inf)
        for state in range(n_states if token else 0):
            row = peaks[chain.contexts[state] * stride :]
            for at in range(0, stride, LANES):
                scores = splat(before[state]) + load(steps, state * stride + at)
                store(row, at, maximum(load(row, at), scores))
        for at in range(len(peaks)):
            now[successors[at]] = max(now[successors[at]], peaks[at])
        if summing and token:
            _sum_about_peaks(chain, before, steps, now, rest)
        for state in range(n_states):
            now[state] += labels[token * stride + chain.last_labels[state]]


@inlined
def _sum_about_peaks(
    chain: Automaton, before: Floats, steps: Floats, now: Floats, sums: Floats
) -> None:
    for state in range(len(now)):
        sums[state] = 0.0
    for state in range(len(now)):
        for label in range(chain.n_labels):
            score, later = (
                before[state] + steps[state * chain.stride + label],
                successor(chain, state, label),
            )
            sums[later] += math.exp(score - now[later]) if score > -math.inf else 0.0
    for state in range(len(now)):
        now[state] += math.log(sums[state])


@kernel
def _options(
    chain: Automaton, n_tokens: int, token: int, later: int, theta: Floats, work: Floats
) -> tuple[Floats]:
    """For each state at this token, its prefixes' score with the step to `later`, or to the end."""
    steps, table, rest = split_work(chain, n_tokens, work)
    ends, options = split_parts(chain, n_tokens, theta[chain.run_size :])[2], rest[: chain.n_states]
    for state in range(chain.n_states):
        step = ends[chain.last_labels[state]]
        if token < n_tokens - 1:
            label = chain.last_labels[later]
            leads_there = successor(chain, state, label) == later
            step = steps[state * chain.stride + label] if leads_there else -math.inf
        options[state] = table[token * chain.n_states + state] + step
    return (options,)


@inlined
def _trace_back(chain: Automaton, end: int, states: Ints, theta: Floats, work: Floats) -> float:
    """Write the best states before `end`, given the one there. Returns the first choice's score."""
    score = 0.0
    for token in range(end - 1, -1, -1):
        later = states[min(token + 1, len(states) - 1)]
        options = _options(chain, len(states), token, later, theta, work)[0]
        states[token] = first_peak(options)
        score = options[states[token]] if token == end - 1 else score
    return score


@inlined
def _as_labels(chain: Automaton, states: Ints) -> None:
    for at in range(len(states)):
        states[at] = chain.last_labels[states[at]]


@inlined
def best_output(chain: Automaton, theta: Floats, output: Ints, work: Floats) -> float:
    score_prefixes(chain, len(output), theta, False, work)
    score = _trace_back(chain, len(output), output, theta, work)
    _as_labels(chain, output)
    return score


@inlined
def nbest(
    chain: Automaton, n_tokens: int, theta: Floats, outputs: Ints, scores: Floats, work: Floats
) -> int:
    """As for a first-order chain, over paths of states, of which each labelling has one."""
    (heap, work), departure, found = split_heap(work, len(scores)), n_tokens, 0
    score_prefixes(chain, n_tokens, theta, False, work)
    scores[0] = _trace_back(chain, n_tokens, outputs[:n_tokens], theta, work)
    reset(heap, len(scores) - 1)
    while scores[0] > -math.inf and not (found and is_empty(heap)):
        pause(found, EXP * n_tokens * chain.n_states)
        states = outputs[found * n_tokens :][:n_tokens]
        if found:
            scores[found], parent, departure, state = take(heap)
            for token in range(departure + 1, n_tokens):
                states[token] = outputs[parent * n_tokens + token]
            states[departure] = state
            _trace_back(chain, departure, states, theta, work)
        for token in range(departure):
            later = states[min(token + 1, n_tokens - 1)]
            options = _options(chain, n_tokens, token, later, theta, work)[0]
            for state in range(len(options)):
                if state != states[token]:
                    loss = options[states[token]] - options[state]
                    offer(heap, scores[found] - loss, found, token, state)
        found += 1
    _as_labels(chain, outputs[: found * n_tokens])
    return found


@inlined
def _shares(options: Floats) -> float:
    """In place. Returns the log of the sum."""
    peak, mass = options[first_peak(options)], 0.0
    for at in range(len(options)):
        options[at] = math.exp(options[at] - peak) if peak > -math.inf else 0.0
        mass += options[at]
    for at in range(len(options)):
        options[at] /= max(mass, 1.0)
    return peak + math.log(mass)


@inlined
def sample(
    chain: Automaton, n_tokens: int, theta: Floats, random: Random, outputs: Ints, work: Floats
) -> float:
    score_prefixes(chain, n_tokens, theta, True, work)
    for first in range(0, len(outputs), n_tokens):
        later = 0
        for token in range(n_tokens - 1, -1, -1):
            pause(first + token, EXP * chain.n_states)
            options = _options(chain, n_tokens, token, later, theta, work)[0]
            _shares(options)
            later = draw(random, options)
            outputs[first + token] = chain.last_labels[later]
    return _shares(_options(chain, n_tokens, n_tokens - 1, 0, theta, work)[0])


@inlined
def log_marginals(
    chain: Automaton, n_tokens: int, theta: Floats, mu: Floats, work: Floats
) -> float:
    """Each state's probability is shared out among its predecessors, so all sum to 1."""
    score_prefixes(chain, n_tokens, theta, True, work)
    (steps, _, rest), n_states = split_work(chain, n_tokens, work), chain.n_states
    counts, rest = rest[n_states:][: len(steps)], rest[n_states + len(steps) :]
    chances, earlier = rest[:n_states], rest[n_states : 2 * n_states]
    options = _options(chain, n_tokens, n_tokens - 1, 0, theta, work)[0]
    log_partition, labels = _shares(options), split_parts(chain, n_tokens, mu[chain.run_size :])[3]
    fill(mu, 0.0)
    fill(counts, 0.0)
    for state in range(n_states):
        chances[state] = options[state]
    for token in range(n_tokens - 1, -1, -1):
        for state in range(n_states):
            earlier[state] = 0.0
        for later in range(n_states):
            label = chain.last_labels[later]
            labels[token * chain.stride + label] += chances[later]
            if token and chances[later] > 0:
                pause(token * n_states + later, EXP * n_states)
                _shares(_options(chain, n_tokens, token - 1, later, theta, work)[0])
                for state in range(n_states):
                    counts[state * chain.stride + label] += chances[later] * options[state]
                    earlier[state] += chances[later] * options[state]
        chances, earlier = earlier, chances
    count_steps(chain, counts, mu)
    finish_marginals(chain, n_tokens, mu[chain.run_size :])
    return log_partition
