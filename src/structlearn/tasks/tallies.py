"""Scores of coded outputs, each a ratio of two sums over examples, so that examples can be
weighted, pooled and resampled. Validation, `tune` and `compare` all count here."""

import functools
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from structlearn._arrays import Floats, Ints, Longs
from structlearn.data.codes import LABEL_BITS, LABEL_MASK
from structlearn.data.partial import PartlyKnown
from structlearn.errors import InputError
from structlearn.metrics.counts import ratio
from structlearn.schemes import OUTSIDE, roles
from structlearn.schemes.recognition import MixedLabelsError
from structlearn.structures.nested.codes import spans_in
from structlearn.structures.segments.parts import OPENS

Tallies = NDArray[np.float64]
"""[example, 2]: what each example adds to the numerator and to the denominator of the score."""
Flags = NDArray[np.bool_]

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

_CONSTANTS_TRIED = 8
BY_TOKEN = 'To judge by tokens instead, give `scoring="accuracy"`.'


@dataclass(frozen=True)
class Gold:
    """The right outputs, end to end."""

    labels: list[Any]
    """Those of training, then any others."""
    n_trained: int
    codes: Ints
    """For each site its label's number, and above that a word's head or a span's opening."""
    starts: Longs
    weights: Floats
    """One for each example."""
    partly: PartlyKnown | None = None

    @functools.cached_property
    def owners(self) -> Longs:
        return np.repeat(np.arange(len(self.weights)), np.diff(self.starts))

    @functools.cached_property
    def known(self) -> Flags:
        """The sites that have one label, not None or a set."""
        return self.codes & LABEL_MASK < len(self.labels)

    @functools.cached_property
    def numbers(self) -> Ints:
        """Of the labels, and 0 where they are not known."""
        return np.where(self.known, self.codes & LABEL_MASK, 0)

    @functools.cached_property
    def totals(self) -> Floats:
        """The weight of each label's sites."""
        weights = self.weights[self.owners] * self.known
        return np.bincount(self.numbers, weights, len(self.labels)).astype(float)

    def tallies(self, right: Any, counted: Any) -> Tallies:
        """From the two amounts for each site."""
        sums = [np.bincount(self.owners, x, len(self.weights)) for x in (right, counted)]
        return np.column_stack(sums) * self.weights[:, None]


@dataclass(frozen=True)
class Metric:
    """One of the library's own scores, which is counted on codes."""

    name: str
    tally: Callable[[Gold, Ints], Tallies]

    def score(self, gold: Gold, found: Ints) -> float:
        return score(self.tally(gold, found))

    def of_constant(self, gold: Gold) -> float:
        """The best score that one of the commonest labels gets, if it is always predicted."""
        commonest = np.argsort(-gold.totals[: gold.n_trained])[:_CONSTANTS_TRIED]
        return max(self.score(gold, np.full_like(gold.codes, label)) for label in commonest)


def score(tallies: Tallies) -> float:
    return ratio(*tallies.sum(axis=0).tolist())


def accuracy(gold: Gold, found: Ints) -> Tallies:
    """Of the sites of which something is known, those that agree with it."""
    if gold.partly is None:
        return gold.tallies(found == gold.codes, np.ones(len(found)))
    counted = gold.partly.informative[gold.codes]
    return gold.tallies(counted & gold.partly.possible[gold.codes, found], counted)


def exact_match(gold: Gold, found: Ints) -> Tallies:
    right, counted = accuracy(gold, found).T
    return (
        np.column_stack([right == counted, counted > 0]) * (gold.weights * (counted > 0))[:, None]
    )


def head_accuracy(gold: Gold, found: Ints) -> Tallies:
    return gold.tallies(found >> LABEL_BITS == gold.codes >> LABEL_BITS, gold.known)


def labelled_attachment(gold: Gold, found: Ints) -> Tallies:
    """All after a colon in a relation is ignored, as in `attachment_scores`."""
    kinds = _numbered([x.partition(":")[0] if isinstance(x, str) else x for x in gold.labels])
    same_head = found >> LABEL_BITS == gold.codes >> LABEL_BITS
    return gold.tallies(same_head & (kinds[found & LABEL_MASK] == kinds[gold.numbers]), gold.known)


BY_NAME = {
    "accuracy": accuracy,
    "exact_match": exact_match,
    "las": labelled_attachment,
    "uas": head_accuracy,
}
"""The scores that need nothing but the codes."""


def cost_avoided(
    gold: Gold, found: Ints, *, matrix: NDArray[np.float64] | None, class_weight: Any
) -> Tallies:
    """1 minus the cost of the predictions as a share of the cost of the worst ones.

    `matrix` is over the labels of training; without one, and beyond it, a mistake costs 1.
    """
    numbers, guesses = gold.numbers, found & LABEL_MASK
    cost, worst = (guesses != numbers).astype(float), np.ones(len(found))
    if matrix is not None:
        matrix, seen = matrix - matrix.min(axis=1, keepdims=True), numbers < len(matrix)
        cost[seen] = matrix[numbers[seen], guesses[seen]]
        worst[seen] = matrix.max(axis=1)[numbers[seen]]
    misplaced = found >> LABEL_BITS != gold.codes >> LABEL_BITS
    cost = np.maximum(cost, np.minimum(worst, misplaced))
    weights = _label_weights(gold, class_weight)[numbers] * gold.known
    return gold.tallies(weights * (worst - cost), weights * worst)


def _label_weights(gold: Gold, class_weight: Any) -> Floats:
    if isinstance(class_weight, Mapping):
        return np.array([class_weight.get(label, 1.0) for label in gold.labels], float)
    if class_weight is None:
        return np.ones(len(gold.labels))
    return 1 / np.where(gold.totals > 0, gold.totals, np.inf)


def f1_without(gold: Gold, found: Ints, *, background: int) -> Tallies:
    """Pooled over the sites of all labels but one."""
    guesses = found & LABEL_MASK
    expected, claimed = (gold.known & (labels != background) for labels in (gold.numbers, guesses))
    return gold.tallies(2.0 * (expected & (guesses == gold.numbers)), 1.0 * expected + claimed)


def tag_f1(gold: Gold, found: Ints) -> Tallies:
    """Of the spans that tags mark."""
    kinds, opens, closes = _tag_roles(gold.labels)

    def spans(tags: Ints, known: Any) -> _Spans:
        return _spans(
            gold, np.where(known, kinds[tags], -1), opens[tags] | np.roll(closes[tags], 1)
        )

    return _span_f1(gold, spans(gold.numbers, gold.known), spans(found, True))


def segment_f1(gold: Gold, found: Ints) -> Tallies:
    kinds = _numbered([None if label == OUTSIDE else label for label in gold.labels])
    spans = (_spans(gold, kinds[x & LABEL_MASK], x & OPENS > 0) for x in (gold.codes, found))
    return _span_f1(gold, *spans)


def nested_f1(gold: Gold, found: Ints) -> Tallies:
    expected, claimed = (np.column_stack(spans_in(codes)) for codes in (gold.codes, found))
    spans, counts = np.unique(np.vstack([expected, claimed]), axis=0, return_counts=True)
    right, counted = (
        np.bincount(2 * spans[:, 0], amounts, len(found)) for amounts in (2 * (counts - 1), counts)
    )
    return gold.tallies(right, counted)


def _tag_roles(labels: list[Any]) -> tuple[Longs, Flags, Flags]:
    try:
        kinds, opens, closes = zip(*roles(labels), strict=True)
    except MixedLabelsError as error:
        raise InputError(f"with the held-out ones, {error} {BY_TOKEN}") from None
    return _numbered(kinds), np.array(opens), np.array(closes)


def _numbered(kinds: Sequence[Any]) -> Longs:
    """Equal kinds get one number, and None gets -1."""
    numbers = {kind: number for number, kind in enumerate(kinds)} | {None: -1}
    return np.array([numbers[kind] for kind in kinds])


class _Spans(NamedTuple):
    """At the first site of each span its kind and its stop; elsewhere -1."""

    kinds: Longs
    stops: Longs


def _spans(gold: Gold, kinds: Longs, breaks: Flags) -> _Spans:
    """A span is a run of one kind, with no break before any site but its first."""
    changes = (np.diff(kinds, prepend=-1) != 0) | (np.diff(gold.owners, prepend=-1) != 0)
    firsts = np.flatnonzero(breaks | changes)
    stops = np.append(firsts[1:], len(kinds))
    judged = kinds[firsts] >= 0
    if gold.partly is not None:
        judged &= _are_known(gold, firsts, stops)
    table = np.full((2, len(kinds)), -1)
    table[:, firsts[judged]] = kinds[firsts[judged]], stops[judged]
    return _Spans(*table)


def _are_known(gold: Gold, firsts: Longs, stops: Longs) -> Flags:
    """A span can be judged if its own labels and those on both sides of it are known."""
    unknown, owners = np.append(0, np.cumsum(~gold.known)), gold.owners[firsts]
    before = np.maximum(firsts - 1, gold.starts[owners])
    return unknown[np.minimum(stops + 1, gold.starts[owners + 1])] == unknown[before]


def _span_f1(gold: Gold, expected: _Spans, found: _Spans) -> Tallies:
    right = (expected.kinds == found.kinds) & (expected.stops == found.stops) & (found.kinds >= 0)
    return gold.tallies(2.0 * right, 1.0 * (expected.kinds >= 0) + (found.kinds >= 0))
