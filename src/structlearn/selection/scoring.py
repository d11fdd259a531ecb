"""Scores as a ratio of two sums over examples, so that examples can be pooled and resampled."""

import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from structlearn.metrics.counts import ratio
from structlearn.metrics.partial import is_unsure, known_tokens
from structlearn.schemes import OUTSIDE, Span, is_span_scheme, tags_to_spans
from structlearn.selection.examples import Examples
from structlearn.selection.splits import Split

Tallies = NDArray[np.int64]
"""[example, 2]: what each example adds to the numerator and to the denominator of the score."""

METRIC_NAMES = {"f1": "span F1", "accuracy": "accuracy"}


def choose_metric(train: Examples, splits: list[Split]) -> str:
    if any(split.held_out.partial for split in splits):
        return "accuracy"
    labels = train.labels
    return "f1" if not train.flat and labels != {OUTSIDE} and is_span_scheme(labels) else "accuracy"


def tally(metric: str, data: Examples, predicted: Any) -> Tallies:
    y, predicted = data.as_sequences(data.y), data.as_sequences(predicted)
    if metric == "accuracy" and data.partial:
        y, predicted = known_tokens(y, predicted)
    pairs = zip(y, predicted, strict=True)
    if metric == "accuracy":
        return np.array([(sum(map(operator.eq, gold, found)), len(gold)) for gold, found in pairs])
    # A stray label that is no span tag becomes a span that no model predicts.
    strays = {x: f"S-\0{x}" for x in data.labels if not is_span_scheme([x, "B"])}
    if data.partial:
        return np.array([_spans_among_known(gold, found, strays) for gold, found in pairs])
    return np.array([_spans([strays.get(x, x) for x in gold], found) for gold, found in pairs])


def score(tallies: Tallies) -> float:
    return ratio(*tallies.sum(axis=0).tolist())


def _spans_among_known(
    gold: list[Any], predicted: list[str], strays: dict[Any, str]
) -> tuple[int, int]:
    """A span can be judged if its own labels and those on both sides of it are known."""
    unsure = list(map(is_unsure, gold))
    tags = [OUTSIDE if is_unsure(x) else strays.get(x, x) for x in gold]
    return _spans(tags, predicted, lambda span: not any(unsure[max(span[0] - 1, 0) : span[1] + 1]))


def _spans(
    gold: list[str], predicted: list[str], counts: Callable[[Span], bool] | None = None
) -> tuple[int, int]:
    expected, found = (set(filter(counts, tags_to_spans(tags))) for tags in (gold, predicted))
    return 2 * len(expected & found), len(expected) + len(found)
