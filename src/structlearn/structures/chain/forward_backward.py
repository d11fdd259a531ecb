"""A chain's marginals, from probabilities that are rescaled at each token (Rabiner, 1989)."""

import math

from structlearn._arrays import LANES, Floats
from structlearn._kernels.compiling import inlined
from structlearn._kernels.lanes import (
    Lanes,
    load,
    lowest,
    minimum,
    splat,
    store,
    total,
    where_greater,
)
from structlearn._kernels.pauses import pause
from structlearn._kernels.rows import add_combination, add_scaled, copy, exponentiate, fill
from structlearn.structures.chain.parts import ChainParts, into, split_parts

# `exponentiate` raises tiny factors to its floor. That is harmless if no factor came near the
# floor, or if every transition is so likely that two of them cannot lift a path off it.
CLEAR_OF_FLOOR = 1e-90
_LIKELY_TRANSITION = 1e-35


@inlined
def scaled_forward_backward(
    chain: ChainParts, n_tokens: int, theta: Floats, mu: Floats, work: Floats
) -> tuple[bool, float]:
    """Write the marginals. Return whether they can be trusted, and log Z."""
    n_labels, stride = chain.n_labels, chain.stride
    square, strip = n_labels * stride, n_tokens * stride
    factors, transposed = work[:square], work[square : 2 * square]
    forward, emitted = work[2 * square :], work[2 * square + strip :]

    peak = exponentiate(theta[:square], factors)
    least_factors = transpose(factors, n_labels, stride, transposed)
    log_partition, least_mass = scaled_forward(chain, n_tokens, theta, factors, forward, emitted)
    if not are_trusted(least_factors, least_mass):
        return False, 0.0

    transitions, _, _, labels = split_parts(chain, n_tokens, mu)
    _backward(chain, n_tokens, transposed, forward, emitted, labels)
    for previous in range(n_labels):
        pause(previous, n_tokens * stride)
        row = transitions[previous * stride : (previous + 1) * stride]
        fill(row, 0.0)
        add_combination(forward[previous:], stride, n_tokens - 1, emitted[stride:], 1.0, row)
    for at in range(0, square, LANES):
        store(transitions, at, load(transitions, at) * load(factors, at))
    log_partition += (n_tokens - 1) * peak if n_tokens > 1 else 0
    return finish_marginals(chain, n_tokens, mu), log_partition


@inlined
def finish_marginals(chain: ChainParts, n_tokens: int, mu: Floats) -> bool:
    """Copy the first and last token's to the boundaries. Returns whether they sum to about 1."""
    stride = chain.stride
    _, starts, ends, labels = split_parts(chain, n_tokens, mu)
    copy(labels[:stride], starts)
    copy(labels[(n_tokens - 1) * stride : n_tokens * stride], ends)
    return sums_to_one(starts)


@inlined
def sums_to_one(marginals: Floats) -> bool:
    """A chain with no output, or an overflow behind a barred part, shows here as NaN."""
    mass = 0.0
    for column in range(0, len(marginals), LANES):
        mass += total(load(marginals, column))
    return mass > 0.5 and mass < 1.5


@inlined
def are_trusted(least_factors: tuple[float, float], least_mass: float) -> bool:
    least, least_positive = least_factors
    return least >= _LIKELY_TRANSITION or min(least_positive, least_mass) >= CLEAR_OF_FLOOR


@inlined
def transpose(factors: Floats, size: int, stride: int, transposed: Floats) -> tuple[float, float]:
    """Also returns the least factor, and the least positive one."""
    least = least_positive = 1.0
    for column in range(size):
        store(transposed, (column + 1) * stride - LANES, splat(0.0))
        for row in range(size):
            factor = factors[row * stride + column]
            transposed[column * stride + row] = factor
            if factor < _LIKELY_TRANSITION:
                least = min(least, factor)
                least_positive = min(least_positive, factor if factor > 0 else 1.0)
    return least, least_positive


@inlined
def scaled_forward(
    chain: ChainParts,
    n_tokens: int,
    theta: Floats,
    factors: Floats,
    forward: Floats,
    emitted: Floats,
) -> tuple[float, float]:
    """forward[t] = p(label t | tokens up to t), and emitted[t] = label factors / t's normaliser.

    Returns log Z, less the transitions' peak, and the least positive mass before normalising.
    """
    stride = chain.stride
    _, starts, ends, labels = split_parts(chain, n_tokens, theta)
    log_partition = emit(labels[: n_tokens * stride], starts, ends, emitted)
    partition, least = 1.0, splat(1.0)
    for token in range(n_tokens):
        pause(token, chain.n_labels * stride)
        first, last = token * stride, (token + 1) * stride
        emission, current = emitted[first:last], forward[first:last]
        if token == 0:
            fill(current, 1.0)
        else:
            fill(current, 0.0)
            pairs = factors[into(chain, token) :]
            add_combination(forward[first - stride :], 1, chain.n_labels, pairs, 1.0, current)
        log_partition, partition, masses = absorb(emission, current, log_partition, partition)
        least = minimum(least, masses)
    return log_partition + math.log(partition), lowest(least)


@inlined
def emit(labels: Floats, starts: Floats, ends: Floats, emitted: Floats) -> float:
    """Write one chain's label factors, with its boundaries', and return the sum of their peaks.

    In a loop of their own the tokens overlap, as none waits for another.
    """
    stride, peaks = len(starts), 0.0
    copy(labels, emitted)
    add_scaled(ends, 1.0, emitted[len(labels) - stride :])
    add_scaled(starts, 1.0, emitted)
    for at in range(0, len(labels), stride):
        peaks += exponentiate(emitted[at : at + stride], emitted[at:])
    return peaks


@inlined
def absorb(
    emission: Floats, current: Floats, log_partition: float, partition: float
) -> tuple[float, float, Lanes]:
    """Take a token's label factors into its message, and normalise both.

    Z so far is exp(log_partition) * partition. Returns those two, and the least positive masses.
    """
    zero, one = splat(0.0), splat(1.0)
    masses, least = zero, one
    for column in range(0, len(current), LANES):
        mass = load(current, column) * load(emission, column)
        store(current, column, mass)
        masses += mass
        least = minimum(least, where_greater(mass, zero, mass, one))
    normaliser = total(masses)
    inverse = splat(1.0 / normaliser)
    for column in range(0, len(current), LANES):
        store(current, column, load(current, column) * inverse)
        store(emission, column, load(emission, column) * inverse)
    # Logarithms are slow: take one only when the product is about to leave the range.
    partition *= normaliser
    if partition < 1e-100 or partition > 1e100:
        return log_partition + math.log(partition), 1.0, least
    return log_partition, partition, least


@inlined
def _backward(
    chain: ChainParts,
    n_tokens: int,
    transposed: Floats,
    forward: Floats,
    emitted: Floats,
    labels: Floats,
) -> None:
    stride = chain.stride
    for token in range(n_tokens - 1, -1, -1):
        pause(token, chain.n_labels * stride)
        first, last = token * stride, (token + 1) * stride
        message = labels[first:last]
        if token == n_tokens - 1:
            fill(message, 1.0)
        else:
            fill(message, 0.0)
            add_combination(emitted[last:], 1, chain.n_labels, transposed, 1.0, message)
        pass_back(forward, emitted, labels, first, last)


@inlined
def pass_back(forward: Floats, emitted: Floats, labels: Floats, first: int, end: int) -> None:
    """Take a token's backward message from `labels` into `emitted`, and leave its marginals."""
    for at in range(first, end, LANES):
        backward = load(labels, at)
        store(emitted, at, load(emitted, at) * backward)
        store(labels, at, load(forward, at) * backward)
