"""The second stage: whether a sentence ends after each token."""

import itertools
import re
from typing import Any

import numpy as np
from numpy.typing import NDArray

from structlearn._arrays import Longs
from structlearn.features.spelling import Spelling
from structlearn.model import Model
from structlearn.tasks.text_parsing.choices import Classify, log_odds

_LINE_END = r"(?:\r\n|\r(?!\n)|\n)"
PARAGRAPH_END = re.compile(rf"{_LINE_END}[^\S\r\n]*{_LINE_END}|[\f\u2029]")
_LONGEST = 100, 300
"""Tokens in a sentence: as many as in training, but within these. Parsing takes up to the cube."""


def train_sentences(text: str, firsts: Longs, stops: Longs, ends: Any, classify: Classify) -> Model:
    chosen = ~_before(PARAGRAPH_END, text, firsts)
    if 4 * ends[chosen].sum() < ends.sum():  # Each sentence stands alone.
        chosen[:] = True
    model = classify(_features(text, firsts, stops, chosen), ends[chosen].astype(int))
    longest = np.diff(np.flatnonzero(ends), prepend=-1).max()
    model.notes = {"longest": int(np.clip(longest, *_LONGEST))}
    return model


def find_ends(
    model: Model, text: str, firsts: Longs, stops: Longs, by_line: bool, n_jobs: int | None
) -> NDArray[np.bool_]:
    ends = _before(re.compile(_LINE_END) if by_line else PARAGRAPH_END, text, firsts)
    odds, longest = np.zeros(len(ends)), _LONGEST[1] if by_line else model.notes["longest"]
    if not ends.all():
        odds[~ends] = log_odds(model, _features(text, firsts, stops, ~ends), n_jobs)
    ends |= (odds > 0) & (not by_line)
    for first, stop in itertools.pairwise([0, *(np.flatnonzero(ends) + 1).tolist()]):
        while stop - first > longest:
            first += longest // 4
            first += int(odds[first : first + longest - longest // 4].argmax()) + 1
            ends[first - 1] = True
    return ends


def _before(pattern: "re.Pattern[str]", text: str, firsts: Longs) -> NDArray[np.bool_]:
    """Whether each token is the last before a match, or the last of all."""
    places = [*map(re.Match.start, pattern.finditer(text)), len(text)]
    found = np.zeros(len(firsts), bool)
    found[firsts.searchsorted(places) - 1] = True
    return found


def _features(text: str, firsts: Longs, stops: Longs, chosen: Any) -> list[Any]:
    spelling, at = Spelling(text), np.flatnonzero(chosen) + 2
    is_spaced = np.append(firsts[1:] > stops[:-1], True)
    words, cased, ends, shapes = (
        np.pad(values, (2, 3))
        for values in (
            spelling.lower(firsts, stops),
            spelling.text(firsts, stops),
            spelling.lower(np.maximum(firsts, stops - 2), stops),
            spelling.shape(firsts, np.minimum(stops, firsts + 2)),
        )
    )
    before, own, after, later = (shapes[at + step] for step in range(-1, 3))
    space, spaces = (
        is_spaced[chosen],
        np.roll(is_spaced, 1)[chosen] + 2 * np.roll(is_spaced, -1)[chosen],
    )
    return [
        space,
        *(words[at + step] for step in range(-2, 4)),
        *((words[at + step], words[at + step + 1]) for step in (-2, -1, 0, 1)),
        cased[at],
        cased[at + 1],
        (own, after, space),
        (own, after, space, spaces),
        (before, own, after, space),
        (own, after, later, space),
        (words[at], after, space),
        (words[at], after, later),
        (own, cased[at + 1], space),
        (own, cased[at + 1], later),
        (before, words[at], after),
        (words[at - 1], own, after),
        (after, words[at + 2]),
        (ends[at], after),
        (ends[at + 1], after),
        (ends[at + 2], after),
    ]
