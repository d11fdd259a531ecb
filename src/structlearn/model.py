"""Features, a structure and weights: all that prediction needs. It imports no scikit-learn."""

import itertools
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from structlearn._kernels.arrays import Floats, Ints, Longs, aligned_copy
from structlearn.errors import InputError
from structlearn.features.base import Encoder
from structlearn.features.inputs import Inputs
from structlearn.features.labels import Label
from structlearn.linear.layout import Layout
from structlearn.losses.cost import Cost
from structlearn.objective.dataset import Dataset
from structlearn.objective.team import Team
from structlearn.structures.base import Structure


@dataclass
class Model:
    encoder: Encoder
    structure: Structure
    labels: list[Label]
    layout: Layout
    weights: Floats
    voters: tuple[tuple[float, Floats], ...] = ()
    """Numbers of votes, and weights that cast them for whole outputs, in place of `weights`."""
    cost: NDArray[np.float64] | None = None
    """With a matrix [gold, predicted], the output is the one of least expected cost."""
    notes: dict[str, Any] = field(default_factory=dict)
    """JSON values that are saved with it, such as the estimator's arguments."""

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, weights=aligned_copy(state["weights"]))

    def dataset(self, inputs: Inputs) -> Dataset:
        return Dataset(self.structure, self.layout, self.encoder.encode(inputs))

    def predict(self, inputs: Inputs, n_jobs: int | None = None) -> list[list[Label]]:
        outputs = self.decode(self.dataset(inputs), n_jobs)
        return split(np.array(self.labels, object)[outputs].tolist(), inputs.starts)

    def decode(self, data: Dataset, n_jobs: int | None) -> Ints:
        """The outputs of all the examples, end to end."""
        if not self.voters:
            return self._best_outputs(data, self.weights, n_jobs)
        ballots = self.ballots(data, n_jobs)
        votes, starts = (
            np.array([votes for votes, _ in self.voters]),
            data.site_starts[:-1][data.n_sites > 0],
        )
        support = [
            votes @ np.logical_and.reduceat(ballots == own, starts, axis=1) for own in ballots
        ]
        winners = np.repeat(np.argmax(support, axis=0), data.n_sites[data.n_sites > 0])
        return ballots[winners, np.arange(len(winners))]

    def ballots(self, data: Dataset, n_jobs: int | None) -> NDArray[np.int32]:
        """The outputs [voter, site]."""
        return np.array([self._best_outputs(data, weights, n_jobs) for _, weights in self.voters])

    def _best_outputs(self, data: Dataset, weights: Floats, n_jobs: int | None) -> Ints:
        if self.cost is not None and not data.is_exact("marginals"):
            raise InputError('decode="min_cost" needs exact marginals, so graphs without loops')
        outputs = np.full(data.site_starts[-1], -1, np.int32)
        cost = np.zeros(0) if self.cost is None else Cost(self.cost).matrix
        with Team(data, np.flatnonzero(data.n_sites), n_jobs) as team:
            team.share_out(data.decode, weights, cost, outputs)
        return outputs

    def label_table(
        self, data: Dataset, n_jobs: int | None, *, marginals: bool
    ) -> NDArray[np.float64]:
        """The probability, or else the score, of each label at each site of all the examples."""
        table = np.empty((data.site_starts[-1], len(self.labels)))
        with Team(data, np.flatnonzero(data.n_sites), n_jobs) as team:
            team.share_out(data.label_table, self.weights, marginals, table.ravel())
        return table


def split(values: Any, starts: Longs) -> list[Any]:
    return [values[start:end] for start, end in itertools.pairwise(starts.tolist())]
