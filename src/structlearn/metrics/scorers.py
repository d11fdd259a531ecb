"""Scores in the form that scikit-learn's searches take. Importing them does not import it."""

import reprlib
import warnings
from dataclasses import KW_ONLY, dataclass, field
from itertools import chain, pairwise
from typing import Any, Self

import numpy as np

from structlearn.errors import InputError
from structlearn.metrics._inputs import Label, aligned_sequences, sequence_weights
from structlearn.metrics.counts import Counts, ratio, tabulate
from structlearn.metrics.partial import has_unknown_labels, known_tokens
from structlearn.metrics.strict import check_reading
from structlearn.metrics.tagging import Scoring, accuracy_scores, count_labels
from structlearn.schemes import spans_to_tags
from structlearn.schemes.spelling import OUTSIDE

_COUNTED = ("f1", "precision", "recall")
_METRICS = (*_COUNTED, "accuracy", "sentence_accuracy")
_AVERAGES = ("micro", "macro", "weighted")


@dataclass(frozen=True)
class TaggingScorer:
    """A `scoring` for `GridSearchCV`, `cross_val_score` and the like, for a tagger or a segmenter.

    A span or a token has the `sample_weight` of its sequence, if the scorer is given any.

    Parameters
    ----------
    metric : {"f1", "precision", "recall", "accuracy", "sentence_accuracy"}, default="f1"
    average : {"micro", "macro", "weighted"}, default="micro"
        Pool all spans, or take the mean over types: plain, or weighted by their gold spans.
    label : str, int or None, default=None
        Score this type of span, or this label, alone.
    strict, scheme
        As for `tagging_scores`.

    Notes
    -----
    "accuracy" is for tags only, not for a segmenter's spans.

    `GridSearchCV.fit` passes `sample_weight` to the scorer, alone or in a dict, as it does to
    scikit-learn's own. `cross_validate` passes it only with metadata routing on. Under routing the
    scorer asks for `sample_weight`; ``set_score_request(sample_weight=False)`` declines it, and a
    string gives an alias.
    """

    metric: str = "f1"
    _: KW_ONLY
    average: str = "micro"
    label: Label | None = None
    strict: bool = False
    scheme: str | None = None
    _weight_request: bool | str | None = field(default=True, init=False, repr=False)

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

    def __call__(self, estimator: Any, X: Any, y: Any, sample_weight: Any = None) -> float:
        gold, predicted = list(y), list(estimator.predict(X))
        weights, scheme = sequence_weights(sample_weight, len(gold)), self.scheme
        if all(map(_are_spans, predicted)):
            if self.metric == "accuracy":
                raise InputError('spans have no token accuracy: use "f1" or "sentence_accuracy"')
            if any(map(_some_nest, chain(gold, predicted))):
                return self._of_nested_spans(gold, predicted, weights)
            gold, predicted = self._as_tags(gold, predicted)
            scheme = scheme or "IOB2"
        elif all(map(np.iterable, gold)) and has_unknown_labels(gold):
            return self._of_known_tokens(gold, predicted, weights)
        gold, predicted = aligned_sequences(gold, predicted)
        if self.metric not in _COUNTED:
            return getattr(accuracy_scores(gold, predicted, weights), self.metric)
        labels = getattr(estimator, "classes_", ())
        scheme = check_reading(self.strict, scheme)
        scoring = Scoring(self.strict, scheme, labels, by_token='TaggingScorer("accuracy")')
        scores = scoring.scores(gold, predicted, weights)
        if self.label is None:
            return self._averaged(scores.overall, scores.by_type)
        by_span = scores.unit == "span"
        by_type = scores.by_type if by_span else count_labels(gold, predicted, weights)
        return getattr(self._counts_of_label(by_type), self.metric)

    def set_score_request(self, *, sample_weight: bool | str | None) -> Self:
        """For metadata routing: whether to take weights, as by default, or by what other name."""
        object.__setattr__(self, "_weight_request", sample_weight)
        return self

    def get_metadata_routing(self) -> Any:
        from sklearn.utils.metadata_routing import MetadataRequest

        request = MetadataRequest(owner=type(self).__name__)
        request.score.add_request(param="sample_weight", alias=self._weight_request)
        return request

    def _accept_sample_weight(self) -> bool:
        """A search asks this of each scorer in a dict, when metadata routing is off."""
        return True

    def _averaged(self, overall: Counts, by_type: dict[Label, Counts]) -> float:
        if self.average == "micro":
            return getattr(overall, self.metric)
        weighted = [
            (counts.gold if self.average == "weighted" else 1, getattr(counts, self.metric))
            for counts in by_type.values()
        ]
        return ratio(sum(w * score for w, score in weighted), sum(w for w, _ in weighted))

    def _of_nested_spans(
        self, gold: list[Any], predicted: list[Any], weights: list[float]
    ) -> float:
        """Tags cannot hold them, so they are compared as sets."""
        expected, found = (
            [{tuple(span) for span in spans if span[2] != OUTSIDE} for spans in side]
            for side in (gold, predicted)
        )
        pairs = list(zip(expected, found, strict=True))
        if self.metric not in _COUNTED:
            return ratio(float(np.dot([a == b for a, b in pairs], weights)), sum(weights))
        sides = ([a & b for a, b in pairs], found, expected)
        right, claimed, wanted = ([[span[2] for span in own] for own in side] for side in sides)
        by_type = tabulate(right, claimed, wanted, weights)
        if self.label is not None:
            return getattr(self._counts_of_label(by_type), self.metric)
        totals = (float(np.dot(list(map(len, side)), weights)) for side in sides)
        return self._averaged(Counts(*totals), by_type)

    def _of_known_tokens(
        self, gold: list[Any], predicted: list[Any], weights: list[float]
    ) -> float:
        if self.metric in _COUNTED:
            raise InputError(
                f'{self.metric} needs every label, but y has None or a set. Use "accuracy".'
            )
        return getattr(accuracy_scores(*known_tokens(gold, predicted), weights), self.metric)

    def _counts_of_label(self, by_type: dict[Label, Counts]) -> Counts:
        for label, counts in by_type.items():
            if str(label) == str(self.label):
                return counts
        warnings.warn(
            f"Scoring 0, as neither y nor the predictions have {self.label!r}. They have "
            f"{reprlib.repr(list(by_type))}.",
            stacklevel=3,
        )
        return Counts(0, 0, 0)

    def _as_tags(self, gold: list[Any], predicted: list[Any]) -> tuple[list[Any], list[Any]]:
        """Writes spans as tags. Tokens after the last span matter only to accuracy."""
        lengths = [
            max((span[1] for span in chain(*pair)), default=1)
            for pair in zip(gold, predicted, strict=True)
        ]

        def tags(spans: Any, length: int) -> list[str]:
            inside = [span for span in spans if span[2] != OUTSIDE]
            return spans_to_tags(inside, length, self.scheme or "IOB2")

        return list(map(tags, gold, lengths)), list(map(tags, predicted, lengths))


def _some_nest(spans: Any) -> bool:
    ends = sorted((span[0], -span[1]) for span in spans)
    return any(outer != inner and outer[1] <= inner[1] for outer, inner in pairwise(ends))


def _are_spans(output: Any) -> bool:
    return isinstance(output, list) and all(
        isinstance(item, tuple) and len(item) == 3 for item in output
    )
