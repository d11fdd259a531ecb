"""Scores for sequences with one label a token."""

import warnings
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import chain, compress
from operator import eq, mul
from typing import Any, Literal

from structlearn.errors import InputError
from structlearn.metrics._inputs import Label, LabelSequences, aligned_sequences, sequence_weights
from structlearn.metrics.counts import Counts, ratio, tabulate
from structlearn.metrics.strict import Side, check_reading, scheme_of, well_formed_spans
from structlearn.schemes.recognition import MixedLabelsError, closest_spelling, spelling_of
from structlearn.schemes.spelling import Span, Spelling


@dataclass(frozen=True)
class TaggingScores:
    """The result of `tagging_scores`. Scores are fractions from 0 to 1."""

    accuracy: float
    """The share of tokens with the right label."""
    sentence_accuracy: float
    """The share of sentences with every label right."""
    n_tokens: int
    n_sentences: int
    """Sentences with at least one token."""
    unit: Literal["span", "token", "example"]
    """What `overall` and `by_type` count. An example counts as a sentence of one token."""
    overall: Counts
    by_type: dict[Label, Counts]
    """Counts for each span type or, with any other unit, each label but the outside one. Sorted."""
    scheme: str | None = None
    """The scheme that was given or, for strict scores, detected."""


def token_accuracy(
    y_true: LabelSequences, y_pred: LabelSequences, sample_weight: Iterable[float] | None = None
) -> float:
    """The share of tokens with the right label. Each token has the weight of its sequence."""
    gold, predicted = aligned_sequences(y_true, y_pred)
    return accuracy_scores(gold, predicted, sample_weight).accuracy


def tagging_scores(
    y_true: LabelSequences,
    y_pred: LabelSequences,
    *,
    strict: bool = False,
    scheme: str | None = None,
    sample_weight: Iterable[float] | None = None,
) -> TaggingScores:
    """Accuracy, precision, recall and F1 of predicted label sequences.

    If the labels form a span scheme such as IOB2 or BMES, in any spelling, spans are counted, and
    one is right when its type and both its ends match. Plain labels are counted by token, but for
    the outside label. A mix of the two is an error. A span or a token has its sequence's weight.

    An ill-formed span, such as ``O I-PER`` in IOB2, is repaired as conlleval does or, with
    `strict`, is no span. `scheme` is "IOB1", "IOB2", "IOE1", "IOE2", "BIOES", "BILOU", "BMES" or
    "BMEWO", and a tag that it does not have is an error. By default, strict scores take the scheme
    of `y_true`.

    Lenient scores equal those of seqeval 1.2.2 for IOB1, IOB2, IOE1, IOE2 and BIOES; its default
    mode misreads BILOU. Strict scores equal its own for IOB2, IOE2, BIOES and BILOU. In IOE1 it
    loses well-formed spans, as in ``E-X I-X``, and in IOB1 it keeps part of an ill-formed span, as
    in ``O B-X I-X``.
    """
    scoring = Scoring(strict, check_reading(strict, scheme))
    gold, predicted = aligned_sequences(y_true, y_pred)
    return scoring.scores(gold, predicted, sequence_weights(sample_weight, len(gold)))


@dataclass(frozen=True)
class Scoring:
    """How labels are to be read for their scores."""

    strict: bool = False
    scheme: str | None = None
    model_labels: Iterable[Any] = ()
    """The model's labels, which decide the spelling if the scored ones are too few to."""
    names: tuple[str, str] = ("y_true", "y_pred")
    lines: Sequence[int] = ()
    """Where each gold sequence starts, if they come from a file."""
    by_token: str = "token_accuracy"
    """What the error about a mix of tags and other labels tells the user to call instead."""

    def scores(
        self, gold: list[list[Any]], predicted: list[list[Any]], sample_weight: Any = None
    ) -> TaggingScores:
        if self.strict or self.scheme:
            spelling = closest_spelling(chain(*gold, *predicted))
            scheme = self._checked_scheme(gold, predicted, spelling)
        else:
            spelling, scheme = self._spelling(gold, predicted), None
        if not spelling.marked:
            return token_scores(gold, predicted, spelling.outside, sample_weight)
        expected, found = (list(map(spelling.spans, y)) for y in (gold, predicted))
        if self.strict and scheme:
            repaired = expected
            expected, found = (
                [well_formed_spans(tags, scheme, spelling) for tags in y] for y in (gold, predicted)
            )
            _warn_of_lost_spans(_numbered(repaired) - _numbered(expected), scheme)
        weights = sequence_weights(sample_weight, len(gold))
        right = list(map(set.intersection, map(set, expected), found))
        by_type = tabulate(_types(right), _types(found), _types(expected), weights)
        scores = _with_counts(accuracy_scores(gold, predicted, sample_weight), by_type)
        return replace(scores, unit="span", scheme=scheme)

    def of_tokens(self, gold: list[list[Any]], predicted: list[list[Any]]) -> TaggingScores:
        """Counts tokens, whatever the labels are, even a mix of tags and others."""
        labels = set().union(*gold, *predicted)
        try:
            spelling = spelling_of(labels, self.model_labels)
        except MixedLabelsError:
            spelling = closest_spelling(labels)
        return token_scores(gold, predicted, spelling.outside)

    def _spelling(self, gold: list[list[Any]], predicted: list[list[Any]]) -> Spelling:
        try:
            return spelling_of(chain(*gold, *predicted), self.model_labels)
        except MixedLabelsError as error:
            uses = (side.first_use(error.odd[0]) for side in self._sides(gold, predicted))
            advice = f"To count tokens instead, use {self.by_token}."
            raise InputError(f"{next(filter(None, uses))}: {error} {advice}") from None

    def _sides(self, gold: list[list[Any]], predicted: list[list[Any]]) -> list[Side]:
        return [Side(self.names[0], gold, self.lines), Side(self.names[1], predicted, self.lines)]

    def _checked_scheme(
        self, gold: list[list[Any]], predicted: list[list[Any]], spelling: Spelling
    ) -> str:
        for side in self._sides(gold, predicted):
            side.require_tags(self.scheme, spelling)
        scheme = self.scheme or scheme_of(gold, predicted, spelling)
        for side in self._sides(gold, predicted):
            side.require_tags(scheme, spelling)
        return scheme


def accuracy_scores(
    gold: list[list[Any]], predicted: list[list[Any]], sample_weight: Any = None
) -> TaggingScores:
    """Token and sentence accuracy alone, for any labels."""
    weights, lengths = sequence_weights(sample_weight, len(gold)), list(map(len, gold))
    n_correct = sum(map(mul, weights, map(_count_matches, gold, predicted)))
    # An empty sequence cannot be wrong, so counting it would flatter the model.
    weights = [weight if length else 0 for weight, length in zip(weights, lengths, strict=True)]
    return TaggingScores(
        accuracy=ratio(n_correct, sum(map(mul, weights, lengths))),
        sentence_accuracy=ratio(sum(compress(weights, map(eq, gold, predicted))), sum(weights)),
        n_tokens=sum(lengths),
        n_sentences=sum(map(bool, lengths)),
        unit="token",
        overall=Counts(0, 0, 0),
        by_type={},
    )


def token_scores(
    gold: list[list[Any]],
    predicted: list[list[Any]],
    outside: str | None,
    sample_weight: Any = None,
) -> TaggingScores:
    by_label = count_labels(gold, predicted, sample_weight)
    inside = {label: counts for label, counts in by_label.items() if label != outside}
    return _with_counts(accuracy_scores(gold, predicted, sample_weight), inside)


def count_labels(
    gold: list[list[Label]], predicted: list[list[Label]], sample_weight: Any = None
) -> dict[Label, Counts]:
    weights = sequence_weights(sample_weight, len(gold))
    pairs = zip(gold, predicted, strict=True)
    right = [list(compress(labels, map(eq, labels, found))) for labels, found in pairs]
    return tabulate(right, predicted, gold, weights)


def _count_matches(gold: list[Label], predicted: list[Label]) -> int:
    return len(gold) if gold == predicted else int(sum(map(eq, gold, predicted)))


def _types(spans: Iterable[Iterable[Span]]) -> list[list[str]]:
    return [[span[2] for span in sequence] for sequence in spans]


def _with_counts(scores: TaggingScores, by_type: dict[Label, Counts]) -> TaggingScores:
    overall = Counts(
        correct=sum(counts.correct for counts in by_type.values()),
        predicted=sum(counts.predicted for counts in by_type.values()),
        gold=sum(counts.gold for counts in by_type.values()),
    )
    return replace(scores, overall=overall, by_type=by_type)


def _numbered(spans: list[list[Span]]) -> set[tuple[int, int]]:
    return {(example, span[0]) for example, sequence in enumerate(spans) for span in sequence}


def _warn_of_lost_spans(lost: set[tuple[int, int]], scheme: str) -> None:
    if lost:
        example, token = min(lost)
        warnings.warn(
            f"Ignoring {len(lost):,} of the gold spans, which are ill-formed in {scheme}. "
            f"The first is at example {example}, token {token}.",
            stacklevel=4,
        )
