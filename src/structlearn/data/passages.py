"""Splits long texts into passages, at the places that are least likely to lie in an entity."""

import itertools
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from structlearn._arrays import Longs, split, starts_of
from structlearn.data.inputs import Sequences
from structlearn.data.tokenising import LOWER, OTHER_WORD, Tokens

_BARRED, _ANYWHERE, _BETWEEN_WORDS, _LINE, _SENTENCE, _SENTENCE_AND_LINE, _PARAGRAPH = range(7)
"""How good a place is for a cut. From `_LINE` up, it ends a sentence."""
_FULL_STOP, _STOPS, _WIDE_STOPS = ".", ".!?…؟।։።", "。！？"
_CLOSERS, _CONTINUERS = "\"')]”’»」』）", ",;:.!?…。！？、，)]”」』）"
_LONGEST_ABBREVIATION, _WRAPPED_LINE = 4, 50
_WHOLE, _SHORTEST, _LONGEST = 256, 64, 192
"""In tokens. A text that is too long to stay whole is cut into passages of about these lengths."""
_FEW_TEXTS, _FEW_ENTITIES = 0.1, 0.01


class Splitting(NamedTuple):
    """How a model's texts become sequences."""

    pattern: str | None = None
    by_sentence: bool = False
    """A model that was trained on single sentences would be misled by the start of a second."""
    fine: bool = False
    """As for `Tokens`."""
    endings: Sequence[str] = ()
    """These look like a sentence's end, but have been within an entity, as "Yahoo !" may be."""
    has_lines: bool = False
    """Whether most training texts had several lines, so that one line is not a whole text."""

    def tokens(self, texts: Sequence[str]) -> Tokens:
        return Tokens(texts, self.pattern, self.fine)

    def learnt(self, tokens: Tokens, spans: tuple[Longs, Longs]) -> "Splitting":
        """From the training texts, and the tokens at which their entities start and stop."""
        ends = _places(tokens) >= _LINE
        ends[tokens.starts] = False
        n_before = starts_of(ends)
        has_several = np.diff(n_before[tokens.starts]) > 0
        crosses = n_before[spans[1]] > n_before[spans[0] + 1]
        is_rare = crosses.sum() <= _FEW_ENTITIES * len(crosses)
        are_single = has_several.sum() < _FEW_TEXTS * len(has_several)
        breaks = _line_breaks(tokens) > 0
        breaks[tokens.starts] = False
        has_lines = np.diff(starts_of(breaks)[tokens.starts]) > 0
        return self._replace(
            by_sentence=bool(is_rare and are_single),
            has_lines=bool(2 * has_lines.sum() > len(has_lines)),
        )

    def sparing(self, tokens: Tokens, spans: tuple[Longs, Longs]) -> "Splitting":
        """One that would cut no entity like these in a new text."""
        if not self.by_sentence:
            return self
        ends = np.flatnonzero((_places(tokens) >= _LINE) & _are_within(tokens, spans))
        return self._replace(endings=sorted({*self.endings, *_endings(tokens, ends)}))


class Passages(Sequences):
    """The tokens of some texts, as sequences. A text has as many as it needs, or none."""

    def __init__(
        self, found: Tokens, splitting: Splitting, kept: Any = None, name: str = "X"
    ) -> None:
        """No cut falls within `kept`: the tokens at which some spans start, and stop."""
        self.name, self.found, self.splitting = name, found, splitting
        self.starts = _cuts(found, splitting, kept)
        self.tokens, self.items = found.words, split(found.words, self.starts)
        self.owners: Longs = found.starts.searchsorted(self.starts[:-1], "right") - 1
        """Each passage's text."""

    def spaces(self) -> NDArray[np.int32]:
        """1 for each token that is not written onto the one before."""
        is_spaced = _are_spaced(self.found)[:-1]
        is_spaced[self.starts[:-1]] = True
        return is_spaced.astype(np.int32)

    def in_texts(self, by_passage: list[list[Any]]) -> list[list[Any]]:
        """From spans of each passage's tokens to spans of each text's characters."""
        found, counts = self.found, list(map(len, by_passage))
        spans = list(itertools.chain.from_iterable(by_passage))
        firsts, stops, *rest = zip(*spans, strict=True) if spans else ((), ())
        offsets, owners = np.repeat(self.starts[:-1], counts), np.repeat(self.owners, counts)
        firsts = found.firsts[offsets + np.array(firsts, int)] - found.text_starts[owners]
        stops = found.stops[offsets + np.array(stops, int) - 1] - found.text_starts[owners]
        spans = list(zip(firsts.tolist(), stops.tolist(), *rest, strict=True))
        return split(spans, owners.searchsorted(np.arange(len(found.starts))))

    def locate(self, row: int) -> str:
        text = int(self.found.starts.searchsorted(row, "right")) - 1
        return f"example {text}, character {self.found.firsts[row] - self.found.text_starts[text]}"


def _cuts(tokens: Tokens, splitting: Splitting, kept: Any) -> Longs:
    cuts = np.unique(tokens.starts)
    if not splitting.by_sentence and np.diff(cuts).max(initial=0) <= _WHOLE:
        return cuts
    places = _places(tokens)
    if kept is not None:
        places[_are_within(tokens, kept)] = _BARRED
    if spared := set(splitting.endings):
        ends = np.flatnonzero((places >= _LINE) & (places < _PARAGRAPH))
        places[ends[[ending in spared for ending in _endings(tokens, ends)]]] = _ANYWHERE
    if splitting.by_sentence:
        cuts = np.union1d(cuts, np.flatnonzero(places >= _LINE))
    further = []
    for at in np.flatnonzero(np.diff(cuts) > _WHOLE).tolist():
        start, end = cuts[at : at + 2].tolist()
        while end - start > _WHOLE:
            start += _SHORTEST + int(places[start + _SHORTEST : start + _LONGEST].argmax())
            further += [start] if places[start] != _BARRED else []
    return np.union1d(cuts, np.array(further, np.int64))


def _are_within(tokens: Tokens, spans: tuple[Longs, Longs]) -> NDArray[np.bool_]:
    size = len(tokens.firsts) + 1
    opened, closed = (np.bincount(x, minlength=size) for x in (spans[0] + 1, spans[1]))
    return np.cumsum(opened - closed) > 0


def _endings(tokens: Tokens, places: Longs) -> list[str]:
    """The two tokens before each place, or the one that its text has."""
    starts = tokens.starts[tokens.starts.searchsorted(places, "right") - 1]
    slices = map(slice, np.maximum(places - 2, starts).tolist(), places.tolist())
    return [" ".join(tokens.words[each]) for each in slices]


def _places(tokens: Tokens) -> NDArray[np.int8]:
    """For the place before each token, and after the last."""
    firsts, stops, n_breaks = tokens.firsts, tokens.stops, _line_breaks(tokens)
    opening, closing = np.append(tokens.codes[firsts], 0), np.append(0, tokens.codes[stops - 1])
    kinds, is_spaced = np.append(tokens.kinds[firsts], 0), _are_spaced(tokens)
    is_short = (np.append(stops - firsts, 0) <= _LONGEST_ABBREVIATION) & (kinds == OTHER_WORD)
    is_short[:-1] |= stops - firsts == 1
    is_abbreviation = _among(closing, _FULL_STOP) & np.roll(is_short & (kinds <= OTHER_WORD), 2)
    has_stop = _among(closing, _STOPS)
    has_stop |= _among(closing, _CLOSERS) & np.roll(has_stop, 1)
    may_start = (kinds != LOWER) & ~_among(opening, _CONTINUERS)
    is_end = may_start & ((has_stop & is_spaced & ~is_abbreviation) | _among(closing, _WIDE_STOPS))

    line_starts = np.flatnonzero(n_breaks)
    is_wrapped = np.zeros(len(kinds), bool)
    is_wrapped[line_starts] = np.diff(np.append(firsts, 0)[line_starts], prepend=0) > _WRAPPED_LINE
    conditions = {
        _PARAGRAPH: n_breaks > 1,
        _SENTENCE_AND_LINE: (n_breaks > 0) & has_stop & ~(is_wrapped & is_abbreviation),
        _SENTENCE: is_end,
        _LINE: (n_breaks > 0) & ~is_wrapped,
        _BETWEEN_WORDS: (kinds == LOWER) & (np.roll(kinds, 1) == LOWER) & is_spaced,
    }
    return np.select(list(conditions.values()), list(conditions), _ANYWHERE).astype(np.int8)


def _line_breaks(tokens: Tokens) -> Longs:
    """How many come before each token, and after the last."""
    breaks = np.flatnonzero(tokens.codes == ord("\n"))
    return np.bincount(tokens.firsts.searchsorted(breaks), minlength=len(tokens.firsts) + 1)


def _are_spaced(tokens: Tokens) -> NDArray[np.bool_]:
    return np.append(tokens.firsts, len(tokens.codes)) > np.append(0, tokens.stops)


def _among(codes: NDArray[Any], characters: str) -> NDArray[np.bool_]:
    return np.isin(codes, list(map(ord, characters)))
