"""The voted perceptron (Freund and Schapire, 1999), with a bounded number of voters."""

from typing import Any, ClassVar

import numpy as np

from structlearn._arrays import Floats, Longs
from structlearn.solvers.base import Solution, Step
from structlearn.solvers.perceptron import AveragedPerceptron


class VotedPerceptron(AveragedPerceptron):
    """A snapshot stands for a stretch of training, with a vote for each example right in it."""

    name = "voted_perceptron"
    incremental = False
    options: ClassVar[dict[str, Any]] = {"rate": 1.0, "snapshots": 16}

    def begin(self, start: Floats, **options: Any) -> None:
        super().begin(start, **options)
        self._most_voters = options["snapshots"]
        self._voters: list[tuple[float, Floats]] = []

    def iterate(self) -> Step:
        before = self.n_updates
        total = sum(self.on_each_part(self._visit_in_stretches))
        return Step(total, converged=self.n_updates == before)

    def _visit_in_stretches(self, order: Longs) -> float:
        total = 0.0
        for stretch in np.array_split(order, min(self._most_voters, len(order))):
            before = self.n_updates
            total += self.visit_all(stretch)
            # One vote more, so that even a stretch with nothing right has a voice.
            votes = 1.0 + len(stretch) - (self.n_updates - before)
            self._voters.append((votes, self.objective.project(self.weights)))
            if len(self._voters) > self._most_voters:
                self._merge_weakest_neighbours()
        return total

    def _merge_weakest_neighbours(self) -> None:
        votes = np.array([votes for votes, _ in self._voters])
        at = int(np.argmin(votes[:-1] + votes[1:]))
        self._voters[at : at + 2] = [(float(votes[at : at + 2].sum()), self._voters[at + 1][1])]

    def solution(self) -> Solution:
        return Solution(super().solution().weights, tuple(self._voters))
