"""Scoring against labels that are only partly known: None, or a set of those that are possible."""

from itertools import chain
from typing import Any

_UNSURE = (set, frozenset, type(None))


def has_unknown_labels(y: list[list[Any]]) -> bool:
    return not set(map(type, chain.from_iterable(y))).isdisjoint(_UNSURE)


def is_unsure(label: Any) -> bool:
    return isinstance(label, _UNSURE)


def known_tokens(
    gold: list[list[Any]], predicted: list[list[Any]]
) -> tuple[list[list[Any]], list[list[Any]]]:
    """Drops tokens labelled None. A set becomes the prediction if it holds it, else its first."""
    known_gold, known_predicted = [], []
    for labels, guesses in zip(gold, predicted, strict=True):
        pairs = [pair for pair in zip(labels, guesses, strict=True) if pair[0] is not None]
        known_gold.append([_nearest(label, found) for label, found in pairs])
        known_predicted.append([found for _, found in pairs])
    return known_gold, known_predicted


def _nearest(label: Any, found: Any) -> Any:
    if not is_unsure(label):
        return label
    return found if found in label else min(label, key=str, default=None)
