"""Many chains as one example, so that forward-backward is made of matrix products."""

import itertools
import math

import numpy as np

from structlearn._arrays import LANES, Floats, Ints, Longs, starts_of
from structlearn._kernels.compiling import inlined, kernel
from structlearn._kernels.lanes import load, lowest, minimum, splat, store
from structlearn._kernels.products import TILE, add_product
from structlearn._kernels.rows import add_scaled, exponentiate, fill
from structlearn.structures.axes import Group
from structlearn.structures.base import Links
from structlearn.structures.chain.forward_backward import (
    absorb,
    are_trusted,
    emit,
    pass_back,
    sums_to_one,
    transpose,
)
from structlearn.structures.chain.parts import ChainParts, split_parts


class ChainBundle(ChainParts):
    """Its chains share transitions and boundaries, and advance together, a token at a time.

    A shape is the number of tokens, then each chain's first token, then each one's length, with
    the longest chain first. So the chains that reach a given position are a prefix.
    """

    def __init__(self, chain: ChainParts, example_starts: Longs, cuts: Longs) -> None:
        super().__init__(chain.n_labels)
        self._groups = chain.groups()
        self._shapes = []
        for first, end in itertools.pairwise(cuts):
            starts = example_starts[first : end + 1] - example_starts[first]
            lengths = np.diff(starts)
            order = np.argsort(-lengths, kind="stable")[: np.count_nonzero(lengths)]
            self._shapes.append(np.concatenate((starts[-1:], starts[order], lengths[order])))

    def fills_tiles(self) -> bool:
        """Whether enough chains advance together. One long chain is quicker alone."""
        shapes = [shape for shape in self._shapes if shape[0]]
        n_steps = sum(shape[len(shape) // 2 + 1] for shape in shapes)
        return bool(n_steps * TILE <= 2 * sum(shape[0] for shape in shapes))

    def groups(self) -> dict[str, Group]:
        return self._groups

    def shapes(self, n_sites: Longs, links: Links | None) -> tuple[Ints, Longs]:
        return np.concatenate(self._shapes, dtype=np.int32), starts_of(list(map(len, self._shapes)))

    def work_size(self, n_sites: int, n_best: int = 2, n_links: int = 0) -> int:
        return 2 * (self.n_labels + n_sites) * self.stride

    @kernel
    def add_parts(
        self, shape: Ints, output: Ints, theta: Floats, scale: float, mu: Floats
    ) -> float:
        stride, (firsts, lengths), score = self.stride, _chains(shape), 0.0
        starts = self.n_labels * stride
        for chain in range(len(firsts)):
            first, end = firsts[chain], firsts[chain] + lengths[chain]
            for token in range(first, end):
                label = starts + (2 + token) * stride + output[token]
                entry = (output[token - 1] * stride if token > first else starts) + output[token]
                score += theta[label] + theta[entry]
                mu[label] += scale
                mu[entry] += scale
            score += theta[starts + stride + output[end - 1]]
            mu[starts + stride + output[end - 1]] += scale
        return score

    @kernel
    def marginals(self, shape: Ints, theta: Floats, mu: Floats, work: Floats) -> float:
        """All is NaN if scores are too extreme for rescaled probabilities."""
        stride, n_tokens = self.stride, shape[0]
        square, strip = self.n_labels * stride, n_tokens * stride
        factors, transposed = work[:square], work[square : 2 * square]
        forward, emitted = work[2 * square :][:strip], work[2 * square + strip :][:strip]

        peak = exponentiate(theta[:square], factors)
        least_factors = transpose(factors, self.n_labels, stride, transposed)
        log_partition, least_mass = _forward(self, shape, theta, factors, forward, emitted)
        if not (
            are_trusted(least_factors, least_mass)
            and _backward(self, shape, transposed, forward, emitted, mu)
        ):
            fill(mu, math.nan)
            return math.nan
        every_label = (self.n_labels, shape[:0])
        add_product(forward, (1, stride), every_label, emitted[stride:], stride, 1.0, mu)
        for at in range(0, square, LANES):
            store(mu, at, load(mu, at) * load(factors, at))
        n_pairs = n_tokens - len(shape) // 2
        return log_partition + (n_pairs * peak if n_pairs else 0.0)


@inlined
def _chains(shape: Ints) -> tuple[Ints, Ints]:
    return shape[1 : len(shape) // 2 + 1], shape[len(shape) // 2 + 1 :]


@inlined
def _forward(
    bundle: ChainParts,
    shape: Ints,
    theta: Floats,
    factors: Floats,
    forward: Floats,
    emitted: Floats,
) -> tuple[float, float]:
    """As `scaled_forward` does for one chain."""
    stride, (firsts, lengths) = bundle.stride, _chains(shape)
    _, starts, ends, labels = split_parts(bundle, shape[0], theta)
    log_partition, partition, least, n_active = 0.0, 1.0, splat(1.0), len(firsts)
    for chain in range(len(firsts)):
        at, end = firsts[chain] * stride, (firsts[chain] + lengths[chain]) * stride
        log_partition += emit(labels[at:end], starts, ends, emitted[at:])
        fill(forward[at : at + stride], 1.0)
        fill(forward[at + stride : end], 0.0)
    for position in range(lengths[0]):
        while lengths[n_active - 1] <= position:
            n_active -= 1
        if position:
            before, now = forward[(position - 1) * stride :], forward[position * stride :]
            add_product(before, (stride, 1), (n_active, firsts), factors, stride, 1.0, now)
        for chain in range(n_active):
            at = (firsts[chain] + position) * stride
            emission, current = emitted[at : at + stride], forward[at : at + stride]
            log_partition, partition, masses = absorb(emission, current, log_partition, partition)
            least = minimum(least, masses)
    return log_partition + math.log(partition), lowest(least)


@inlined
def _backward(
    bundle: ChainParts,
    shape: Ints,
    transposed: Floats,
    forward: Floats,
    emitted: Floats,
    mu: Floats,
) -> bool:
    """Write the marginals of labels and boundaries, and return whether they sum to about 1."""
    stride, (firsts, lengths) = bundle.stride, _chains(shape)
    _, starts, ends, labels = split_parts(bundle, shape[0], mu)
    fill(mu, 0.0)
    n_active, sound = 0, True
    for position in range(lengths[0] - 1, -1, -1):
        after, now = emitted[(position + 1) * stride :], labels[position * stride :]
        add_product(after, (stride, 1), (n_active, firsts), transposed, stride, 1.0, now)
        while n_active < len(firsts) and lengths[n_active] > position:
            fill(now[firsts[n_active] * stride :][:stride], 1.0)
            n_active += 1
        for chain in range(n_active):
            at = (firsts[chain] + position) * stride
            pass_back(forward, emitted, labels, at, at + stride)
    for chain in range(len(firsts)):
        at, end = firsts[chain] * stride, (firsts[chain] + lengths[chain]) * stride
        add_scaled(labels[at : at + stride], 1.0, starts)
        add_scaled(labels[end - stride : end], 1.0, ends)
        sound &= sums_to_one(labels[at : at + stride])
        # No transition leads from one chain into the next.
        fill(emitted[at : at + stride], 0.0)
    return sound
