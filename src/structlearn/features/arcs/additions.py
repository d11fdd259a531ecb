"""What a list in the argument `features` adds to the parser's built-in features."""

from collections.abc import Sequence
from typing import Self

import numpy as np
from numpy.typing import NDArray

from structlearn._arrays import padded, split
from structlearn.data.inputs import Inputs, Sequences
from structlearn.features.arcs.attributes import Words
from structlearn.features.base import Encoder, WrappingEncoder
from structlearn.linear.bilinear import VectorRows
from structlearn.linear.rows import Rows, new_matrix

_PAIRED_LENGTH = 2.0
"""Part of the model format. On held-out sentences, longer vectors overfit."""


def paired_vectors(rows: Rows, paired: Sequence[list[int]]) -> VectorRows:
    """Each vector is scaled to one length, since a product would square any odd unit."""
    assert rows.dense is not None
    vectors, first = new_matrix(len(rows.dense), padded(sum(map(len, paired)))), 0
    for columns in paired:
        block = rows.dense[:, columns]
        lengths = np.sqrt(len(paired) * np.einsum("ij,ij->i", block, block))
        block *= _PAIRED_LENGTH / np.where(lengths > 0, lengths, 1)[:, None]
        vectors[:, first : first + len(columns)] = block
        first += len(columns)
    return VectorRows(rows.example_starts, vectors=vectors)


class ReadSentences(Sequences):
    """The same sentences, with their fields as the parser has read them."""

    def __init__(self, inputs: Inputs, words: Words) -> None:
        vars(self).update(vars(inputs))
        self.words = words


class BuiltInEncoder(Encoder):
    """Keeps the place of `Words()` in the list. The encoder of arcs makes those features."""

    kind = "built-in"

    def widths(self) -> dict[str, int]:
        return {}

    def encode(self, inputs: Inputs, *, learn: bool = False) -> Rows:
        return Rows(inputs.starts)


class FieldsEncoder(WrappingEncoder):
    """Shows templates each word as a line of CoNLL-U, up to its feats."""

    kind = "fields"
    saved = ("inner",)

    def __init__(self, inner: Encoder) -> None:
        self.inner = inner

    def without_unused(self, used: NDArray[np.bool_]) -> tuple[Self, NDArray[np.bool_]]:
        inner, kept = self.inner.without_unused(used)
        return self.replaced(inner=inner), kept

    def encode(self, inputs: Inputs, *, learn: bool = False) -> Rows:
        words = inputs.words if isinstance(inputs, ReadSentences) else Words(inputs)
        lines = Sequences(split(words.cells(), inputs.starts), inputs.name)
        return self.inner.encode(lines, learn=learn)
