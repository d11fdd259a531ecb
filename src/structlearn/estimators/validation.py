"""The score by which training stops early."""

import dataclasses
import warnings
from collections.abc import Callable

import numpy as np

from structlearn.estimators.centring import Centring
from structlearn.estimators.labelled import Labelled
from structlearn.estimators.recipe import Recipe
from structlearn.features.partial import partly_known
from structlearn.solvers.base import Solution


def held_out_accuracy(
    estimator: Recipe, held_out: Labelled, centring: Centring
) -> Callable[[Solution], float]:
    """As a function of the weights. An unseen label is always wrong."""
    model = estimator._fitted_model()
    partial = estimator._is_partial(held_out.outputs)
    labels = estimator._named_labels(held_out.outputs)
    if set(labels).isdisjoint(model.labels):
        warnings.warn(
            f"y_val has none of y's labels, so it cannot guide training: {labels[:5]}",
            stacklevel=5,
        )
    partly = partly_known(held_out.outputs, model.labels) if partial else None
    gold = None if partly else estimator._numbered_with_unseen(held_out.outputs, model.labels)
    data = model.dataset(held_out.inputs)

    def accuracy(solution: Solution) -> float:
        weights, voters = centring.for_original(solution)
        candidate = dataclasses.replace(model, weights=weights, voters=voters)
        outputs = candidate.decode(data, estimator.n_jobs)
        return partly.accuracy(outputs) if partly else float(np.mean(outputs == gold))

    return accuracy
