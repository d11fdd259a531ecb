"""The stages that make one choice at a time are classifiers of hashed features."""

from collections.abc import Callable, Sequence
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from structlearn.data.inputs import Items
from structlearn.features.spelling import hashed_matrix
from structlearn.model import Model

Classify = Callable[[Sequence[Any], Any], Model]
"""Trains one, from features as `hashed_matrix` takes them, and labels."""


class Tag(Protocol):
    def __call__(self, labels: list[list[int]]) -> Model:
        """Trains a tagger of the treebank's words."""


def scores_of(model: Model, features: Sequence[Any], n_jobs: int | None) -> NDArray[np.float64]:
    """[item, label]."""
    inputs = Items(hashed_matrix(features, model.encoder.widths()["sparse"]))
    return model.label_table(model.dataset(inputs), n_jobs, marginals=False)


def log_odds(model: Model, features: Sequence[Any], n_jobs: int | None) -> NDArray[np.float64]:
    """Of the label 1, against 0."""
    scores = scores_of(model, features, n_jobs)
    if len(model.labels) == 1:
        return np.full(len(scores), 1.0 if model.labels[0] else -1.0)
    return scores[:, 1] - scores[:, 0]
