"""From the argument `scoring` to the score by which validation, `tune` and `compare` judge."""

import inspect
import numbers
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from sklearn import metrics

from structlearn._arrays import Floats
from structlearn.data.inputs import describe
from structlearn.errors import InputError
from structlearn.tasks.base import Task, positive_label
from structlearn.tasks.tallies import Metric

_OF_POSITIVES = {
    "precision": "predict",
    "recall": "predict",
    "jaccard": "predict",
    "average_precision": ("decision_function", "predict_proba"),
}
"""Scorers of scikit-learn's that look for the label 1, and the methods that they call."""


class UnsuitableError(InputError):
    """This loss cannot take the data, or cannot give what the score needs. Another might."""


@dataclass(frozen=True)
class Scorer:
    """A user's function, or one of scikit-learn's."""

    name: str
    function: Callable[..., Any]

    def __call__(self, estimator: Any, X: Any, y: Any, weights: Floats | None = None) -> float:
        try:
            value = self.function(estimator, X, y, **self._weighting(weights))
        except (AttributeError, ValueError) as error:
            if hasattr(error, "__notes__"):  # It is from a user's structure, and says where.
                raise
            if isinstance(error, AttributeError):
                problem = f"the {self.name} score cannot take this model: {error}"
                raise UnsuitableError(problem) from error
            raise InputError(f"the {self.name} score cannot be computed: {error}") from error
        if not isinstance(value, numbers.Real):
            raise InputError(f"scoring must return one number, not {describe(value)}")
        return float(value)

    def _weighting(self, weights: Floats | None) -> dict[str, Any]:
        if weights is None:
            return {}
        parameters = inspect.signature(self.function).parameters.values()
        if any(p.name == "sample_weight" or p.kind is p.VAR_KEYWORD for p in parameters):
            return {"sample_weight": weights}
        warnings.warn("scoring takes no sample_weight, so it counts examples alike.", stacklevel=2)
        return {}


def check_scoring(task: Task, scoring: Any) -> None:
    if scoring is None or (callable(scoring) and not isinstance(scoring, type)):
        return
    names = [*task.metrics, *(metrics.get_scorer_names() if task.reads_rows else ())]
    if not (isinstance(scoring, str) and scoring in names):
        others = ["a name of scikit-learn's such as roc_auc"] * task.reads_rows
        raise InputError(
            f"scoring must be {', '.join(['None', *task.metrics, *others])} or a "
            f"scorer(estimator, X, y), not {scoring!r}"
        )


def choose_scoring(
    task: Task, scoring: Any, labels: list[Any], totals: Floats, *, partial: bool
) -> Metric | Scorer:
    """`labels` and `totals` are those of training. `partial` is about the held-out labels."""
    check_scoring(task, scoring)
    if callable(scoring) or not task.metrics:
        return Scorer("custom", scoring or _estimator_score)
    name = scoring or task.default_metric(labels, totals, partial=partial)
    if name in task.metrics:
        return task.metric(name, labels, totals)
    if name not in _OF_POSITIVES or len(labels) != 2 or 1 in labels:
        return Scorer(name, metrics.get_scorer(name))
    scorer = metrics.make_scorer(
        getattr(metrics, f"{name}_score"),
        response_method=_OF_POSITIVES[name],
        pos_label=labels[positive_label(labels, totals)],
    )
    return Scorer(name, scorer)


def _estimator_score(estimator: Any, X: Any, y: Any, sample_weight: Any = None) -> float:
    return estimator.score(X, y, sample_weight)
