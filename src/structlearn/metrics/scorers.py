"""Scores in the form that scikit-learn's searches take. They need nothing of scikit-learn."""

import reprlib
import warnings
from dataclasses import KW_ONLY, dataclass
from itertools import chain
from typing import Any

import numpy as np

from structlearn.errors import InputError
from structlearn.metrics._inputs import Label
from structlearn.metrics.counts import Counts, ratio
from structlearn.metrics.partial import has_unknown_labels, known_tokens
from structlearn.metrics.strict import check_reading
from structlearn.metrics.tagging import TaggingScores, tagging_scores, token_scores
from structlearn.schemes import OUTSIDE, spans_to_tags

_COUNTED = ("f1", "precision", "recall")
_METRICS = (*_COUNTED, "accuracy", "sentence_accuracy")
_AVERAGES = ("micro", "macro", "weighted")


@dataclass(frozen=True)
class TaggingScorer:
    """A `scoring` for `GridSearchCV`, `cross_val_score` and the like, for a tagger or a segmenter.

    Parameters
    ----------
    metric : {"f1", "precision", "recall", "accuracy", "sentence_accuracy"}, default="f1"
    average : {"micro", "macro", "weighted"}, default="micro"
        Pool all spans, or take the mean over types: plain, or weighted by their gold spans.
    label : str, int or None, default=None
        Score this type of span, or this label, alone.
    strict, scheme
        As for `tagging_scores`.
    """

    metric: str = "f1"
    _: KW_ONLY
    average: str = "micro"
    label: Label | None = None
    strict: bool = False
    scheme: str | None = None

    def __post_init__(self) -> None:
        # A search turns an error in scoring into NaN, and only after it has trained.
        for name, choices in (("metric", _METRICS), ("average", _AVERAGES)):
            if (given := getattr(self, name)) not in choices:
                raise InputError(f"{name} must be one of {', '.join(choices)}, not {given!r}")
        check_reading(self.strict, self.scheme)
        if self.label is not None and self.average != "micro":
            raise InputError("one label has no average: give label or average, not both")
        if self.metric not in _COUNTED and (self.label is not None or self.average != "micro"):
            raise InputError(f"label and average apply to {', '.join(_COUNTED)}, not {self.metric}")

    def __call__(self, estimator: Any, X: Any, y: Any) -> float:
        gold, predicted = list(y), estimator.predict(X)
        if all(map(_are_spans, predicted)):
            gold, predicted = self._as_tags(gold, predicted)
        elif all(map(np.iterable, gold)) and has_unknown_labels(gold):
            return self._of_known_tokens(gold, predicted)
        scores = tagging_scores(gold, predicted, strict=self.strict, scheme=self.scheme)
        if self.metric not in _COUNTED:
            return getattr(scores, self.metric)
        if self.label is not None:
            return getattr(self._counts_of_label(scores), self.metric)
        if self.average == "micro":
            return getattr(scores.overall, self.metric)
        weighted = [
            (counts.gold if self.average == "weighted" else 1, getattr(counts, self.metric))
            for counts in scores.by_type.values()
        ]
        return ratio(sum(w * score for w, score in weighted), sum(w for w, _ in weighted))

    def _of_known_tokens(self, gold: list[Any], predicted: list[Any]) -> float:
        if self.metric in _COUNTED:
            raise InputError(
                f'{self.metric} needs every label, but y has None or a set. Use "accuracy".'
            )
        return getattr(token_scores(*known_tokens(gold, predicted)), self.metric)

    def _counts_of_label(self, scores: TaggingScores) -> Counts:
        for label, counts in scores.by_type.items():
            if str(label) == str(self.label):
                return counts
        warnings.warn(
            f"Scoring 0, as neither y nor the predictions have {self.label!r}. They have "
            f"{reprlib.repr(list(scores.by_type))}.",
            stacklevel=3,
        )
        return Counts(0, 0, 0)

    def _as_tags(self, gold: list[Any], predicted: list[Any]) -> tuple[list[Any], list[Any]]:
        """A segmenter's spans. Tokens after the last one change no score but accuracy."""
        if self.metric == "accuracy":
            raise InputError('spans have no token accuracy: use "f1" or "sentence_accuracy"')
        lengths = [
            max((span[1] for span in chain(*pair)), default=1)
            for pair in zip(gold, predicted, strict=True)
        ]

        def tags(spans: Any, length: int) -> list[str]:
            inside = [span for span in spans if span[2] != OUTSIDE]
            return spans_to_tags(inside, length, self.scheme or "IOB2")

        return list(map(tags, gold, lengths)), list(map(tags, predicted, lengths))


def _are_spans(output: Any) -> bool:
    return isinstance(output, list) and all(
        isinstance(item, tuple) and len(item) == 3 for item in output
    )
