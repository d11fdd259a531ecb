"""From the argument `scoring`, or else from the task, its costs and its class weights, to the
score by which validation, `tune` and `compare` judge."""

import functools
import inspect
import numbers
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn import metrics
from sklearn.base import is_classifier

from structlearn._arrays import Floats, Ints
from structlearn.data.inputs import Inputs, describe
from structlearn.data.partial import is_partial, named_labels, partly_known
from structlearn.errors import InputError
from structlearn.schemes import roles
from structlearn.schemes.recognition import MixedLabelsError, spelling_of
from structlearn.tasks import costs, tallies
from structlearn.tasks.tallies import Gold, Tallies

METRIC_NAMES = {
    "accuracy": "accuracy",
    "balanced_accuracy": "balanced accuracy",
    "cost": "cost-weighted accuracy",
    "exact_match": "exact match",
    "f1": "F1",
    "rare_f1": "F1 of rare labels",
    "las": "LAS",
    "uas": "UAS",
}
"""The library's own scores, all shares from 0 to 1, as they are called in a sentence."""

_OF_SITES = ("accuracy", "balanced_accuracy", "cost", "exact_match", "f1", "rare_f1")
_BY_STRUCTURE = {
    "segments": ("f1", "accuracy", "balanced_accuracy", "cost", "exact_match"),
    "tree": ("las", "uas", "balanced_accuracy", "cost", "exact_match"),
    "custom": (),
}
_OF_POSITIVES = {
    "precision": "predict",
    "recall": "predict",
    "jaccard": "predict",
    "average_precision": ("decision_function", "predict_proba"),
}
"""Scorers of scikit-learn's that look for the label 1, and the methods that they call."""
_DOMINANT = 0.9
"""Once one label has this share, accuracy hardly tells a useful model from a constant one."""
_CONSTANTS_TRIED = 8


@dataclass(frozen=True)
class Metric:
    """One of the library's own scores, which is counted on codes."""

    name: str
    tally: Callable[[Gold, Ints], Tallies]

    def of_constant(self, gold: Gold) -> float:
        """The best score that one of the commonest labels gets, if it is always predicted."""
        commonest = np.argsort(-gold.totals[: gold.n_trained])[:_CONSTANTS_TRIED]
        return max(tallies.score(self.tally(gold, np.full_like(gold.codes, x))) for x in commonest)


class UnscorableError(InputError):
    """The scorer needs a method that the model lacks, such as `predict_proba`."""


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
                raise UnscorableError(problem) from error
            raise InputError(f"the {self.name} score cannot be computed: {error}") from error
        if not isinstance(value, numbers.Real):
            raise InputError(f"scoring must return one number, not {describe(value)}")
        return float(value)

    def _weighting(self, weights: Floats | None) -> dict[str, Any]:
        if weights is None:
            return {}
        parameters = inspect.signature(self.function).parameters.values()
        if any(own.name == "sample_weight" or own.kind is own.VAR_KEYWORD for own in parameters):
            return {"sample_weight": weights}
        warnings.warn("scoring takes no sample_weight, so it counts examples alike.", stacklevel=2)
        return {}


def check_scoring(estimator: Any, scoring: Any) -> None:
    own, flat = _own_names(estimator), is_classifier(estimator)
    if scoring is None or (callable(scoring) and not isinstance(scoring, type)):
        return
    if not (
        isinstance(scoring, str)
        and (scoring in own or (flat and scoring in metrics.get_scorer_names()))
    ):
        valid = ["None", *own, *["a name of scikit-learn's such as roc_auc"] * flat]
        raise InputError(
            f"scoring must be {', '.join(valid)} or a scorer(estimator, X, y), not {scoring!r}"
        )


def choose_scoring(
    estimator: Any, scoring: Any, labels: list[Any], totals: Floats, *, partial: bool
) -> Metric | Scorer:
    """`labels` and `totals` are those of training. `partial` is about the held-out labels."""
    check_scoring(estimator, scoring)
    if callable(scoring):
        return Scorer("custom", scoring)
    name = scoring or _default(estimator, labels, totals, partial)
    if name not in _own_names(estimator):
        return Scorer(name, _scikit_learns(name, labels, totals))
    if name in ("f1", "rare_f1"):
        return _f1(name, _structure(estimator), labels, totals)
    return Metric(name, _tally(name, estimator, labels))


def gold_of(estimator: Any, outputs: Inputs, trained: list[Any], weights: Floats) -> Gold:
    """Labels that training never saw get numbers after the others, so they are always wrong."""
    partial, known = is_partial(outputs), set(trained)
    named = named_labels(outputs) if partial else estimator._labels_in(outputs)
    labels = [*trained, *(label for label in named if label not in known)]
    partly = partly_known(outputs, labels) if partial else None
    codes = partly.codes if partly else estimator._numbered(outputs, labels)
    return Gold(labels, len(trained), codes, outputs.starts, weights, partly)


def _structure(estimator: Any) -> str:
    return estimator._structure_names[0]


def _own_names(estimator: Any) -> tuple[str, ...]:
    return _BY_STRUCTURE.get(_structure(estimator), _OF_SITES)


def _default(estimator: Any, labels: list[Any], totals: Floats, partial: bool) -> str:
    structure, class_weight = _structure(estimator), getattr(estimator, "class_weight", None)
    if _cost_matrix(estimator, labels) is not None:
        return "cost"
    if costs.is_named(class_weight, "balanced"):
        return "balanced_accuracy"
    if len({(class_weight or {}).get(label, 1) for label in labels}) > 1:
        return "cost"
    if costs.is_named(estimator.cost, "zero_one") and structure != "multiclass":
        return "exact_match"
    if structure == "tree":
        return "las"
    if structure in ("segments", "multilabel") or _are_tags(structure, labels):
        return "accuracy" if partial else "f1"
    return "rare_f1" if _DOMINANT * totals.sum() <= totals.max() < totals.sum() else "accuracy"


def _tally(name: str, estimator: Any, labels: list[Any]) -> Callable[[Gold, Ints], Tallies]:
    if name == "cost":
        matrix, weights = _cost_matrix(estimator, labels), getattr(estimator, "class_weight", None)
        return functools.partial(tallies.cost_avoided, matrix=matrix, class_weight=weights)
    if name == "balanced_accuracy":
        return functools.partial(tallies.cost_avoided, matrix=None, class_weight="balanced")
    # The accuracy of label sets is that of whole rows, in `score` and in scikit-learn.
    if name == "exact_match" or _structure(estimator) == "multilabel":
        return tallies.exact_match
    return {"las": tallies.labelled_attachment, "uas": tallies.head_accuracy}.get(
        name, tallies.accuracy
    )


def _f1(name: str, structure: str, labels: list[Any], totals: Floats) -> Metric:
    if structure == "segments":
        return Metric(name, tallies.segment_f1)
    if name == "f1" and _are_tags(structure, labels):
        return Metric(name, tallies.tag_f1)
    background = _negative(structure, labels, totals) if name == "f1" else None
    if background is None:
        name, background = "rare_f1", int(totals.argmax())
    return Metric(name, functools.partial(tallies.f1_without, background=background))


def _negative(structure: str, labels: list[Any], totals: Floats) -> int | None:
    """The label that F1 does not count: a tagger's outside, or the other of two."""
    kinds = [kind for kind, _, _ in roles(labels)] if structure == "chain" else []
    if None in kinds:
        return kinds.index(None)
    return 1 - _positive(labels, totals) if len(labels) == 2 else None


def _scikit_learns(name: str, labels: list[Any], totals: Floats) -> Callable[..., Any]:
    if name not in _OF_POSITIVES or len(labels) != 2 or 1 in labels:
        return metrics.get_scorer(name)
    return metrics.make_scorer(
        getattr(metrics, f"{name}_score"),
        response_method=_OF_POSITIVES[name],
        pos_label=labels[_positive(labels, totals)],
    )


def _positive(labels: list[Any], totals: Floats) -> int:
    """Of two labels, 1, also as a file spells it, or else the rarer."""
    ones = [number for number, label in enumerate(labels) if label in (1, "1")]
    return ones[0] if ones else 1 - int(totals.argmax())


def _are_tags(structure: str, labels: list[Any]) -> bool:
    try:
        is_scheme = structure == "chain" and spelling_of(labels).marked
    except MixedLabelsError as error:
        raise InputError(f"{error} {tallies.BY_TOKEN}") from None
    return is_scheme and any(kind is not None for kind, _, _ in roles(labels))


def _cost_matrix(estimator: Any, labels: list[Any]) -> NDArray[np.float64] | None:
    """None if all mistakes cost the same, which only scales the margin."""
    matrix = None if isinstance(estimator.cost, str) else costs.cost_matrix(estimator.cost, labels)
    is_even = matrix is None or (matrix == matrix.max() * (1 - np.eye(len(labels)))).all()
    return None if is_even else matrix
