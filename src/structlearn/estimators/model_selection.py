"""Outputs that are sequences, in scikit-learn's tools that expect one label an example.

Those tools tell an estimator nothing of what they will do with its outputs, and turn an error in
scoring into NaN. So the only way to serve or to stop them is to look at the calls that led here.
"""

import sys
from collections.abc import Iterator, Mapping
from types import FrameType
from typing import Any

import numpy as np

from structlearn.errors import InputError

_TOOLS = ("sklearn.model_selection.", "sklearn.metrics._scorer")
_PREDICTING_FOLDS = ("cross_val_predict", "_fit_and_predict")
_BY_CLASS = ("predict_proba", "predict_log_proba", "decision_function")


def joinable(outputs: list[Any], *, has_sites: bool = True) -> Any:
    """The outputs or, for `cross_val_predict`, an array of them, which it can concatenate."""
    callers = [frame.f_code.co_name for frame in _calling_tools()]
    if not callers:
        return outputs
    if has_sites:  # Before scikit-learn 1.7, a scorer may ask a pipeline for nothing else.
        refuse_flat_tools()
    is_joined = any(name in _PREDICTING_FOLDS for name in callers)
    return np.fromiter(outputs, object, len(outputs)) if is_joined else outputs


def refuse_flat_tools() -> None:
    """Stop a tool that would give NaN, or take sequences of equal length for rows of a table."""
    for frame in _calling_tools():
        arguments = frame.f_locals
        if frame.f_code.co_name in _PREDICTING_FOLDS and arguments.get("method") in _BY_CLASS:
            raise InputError(
                f"cross_val_predict cannot join the {arguments['method']} of sequences. Use "
                'method="predict", or loop over the folds of KFold.'
            )
        owner = arguments.get("self")
        given = [
            arguments.get("scoring"),
            arguments.get("scorer"),
            getattr(owner, "scoring", owner),
        ]
        if name := next(_flat_scorers(given), None):
            raise InputError(
                f"scikit-learn's scorer {name!r} expects one label an example, not a sequence. Use "
                'structlearn.metrics.TaggingScorer, as in scoring=TaggingScorer("f1") or '
                'TaggingScorer("accuracy"), or leave scoring out for the estimator\'s own score.'
            )


def _calling_tools() -> Iterator[FrameType]:
    """Only up to the first code of anyone else, which may well flatten the outputs."""
    frame: FrameType | None = sys._getframe(2)  # The estimator's method.
    while frame is not None:
        module = str(frame.f_globals.get("__name__"))
        if not module.startswith(("sklearn.", "structlearn.estimators.")):
            return
        if module.startswith(_TOOLS):
            yield frame
        frame = frame.f_back


def _flat_scorers(scoring: Any) -> Iterator[str]:
    scoring = getattr(scoring, "_scorers", scoring)
    if isinstance(scoring, str):
        yield scoring
    elif isinstance(scoring, Mapping | list | tuple | set):
        for each in scoring.values() if isinstance(scoring, Mapping) else scoring:
            yield from _flat_scorers(each)
    elif (metric := getattr(scoring, "_score_func", None)) and _is_scikit_learns(metric):
        yield metric.__name__


def _is_scikit_learns(function: Any) -> bool:
    return str(getattr(function, "__module__", "")).startswith("sklearn.metrics.")
