"""A text as a bag of lower-case words."""

import functools
import itertools
import operator
import re
import unicodedata
from collections.abc import Iterable
from typing import Any

from structlearn.errors import InputError
from structlearn.features.inputs import Inputs, Items, describe
from structlearn.features.named import NamedEncoder
from structlearn.linear.rows import Rows

_UNSPACED = (
    "\u0e00-\u0eff\u1000-\u109f\u1780-\u17d3"  # Thai, Lao, Burmese, Khmer
    "\u3005\u3041-\u30fa\u30fc-\u30ff\uff66-\uff9f"  # Kana
    "\u3400-\u9fff\uf900-\ufaff\U00020000-\U0003ffff"  # Han
)
_UNSPACED_RUN = f"[{_UNSPACED}]+"
_ABOUT_A_WORD = rf"[{_UNSPACED}]{{1,2}}|\w[^\s{_UNSPACED}]*"


class TextEncoder(NamedEncoder):
    kind = "text"
    splits_unspaced = False

    def __init__(
        self, *, keeps_marks: bool = False, splits_unspaced: bool = False, **state: Any
    ) -> None:
        super().__init__(**state)
        self.keeps_marks, self.splits_unspaced = bool(keeps_marks), bool(splits_unspaced)

    def state(self) -> dict[str, Any]:
        return super().state() | {
            "keeps_marks": self.keeps_marks,
            "splits_unspaced": self.splits_unspaced,
        }

    def encode(self, inputs: Inputs, *, learn: bool = False) -> Rows:
        for row, text in enumerate(inputs.tokens):
            if not isinstance(text, str):
                raise InputError(f"{inputs.locate(row)}: expected a text, not {describe(text)}")
        words = words_of(inputs.tokens, self.keeps_marks, self.splits_unspaced)
        return super().encode(Items(words), learn=learn)


def words_of(
    texts: list[str], keeps_marks: bool = True, splits_unspaced: bool = True
) -> list[list[str]]:
    """Without `keeps_marks`, an accent or a vowel sign ends its word.

    With `splits_unspaced`, a script that has no spaces gives its characters and their pairs.
    """
    texts = list(map(str.lower, texts))
    if keeps_marks:
        texts = list(map(functools.partial(unicodedata.normalize, "NFC"), texts))
    # Python's regular expressions have no class for marks.
    characters = "".join(sorted(set().union(*itertools.filterfalse(str.isascii, texts))))
    marks = "".join(c for c in characters if keeps_marks and unicodedata.category(c)[0] == "M")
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
