"""Labels that each have several hidden states, in any structure with a label at each site."""

import math

import numpy as np

from structlearn._arrays import Floats, Ints
from structlearn._kernels.compiling import inlined, kernel
from structlearn._kernels.rows import add_scaled, copy, fill
from structlearn.structures.base import Structure


class States(Structure):
    """Its parts are those of `inner`, whose label `label * n_states + i` is a label's state i."""

    inner: Structure
    n_states: int
    sums: int
    """Whether an output's score is the log of the sum over its states, and not that of the best."""

    @kernel
    def add_output(
        self, shape: Ints, output: Ints, theta: Floats, scale: float, mu: Floats, work: Floats
    ) -> float:
        barred, counts, work = (
            work[: len(theta)],
            work[len(theta) : 2 * len(theta)],
            work[2 * len(theta) :],
        )
        copy(theta, barred)
        for site in range(shape[0]):
            constrain(self, shape, site, output[site], True, barred)
        if self.sums:
            score = self.inner.marginals(shape, barred, counts, work)
        else:
            states = work[: shape[0]].view(np.int32)[: shape[0]]
            states[0] = -1
            score = self.inner.argmax(shape, barred, states, work[shape[0] :])
            fill(counts, 0.0)
            self.inner.add_parts(shape, states, barred, 1.0, counts)
        if scale and score > -math.inf:
            add_scaled(counts, scale, mu)
        return score


@inlined
def constrain(hidden: States, shape: Ints, site: int, label: int, has: bool, theta: Floats) -> None:
    """Make the site have that label, or else lack it."""
    row = theta[len(theta) - (shape[0] - site) * hidden.stride :]
    for state in range(hidden.n_labels * hidden.n_states):
        if (label * hidden.n_states <= state < (label + 1) * hidden.n_states) != has:
            row[state] = -math.inf


@inlined
def chance_of(hidden: States, shape: Ints, site: int, label: int, mu: Floats) -> float:
    first, chance = len(mu) - (shape[0] - site) * hidden.stride + label * hidden.n_states, 0.0
    for state in range(first, first + hidden.n_states):
        chance += mu[state]
    return chance


@inlined
def as_labels(hidden: States, states: Ints) -> None:
    for at in range(len(states)):
        states[at] //= hidden.n_states
