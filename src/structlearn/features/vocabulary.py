"""Numbers feature names in order of first appearance: a hash table that kernels can use."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from structlearn._arrays import Bytes, Floats, Ints, Longs, Spares, at_least, starts_of
from structlearn._kernels.compiling import inlined, kernel
from structlearn._kernels.memory import load_word, prefetch, scramble, store_word
from structlearn._kernels.records import Record
from structlearn.features.names import PADDING, WORD, Names
from structlearn.linear.rows import SparseRows

_BUFFER_BYTES = 1 << 18
"""Small enough that names are still in the cache when they are looked up."""
_ID_BITS = (1 << 32) - 1
_AHEAD = 16
_SPARE_NAMES, _NO_VALUES = Spares(), np.zeros(0)

Filler = Callable[[int, Names, Longs], int]
"""Writes the names of as many rows as fit, from a given one on, and each row's number of names.

Returns the first row that it did not write.
"""


class Vocabulary(Record):
    text: Bytes
    starts: Longs
    slots: Longs
    """Open addressing. A slot holds the upper half of a name's hash, and its number plus one."""
    size: int

    def __init__(self, text: Bytes | None = None) -> None:
        """`text` holds padded names end to end, as `packed` gives them."""
        text = np.zeros(0, np.uint8) if text is None else text
        ends = WORD * (1 + np.flatnonzero(text[WORD - 1 :: WORD] == PADDING))
        starts = np.append(0, ends).astype(np.int64)
        if starts[-1] != len(text):
            raise ValueError("the last feature name is cut short")
        super().__init__(text=text, starts=starts, size=len(ends))
        self._rehash(len(ends))

    def __reduce__(self) -> tuple[Any, ...]:
        return Vocabulary, (self.packed(),)

    def packed(self) -> Bytes:
        return self.text[: self.starts[self.size]].copy()

    def name(self, number: int) -> str:
        padded = self.text[self.starts[number] : self.starts[number + 1]]
        return padded.tobytes().rstrip(b"\xff").decode(errors="replace")

    def subset(self, kept: NDArray[np.bool_]) -> "Vocabulary":
        n_words = np.diff(self.starts[: self.size + 1]) // WORD
        return Vocabulary(self.packed().view(np.int64)[np.repeat(kept, n_words)].view(np.uint8))

    def encode(self, fill: Filler, n_rows: int, *, grow: bool) -> SparseRows:
        """Rows of attribute numbers. A new name is added if `grow`, and is otherwise -1."""
        lengths = np.zeros(n_rows, np.int64)
        columns, values = self.number_all(fill, lengths, grow)
        return SparseRows(starts_of(lengths), columns, values, self.size)

    def number_all(self, fill: Filler, lengths: Longs, grow: bool) -> tuple[Ints, Floats]:
        """The numbers of the names of all the rows, and their values unless all are 1."""
        spare = names = _SPARE_NAMES.pop(None, None) or Names(_BUFFER_BYTES)
        columns: list[Ints] = []
        values, row = {}, 0
        while row < len(lengths):
            names.count = 0
            first, row = row, fill(row, names, lengths)
            if row == first:
                names = Names(4 * len(names.text))
                continue
            numbers, has_values = self.number(names, grow=grow)
            if has_values:
                values[len(columns)] = names.values[: len(numbers)].copy()
            columns.append(numbers)
        _SPARE_NAMES[None] = spare
        if len(columns) == 1:
            return columns[0], values.get(0, _NO_VALUES)
        filled = [values.get(i, np.ones(len(c))) for i, c in enumerate(columns if values else ())]
        return np.concatenate([np.zeros(0, np.int32), *columns]), np.hstack([_NO_VALUES, *filled])

    def number(self, names: Names, *, grow: bool) -> tuple[Ints, bool]:
        """Also says whether any has a value other than 1."""
        if grow:
            self._reserve(names.count, int(names.starts[names.count]))
        numbers = np.empty(names.count, np.int32)
        return numbers, self.look_up(names, grow, numbers)

    def merge(self, other: "Vocabulary") -> None:
        """Add the names of another. Those of buckets are not hashed again."""
        names = Names(0)
        names.text, names.starts, names.count = other.text, other.starts, other.size
        names.hashes = np.empty(other.size, np.int64)
        self.number(names, grow=True)

    def _reserve(self, n_names: int, n_bytes: int) -> None:
        n_bytes += self.starts.item(self.size)
        if n_bytes > len(self.text) or self.size + n_names >= len(self.starts):
            self.text = at_least(self.text, n_bytes)
            self.starts = at_least(self.starts, self.size + n_names + 1)
        if 2 * (self.size + n_names) > len(self.slots):
            self._rehash(2 * (self.size + n_names))

    def _rehash(self, capacity: int) -> None:
        self.slots = np.zeros(2 << capacity.bit_length(), np.int64)
        self.fill_slots()

    @kernel
    def fill_slots(self) -> None:
        slots, mask = self.slots, len(self.slots) - 1
        for number in range(self.size):
            code = _hash(self.text, self.starts[number], self.starts[number + 1])
            slot = code & mask
            while slots[slot]:
                slot = (slot + 1) & mask
            slots[slot] = code & ~_ID_BITS | number + 1

    @kernel
    def look_up(self, names: Names, grow: bool, numbers: Ints) -> bool:
        slots, mask, text, starts = self.slots, len(self.slots) - 1, self.text, self.starts
        given, given_starts, hashes, count = names.text, names.starts, names.hashes, names.count
        values, has_values = names.values, False
        for i in range(count):
            hashes[i] = _hash(given, given_starts[i], given_starts[i + 1])
            has_values |= i < len(values) and values[i] != 1
            if i < 3 * _AHEAD:
                prefetch(slots, hashes[i] & mask)
        for i in range(count):
            # A look-up reads a slot, then a start, then a name: fetch each for a later one.
            prefetch(slots, hashes[min(i + 3 * _AHEAD, count - 1)] & mask)
            prefetch(starts, slots[hashes[min(i + 2 * _AHEAD, count - 1)] & mask] & _ID_BITS)
            likely = slots[hashes[min(i + _AHEAD, count - 1)] & mask] & _ID_BITS
            prefetch(text, starts[max(likely - 1, 0)])
            first, length = given_starts[i], given_starts[i + 1] - given_starts[i]
            slot, tag = hashes[i] & mask, hashes[i] & ~_ID_BITS
            while True:
                number = (slots[slot] & _ID_BITS) - 1
                if number < 0:
                    break
                if slots[slot] & ~_ID_BITS == tag:
                    # A name's last word differs from any other word, so this stays within both.
                    at, start = 0, starts[number]
                    while at < length and load_word(text, start + at) == load_word(
                        given, first + at
                    ):
                        at += WORD
                    if at == length:
                        break
                slot = (slot + 1) & mask
            if number < 0 and grow:
                number = self.size
                for at in range(0, length, WORD):
                    store_word(text, starts[number] + at, load_word(given, first + at))
                starts[number + 1] = starts[number] + length
                slots[slot] = tag | number + 1
                self.size = number + 1
            numbers[i] = number
        return has_values


@inlined
def _hash(text: Bytes, start: int, end: int) -> int:
    code = 0x2545_F491_4F6C_DD1D
    for at in range(start, end, WORD):
        code = scramble(code ^ load_word(text, at))
    return scramble(code)
