"""Precision, recall and F1, from the three counts behind them."""

from dataclasses import dataclass


def ratio(numerator: float, denominator: float) -> float:
    """The quotient, or 0 for an empty denominator, as in conlleval."""
    return numerator / denominator if denominator else 0.0


@dataclass(frozen=True)
class Counts:
    """How many spans or tokens were right, were predicted, and are in the gold data."""

    correct: int
    predicted: int
    gold: int

    @property
    def precision(self) -> float:
        return ratio(self.correct, self.predicted)

    @property
    def recall(self) -> float:
        return ratio(self.correct, self.gold)

    @property
    def f1(self) -> float:
        return ratio(2 * self.correct, self.predicted + self.gold)
