"""From spans of characters to the spans of tokens that a model can learn."""

import dataclasses
import warnings
from typing import Any

import numpy as np

from structlearn import arguments
from structlearn._arrays import Floats, Longs, split
from structlearn._text import counted
from structlearn.data.labelled import Labelled
from structlearn.data.nesting import compatible_spans
from structlearn.data.offsets import Offsets
from structlearn.data.passages import Passages, Splitting
from structlearn.data.tokenising import Tokens

_NESTING_SHARE = 0.01
"""Fewer spans within others are taken for slips, and do not pay for the slower model."""
_FINE_SHARE = 0.02
"""If finer tokens would suit fewer spans, those are taken for slips too."""
_ALWAYS_LEARNT, _LEARNT_SHARE = 12, 0.95
"""With nesting, time grows with the longest span, so only this share of each label's is sure of
a place."""


def tokens_for(given: Offsets, texts: list[str], pattern: str | None) -> tuple[Splitting, Tokens]:
    """Fine ones if the spans need them, as the number and the unit in "10kg" do."""
    usual, fine = Splitting(pattern), Splitting(pattern, fine=True)
    tokens, enough = usual.tokens(texts), _FINE_SHARE * len(given.tokens)
    offsets = tokens.text_starts[given.owners]
    ends = np.stack([given.firsts, given.stops]) + offsets
    misfits = ends[:, ~tokens.fit(*ends)]
    if misfits.shape[1] > enough and (finer := fine.tokens(texts)).fit(*misfits).sum() > enough:
        return fine, finer
    return usual, tokens


class Aligned:
    """The spans that are kept, with positions counted over all the tokens."""

    def __init__(
        self, given: Offsets, tokens: Tokens, nested: bool | None, max_length: int | None = None
    ) -> None:
        """None nests if the spans do, and chooses the length from them."""
        self.given, offsets = given, tokens.text_starts[given.owners]
        ends = given.firsts + offsets, given.stops + offsets
        firsts, stops = tokens.covering(*ends)
        filled = np.flatnonzero(firsts < stops)
        found = tokens.firsts[firsts[filled]], tokens.stops[stops[filled] - 1]
        is_moved = (found[0] != ends[0][filled]) | (found[1] != ends[1][filled])

        outer, within = (_compatible(firsts, stops, filled, flag) for flag in (False, True))
        n_inner = len(np.setdiff1d(within, outer))
        self.nested = n_inner > _NESTING_SHARE * len(filled) if nested is None else nested
        rows, lengths = within if self.nested else outer, stops - firsts
        limit = max_length or _usual_limit(lengths[rows], np.array(given.tokens, object)[rows])
        is_long = (lengths[rows] > limit) & self.nested
        kept = rows[~is_long]
        self.firsts, self.stops = firsts[kept], stops[kept]
        self.labels = [given.tokens[row] for row in kept.tolist()]
        self._changes = {
            "Moved {} to the ends of whole tokens, such as {}. Scores count them as missed. If "
            "entities end within words, give a `pattern=` that cuts there.": filled[is_moved],
            "Left out of training {} with no token, such as {}.": np.flatnonzero(firsts >= stops),
            "Left out of training {} that cross a longer or earlier one, or have its tokens, "
            "such as {}.": np.setdiff1d(filled, np.union1d(within, rows)),
            "Left out of training {} within others, such as {}. `nested=True` learns them too.": (
                np.setdiff1d(within, rows)
            ),
            f"Left out of training {{}} of over {limit} tokens, such as {{}}. A higher "
            "`max_length=` learns them too, in more time.": rows[is_long],
        }

    def warn(self) -> None:
        for message, rows in self._changes.items():
            if len(rows):
                text = message.format(counted(len(rows), "span"), self.given.locate(rows[0]))
                warnings.warn(text, stacklevel=2)

    def by_passage(self, passages: Passages) -> list[list[tuple[int, int, str]]]:
        cuts = self.firsts.searchsorted(passages.starts)
        offsets = np.repeat(passages.starts[:-1], np.diff(cuts))
        ends = ((self.firsts - offsets).tolist(), (self.stops - offsets).tolist())
        return split(list(zip(*ends, self.labels, strict=True)), cuts)


def _compatible(firsts: Longs, stops: Longs, rows: Longs, nested: bool) -> Longs:
    if (firsts[rows][1:] >= stops[rows][:-1]).all():
        return rows
    spans = zip(firsts[rows].tolist(), stops[rows].tolist(), rows.tolist(), strict=True)
    return np.array([row for *_, row in compatible_spans(spans, nested=nested)[0]])


def _usual_limit(lengths: Longs, labels: Any) -> int:
    limits = (
        np.quantile(lengths[labels == x], _LEARNT_SHARE, method="higher") for x in set(labels)
    )
    return int(max([_ALWAYS_LEARNT, *limits]))


@dataclasses.dataclass(frozen=True, kw_only=True)
class LabelledTexts(Labelled):
    """Its examples are passages, but weights come for texts."""

    aligned: Aligned
    passages: Passages

    def sample_weights(self, given: Any) -> Floats:
        weights = arguments.sample_weights(given, len(self.aligned.given))
        return super().sample_weights(weights[self.passages.owners])
