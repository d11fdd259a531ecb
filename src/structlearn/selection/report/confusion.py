"""Which labels are taken for which."""

import itertools
from collections import Counter
from dataclasses import dataclass
from typing import Any

_MOST_LABELS = 24
_MOST_PAIRS = 10


@dataclass(frozen=True)
class Confusion:
    labels: list[Any]
    """None stands for all the labels that are not shown."""
    counts: list[list[int]]
    """[gold, predicted]"""
    n_labels: int
    commonest: list[tuple[tuple[Any, Any], int]]


def confusion(gold: list[list[Any]], predicted: list[list[Any]]) -> Confusion:
    """With too many labels to read, those in the fewest errors share a row and a column."""
    pairs = Counter(zip(itertools.chain(*gold), itertools.chain(*predicted), strict=True))
    errors = Counter({pair: n for pair, n in pairs.items() if pair[0] != pair[1]})
    involved = Counter(dict.fromkeys(itertools.chain(*pairs), 0))
    for pair, n in errors.items():
        involved.update(dict.fromkeys(pair, n))
    shown = sorted((label for label, _ in involved.most_common(_MOST_LABELS)), key=_order)
    places = {label: place for place, label in enumerate(shown)}
    labels = shown + [None] * (len(involved) > len(shown))
    counts = [[0] * len(labels) for _ in labels]
    for (expected, found), n in pairs.items():
        counts[places.get(expected, -1)][places.get(found, -1)] += n
    return Confusion(labels, counts, len(involved), errors.most_common(_MOST_PAIRS))


def _order(label: Any) -> tuple[bool, Any]:
    return isinstance(label, str), label
