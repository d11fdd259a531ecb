"""Scores of spans of characters, which may nest or cross."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from structlearn.metrics._inputs import Label
from structlearn.metrics.counts import Counts, ratio, tabulate


@dataclass(frozen=True)
class EntityScores:
    """A span is right if its label and both its ends are."""

    overall: Counts
    by_type: dict[Label, Counts]
    n_texts: int
    exact_match: float
    """The share of texts with exactly the right spans."""


def entity_scores(expected: Sequence[Any], found: Sequence[Any]) -> EntityScores:
    """Each argument has a list of `(start, stop, label)` for each text."""
    pairs = [(set(a), set(b)) for a, b in zip(found, expected, strict=True)]
    sides = ([a & b for a, b in pairs], [a for a, _ in pairs], [b for _, b in pairs])
    right, predicted, gold = ([[span[2] for span in spans] for spans in side] for side in sides)
    overall = Counts(*(sum(map(len, side)) for side in sides))
    by_type = tabulate(right, predicted, gold, [1.0] * len(pairs))
    return EntityScores(
        overall, by_type, len(pairs), ratio(sum(a == b for a, b in pairs), len(pairs))
    )
