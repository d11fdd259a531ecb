"""What a template may see of a cell, such as its lower case, its shape or its ending.

A saved model holds only the names of the views, so a view must never change what it gives.
"""

import unicodedata
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from structlearn._arrays import Bytes, Ints, Longs, at_least
from structlearn._kernels import cpython as py
from structlearn._kernels.compiling import inlined, kernel_with_gil
from structlearn._kernels.memory import store_word
from structlearn._kernels.records import Record
from structlearn.features.names import WORD

_OWN, _LOWER, _CLASS, _CASING = range(4)
"""The forms of a character. Its class is X if upper case, x for other letters and d for digits."""
_N_FORMS = 4
_UNCASED, _CASED, _IGNORED = range(1, 4)
"""How a character counts in Unicode's rule that a capital sigma at a word's end becomes final."""
_SIGMA = ord("Σ")
_UNLIMITED = 1 << 40


class View(NamedTuple):
    form: int
    length: int = _UNLIMITED
    """How many characters it keeps: the first or, if negative, the last."""
    fewest: int = 0
    """A token whose cell has fewer characters does not have the feature."""
    longest_run: int = _UNLIMITED


VIEWS = {
    "text": View(_OWN),
    "lower": View(_LOWER),
    "shape": View(_CLASS, longest_run=1),
    "long_shape": View(_CLASS, longest_run=4),
    **{f"ending{n}": View(_LOWER, -n) for n in (2, 3)},
    **{f"prefix{n}": View(_LOWER, n, n + 1) for n in range(1, 6)},
    **{f"suffix{n}": View(_LOWER, -n, n + 1) for n in range(1, 6)},
}
VIEW_SIZE = len(View._fields)


def _packed(text: str) -> int:
    """Up to four bytes of UTF-8, with their number above them."""
    encoded = text.encode("utf-8", "surrogatepass")
    return int.from_bytes(encoded, "little") | len(encoded) << 32


_FINAL_SIGMA = _packed("ς")
_FORMS = np.zeros(0x110000 * _N_FORMS, np.int64)
"""[character, form], filled as characters are met. The last form is 0 until then."""


def _learn(character: str) -> None:
    category = unicodedata.category(character)
    classes = {"L": "X" if category in ("Lu", "Lt") else "x", "M": "", "N": "d"}
    alone, after_letter = (f"{start}{character}Σ".lower()[-1] == "ς" for start in ("", "A"))
    at = ord(character) * _N_FORMS
    forms = character, character.lower(), classes.get(category[0], character)
    _FORMS[at : at + _CASING] = list(map(_packed, forms))
    _FORMS[at + _CASING] = _CASED if alone else _IGNORED if after_letter else _UNCASED


class Strings(Record):
    """A table of strings that kernels can read. Its buffers only grow."""

    text: Bytes
    """It ends with a spare word."""
    starts: Longs
    lengths: Longs
    """-1 where a view gives nothing."""
    count: int
    end: int
    forms: Longs
    codes: Ints
    """The characters of the cell that is being read."""

    def __init__(self) -> None:
        super().__init__(
            text=np.empty(0, np.uint8),
            starts=np.empty(0, np.int64),
            lengths=np.empty(0, np.int64),
            forms=_FORMS,
            codes=np.empty(0, np.int32),
        )

    def add(self, cells: list[str], views: Longs) -> None:
        """Append each of the `views` of the first cell, then those of the second, and so on."""
        first = 0
        while (first := self.append(id(cells), first, views)) < len(cells):
            characters = "".join(cells[first:])
            for character in set(characters):
                if not _FORMS[ord(character) * _N_FORMS + _CASING]:
                    _learn(character)
            n_views, longest = len(views) // VIEW_SIZE, max(map(len, cells[first:]))
            n_strings = self.count + n_views * (len(cells) - first)
            self.starts, self.lengths = (
                at_least(x, n_strings) for x in (self.starts, self.lengths)
            )
            self.text = at_least(
                self.text, self.end + n_views * (4 * longest + len(characters) // 2) + WORD
            )
            self.codes = at_least(self.codes, longest)

    @kernel_with_gil
    def append(self, cells: int, first: int, views: Longs) -> int:
        """Returns the first cell for which it lacks room, or the forms of a character."""
        n_views, codes = len(views) // VIEW_SIZE, self.codes
        for index in range(first, py.list_size(cells)):
            cell = py.list_item(cells, index)
            n = py.str_size(cell)
            lacks = n > len(codes) or self.count + n_views > len(self.starts)
            if lacks or self.end + 4 * n_views * n + WORD > len(self.text):
                return index
            py.copy_characters(cell, codes.ctypes.data, n)
            for at in range(n):
                if not self.forms[codes[at] * _N_FORMS + _CASING]:
                    return index
            for at in range(0, len(views), VIEW_SIZE):
                length, start = views[at + 1], self.end
                seen = codes[max(n + length, 0) : n] if length < 0 else codes[: min(length, n)]
                _write(self, seen, views[at], views[at + 3])
                self.starts[self.count] = start
                self.lengths[self.count] = self.end - start if n >= views[at + 2] else -1
                self.count += 1
        return py.list_size(cells)


@inlined
def _write(strings: Strings, codes: Ints, form: int, longest_run: int) -> None:
    forms, end, previous, run = strings.forms, strings.end, 0, 0
    for at in range(len(codes)):
        packed = forms[codes[at] * _N_FORMS + form]
        if codes[at] == _SIGMA and form == _LOWER:
            is_final = _is_cased(forms, codes, at, -1) and not _is_cased(forms, codes, at, 1)
            packed = _FINAL_SIGMA if is_final else packed
        if packed:
            run, previous = run + 1 if packed == previous else 1, packed
            store_word(strings.text, end, packed)
            end += packed >> 32 if run <= longest_run else 0
    strings.end = end


@inlined
def _is_cased(forms: Longs, codes: Ints, at: int, step: int) -> bool:
    """Of the nearest character on that side that is not ignored."""
    casing = _IGNORED
    while casing == _IGNORED and 0 <= at + step < len(codes):
        at += step
        casing = forms[codes[at] * _N_FORMS + _CASING]
    return casing == _CASED


def packed_views(names: Sequence[str]) -> Longs:
    return np.array([VIEWS[name] for name in names], np.int64).ravel()


def seen(view: str, cells: list[str]) -> list[str | None]:
    """That view of each cell."""
    strings = Strings()
    strings.add(cells, packed_views([view]))
    text, places = strings.text.tobytes(), (strings.starts, strings.lengths)
    return [
        None if length < 0 else text[start : start + length].decode(errors="surrogatepass")
        for start, length in zip(*(x[: len(cells)].tolist() for x in places), strict=True)
    ]
