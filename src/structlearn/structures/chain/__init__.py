"""One label per token, with scores for adjacent labels and for the first and last."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from structlearn._arrays import Floats, Ints, Longs
from structlearn._kernels.compiling import kernel
from structlearn._kernels.random import Random
from structlearn.structures.axes import Group, Labels, Sites
from structlearn.structures.base import LABELS, Structure
from structlearn.structures.candidates import heap_size
from structlearn.structures.chain.bundle import ChainBundle
from structlearn.structures.chain.forward_backward import scaled_forward_backward
from structlearn.structures.chain.log_space import log_forward_backward, sample_chain
from structlearn.structures.chain.parts import (
    BOUNDARIES,
    START_AND_END,
    TRANSITIONS,
    ChainParts,
    split_parts,
)
from structlearn.structures.chain.viterbi import nbest, viterbi

__all__ = ["BOUNDARIES", "EDGE", "TRANSITIONS", "Chain"]

EDGE = -1
"""In a barred pair, what lies before the first label or after the last."""


class Chain(ChainParts):
    """A first-order chain. Inference is exact, in O(tokens * labels^2)."""

    name = "chain"

    def __init__(self, n_labels: int, barred: Sequence[Sequence[int]] = ()) -> None:
        super().__init__(n_labels)
        self.barred = np.array(barred, np.int64).reshape(len(barred), 2)
        """Pairs of labels that must not follow one another."""
        if not ((self.barred >= EDGE) & (self.barred < n_labels)).all():
            raise ValueError("a barred label is out of range")

    def arguments(self) -> dict[str, Any]:
        return super().arguments() | {"barred": self.barred.tolist()}

    def groups(self) -> dict[str, Group]:
        labels, pairs, boundaries = Labels.every(self.n_labels), None, None
        if len(self.barred):
            bars = np.zeros((self.n_labels + 1, self.stride + 1))
            bars[tuple(self.barred.T)] = -np.inf
            pairs = bars[:EDGE, :EDGE].ravel()
            boundaries = np.append(bars[EDGE, :EDGE], np.resize(bars[:EDGE, EDGE], self.stride))
        return {
            TRANSITIONS: Group(labels, labels, pairs),
            BOUNDARIES: Group(START_AND_END, labels, boundaries),
            LABELS: Group(Sites(), labels),
        }

    def may_bar_everything(self) -> bool:
        """Not if one label may begin, repeat and end, as O does."""
        previous, following = self.barred.T
        hindered = (previous == following) | (previous == EDGE) | (following == EDGE)
        return len(np.unique(self.barred[hindered].max(axis=1))) == self.n_labels

    def bundled(self, example_starts: Longs, cuts: Longs) -> Structure | None:
        if type(self) is not Chain:  # A subclass may score other parts than a bundle does.
            return None
        bundle = ChainBundle(self, example_starts, cuts)
        return bundle if bundle.fills_tiles() else None

    def work_size(self, n_sites: int, n_best: int = 2, n_links: int = 0) -> int:
        return 2 * (self.n_labels + n_sites + 1) * self.stride + heap_size(n_best)

    @kernel
    def add_parts(
        self, shape: Ints, output: Ints, theta: Floats, scale: float, mu: Floats
    ) -> float:
        stride = self.stride
        transition_scores, start_scores, end_scores, label_scores = split_parts(
            self, shape[0], theta
        )
        transitions, starts, ends, labels = split_parts(self, shape[0], mu)
        first, last = output[0], output[shape[0] - 1]
        starts[first] += scale
        ends[last] += scale
        score = start_scores[first] + end_scores[last]
        for token in range(shape[0]):
            part = token * stride + output[token]
            labels[part] += scale
            score += label_scores[part]
            if token > 0:
                part = (token - 1) * self.pair_step + output[token - 1] * stride + output[token]
                transitions[part] += scale
                score += transition_scores[part]
        return score

    @kernel
    def argmax(self, shape: Ints, theta: Floats, output: Ints, work: Floats) -> float:
        return viterbi(self, shape[0], theta, output, work)

    @kernel
    def nbest(self, shape: Ints, theta: Floats, outputs: Ints, scores: Floats, work: Floats) -> int:
        return nbest(self, shape[0], theta, outputs, scores, work)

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
        log_partition = sample_chain(self, shape[0], theta, random, outputs, work)
        for index in range(len(scores)):
            scores[index] = self.add_parts(shape, outputs[index * shape[0] :], theta, 0.0, theta)
        return log_partition

    @kernel
    def marginals(self, shape: Ints, theta: Floats, mu: Floats, work: Floats) -> float:
        trusted, log_partition = scaled_forward_backward(self, shape[0], theta, mu, work)
        return log_partition if trusted else self.extreme_marginals(shape, theta, mu, work)

    @kernel
    def extreme_marginals(self, shape: Ints, theta: Floats, mu: Floats, work: Floats) -> float:
        """A separate method, so that it is compiled only if scores ever call for it."""
        return log_forward_backward(self, shape[0], theta, mu, work)
