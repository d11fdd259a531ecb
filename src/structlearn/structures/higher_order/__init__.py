"""One label per token, with scores also for chosen runs of three labels or more."""

import operator
from collections.abc import Sequence
from typing import Any

from structlearn._arrays import Floats, Ints, Longs, padded
from structlearn._kernels.compiling import kernel
from structlearn._kernels.random import Random
from structlearn.limits import MAX_ORDER
from structlearn.structures.axes import Group, Labels, Named
from structlearn.structures.candidates import heap_size
from structlearn.structures.chain.parts import split_parts
from structlearn.structures.higher_order.automaton import Automaton, successor
from structlearn.structures.higher_order.paths import best_output, log_marginals, nbest, sample
from structlearn.structures.higher_order.scaled import scaled_marginals

RUNS = "runs"


class HigherOrderChain(Automaton):
    """Inference is exact, in O(tokens * labels * states). No labelling is barred for its runs."""

    name = "higher-order chain"

    def __init__(
        self, n_labels: int, barred: Sequence[Sequence[int]], runs: Sequence[Sequence[int]]
    ) -> None:
        super().__init__(n_labels, barred)
        self.runs = [tuple(map(operator.index, run)) for run in runs]
        is_sorted = self.runs == sorted(set(self.runs), key=lambda run: (len(run), run))
        if not (runs and is_sorted and 3 <= len(runs[0]) <= len(runs[-1]) <= MAX_ORDER + 1):
            raise ValueError("the runs of labels are out of order, or of a wrong length")
        if not 0 <= min(map(min, runs)) <= max(map(max, runs)) < n_labels:
            raise ValueError("a run has a label that is out of range")
        self.run_size = padded(len(runs))
        self.connect(self.runs)

    def arguments(self) -> dict[str, Any]:
        return super().arguments() | {"runs": self.runs}

    def groups(self) -> dict[str, Group]:
        return {RUNS: Group(Named("(run)"), Labels(self.runs))} | super().groups()

    def work_size(self, n_sites: int, n_best: int = 2, n_links: int = 0) -> int:
        tables = (4 * self.stride + n_sites + 3) * self.n_states + (n_sites + 3) * self.stride
        return tables + heap_size(n_best)

    def operations(self, n_sites: Longs) -> Longs:
        return n_sites * self.n_states * self.stride

    @kernel
    def add_parts(
        self, shape: Ints, output: Ints, theta: Floats, scale: float, mu: Floats
    ) -> float:
        stride, state, first = self.stride, output[0] + 0, self.run_size
        starts = first + len(split_parts(self, shape[0], theta[first:])[0])
        last = starts + stride + output[shape[0] - 1]
        score = theta[last]
        mu[last] += scale
        for token in range(shape[0]):
            label = output[token]
            entry = (first + output[token - 1] * stride if token else starts) + label
            for part in (entry, starts + (2 + token) * stride + label):
                score += theta[part]
                mu[part] += scale
            end = state
            while token and end >= 0:
                for run in range(self.run_starts[end], self.run_starts[end + 1]):
                    if self.run_labels[run] == label:
                        score += theta[run]
                        mu[run] += scale
                end = self.shorter[end]
            state = successor(self, state, label) if token else state
        return score

    @kernel
    def argmax(self, shape: Ints, theta: Floats, output: Ints, work: Floats) -> float:
        return best_output(self, theta, output[: shape[0]], work)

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
        draws = outputs[: shape[0] * len(scores)]
        log_partition = sample(self, shape[0], theta, random, draws, work)
        for index in range(len(scores)):
            scores[index] = self.add_parts(shape, draws[index * shape[0] :], theta, 0.0, theta)
        return log_partition

    @kernel
    def marginals(self, shape: Ints, theta: Floats, mu: Floats, work: Floats) -> float:
        trusted, log_partition = scaled_marginals(self, shape[0], theta, mu, work)
        return log_partition if trusted else self.extreme_marginals(shape, theta, mu, work)

    @kernel
    def extreme_marginals(self, shape: Ints, theta: Floats, mu: Floats, work: Floats) -> float:
        return log_marginals(self, shape[0], theta, mu, work)
