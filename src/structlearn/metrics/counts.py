"""Precision, recall and F1, from the three counts behind them."""

from collections import Counter
from dataclasses import dataclass
from itertools import chain
from typing import Any

from structlearn.metrics._inputs import Label, plain_label


def ratio(numerator: float, denominator: float) -> float:
    """The quotient, or 0 for an empty denominator, as in conlleval."""
    return numerator / denominator if denominator else 0.0


@dataclass(frozen=True)
class Counts:
    """How many spans or tokens were right, were predicted, and are in the gold data.

    These are integers, or sums of weights where sequences have weights.
    """

    correct: float
    predicted: float
    gold: float

    @property
    def precision(self) -> float:
        return ratio(self.correct, self.predicted)

    @property
    def recall(self) -> float:
        return ratio(self.correct, self.gold)

    @property
    def f1(self) -> float:
        return ratio(2 * self.correct, self.predicted + self.gold)


def tabulate(
    correct: list[list[Any]],
    predicted: list[list[Any]],
    gold: list[list[Any]],
    weights: list[float],
) -> dict[Label, Counts]:
    """Counts each span type or label. The arguments have one entry for each sequence."""
    totals = [_totals(sequences, weights) for sequences in (correct, predicted, gold)]
    # Integers sort before strings, since the two do not compare.
    labels = map(plain_label, totals[1] | totals[2])
    keys = sorted(labels, key=lambda key: (isinstance(key, str), key))
    return {key: Counts(*(total[key] for total in totals)) for key in keys}


def _totals(sequences: list[list[Any]], weights: list[float]) -> Counter[Any]:
    if set(weights) == {1}:
        return Counter(chain.from_iterable(sequences))
    totals: Any = Counter()
    for labels, weight in zip(sequences, weights, strict=True):
        for label in labels:
            totals[label] += weight
    return totals
