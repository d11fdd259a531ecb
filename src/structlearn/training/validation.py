"""The score by which training stops early, as a function of the weights."""

import dataclasses
import math
import warnings
from collections.abc import Callable
from typing import Any

import numpy as np

from structlearn._arrays import aligned_zeros
from structlearn.data.labelled import Labelled
from structlearn.model import Model
from structlearn.solvers.base import Solution
from structlearn.solvers.driver import Validation
from structlearn.tasks.tallies import Gold
from structlearn.training.preparing import Prepared
from structlearn.training.scoring import Scorer, choose_scoring

FEW_POSITIVES, _RARE_SHARE = 50, 0.2


def validation_on(
    held_out: Labelled,
    scoring: Any,
    prepared: Prepared,
    by_scorer: Callable[[Scorer, Model], float],
) -> Validation:
    """`by_scorer` gives a scorer the held-out data, and an estimator that holds a model."""
    task, labels, outputs = prepared.task, prepared.model.labels, held_out.outputs
    if task.metrics and set(others := task.labels_in(outputs)).isdisjoint(labels):
        message = f"y_val has none of y's labels, so training goes on as without it: {others[:5]}"
        warnings.warn(message, stacklevel=5)
    chosen = choose_scoring(
        task, scoring, labels, task.label_totals, partial=task.is_partial(outputs)
    )

    def with_weights(model: Model, solution: Solution) -> Model:
        weights, voters = prepared.units.for_original(solution)
        return dataclasses.replace(model, weights=weights, voters=voters)

    if isinstance(chosen, Scorer):

        def call(solution: Solution) -> float:
            model = with_weights(prepared.model, solution)
            if scoring is None:  # As read, so that an error names X_val.
                return task.score(task.deciding(model), held_out.inputs, outputs)
            return by_scorer(chosen, model)

        with warnings.catch_warnings(action="ignore"):  # Such as that precision is undefined.
            untrained = call(Solution(aligned_zeros(len(prepared.model.weights))))
        return Validation(chosen.name, call, untrained)

    model, gold = task.deciding(prepared.model), task.gold(outputs, labels, np.ones(len(outputs)))
    encoded = model.dataset(held_out.inputs)

    def count(solution: Solution) -> float:
        return chosen.score(
            gold, with_weights(model, solution).decode(encoded, prepared.plan.n_jobs)
        )

    has_floor = scoring is not None or not _has_few_positives(gold)
    return Validation(chosen.name, count, chosen.of_constant(gold) if has_floor else math.inf)


def _has_few_positives(gold: Gold) -> bool:
    """Then the best of many iterates is the luckiest, and on average worse than the last."""
    n_positives = gold.totals.sum() - gold.totals.max()
    return bool(n_positives < min(FEW_POSITIVES, _RARE_SHARE * gold.totals.sum()))
