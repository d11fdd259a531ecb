"""The best outputs over labels, from a structure that knows only their hidden states."""

import math

import numpy as np

from structlearn._arrays import Floats, Ints
from structlearn._kernels.compiling import inlined
from structlearn._kernels.pauses import EXP, pause
from structlearn._kernels.rows import copy
from structlearn.structures.base import keep_only_bars
from structlearn.structures.candidates import is_empty, offer, reset, split_heap, take
from structlearn.structures.hidden.states import States, as_labels, chance_of, constrain

STEPS_PER_OUTPUT = 16
"""Finding the likeliest labels is NP-hard, so a search ends after so many steps for each output."""
_PARENT, _SITE, _LABEL, _HAS, _BOUND, NODE = range(6)


@inlined
def likeliest_labels(
    hidden: States, shape: Ints, theta: Floats, mu: Floats, output: Ints, work: Floats
) -> None:
    """Those whose marginals have the largest product, among the outputs that theta allows."""
    inner, scores, first = hidden.inner, work[: len(theta)], len(theta) - shape[0] * hidden.stride
    copy(theta, scores)
    keep_only_bars(scores)
    for site in range(shape[0]):
        for label in range(hidden.n_labels):
            score = math.log(max(chance_of(hidden, shape, site, label, mu), 1e-300))
            for state in range(label * hidden.n_states, (label + 1) * hidden.n_states):
                scores[first + site * hidden.stride + state] += score
    output[0] = -1
    inner.argmax(shape, scores, output, work[len(theta) :])
    as_labels(hidden, output)


@inlined
def likeliest_outputs(
    hidden: States, shape: Ints, theta: Floats, outputs: Ints, scores: Floats, work: Floats
) -> int:
    """Branch and bound. A node has the outputs that obey its own constraint and its ancestors'.

    Its bound is the log of their mass, less that of any which has been found. So the search is
    exact unless it runs out of steps, and has one step if the best output has half of all the mass.
    """
    n_sites, size, n_steps = shape[0], len(theta), STEPS_PER_OUTPUT * (len(scores) + 1)
    barred, mu, output = (
        work[:size],
        work[size : 2 * size],
        work[2 * size :][:n_sites].view(np.int32)[:n_sites],
    )
    nodes, work = work[2 * size + n_sites :], work[2 * size + n_sites + NODE * (2 * n_steps + 1) :]
    nodes[_PARENT], nodes[_BOUND], n_nodes, found = -1, math.inf, 1, 0
    for step in range(n_steps):
        pause(step, EXP * size * hidden.stride)
        best = 0
        for node in range(0, n_nodes * NODE, NODE):
            best = node if nodes[node + _BOUND] > nodes[best + _BOUND] else best
        if nodes[best + _BOUND] <= (scores[found - 1] if found == len(scores) else -math.inf):
            break
        copy(theta, barred)
        node, nodes[best + _BOUND] = best, -math.inf
        while nodes[node + _PARENT] >= 0:
            site, label = int(nodes[node + _SITE]), int(nodes[node + _LABEL])
            constrain(hidden, shape, site, label, nodes[node + _HAS] > 0, barred)
            node = int(nodes[node + _PARENT])
        log_mass = hidden.inner.marginals(shape, barred, mu, work)
        if not log_mass > -math.inf:
            continue
        likeliest_labels(hidden, shape, barred, mu, output, work)
        score = hidden.add_output(shape, output, theta, 0.0, mu, work)
        found = _insert(output, score, outputs, scores, found)
        site, others = _least_sure(hidden, shape, output, mu)
        for has in range(2 if others > 0 else 0):
            share = max(1 - others - math.exp(score - log_mass), 1e-15 * others) if has else others
            child, n_nodes = nodes[n_nodes * NODE :], n_nodes + 1
            child[_PARENT], child[_SITE], child[_LABEL], child[_HAS] = best, site, output[site], has
            child[_BOUND] = log_mass + math.log(share)
    return found


@inlined
def _least_sure(hidden: States, shape: Ints, output: Ints, mu: Floats) -> tuple[int, float]:
    """The site that is likeliest to have another label than the output's, and that chance."""
    chosen, most = 0, 0.0
    for site in range(shape[0]):
        others = 0.0
        for label in range(hidden.n_labels):
            others += chance_of(hidden, shape, site, label, mu) if label != output[site] else 0.0
        if others > most:
            chosen, most = site, others
    return chosen, most


@inlined
def _insert(output: Ints, score: float, outputs: Ints, scores: Floats, found: int) -> int:
    """Into the best so far, unless it is among them. Returns their number."""
    n_sites, place = len(output), found
    for rank in range(found):
        site = 0
        while site < n_sites and outputs[rank * n_sites + site] == output[site]:
            site += 1
        if site == n_sites:
            return found
        place = min(place, rank) if score > scores[rank] else place
    if place == len(scores) or not score > -math.inf:
        return found
    for rank in range(min(found, len(scores) - 1), place - 1, -1):
        source = output if rank == place else outputs[(rank - 1) * n_sites :]
        scores[rank] = score if rank == place else scores[rank - 1]
        for site in range(n_sites):
            outputs[rank * n_sites + site] = source[site]
    return min(found + 1, len(scores))


@inlined
def best_outputs(
    hidden: States, shape: Ints, theta: Floats, outputs: Ints, scores: Floats, work: Floats
) -> int:
    """By their best states, exactly (Lawler, 1972), with a search for each site of each output.

    An output agrees with its parent up to a site, and there differs from it and from each ancestor
    that was made at that site too.
    """
    (heap, work), n_sites, size = split_heap(work, len(scores)), shape[0], len(theta)
    origins, fixed, work = (
        work[: 2 * len(scores)],
        work[2 * len(scores) :][:size],
        work[2 * len(scores) + size :],
    )
    barred, other, work = (
        work[:size],
        work[size:][:n_sites].view(np.int32)[:n_sites],
        work[size + n_sites :],
    )
    reset(heap, len(scores))
    offer(heap, math.inf, -1, 0, 0)
    for rank in range(len(scores)):
        if is_empty(heap):
            return rank
        _, parent, place, _ = take(heap)
        origins[2 * rank], origins[2 * rank + 1] = parent, place
        copy(theta, fixed)
        for site in range(place):
            constrain(hidden, shape, site, outputs[parent * n_sites + site], True, fixed)
        while parent >= 0:
            constrain(hidden, shape, place, outputs[parent * n_sites + place], False, fixed)
            parent = int(origins[2 * parent]) if origins[2 * parent + 1] == place else -1
        output = outputs[rank * n_sites :][:n_sites]
        scores[rank] = hidden.inner.argmax(shape, fixed, output, work)
        if scores[rank] == -math.inf:
            return rank
        as_labels(hidden, output)
        for site in range(place, n_sites if rank + 1 < len(scores) else 0):
            pause(site, size * hidden.stride)
            copy(fixed, barred)
            constrain(hidden, shape, site, output[site], False, barred)
            offer(heap, hidden.inner.argmax(shape, barred, other, work), rank, site, 0)
            constrain(hidden, shape, site, output[site], True, fixed)
    return len(scores)
