"""One label for the whole example."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from structlearn._arrays import Floats, Ints, Longs
from structlearn._kernels.compiling import kernel
from structlearn._kernels.random import Random, draw
from structlearn._kernels.rows import exponentiate
from structlearn.structures.axes import Axis, Group, Labels
from structlearn.structures.base import LABELS, Structure, first_peak


class Multiclass(Structure):
    """One site, whose parts are the labels. Everything is exact and O(labels)."""

    name = "multiclass"

    def groups(self) -> dict[str, Group]:
        return {LABELS: Group(Axis(), Labels.every(self.n_labels))}

    def to_outputs(self, codes: Ints, site_starts: Longs, labels: Sequence[Any]) -> list[Any]:
        return np.array(labels, object)[codes].tolist()

    def work_size(self, n_sites: int, n_best: int = 2, n_links: int = 0) -> int:
        return self.stride

    @kernel
    def add_parts(
        self, shape: Ints, output: Ints, theta: Floats, scale: float, mu: Floats
    ) -> float:
        mu[output[0]] += scale
        return theta[output[0]]

    @kernel
    def argmax(self, shape: Ints, theta: Floats, output: Ints, work: Floats) -> float:
        output[0] = first_peak(theta[: self.n_labels])
        return theta[output[0]]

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

    @kernel
    def sample(
        self,
        shape: Ints,
        theta: Floats,
        random: Random,
        outputs: Ints,
        scores: Floats,
        work: Floats,
    ) -> float:
        log_partition = self.marginals(shape, theta, work[: self.stride], work)
        for index in range(len(scores)):
            outputs[index] = draw(random, work[: self.n_labels])
            scores[index] = theta[outputs[index]]
        return log_partition

    @kernel
    def nbest(self, shape: Ints, theta: Floats, outputs: Ints, scores: Floats, work: Floats) -> int:
        found = 0
        for label in range(self.n_labels):
            rank = found
            while rank > 0 and scores[rank - 1] < theta[label]:
                if rank < len(scores):
                    scores[rank], outputs[rank] = scores[rank - 1], outputs[rank - 1]
                rank -= 1
            if rank < len(scores) and theta[label] > -math.inf:
                scores[rank], outputs[rank] = theta[label], label
                found = min(found + 1, len(scores))
        return found
