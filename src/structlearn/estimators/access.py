"""What tuning, feedback and the commands need of an estimator, beyond its task and its model."""

from typing import Any

import numpy as np

from structlearn.data.inputs import Inputs
from structlearn.data.labelled import Labelled
from structlearn.estimators.base import ModelEstimator
from structlearn.estimators.trained import TrainedEstimator
from structlearn.model import Model
from structlearn.training.moments import FeatureMoments


def check_arguments(estimator: ModelEstimator) -> None:
    estimator._check_arguments()


def generative_twin(estimator: ModelEstimator) -> Any:
    """Its counterpart under the joint log loss, on the same features."""
    return estimator._generative_twin()


def read_inputs(estimator: ModelEstimator, X: Any, *, one: bool = False) -> Inputs:
    """As `predict` reads them or, if it is not fitted, as `fit` does. `one` is for a single x."""
    X = estimator._as_batch(X) if one else X
    return estimator._inputs(X, reset=not estimator.__sklearn_is_fitted__())


def read_labelled(estimator: ModelEstimator, X: Any, y: Any) -> Labelled:
    return estimator._read(X, y, reset=not estimator.__sklearn_is_fitted__())


def kept_model(estimator: ModelEstimator) -> Model | None:
    """The one that it holds, without the effect of `decode` or of new constraints."""
    return vars(estimator).get("_model")


def training_columns(estimator: Any) -> FeatureMoments:
    notes = getattr(estimator, "_column_notes", None)
    return FeatureMoments.from_notes(notes, estimator._model.encoder) if notes else FeatureMoments()


def holding(estimator: TrainedEstimator, model: Model) -> Any:
    """A copy with a model that was trained elsewhere, and no record of its own training."""
    other: Any = estimator._holding(model)
    for stale in (*TrainedEstimator._saved_attributes, "_memory"):
        vars(other).pop(stale, None)
    other._n_seen, other._label_totals = 0, np.ones(len(model.labels))
    return other
