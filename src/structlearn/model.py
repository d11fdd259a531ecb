"""Features, a structure and weights: all that prediction needs. It imports no scikit-learn."""

import itertools
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from structlearn._kernels.arrays import Floats, Ints, Longs
from structlearn.features.base import Encoder
from structlearn.features.inputs import Sequences
from structlearn.features.labels import Label
from structlearn.linear.layout import Layout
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
    notes: dict[str, Any] = field(default_factory=dict)
    """JSON values that are saved with it, such as the estimator's arguments."""

    def dataset(self, inputs: Sequences) -> Dataset:
        return Dataset(self.structure, self.layout, self.encoder.encode(inputs))

    def predict(self, inputs: Sequences, n_jobs: int | None = None) -> list[list[Label]]:
        outputs = decode(self.dataset(inputs), self.weights, n_jobs)
        return split(np.array(self.labels, object)[outputs].tolist(), inputs.starts)

    def marginals(self, inputs: Sequences, n_jobs: int | None = None) -> NDArray[np.float64]:
        """The probability of each label at each site of all the examples."""
        data = self.dataset(inputs)
        table = np.empty((data.site_starts[-1], len(self.labels)))
        with Team(data, np.flatnonzero(data.n_sites), n_jobs) as team:
            team.share_out(data.label_marginals, self.weights, table.ravel())
        return table


def decode(data: Dataset, weights: Floats, n_jobs: int | None) -> Ints:
    """The best outputs of all the examples, end to end."""
    outputs = np.empty(data.site_starts[-1], np.int32)
    with Team(data, np.flatnonzero(data.n_sites), n_jobs) as team:
        team.share_out(data.decode, weights, outputs)
    return outputs


def split(values: Any, starts: Longs) -> list[Any]:
    return [values[start:end] for start, end in itertools.pairwise(starts.tolist())]
