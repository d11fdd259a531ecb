"""A text as a bag of lower-case words."""

import functools
import itertools
import re
import unicodedata
from typing import Any

from structlearn.errors import InputError
from structlearn.features.inputs import Inputs, Items, describe
from structlearn.features.named import NamedEncoder
from structlearn.linear.rows import Rows


class TextEncoder(NamedEncoder):
    kind = "text"

    def __init__(self, *, keeps_marks: bool = False, **state: Any) -> None:
        super().__init__(**state)
        self.keeps_marks = bool(keeps_marks)
        """Whether accents and vowel signs belong to their word. Without it, they end the word."""

    def state(self) -> dict[str, Any]:
        return super().state() | {"keeps_marks": self.keeps_marks}

    def encode(self, inputs: Inputs, *, learn: bool = False) -> Rows:
        for row, text in enumerate(inputs.tokens):
            if not isinstance(text, str):
                raise InputError(f"{inputs.locate(row)}: expected a text, not {describe(text)}")
        texts, marks = list(map(str.lower, inputs.tokens)), ""
        if self.keeps_marks:
            texts = list(map(functools.partial(unicodedata.normalize, "NFC"), texts))
            marks = _marks_in(texts)
        words = re.compile(rf"\w[\w{marks}]*")
        return super().encode(Items(list(map(words.findall, texts))), learn=learn)


def _marks_in(texts: list[str]) -> str:
    """Python's regular expressions have no class for them."""
    characters = set().union(*itertools.filterfalse(str.isascii, texts))
    return "".join(sorted(c for c in characters if unicodedata.category(c).startswith("M")))
