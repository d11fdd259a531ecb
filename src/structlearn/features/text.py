"""A text as a bag of lower-case words."""

import re

from structlearn.errors import InputError
from structlearn.features.inputs import Inputs, Items, describe
from structlearn.features.named import NamedEncoder
from structlearn.linear.rows import Rows

_WORD = re.compile(r"\w+")


class TextEncoder(NamedEncoder):
    kind = "text"

    def encode(self, inputs: Inputs, *, learn: bool = False) -> Rows:
        for row, text in enumerate(inputs.tokens):
            if not isinstance(text, str):
                raise InputError(f"{inputs.locate(row)}: expected a text, not {describe(text)}")
        return super().encode(
            Items(list(map(_WORD.findall, map(str.lower, inputs.tokens)))), learn=learn
        )
