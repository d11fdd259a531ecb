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
    """Without the tokens of None. A set becomes the prediction if it holds it, else its first."""
    pairs = [
        [
            (_nearest(label, found), found)
            for label, found in zip(*own, strict=True)
            if label is not None
        ]
        for own in zip(gold, predicted, strict=True)
    ]
    return [[label for label, _ in own] for own in pairs], [[x for _, x in own] for own in pairs]


def _nearest(label: Any, found: Any) -> Any:
    if not is_unsure(label):
        return label
    return found if found in label else min(label, key=str, default=None)
