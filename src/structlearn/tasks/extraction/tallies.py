"""Scores of spans of characters, against those that the user gave."""

import dataclasses
from typing import Any

import numpy as np

from structlearn._arrays import Floats
from structlearn.data.labels import number_labels
from structlearn.data.offsets import Offsets
from structlearn.tasks.tallies import Gold, Metric, Tallies


@dataclasses.dataclass(frozen=True, kw_only=True)
class GoldSpans(Gold):
    """Its sites are spans. Outputs are coded as `span_rows`."""

    rows: Any

    @classmethod
    def of(cls, spans: Offsets, trained: list[Any], weights: Floats) -> "GoldSpans":
        labels = list(dict.fromkeys([*trained, *sorted(set(spans.tokens))]))
        rows = span_rows(spans, labels)
        return cls(
            labels, len(trained), rows[:, 3].astype(np.int32), spans.starts, weights, rows=rows
        )


def span_rows(spans: Offsets, labels: list[Any]) -> Any:
    """[span, 4]: its text, start, stop and the number of its label."""
    numbers = number_labels(spans.tokens, labels)
    return np.column_stack([spans.owners, spans.firsts, spans.stops, numbers])


def _counts(gold: Any, found: Any) -> tuple[Any, Any]:
    """For each text, the spans that are right, and those that are expected plus those found."""
    both, n_texts = np.vstack([gold.rows, found]), len(gold.weights)
    distinct, times = np.unique(both, axis=0, return_counts=True)
    return np.bincount(distinct[times > 1, 0], minlength=n_texts), np.bincount(
        both[:, 0], minlength=n_texts
    )


def _f1(gold: Gold, found: Any) -> Tallies:
    right, counted = _counts(gold, found)
    return np.column_stack([2 * right, counted]) * gold.weights[:, None]


def _exact_match(gold: Gold, found: Any) -> Tallies:
    right, counted = _counts(gold, found)
    return np.column_stack([2 * right == counted, np.ones(len(right))]) * gold.weights[:, None]


class SpanMetric(Metric):
    def of_constant(self, gold: Gold) -> float:
        """Of a model that finds nothing."""
        return self.score(gold, np.zeros((0, 4), np.int32))


METRICS = {"f1": SpanMetric("f1", _f1), "exact_match": SpanMetric("exact_match", _exact_match)}
