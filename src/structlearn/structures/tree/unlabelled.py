"""The two kinds of tree: projective ones, and those whose arcs may cross."""

import math

from structlearn._arrays import Floats, Ints
from structlearn._kernels.compiling import kernel
from structlearn._kernels.random import Random
from structlearn.structures.tree.alternatives import crossing_nbest, crossing_sample
from structlearn.structures.tree.chart import log_marginals
from structlearn.structures.tree.edmonds import best_spanning
from structlearn.structures.tree.eisner import inside_outside
from structlearn.structures.tree.heads import Heads
from structlearn.structures.tree.matrix_tree import matrix_tree
from structlearn.structures.tree.projective import (
    best_projective,
    projective_nbest,
    projective_sample,
)
from structlearn.structures.tree.semiring import LOG, PLAIN

_SHORT = 128
"""Words. Plain weights seldom hold the projective trees of more, and crawl as they underflow."""


class ProjectiveHeads(Heads):
    @kernel
    def best(self, n: int, scores: Floats, heads: Floats, work: Floats) -> float:
        return best_projective(n, scores, heads, work)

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
        return projective_nbest(n, stride, theta, outputs, scores, heap, work)

    @kernel
    def sample(
        self, n: int, stride: int, theta: Floats, random: Random, outputs: Ints, work: Floats
    ) -> float:
        return projective_sample(n, stride, theta, random, outputs, work)

    @kernel
    def sum_weights(self, n: int, weights: Floats, marginals: Floats, work: Floats) -> float:
        return inside_outside(n, weights, marginals, work) if n <= _SHORT else -math.inf

    @kernel
    def sum_logs(self, n: int, scores: Floats, marginals: Floats, work: Floats) -> float:
        return log_marginals(n, scores, marginals, work)


class CrossingHeads(Heads):
    @kernel
    def best(self, n: int, scores: Floats, heads: Floats, work: Floats) -> float:
        return best_spanning(n, scores, heads, work)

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
        return crossing_nbest(self, n, stride, theta, outputs, scores, heap, work)

    @kernel
    def sample(
        self, n: int, stride: int, theta: Floats, random: Random, outputs: Ints, work: Floats
    ) -> float:
        return crossing_sample(self, n, stride, theta, random, outputs, work)

    @kernel
    def sum_weights(self, n: int, weights: Floats, marginals: Floats, work: Floats) -> float:
        return matrix_tree(PLAIN, n, weights, marginals, work)

    @kernel
    def sum_logs(self, n: int, scores: Floats, marginals: Floats, work: Floats) -> float:
        return matrix_tree(LOG, n, scores, marginals, work)
