"""Slips among span tags, which would be learnt as labels of their own."""

import itertools
import warnings
from collections import Counter
from typing import Any

from structlearn.formats.text import line_error
from structlearn.schemes.recognition import MixedLabelsError, spelling_of

_PUNCTUATION = ",;.:\"'"
_FEW = 3


def check_strays(labels: list[list[Any]], name: str, lines: list[int], meant: set[str]) -> None:
    """A rare one is an error. A common one, such as X on pieces of words, joins those `meant`."""
    distinct = {x for x in set(itertools.chain.from_iterable(labels)) if isinstance(x, str)}
    strays = {label: why for label, why in _strays(distinct).items() if label not in meant}
    if not strays:
        return
    counts = Counter(itertools.chain.from_iterable(labels))
    stray = min(sorted(strays), key=counts.__getitem__)
    line, tags = next(pair for pair in zip(lines, labels, strict=True) if stray in pair[1])
    problem = f"this sentence has the label {stray!r} at token {tags.index(stray) + 1}"
    error = line_error(name, line, f"{problem}, and {strays[stray]}")
    if counts[stray] < max(_FEW, counts.total() / 1000):
        raise error
    meant.update(strays)
    warnings.warn(str(error), stacklevel=2)


def _strays(labels: set[str]) -> dict[str, str]:
    """Each with what is wrong with it."""
    try:
        spelling = spelling_of(labels)
    except MixedLabelsError as error:
        return dict.fromkeys(error.odd, str(error))
    if not spelling.marked:
        return {}
    kinds = {label: str(spelling.read(label).kind) for label in labels - {spelling.outside}}
    known = set(kinds.values())
    return {
        label: f"other tags have the type {bare!r}. Correct it."
        for label, kind in kinds.items()
        if (bare := kind.strip(_PUNCTUATION)) != kind and bare[:1].isalpha() and bare in known
    }
