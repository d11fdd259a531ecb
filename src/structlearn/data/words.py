"""The words of a text."""

import functools
import itertools
import operator
import re
import unicodedata
from collections.abc import Iterable

UNSPACED = (
    "\u0e00-\u0eff\u1000-\u109f\u1780-\u17d3"  # Thai, Lao, Burmese, Khmer
    "\u3005\u3041-\u30fa\u30fc-\u30ff\uff66-\uff9f"  # Kana
    "\u3400-\u9fff\uf900-\ufaff\U00020000-\U0003ffff"  # Han
)
_UNSPACED_RUN = f"[{UNSPACED}]+"
_ABOUT_A_WORD = rf"[{UNSPACED}]{{1,2}}|\w[^\s{UNSPACED}]*"


def words_of(texts: list[str], splits_unspaced: bool = True) -> list[list[str]]:
    """With `splits_unspaced`, a script that has no spaces gives its characters and their pairs."""
    texts = list(map(functools.partial(unicodedata.normalize, "NFC"), map(str.lower, texts)))
    # Python's regular expressions have no class for marks.
    characters = "".join(sorted(set().union(*itertools.filterfalse(str.isascii, texts))))
    marks = "".join(c for c in characters if unicodedata.category(c)[0] == "M")
    find = re.compile(rf"\w[\w{marks}]*").findall
    if not (splits_unspaced and characters and re.search(_UNSPACED_RUN, characters)):
        return list(map(find, texts))
    return [find(re.sub(_UNSPACED_RUN, " ", text)) + _unspaced_pieces(text) for text in texts]


def _unspaced_pieces(text: str) -> list[str]:
    pieces: list[str] = []
    for run in re.findall(_UNSPACED_RUN, text):
        pieces += [*run, *map(operator.add, run, run[1:])]
    return pieces


def count_words(texts: Iterable[str]) -> int:
    """Roughly: what spaces separate, or two characters of a script that has none."""
    return len(re.findall(_ABOUT_A_WORD, " ".join(texts)))
