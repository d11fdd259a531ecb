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
from structlearn.structures.candidates import heap_size, is_empty, offer, reset, take


class Multiclass(Structure):
    """One site, whose parts are the labels. Everything is exact."""

    name = "multiclass"

    def groups(self) -> dict[str, Group]:
        return {LABELS: Group(Axis(), Labels.every(self.n_labels))}

    def to_outputs(self, codes: Ints, site_starts: Longs, labels: Sequence[Any]) -> list[Any]:
        return np.array(labels, object)[codes].tolist()

    def work_size(self, n_sites: int, n_best: int = 2, n_links: int = 0) -> int:
        return max(self.stride, heap_size(min(n_best, self.n_labels)))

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
        reset(work, min(len(scores), self.n_labels))
        for label in range(self.n_labels):
            offer(work, theta[label], 0, 0, label)
        found = 0
        while not is_empty(work):
            scores[found], _, _, outputs[found] = take(work)
            found += 1
        return found
