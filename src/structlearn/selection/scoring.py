"""Scores as a ratio of two sums over examples, so that examples can be pooled and resampled."""

import operator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from structlearn.metrics.counts import ratio
from structlearn.schemes import OUTSIDE, is_span_scheme, tags_to_spans
from structlearn.selection.examples import Examples

Tallies = NDArray[np.int64]
"""[example, 2]: what each example adds to the numerator and to the denominator of the score."""

METRIC_NAMES = {"f1": "span F1", "accuracy": "accuracy"}


def choose_metric(train: Examples) -> str:
    labels = train.labels
    return "f1" if not train.flat and labels != {OUTSIDE} and is_span_scheme(labels) else "accuracy"


def tally(metric: str, data: Examples, predicted: Any) -> Tallies:
    pairs = zip(data.as_sequences(data.y), data.as_sequences(predicted), strict=True)
    if metric == "accuracy":
        return np.array([(sum(map(operator.eq, gold, found)), len(gold)) for gold, found in pairs])
    # A stray label that is no span tag becomes a span that no model predicts.
    strays = {x: f"S-\0{x}" for x in data.labels if not is_span_scheme([x, "B"])}
    return np.array([_spans([strays.get(x, x) for x in gold], found) for gold, found in pairs])


def score(tallies: Tallies) -> float:
    return ratio(*tallies.sum(axis=0).tolist())


def _spans(gold: list[str], predicted: list[str]) -> tuple[int, int]:
    expected, found = set(tags_to_spans(gold)), set(tags_to_spans(predicted))
    return 2 * len(expected & found), len(expected) + len(found)
