"""Default folds. They keep neighbours together, since neighbours in a file are often related."""

from collections import Counter
from collections.abc import Iterable
from typing import Any

import numpy as np

from structlearn.errors import InputError
from structlearn.metrics.partial import is_unsure
from structlearn.selection.examples import Examples, Positions

_TOO_MANY_TO_MISS = 5
"""If a side of a split should have this many sequences with a label, having none is no chance."""


def held_out_rows(data: Examples, cv: float) -> list[Positions]:
    """As scikit-learn's `StratifiedKFold` for flat data, and its `KFold` for sequences.

    Labels that occur once are no trouble, and sequences that are sorted by label are stratified.
    Those with no known label are never held out, since there is nothing to score in them.
    """
    labels = _label_sets(data)
    usable = np.flatnonzero(list(map(bool, labels)))
    if len(usable) < max(cv, 2) or round(cv * len(usable)) == len(usable):
        raise InputError(f"cv={cv:g} needs more than the {len(usable)} examples that there are")
    labels = list(filter(None, labels))
    parts = _parts(np.zeros(len(usable), int), cv)
    if data.flat or any(_misses_a_label(labels, rows) for rows in parts):
        parts = _parts(_strata(labels), cv)
    return [usable[rows] for rows in parts]


def subset_rows(data: Examples, share: float) -> Positions:
    return np.arange(len(data)) if share == 1 else held_out_rows(data, share)[0]


def last_share(strata: Positions, share: float) -> Positions:
    """The end of each stratum."""
    size = max(1, round(share * len(strata)))
    chosen = np.zeros(len(strata), int)
    chosen[((np.arange(size) + 0.5) * len(strata) / size).astype(np.intp)] = 1
    return np.flatnonzero(_in_runs(strata, chosen))


def numbered(values: Iterable[Any]) -> Positions:
    """In the order of first appearance."""
    numbers: dict[Any, int] = {}
    return np.array([numbers.setdefault(value, len(numbers)) for value in values], np.intp)


def _parts(strata: Positions, cv: float) -> list[Positions]:
    if cv < 1:
        return [last_share(strata, cv)]
    folds = _in_runs(strata, np.arange(len(strata)) % int(cv))
    return [np.flatnonzero(folds == fold) for fold in range(int(cv))]


def _in_runs(strata: Positions, dealt: Positions) -> Positions:
    """Each example's part. Dealing to them in the order of strata settles only how many of each
    stratum a part gets: it then takes those as one run."""
    order, parts = np.argsort(strata, kind="stable"), np.empty_like(dealt)
    parts[order] = dealt[np.lexsort((dealt, strata[order]))]
    return parts


def _label_sets(data: Examples) -> list[list[Any]]:
    """The distinct labels, or sets of labels, that each example has."""
    return [
        [*dict.fromkeys(frozenset(x) if is_unsure(x) else x for x in sites if x is not None)]
        for sites in data.task.site_labels(data.y, data.X)
    ]


def _strata(labels: list[list[Any]]) -> Positions:
    """An example goes by its rarest label."""
    counts = Counter(label for some in labels for label in some)
    return numbered(min(some, key=counts.__getitem__) for some in labels)


def _misses_a_label(labels: list[list[Any]], rows: Positions) -> bool:
    everywhere = Counter(label for some in labels for label in some)
    inside, share = Counter(label for row in rows for label in labels[row]), len(rows) / len(labels)
    return len(inside) == 1 or any(
        (inside[label] == 0 and count * share >= _TOO_MANY_TO_MISS)
        or (inside[label] == count and count * (1 - share) >= _TOO_MANY_TO_MISS)
        for label, count in everywhere.items()
    )
