"""A vocabulary of bounded size, in which a name is known only by the bucket that it hashes to.

How a name is hashed is part of the model format.
"""

from typing import Any

from structlearn._arrays import Bytes, Floats, Ints, Longs
from structlearn._kernels.compiling import kernel
from structlearn._kernels.memory import load_word, scramble, store_word
from structlearn.features.names import WORD, Names
from structlearn.features.vocabulary import Filler, Vocabulary

NAME_BITS = range(1, 29)
"""A bucket's name is seven hexadecimal digits, which with their padding fill one word."""
_ZERO, _LETTERS = ord("0"), ord("a") - 10


class HashedVocabulary(Vocabulary):
    """Numbers only the buckets that are met, so empty ones cost neither memory nor weights."""

    def __init__(self, bits: int, text: Bytes | None = None) -> None:
        if type(bits) is not int or bits not in NAME_BITS:
            raise ValueError(f"names cannot be hashed to {bits!r} bits")
        super().__init__(text)
        self.bits = bits

    def __reduce__(self) -> tuple[Any, ...]:
        return HashedVocabulary, (self.bits, self.packed())

    def name(self, number: int) -> str:
        return f"#{super().name(number)}"

    def number_all(self, fill: Filler, lengths: Longs, grow: bool) -> tuple[Ints, Floats]:
        def fill_with_buckets(row: int, names: Names, lengths: Longs) -> int:
            row = fill(row, names, lengths)
            _rename_as_buckets(names, self.bits)
            return row

        return super().number_all(fill_with_buckets, lengths, grow)


def vocabulary_from(names: Any) -> Vocabulary:
    """`names` is None, packed names, or the number of bits and the packed names of buckets."""
    return HashedVocabulary(*names) if isinstance(names, list) else Vocabulary(names)


def saved_names(vocabulary: Vocabulary, kept: Any = None) -> Any:
    """The reverse, for all names or those that a mask keeps."""
    text = (vocabulary if kept is None else vocabulary.subset(kept)).packed()
    return [vocabulary.bits, text] if isinstance(vocabulary, HashedVocabulary) else text


@kernel
def _rename_as_buckets(names: Names, bits: int) -> None:
    """In place: no name is shorter than a bucket's, so none is overwritten before it is read."""
    text, starts, start = names.text, names.starts, 0
    for index in range(names.count):
        code, end = 0x2545_F491_4F6C_DD1D, starts[index + 1]
        for at in range(start, end, WORD):
            code = scramble(code ^ load_word(text, at))
        bucket, word = scramble(code) & ((1 << bits) - 1), -1
        for _ in range(WORD - 1):
            digit = bucket & 15
            word = word << 8 | digit + (_ZERO if digit < 10 else _LETTERS)
            bucket >>= 4
        store_word(text, WORD * index, word)
        starts[index + 1], start = WORD * (index + 1), end
