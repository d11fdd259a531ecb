"""From spans of characters to the spans of tokens that a model can learn."""

import dataclasses
import warnings
from typing import Any

import numpy as np

from structlearn import arguments
from structlearn._arrays import Floats, Longs, split
from structlearn._text import counted
from structlearn.data.labelled import Labelled
from structlearn.data.offsets import Offsets
from structlearn.data.passages import Passages
from structlearn.data.tokenising import Tokens

_NESTING_SHARE = 0.01
"""Fewer spans within others are taken for slips, and do not pay for the slower model."""


class Aligned:
    """The spans that are kept, with positions counted over all the tokens."""

    def __init__(self, given: Offsets, tokens: Tokens, nested: bool | None) -> None:
        """None nests if the spans do."""
        self.given, at = given, tokens.text_starts[given.owners]
        firsts, stops = tokens.covering(given.firsts + at, given.stops + at)
        filled = np.flatnonzero(firsts < stops)
        is_exact = (tokens.firsts[firsts[filled]] == (given.firsts + at)[filled]) & (
            tokens.stops[stops[filled] - 1] == (given.stops + at)[filled]
        )
        kept = {flag: _without_overlaps(firsts, stops, filled, flag) for flag in (False, True)}
        if nested is None:
            nested = len(kept[True]) - len(kept[False]) > _NESTING_SHARE * len(filled)
        self.nested, rows = nested, kept[nested]
        self.firsts, self.stops = firsts[rows], stops[rows]
        self.labels = [given.tokens[row] for row in rows.tolist()]
        self._changes = {
            "Moved {} to the ends of whole tokens, such as {}. Scores count them as missed. If "
            "entities end within words, give a `pattern=` that cuts there.": filled[~is_exact],
            "Left out of training {} with no token, such as {}.": np.flatnonzero(firsts >= stops),
            "Left out of training {} that cross a longer or earlier one, or have the same tokens, "
            "such as {}.": np.setdiff1d(filled, kept[True]),
            "Left out of training {} within others, such as {}. `nested=True` learns them too.": (
                np.setdiff1d(np.intersect1d(filled, kept[True]), rows)
            ),
        }

    def warn(self) -> None:
        for message, rows in self._changes.items():
            if len(rows):
                text = message.format(counted(len(rows), "span"), self.given.locate(rows[0]))
                warnings.warn(text, stacklevel=8)

    def by_passage(self, passages: Passages) -> list[list[tuple[int, int, str]]]:
        cuts = self.firsts.searchsorted(passages.starts)
        offsets = np.repeat(passages.starts[:-1], np.diff(cuts))
        ends = ((self.firsts - offsets).tolist(), (self.stops - offsets).tolist())
        return split(list(zip(*ends, self.labels, strict=True)), cuts)


def _without_overlaps(firsts: Longs, stops: Longs, rows: Longs, nested: bool) -> Longs:
    """Of two that cannot both be, the longer stays, or else the earlier. In order, outer first."""
    if (firsts[rows][1:] >= stops[rows][:-1]).all():
        return rows
    # Each token holds the shortest kept span that covers it so far.
    innermost, kept = np.full(stops.max(), -1), []
    for row in rows[np.argsort((firsts - stops)[rows], kind="stable")].tolist():
        first, stop = firsts[row], stops[row]
        outer = innermost[first]
        fits = outer < 0 or (nested and stops[outer] - firsts[outer] > stop - first)
        if fits and outer == innermost[stop - 1]:
            innermost[first:stop] = row
            kept.append(row)
    rows = np.array(kept)
    return rows[np.lexsort((-stops[rows], firsts[rows]))]


@dataclasses.dataclass(frozen=True, kw_only=True)
class LabelledTexts(Labelled):
    """Its examples are passages, but weights come for texts."""

    aligned: Aligned
    passages: Passages

    def sample_weights(self, given: Any) -> Floats:
        weights = arguments.sample_weights(given, len(self.aligned.given))
        return super().sample_weights(weights[self.passages.owners])
