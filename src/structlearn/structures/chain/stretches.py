"""Forward-backward over a whole corpus, cut into eight stretches that advance together.

A lane of each vector belongs to a stretch, so no lane is idle however few the labels are. Arrays
are [step, label or feature, lane]. A stretch may begin within a sequence: it starts from a guess,
and is then repeated from its neighbour's message until it agrees with itself, which is soon if
the chain forgets its past.
"""

import math

import numpy as np

from structlearn._arrays import LANES, Floats, Ints, Longs, aligned_zeros
from structlearn._kernels.compiling import inlined, kernel
from structlearn._kernels.lanes import (
    Lanes,
    exp,
    highest,
    load,
    lowest,
    maximum,
    minimum,
    splat,
    store,
    total,
    where_greater,
)
from structlearn._kernels.records import Record

FLOOR = 1e-70
"""Smaller factors are raised to it, so that nothing underflows."""
TRUSTED = 1e-27
"""Paths through a raised factor have at most FLOOR / TRUSTED^2 of the mass, if no normaliser is
below this."""
_LOG_FLOOR = math.log(FLOOR)
_AGREEMENT = 1e-13
_BLOCK = 32
"""Steps whose products are summed while they are in the cache."""


class Stretches(Record):
    """Write `factors`, by `emit` or `look_up`; `pass_messages` both ways; then `count`."""

    n_labels: int
    n_steps: int
    firsts: Floats
    """1 where a token begins a sequence, as each token of the padding does."""
    lasts: Floats
    factors: Floats
    """Each label's at each token. `count` leaves the marginals here."""
    normalisers: Floats
    incoming: Floats
    """The messages that enter the stretches."""
    shares: Floats

    def __init__(self, sequence_starts: Longs, n_labels: int) -> None:
        n_tokens = int(sequence_starts[-1])
        n_steps = -(-n_tokens // LANES)
        super().__init__(n_labels=n_labels, n_steps=n_steps)
        edges = np.arange(n_steps * LANES + 1) >= n_tokens
        edges[sequence_starts] = True
        self.firsts, self.lasts = self.interleaved(edges[:-1]), self.interleaved(edges[1:])
        self.normalisers = aligned_zeros(n_steps * LANES)
        self.incoming, self.shares = (aligned_zeros(n_labels * LANES) for _ in range(2))
        self.factors, self.forward, self.backward = (
            aligned_zeros(n_steps * n_labels * LANES) for _ in range(3)
        )

    def interleaved(self, rows: np.ndarray, padding: float = 0.0) -> Floats:
        """[token, column] as [step, column, lane]."""
        rows = rows.reshape(len(rows), -1)
        steps = aligned_zeros(self.n_steps * rows.shape[1] * LANES)
        for lane, target in enumerate(np.moveaxis(steps.reshape(self.n_steps, -1, LANES), 2, 0)):
            stretch = rows[lane * self.n_steps : (lane + 1) * self.n_steps]
            target[: len(stretch)], target[len(stretch) :] = stretch, padding
        return steps

    def places(self, tokens: Longs) -> Longs:
        """Where the first label of each token is in `factors`."""
        return tokens % self.n_steps * self.n_labels * LANES + tokens // self.n_steps

    @kernel
    def emit(self, features: Floats, weights: Floats) -> float:
        """factors = exp(weights [label, feature] . features - peak). Returns the peaks' sum."""
        size, width = self.n_labels * LANES, len(features) // self.n_steps
        factors, peaks = self.factors, splat(0.0)
        for step in range(self.n_steps):
            scores, peak = factors[step * size : (step + 1) * size], splat(-math.inf)
            _multiply(weights, features[step * width : (step + 1) * width], scores)
            for at in range(0, size, LANES):
                peak = maximum(peak, load(scores, at))
            for at in range(0, size, LANES):
                store(scores, at, maximum(load(scores, at) - peak, splat(_LOG_FLOOR)))
            peaks += peak
        for at in range(0, len(factors), LANES):
            store(factors, at, exp(load(factors, at)))
        return total(peaks)

    @kernel
    def look_up(self, symbols: Ints, table: Floats) -> None:
        """factors = table [symbol, label] at each token's symbol."""
        n_labels, factors = self.n_labels, self.factors
        for step in range(self.n_steps):
            for label in range(n_labels):
                at = (step * n_labels + label) * LANES
                for lane in range(LANES):
                    factors[at + lane] = table[symbols[step * LANES + lane] * n_labels + label]

    @kernel
    def scale_at(self, places: Longs, scales: Floats) -> None:
        """Multiply some tokens' factors by those of the labels, as at the sequences' ends."""
        for place in places:
            for label in range(self.n_labels):
                at = place + label * LANES
                self.factors[at] = max(self.factors[at] * scales[label], FLOOR)

    @kernel
    def pass_messages(self, transitions: Floats, messages: Floats, direction: int) -> float:
        """messages[t] = factors[t] * (transitions . messages[t - direction]), normalised.

        Returns the least normaliser. Each repeat makes at least one more stretch exact.
        """
        size, incoming = self.n_labels * LANES, self.incoming
        leaving = messages[(self.n_steps - 1) * size if direction > 0 else 0 :]
        for at in range(size):
            incoming[at] = 1.0 / self.n_labels
        for repeat in range(LANES):
            if _advance(self, transitions, messages, direction, repeat > 0):
                break
            for at in range(size):
                if 0 <= at % LANES - direction < LANES:
                    incoming[at] = leaving[at - direction]
        least = splat(1.0)
        for at in range(0, self.n_steps * LANES, LANES):
            least = minimum(least, load(self.normalisers, at))
        return lowest(least)

    @kernel
    def count(self, forward: Floats, backward: Floats, pairs: Floats, products: Floats) -> float:
        """Write the marginals, and add each pair's expected count over its factor to `pairs`.

        The forward messages must have been the last to pass. Each of `products` is that of the
        normalisers of eight steps in a lane. Returns the least normaliser of the marginals.
        """
        size, factors, zero, one = self.n_labels * LANES, self.factors, splat(0.0), splat(1.0)
        least = product = one
        for step in range(self.n_steps):
            mass, normaliser = zero, load(self.normalisers, step * LANES)
            for at in range(step * size, (step + 1) * size, LANES):
                share = load(forward, at) / load(factors, at) * load(backward, at)
                store(factors, at, share)
                mass += share
            inverse = one / (mass * normaliser)
            least = minimum(least, mass * normaliser)
            arriving = where_greater(load(self.firsts, step * LANES), zero, zero, inverse)
            for at in range(step * size, (step + 1) * size, LANES):
                store(factors, at, load(factors, at) * (inverse * normaliser))
                store(backward, at, load(backward, at) * arriving)
            product = normaliser * product if step % 8 else normaliser
            store(products, step // 8 * LANES, product)
        _add_products(forward, backward[size:], self.n_steps - 1, size, size, pairs)
        _add_products(self.incoming, backward, 1, size, size, pairs)
        return lowest(least)

    @kernel
    def count_at(self, places: Longs, counts: Floats) -> None:
        """counts [label] += some tokens' marginals."""
        for place in places:
            for label in range(self.n_labels):
                counts[label] += self.factors[place + label * LANES]

    @kernel
    def count_features(self, features: Floats, counts: Floats) -> None:
        """counts [feature, label] += features times marginals."""
        width = len(features) // self.n_steps
        _add_products(features, self.factors, self.n_steps, width, self.n_labels * LANES, counts)

    @kernel
    def count_symbols(self, symbols: Ints, counts: Floats) -> None:
        """counts [symbol, label] += marginals."""
        n_labels, marginals = self.n_labels, self.factors
        for step in range(self.n_steps):
            for lane in range(LANES):
                row = counts[symbols[step * LANES + lane] * n_labels :]
                for label in range(n_labels):
                    row[label] += marginals[(step * n_labels + label) * LANES + lane]


@inlined
def _advance(
    stretches: Stretches, transitions: Floats, messages: Floats, direction: int, repeated: bool
) -> bool:
    """One pass of all the stretches. Returns whether it met the messages of the pass before."""
    size, zero, one = stretches.n_labels * LANES, splat(0.0), splat(1.0)
    edges = stretches.firsts if direction > 0 else stretches.lasts
    previous, shares = stretches.incoming, stretches.shares
    for index in range(stretches.n_steps):
        step = index if direction > 0 else stretches.n_steps - 1 - index
        current = messages[step * size : (step + 1) * size]
        factors = stretches.factors[step * size :]
        edge, mass = load(edges, step * LANES), zero
        _multiply(transitions, previous, shares)
        for at in range(0, size, LANES):
            share = where_greater(edge, zero, one, load(shares, at)) * load(factors, at)
            store(shares, at, share)
            mass += share
        store(stretches.normalisers, step * LANES, mass)
        inverse, previous = one / mass, current
        if repeated and _agree(shares, inverse, current):
            return True
        for at in range(0, size, LANES):
            store(current, at, load(shares, at) * inverse)
    return False


@inlined
def _agree(shares: Floats, inverse: Lanes, message: Floats) -> bool:
    """Label by label, since an unlikely one may yet turn out to be right."""
    for at in range(0, len(shares), LANES):
        ratio = load(shares, at) * inverse / load(message, at)
        if highest(ratio) > 1 + _AGREEMENT or lowest(ratio) < 1 - _AGREEMENT:
            return False
    return True


@inlined
def _multiply(matrix: Floats, vectors: Floats, result: Floats) -> None:
    """result = matrix . vectors, in each lane. Two rows at a time share their loads."""
    n_rows, width = len(result) // LANES, len(vectors) // LANES
    for row in range(0, n_rows, 2):
        other, first, second = min(row + 1, n_rows - 1), splat(0.0), splat(0.0)
        for column in range(width):
            vector = load(vectors, column * LANES)
            first += splat(matrix[row * width + column]) * vector
            second += splat(matrix[other * width + column]) * vector
        store(result, row * LANES, first)
        store(result, other * LANES, second)


@inlined
def _add_products(
    left: Floats, right: Floats, n_steps: int, left_size: int, right_size: int, sums: Floats
) -> None:
    """sums[i, j] += left[step, i, lane] * right[step, j, lane], over all steps and lanes."""
    for start in range(0, n_steps, _BLOCK):
        for i in range(0, left_size, LANES):
            row = sums[i // LANES * (right_size // LANES) :]
            for j in range(0, right_size, 2 * LANES):
                other, first, second = min(j + LANES, right_size - LANES), splat(0.0), splat(0.0)
                for step in range(start, min(start + _BLOCK, n_steps)):
                    vector = load(left, step * left_size + i)
                    first += vector * load(right, step * right_size + j)
                    second += vector * load(right, step * right_size + other)
                row[j // LANES] += total(first)
                row[other // LANES] += total(second) if other > j else 0.0
