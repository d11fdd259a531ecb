"""Scores for sequences with one label a token."""

import reprlib
import warnings
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, replace
from itertools import chain
from operator import eq, mul
from typing import Any, Literal

from structlearn.metrics._inputs import (
    Label,
    LabelSequences,
    aligned_sequences,
    plain_label,
    sequence_weights,
)
from structlearn.metrics.counts import Counts, ratio
from structlearn.metrics.strict import check_reading, require_tags, scheme_of, well_formed_spans
from structlearn.schemes import is_span_scheme, stray_labels, tags_to_spans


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
    """Counts for each span type or, with any other unit, each label. Sorted by key."""
    scheme: str | None = None
    """The scheme that was given or, for strict scores, detected."""


def token_accuracy(
    y_true: LabelSequences, y_pred: LabelSequences, sample_weight: Iterable[float] | None = None
) -> float:
    """The share of tokens with the right label. Each token has the weight of its sequence."""
    gold, predicted = aligned_sequences(y_true, y_pred)
    weights = sequence_weights(sample_weight, len(gold))
    correct = map(_count_matches, gold, predicted)
    return ratio(sum(map(mul, weights, correct)), sum(map(mul, weights, map(len, gold))))


def tagging_scores(
    y_true: LabelSequences,
    y_pred: LabelSequences,
    *,
    strict: bool = False,
    scheme: str | None = None,
) -> TaggingScores:
    """Accuracy, precision, recall and F1 of predicted label sequences.

    If the labels form a span scheme such as IOB2 or BILOU, spans are counted, and one is right
    when its type and both its ends match. Otherwise tokens are counted.

    An ill-formed span, such as ``O I-PER`` in IOB2, is repaired as conlleval does or, with
    `strict`, is no span. `scheme` is "IOB1", "IOB2", "IOE1", "IOE2", "BIOES" or "BILOU", and a tag
    that it does not have is an error. By default, strict scores take the scheme of `y_true`.
    """
    scheme = check_reading(strict, scheme)
    gold, predicted = aligned_sequences(y_true, y_pred)
    if strict or scheme:
        scheme = _checked_scheme(gold, predicted, scheme)
    has_spans = scheme is not None or is_span_scheme(chain(*gold, *predicted))
    if not has_spans and (stray := stray_labels(chain(*gold, *predicted))):
        warnings.warn(
            "Scoring tokens, not spans, because of labels that are no span tags: "
            f"{reprlib.repr(stray)}",
            stacklevel=2,
        )
    if not has_spans:
        return token_scores(gold, predicted)
    by_type = _count_spans(gold, predicted, scheme if strict else None)
    return replace(_scores(gold, predicted, by_type), unit="span", scheme=scheme)


def token_scores(gold: list[list[Label]], predicted: list[list[Label]]) -> TaggingScores:
    return _scores(gold, predicted, count_labels(gold, predicted))


def _scores(
    gold: list[list[Label]], predicted: list[list[Label]], by_type: dict[Label, Counts]
) -> TaggingScores:
    n_tokens = sum(map(len, gold))
    # An empty sequence cannot be wrong, so counting it would flatter the model.
    is_exact = [labels == found for labels, found in zip(gold, predicted, strict=True) if labels]
    return TaggingScores(
        accuracy=ratio(sum(map(_count_matches, gold, predicted)), n_tokens),
        sentence_accuracy=ratio(sum(is_exact), len(is_exact)),
        n_tokens=n_tokens,
        n_sentences=len(is_exact),
        unit="token",
        overall=Counts(
            correct=sum(counts.correct for counts in by_type.values()),
            predicted=sum(counts.predicted for counts in by_type.values()),
            gold=sum(counts.gold for counts in by_type.values()),
        ),
        by_type=by_type,
    )


def _checked_scheme(gold: list[list[str]], predicted: list[list[str]], scheme: str | None) -> str:
    require_tags(gold, "y_true", scheme)
    require_tags(predicted, "y_pred", scheme)
    return scheme or _checked_scheme(gold, predicted, scheme_of(gold, predicted))


def _count_matches(gold: list[Label], predicted: list[Label]) -> int:
    return len(gold) if gold == predicted else int(sum(map(eq, gold, predicted)))


def _count_spans(
    gold: list[list[str]], predicted: list[list[str]], strict_scheme: str | None
) -> dict[Label, Counts]:
    gold_spans, predicted_spans = (_corpus_spans(own, strict_scheme) for own in (gold, predicted))
    if strict_scheme and (lost := _corpus_spans(gold, None) - gold_spans):
        example, token, *_ = min(lost)
        warnings.warn(
            f"Ignoring {len(lost):,} of the gold spans, which are ill-formed in {strict_scheme}. "
            f"The first is at example {example}, token {token}.",
            stacklevel=3,
        )
    return _tabulate(
        correct=Counter(span[-1] for span in gold_spans & predicted_spans),
        predicted=Counter(span[-1] for span in predicted_spans),
        gold=Counter(span[-1] for span in gold_spans),
    )


def _corpus_spans(
    sequences: list[list[str]], strict_scheme: str | None
) -> set[tuple[int, int, int, str]]:
    return {
        (index, *span)
        for index, tags in enumerate(sequences)
        for span in (
            well_formed_spans(tags, strict_scheme) if strict_scheme else tags_to_spans(tags)
        )
    }


def count_labels(gold: list[list[Label]], predicted: list[list[Label]]) -> dict[Label, Counts]:
    pairs = zip(chain(*gold), chain(*predicted), strict=True)
    return _tabulate(
        correct=Counter(label for label, found in pairs if label == found),
        predicted=Counter(chain(*predicted)),
        gold=Counter(chain(*gold)),
    )


def _tabulate(
    correct: Counter[Any], predicted: Counter[Any], gold: Counter[Any]
) -> dict[Label, Counts]:
    # Integers sort before strings, since the two do not compare.
    keys = sorted(map(plain_label, gold | predicted), key=lambda key: (isinstance(key, str), key))
    return {key: Counts(correct[key], predicted[key], gold[key]) for key in keys}
