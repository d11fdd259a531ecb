"""The score by which training stops early, as a function of the weights."""

import dataclasses
import math
import warnings
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from structlearn._arrays import aligned_zeros
from structlearn.data.labelled import Labelled
from structlearn.estimators.recipe import Recipe
from structlearn.model import Model
from structlearn.solvers.base import Solution
from structlearn.solvers.driver import Validation
from structlearn.tasks.scoring import Metric, Scorer, choose_scoring, gold_of
from structlearn.tasks.tallies import Gold, score

Restore = Callable[[Solution], Solution]
"""From the weights as a solver has them to those of the model."""

_FEW_POSITIVES, _RARE_SHARE = 50, 0.2


def validation_on(estimator: Recipe, X: Any, y: Any, restore: Restore) -> Validation:
    X, y = (list(own) if isinstance(own, Iterator) else own for own in (X, y))
    held_out, model = estimator._read(X, y, "_val"), estimator._fitted_model()
    partial = estimator._is_partial(held_out.outputs)
    _warn_of_other_labels(estimator._named_labels(held_out.outputs), model.labels)
    scoring = choose_scoring(
        estimator, estimator.scoring, model.labels, estimator._label_totals, partial=partial
    )
    if isinstance(scoring, Scorer):
        return by_scorer(estimator, scoring, X, y, restore)
    gold = gold_of(estimator, held_out.outputs, model.labels, np.ones(len(held_out.inputs)))
    validation = _by_metric(model, scoring, held_out, gold, restore, estimator.n_jobs)
    if estimator.scoring is None and _has_few_positives(gold):
        return dataclasses.replace(validation, floor=math.inf)
    return validation


def by_scorer(estimator: Recipe, scorer: Scorer, X: Any, y: Any, restore: Restore) -> Validation:
    """The scorer is given a stand-in for the estimator, which has the weights on trial."""
    model = estimator._model

    def measure(solution: Solution) -> float:
        # A copy would write and read the whole model.
        stand_in: Any = object.__new__(type(estimator))
        vars(stand_in).update(vars(estimator))
        stand_in._adopt(_with(model, restore(solution)))
        return scorer(stand_in, X, y)

    with warnings.catch_warnings(action="ignore"):  # Such as that precision is undefined.
        untrained = measure(Solution(aligned_zeros(len(model.weights))))
    return Validation(scorer.name, measure, untrained)


def _by_metric(
    model: Model, metric: Metric, data: Labelled, gold: Gold, restore: Restore, n_jobs: int | None
) -> Validation:
    encoded = model.dataset(data.inputs)

    def measure(solution: Solution) -> float:
        return score(metric.tally(gold, _with(model, restore(solution)).decode(encoded, n_jobs)))

    return Validation(metric.name, measure, metric.of_constant(gold))


def _has_few_positives(gold: Gold) -> bool:
    """Then the best of many iterates is the luckiest, and on average worse than the last."""
    n_positives = gold.totals.sum() - gold.totals.max()
    return bool(n_positives < min(_FEW_POSITIVES, _RARE_SHARE * gold.totals.sum()))


def _with(model: Model, solution: Solution) -> Model:
    return dataclasses.replace(model, weights=solution.weights, voters=solution.voters)


def _warn_of_other_labels(held_out: list[Any], trained: list[Any]) -> None:
    if set(held_out).isdisjoint(trained):
        warnings.warn(
            f"y_val has none of y's labels, so training goes on as without it: {held_out[:5]}",
            stacklevel=6,
        )
