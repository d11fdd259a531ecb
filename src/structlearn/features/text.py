"""A text as a bag of lower-case words."""

from typing import Any

from structlearn.data.inputs import Inputs, Items, describe
from structlearn.data.words import words_of
from structlearn.errors import InputError
from structlearn.features.named import NamedEncoder
from structlearn.linear.rows import Rows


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
