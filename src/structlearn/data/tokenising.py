"""Cuts texts into tokens, in any language, and keeps each token's place.

Saved models rely on these rules, so they must never change.
"""

import functools
import re
import unicodedata
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from structlearn._arrays import Longs, starts_of
from structlearn.data.frames import is_frame, unwrapped
from structlearn.data.inputs import describe
from structlearn.data.words import UNSPACED
from structlearn.errors import InputError

SPACE, LOWER, OTHER_WORD, ALONE, MARK, FLAG, _UNKNOWN = range(7)
"""Kinds of character. A run of letters and digits is a token, and a mark joins what it follows."""
_JOINER = 0x200D
# Korean has spaces, but writes particles onto names.
_IS_UNSPACED = re.compile(f"[{UNSPACED}\uac00-\ud7a3]").match
_JOINS = re.compile("[\u00ad\u200c\u200d\u2060\U0001f3fb-\U0001f3ff\U000e0020-\U000e007f]").match
_KINDS = np.full(0x110000, _UNKNOWN, np.uint8)


def code_points(text: str) -> NDArray[np.uint32]:
    return np.frombuffer(text.encode("utf-32-le", "surrogatepass"), np.uint32)


def _kind(character: str) -> int:
    category = unicodedata.category(character)
    if category[0] == "M" or _JOINS(character):
        return MARK
    if category[0] == "Z" or category in ("Cc", "Cf"):
        return SPACE
    if category[0] in "LN" and not _IS_UNSPACED(character):
        return LOWER if category == "Ll" else OTHER_WORD
    return FLAG if "\U0001f1e6" <= character <= "\U0001f1ff" else ALONE


def checked_texts(X: Any, name: str = "X") -> list[str]:
    X = unwrapped(X)
    if isinstance(X, str | bytes | dict | set) or is_frame(X) or not np.iterable(X):
        raise InputError(
            f"{name} must be a list of texts, not {describe(X)}. Put one text in a list."
        )
    texts = list(X)
    if not all(issubclass(kind, str) for kind in set(map(type, texts))):
        at = next(at for at, text in enumerate(texts) if not isinstance(text, str))
        raise InputError(
            f"example {at} of {name} must be a text, not {describe(texts[at])}. For lists of "
            "tokens, use SequenceTagger or Segmenter."
        )
    return texts


def checked_pattern(pattern: Any) -> "re.Pattern[str] | None":
    try:
        if pattern is None or isinstance(pattern, str):
            return None if pattern is None else re.compile(pattern)
    except re.error as error:
        raise InputError(f"`pattern=` is no regular expression: {error}") from None
    raise InputError(
        f"`pattern=` must be a regular expression as a string, not {describe(pattern)}"
    )


class Tokens:
    """Those of some texts, end to end. Positions count in `joined`, which has a text a line."""

    def __init__(
        self, texts: Sequence[str], pattern: str | None = None, fine: bool = False
    ) -> None:
        """If `fine`, a word is also cut around its digits, and before a capital within it."""
        self.joined = "\n".join([*texts, ""])
        self.text_starts = starts_of(np.fromiter(map(len, texts), np.int64, len(texts)) + 1)
        self.codes = code_points(self.joined)
        self.kinds = _kinds_of(self.codes)
        compiled = checked_pattern(pattern)
        self.firsts, self.stops = (
            self._by_pattern(compiled, texts) if compiled else self._by_kinds(fine)
        )
        self.starts: Longs = self.firsts.searchsorted(self.text_starts)
        """Each text's first token."""

    @functools.cached_property
    def words(self) -> list[str]:
        slices = map(slice, self.firsts.tolist(), self.stops.tolist())
        return list(map(self.joined.__getitem__, slices))

    def covering(self, firsts: Longs, stops: Longs) -> tuple[Longs, Longs]:
        """The first token that each span of characters touches, and the one after the last."""
        return self.stops.searchsorted(firsts, "right"), self.firsts.searchsorted(stops)

    def fit(self, firsts: Longs, stops: Longs) -> NDArray[np.bool_]:
        """Whether each span of characters has neither of its ends within a token."""
        return np.equal(*self.covering(firsts, firsts)) & np.equal(*self.covering(stops, stops))

    def _by_kinds(self, fine: bool) -> tuple[Longs, Longs]:
        kinds, bases = self.kinds, self.kinds
        if (is_mark := kinds == MARK).any():
            latest = np.maximum.accumulate(np.where(is_mark, -1, np.arange(len(kinds))))
            bases = kinds[latest]  # Before the first base comes the last line's end.
        before = np.roll(bases, 1)
        is_word, is_filled = (bases == LOWER) | (bases == OTHER_WORD), bases != SPACE
        goes_on = is_word & np.roll(is_word, 1)
        if fine:
            digits = [code for code in np.unique(self.codes).tolist() if chr(code).isdigit()]
            is_digit = np.isin(self.codes, digits)
            goes_on &= (is_digit == np.roll(is_digit, 1)) & ((before != LOWER) | (kinds == LOWER))
        goes_on |= is_mark
        goes_on |= (np.roll(self.codes, 1) == _JOINER) & (before == ALONE) & (kinds == ALONE)
        if len(flags := np.flatnonzero(kinds == FLAG)):  # Two letters make a flag.
            run_starts = np.maximum.accumulate(np.where(np.diff(flags, prepend=-2) > 1, flags, 0))
            goes_on[flags] = (flags - run_starts) % 2
        firsts = np.flatnonzero(is_filled & ~goes_on)
        return firsts, np.flatnonzero(is_filled & ~np.roll(goes_on, -1)) + 1

    def _by_pattern(self, pattern: "re.Pattern[str]", texts: Sequence[str]) -> tuple[Longs, Longs]:
        found = [
            np.array(list(map(re.Match.span, pattern.finditer(text))), np.int64).reshape(-1, 2) + at
            for text, at in zip(texts, self.text_starts.tolist(), strict=False)
        ]
        firsts, stops = np.vstack([np.zeros((0, 2), np.int64), *found]).T
        return firsts[firsts < stops], stops[firsts < stops]


def _kinds_of(codes: NDArray[np.uint32]) -> NDArray[np.uint8]:
    kinds = _KINDS[codes]
    if len(new := np.unique(codes[kinds == _UNKNOWN])):
        _KINDS[new] = list(map(_kind, map(chr, new.tolist())))
        kinds = _KINDS[codes]
    return kinds
