"""Which fields training had, to tell words that lack a field from words that have no value in it.

CoNLL-U writes `_` for both. So a field counts as lacking where training, on words with the same
tags, would almost surely have had a value and these sentences have none.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from structlearn._arrays import Longs
from structlearn.data.inputs import Inputs
from structlearn.errors import InputError
from structlearn.features.arcs.attributes import FIELDS, N_TAGS, UNTAGGED, Words

OPTIONAL = FIELDS[1:]
_TAGS = ("upos", "xpos")
_SHAPE = (len(FIELDS), N_TAGS + 1)

_RELIED_ON = 0.6
"""A parser learns to do without a field only if about half of the training text lacks it."""
_TOLERATED = 0.2
"""The share of a field's values that a batch may lack, beyond the share that training lacked."""
_SUREST = 0.99
"""Any word may be an exception, so one that has no value is a surprise of at most 4.6."""
_MOST_SURPRISE = {"lemma": 6.0, "upos": 2.0, "xpos": 2.0, "feats": 15.0}
"""Minus the logarithm of the least chance that passes. Links and titles often have no feats."""
_MOST_WITHOUT_KEY = 9.5


def count_values(words: Words, starts: Longs) -> Longs:
    """[field, tag]: how many words have a value. In the last column, how many words are in
    sentences where any has. The first row, that of the forms, counts all words."""
    tags, rows = words.tag_numbers(), []
    for given in (np.ones(len(tags), bool), *map(words.has, OPTIONAL)):
        n_covered = np.diff(starts)[_sums(given, starts) > 0].sum()
        rows.append([*np.bincount(tags[given], minlength=N_TAGS), n_covered])
    return np.array(rows, np.int64)


def saved_counts(counts: Any, tags: Sequence[str] | None) -> Longs:
    """A file without counts may list the fields that had values. It never lists the lemma."""
    if counts is None:
        counts = np.zeros(_SHAPE, np.int64)
        for name in () if tags is None else ("form", "lemma", *tags):
            counts[FIELDS.index(name)] = [*[1] * N_TAGS, name in ("form", *_TAGS)]
    counts = np.array(counts, np.int64)
    if counts.shape != _SHAPE or counts.min() < 0:
        raise ValueError("the counts of the words' fields are not valid")
    return counts


def unseen_fields(counts: Longs) -> list[str]:
    """Their values would only turn known features into unknown ones."""
    return [name for name, row in zip(FIELDS, counts, strict=True) if counts.any() > row.any()]


def refuse_lacking_fields(counts: Longs, words: Words, inputs: Inputs) -> None:
    lacking = {name: _surprises(counts, name, words, inputs.starts) for name in OPTIONAL}
    culprits = [name for name, found in lacking.items() if _is_no_chance(found.sum(), name, inputs)]
    if not culprits:
        return
    *others, last = (name for name, found in lacking.items() if found.any())
    example = int(lacking[culprits[0]].argmax())
    first, end = inputs.starts[example : example + 2]
    opening = " ".join(word["form"] for word in inputs.tokens[first : min(end, first + 6)])
    raise InputError(
        f"the parser was trained with {', '.join(others)}{' and ' * bool(others)}{last}, which "
        f"the words of {inputs.name} lack, as in the sentence that begins {opening[:60]!r}. Its "
        "trees would be worse than those of a parser trained without. Add what is lacking, or "
        "train on words that lack it too."
    )


def _surprises(counts: Longs, name: str, words: Words, starts: Longs) -> NDArray[np.float64]:
    """For each sentence that has no value, -log of the chance of that. All 0 if that is fine."""
    totals, valued, given = counts[0], counts[FIELDS.index(name)], words.has(name)
    is_bare = _sums(given, starts) == 0
    if not (is_bare.any() and valued[-1] >= _RELIED_ON * totals[-1] > 0):
        return np.zeros(len(is_bare))
    overall = valued[:-1].sum() / max(totals[:-1].sum(), 1)
    rates = np.where(totals > 0, valued / np.maximum(totals, 1), overall)
    rates[UNTAGGED] = overall  # A few untagged words in training say little of a text without tags.
    tags = words.tag_numbers()
    expected = _sums(rates[tags], starts)
    tolerated = _TOLERATED + 1 - valued[-1] / totals[-1]
    surprises = _sums(-np.log1p(-np.minimum(rates, _SUREST))[tags], starts)
    return surprises * is_bare * (expected[is_bare].sum() > tolerated * expected.sum())


def _is_no_chance(surprise: float, name: str, inputs: Inputs) -> bool:
    return surprise > _MOST_SURPRISE[name] or (
        surprise > _MOST_WITHOUT_KEY and not any(name in word for word in inputs.tokens)
    )


def _sums(values: NDArray[Any], starts: Longs) -> NDArray[np.float64]:
    return np.diff(np.append(0.0, np.cumsum(values))[starts])
