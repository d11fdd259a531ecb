"""A chain whose transitions depend on the input: each pair of tokens has a matrix of its own."""

from collections.abc import Sequence

import numpy as np

from structlearn._arrays import LANES, Floats, Ints, Longs
from structlearn._kernels.compiling import inlined, kernel
from structlearn._kernels.lanes import load, lowest, minimum, splat, store, total, where_greater
from structlearn._kernels.pauses import pause
from structlearn._kernels.rows import exponentiate, fill
from structlearn.limits import require_memory
from structlearn.structures.axes import Group, Labels, Sites
from structlearn.structures.base import Links
from structlearn.structures.chain import Chain
from structlearn.structures.chain.forward_backward import (
    CLEAR_OF_FLOOR,
    finish_marginals,
    pass_back,
    scaled_forward,
)
from structlearn.structures.chain.parts import TRANSITIONS, ChainParts, into, split_parts


class VaryingChain(Chain):
    """A row of transitions is a whole matrix: a pair's column is previous * stride + label."""

    name = "varying chain"

    def __init__(self, n_labels: int, barred: Sequence[Sequence[int]] = ()) -> None:
        super().__init__(n_labels, barred)
        self.pair_step = n_labels * self.stride

    def groups(self) -> dict[str, Group]:
        groups, labels = super().groups(), np.arange(self.n_labels)
        pairs = Labels.every(self.n_labels, 2, (labels[:, None] * self.stride + labels).ravel())
        return groups | {TRANSITIONS: Group(Sites(2), pairs, groups[TRANSITIONS].bars)}

    def shapes(self, n_sites: Longs, links: Links | None) -> tuple[Ints, Longs]:
        longest = int(n_sites.max(initial=0))
        require_memory(
            32 * longest * self.pair_step,
            f"The transitions of {self.n_labels:,} labels at each of {longest:,} tokens",
            "Use shorter sequences, or no B template with a macro.",
        )
        return super().shapes(n_sites, links)

    def gold_columns(self, group: str, gold: Ints, site_starts: Longs) -> Ints:
        if group != TRANSITIONS:
            return gold
        later = np.delete(np.arange(len(gold)), site_starts[:-1][np.diff(site_starts) > 0])
        previous, label = gold[later - 1], gold[later]
        return np.where((previous < 0) | (label < 0), np.int32(-1), previous * self.stride + label)

    @kernel
    def marginals(self, shape: Ints, theta: Floats, mu: Floats, work: Floats) -> float:
        n_tokens, step = shape[0], self.pair_step
        forward, emitted = work, work[n_tokens * self.stride :]
        peaks, zero, least = 0.0, splat(0.0), splat(1.0)
        for at in range(0, (n_tokens - 1) * step, step):
            pause(at // step, 4 * step)
            peaks += exponentiate(theta[at : at + step], mu[at:])
        for at in range(0, (n_tokens - 1) * step, LANES):
            least = minimum(least, where_greater(load(mu, at), zero, load(mu, at), least))
        log_partition, least_mass = scaled_forward(self, n_tokens, theta, mu, forward, emitted)
        if min(lowest(least), least_mass) >= CLEAR_OF_FLOOR:
            _backward(self, n_tokens, forward, emitted, mu)
            if finish_marginals(self, n_tokens, mu):
                return log_partition + peaks
        return self.extreme_marginals(shape, theta, mu, work)


@inlined
def _backward(
    chain: ChainParts, n_tokens: int, forward: Floats, emitted: Floats, mu: Floats
) -> None:
    """Turn the transitions' factors in mu into their marginals, and write those of the labels."""
    stride = chain.stride
    transitions, _, _, labels = split_parts(chain, n_tokens, mu)
    for token in range(n_tokens - 1, -1, -1):
        pause(token, chain.pair_step)
        first, last = token * stride, (token + 1) * stride
        message, pairs = labels[first:last], transitions[into(chain, token + 1) :]
        fill(message, 1.0)
        for label in range(chain.n_labels if token < n_tokens - 1 else 0):
            onward, before = splat(0.0), splat(forward[first + label])
            for column in range(0, stride, LANES):
                ahead = load(pairs, label * stride + column) * load(emitted, last + column)
                store(pairs, label * stride + column, before * ahead)
                onward += ahead
            message[label] = total(onward)
        pass_back(forward, emitted, labels, first, last)
