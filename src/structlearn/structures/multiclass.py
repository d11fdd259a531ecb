"""One label for the whole example."""

import math

from structlearn._kernels.arrays import Floats, Ints
from structlearn._kernels.compiling import kernel
from structlearn._kernels.rows import exponentiate
from structlearn.structures.base import LABELS, Group, Structure


class Multiclass(Structure):
    """One site, whose parts are the labels. Everything is exact and O(labels)."""

    name = "multiclass"

    def groups(self) -> dict[str, Group]:
        return {LABELS: Group(self.label_row())}

    @kernel
    def add_parts(
        self, shape: Ints, output: Ints, theta: Floats, scale: float, mu: Floats
    ) -> float:
        mu[output[0]] += scale
        return theta[output[0]]

    @kernel
    def argmax(self, shape: Ints, theta: Floats, output: Ints, work: Floats) -> float:
        best = 0
        for label in range(1, self.n_labels):
            if theta[label] > theta[best]:
                best = label
        output[0] = best
        return theta[best]

    @kernel
    def marginals(self, shape: Ints, theta: Floats, mu: Floats, work: Floats) -> float:
        peak = exponentiate(theta, mu)
        if peak == -math.inf:
            return peak
        partition = 0.0
        for label in range(self.n_labels):
            partition += mu[label]
        for label in range(self.n_labels):
            mu[label] /= partition
        return peak + math.log(partition)
