"""Inference over heads alone, on a matrix of scores [dependent, head] with the root's on its
diagonal. Methods are compiled when first called, so a run pays only for its own kind of tree."""

import math

from structlearn._arrays import Floats, Ints
from structlearn._kernels.compiling import inlined, kernel
from structlearn._kernels.random import Random
from structlearn._kernels.records import Record
from structlearn.structures.tree.chart import chart_size
from structlearn.structures.tree.semiring import LEAST_PLAIN_LOG


class Heads(Record):
    @staticmethod
    def work_size(n: int) -> int:
        return n * n + chart_size(n)

    @kernel
    def best(self, n: int, scores: Floats, heads: Floats, work: Floats) -> float:
        """Write each word's head and return the score. If that is -infinity they may be no tree."""
        raise NotImplementedError

    @kernel
    def nbest(
        self,
        n: int,
        stride: int,
        theta: Floats,
        outputs: Ints,
        scores: Floats,
        heap: Floats,
        work: Floats,
    ) -> int:
        """Of labelled trees, as for a structure. `heap` has room for the candidates."""
        raise NotImplementedError

    @kernel
    def sample(
        self, n: int, stride: int, theta: Floats, random: Random, outputs: Ints, work: Floats
    ) -> float:
        """Fill `outputs` with draws of labelled trees, and return log Z."""
        raise NotImplementedError

    @kernel
    def sum_weights(self, n: int, weights: Floats, marginals: Floats, work: Floats) -> float:
        raise NotImplementedError

    @kernel
    def sum_logs(self, n: int, scores: Floats, marginals: Floats, work: Floats) -> float:
        raise NotImplementedError

    @kernel
    def marginals(self, n: int, scores: Floats, marginals: Floats, work: Floats) -> float:
        """Write each arc's probability, and return log Z. Logarithms are the slow last resort."""
        weights, rest = work[: n * n], work[n * n :]
        shift = 0.0
        for row in range(0, n * n, n):
            peak = _peak(scores[row : row + n])
            if peak == -math.inf:
                return peak
            for at in range(row, row + n):
                weights[at] = math.exp(scores[at] - peak)
            shift += peak + math.log(_normalise(weights[row : row + n]))
        log_partition = self.sum_weights(n, weights, marginals, rest)
        if not log_partition > LEAST_PLAIN_LOG:
            shift = 0.0
            for row in range(0, n * n, n):
                peak = _peak(scores[row : row + n])
                shift += peak
                for at in range(row, row + n):
                    weights[at] = scores[at] - peak
            log_partition = self.sum_logs(n, weights, marginals, rest)
        for row in range(0, n * n if log_partition > -math.inf else 0, n):
            _normalise(marginals[row : row + n])
        return shift + log_partition


@inlined
def _peak(row: Floats) -> float:
    peak = -math.inf
    for at in range(len(row)):
        peak = max(peak, row[at])
    return peak


@inlined
def _normalise(row: Floats) -> float:
    total = 0.0
    for at in range(len(row)):
        total += row[at]
    for at in range(len(row)):
        row[at] /= total
    return total
