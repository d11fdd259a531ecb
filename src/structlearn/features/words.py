"""The built-in features of plain words. They assume nothing about the language.

A saved model holds its templates, so these may improve. It holds only the names of the views,
so a view must never change what it returns.
"""

import functools
import re
import unicodedata
from collections.abc import Callable

from structlearn.features.templates import Cell, Template


class _CharacterClasses(dict[int, str]):
    """A table for `str.translate`: X upper case, x other letters, d digits; the rest stay."""

    def __missing__(self, code: int) -> str:
        category = unicodedata.category(chr(code))
        classes = {"L": "X" if category in ("Lu", "Lt") else "x", "M": "", "N": "d"}
        self[code] = classes.get(category[0], chr(code))
        return self[code]


_CLASSES = _CharacterClasses()
_RUN = re.compile(r"(.)(?=\1)", re.DOTALL)
_LONG_RUN = re.compile(r"(.)(?=\1{4})", re.DOTALL)


def _prefix(length: int, word: str) -> str | None:
    return word[:length].lower() if len(word) > length else None


def _suffix(length: int, word: str) -> str | None:
    return word[-length:].lower() if len(word) > length else None


VIEWS: dict[str, Callable[[str], str | None]] = {
    "text": str,
    "lower": str.lower,
    "shape": lambda word: _RUN.sub("", word.translate(_CLASSES)),
    "long_shape": lambda word: _LONG_RUN.sub("", word.translate(_CLASSES)),
    "ending2": lambda word: word[-2:].lower(),
    "ending3": lambda word: word[-3:].lower(),
    **{f"prefix{length}": functools.partial(_prefix, length) for length in range(1, 6)},
    **{f"suffix{length}": functools.partial(_suffix, length) for length in range(1, 6)},
}
"""What a template may see of a cell. On None, the token does not have that feature."""


def _feature(*cells: tuple[str, int]) -> Template:
    name = "|".join(f"{view}[{offset}]" for view, offset in cells)
    pieces: Template = [f"{name}="]
    for view, offset in cells:
        pieces += [Cell(offset, 0, view), "|"]
    return pieces[:-1]


WORD_TEMPLATES: list[Template] = [
    ["bias"],
    *(_feature((view, 0)) for view in ("text", "long_shape")),
    *(_feature((f"prefix{length}", 0)) for length in range(1, 6)),
    *(_feature((f"suffix{length}", 0)) for length in range(1, 6)),
    *(_feature(("lower", offset)) for offset in range(-2, 3)),
    *(_feature(("shape", offset)) for offset in range(-1, 2)),
    *(_feature((view, offset)) for view in ("ending2", "ending3") for offset in (-1, 1)),
    _feature(("lower", -1), ("lower", 0)),
    _feature(("lower", 0), ("lower", 1)),
    _feature(("shape", -1), ("shape", 0)),
    _feature(("shape", 0), ("shape", 1)),
]
