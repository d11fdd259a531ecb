"""The views of a cell in plain Python, as the first saved models had them."""

import functools
import re
import unicodedata
from collections.abc import Callable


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
