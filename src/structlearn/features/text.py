"""A text as a bag of lower-case words."""

from typing import Any

from structlearn.data.inputs import Inputs, Items, describe
from structlearn.data.words import words_of
from structlearn.errors import InputError
from structlearn.features.named import NamedEncoder
from structlearn.linear.rows import Rows


class TextEncoder(NamedEncoder):
    kind = "text"
    saved = ("splits_unspaced",)
    splits_unspaced = False

    def __init__(self, *, splits_unspaced: bool = False, **state: Any) -> None:
        state.pop("keeps_marks", None)  # Earlier files have it, and it is always true.
        super().__init__(**state)
        self.splits_unspaced = bool(splits_unspaced)

    def encode(self, inputs: Inputs, *, learn: bool = False) -> Rows:
        for row, text in enumerate(inputs.tokens):
            if not isinstance(text, str):
                raise InputError(f"{inputs.locate(row)}: expected a text, not {describe(text)}")
        words = words_of(inputs.tokens, self.splits_unspaced)
        return super().encode(Items(words), learn=learn)
