"""A buffer of feature names on their way to being numbered.

A name is stored as UTF-8, padded with one to eight bytes 0xFF to a whole number of words.
UTF-8 never has that byte, so names are hashed and compared a word at a time, with no lengths.
"""

import numpy as np

from structlearn._arrays import Bytes, Floats, Longs
from structlearn._kernels.compiling import inlined
from structlearn._kernels.memory import store_word
from structlearn._kernels.records import Record

PADDING = 0xFF
WORD = 8


class Names(Record):
    text: Bytes
    starts: Longs
    values: Floats
    hashes: Longs
    count: int

    def __init__(self, n_bytes: int) -> None:
        n_names = n_bytes // WORD
        super().__init__(
            text=np.empty(n_bytes, np.uint8),
            starts=np.zeros(n_names + 1, np.int64),
            values=np.empty(n_names),
            hashes=np.empty(n_names, np.int64),
        )


@inlined
def has_room(names: Names, end: int) -> bool:
    """Whether a name may be written up to `end`, with a word to spare for its padding."""
    return end + WORD <= len(names.text)


@inlined
def finish_name(names: Names, end: int, value: float) -> None:
    """Keep the bytes that were written from `starts[count]` up to `end`."""
    store_word(names.text, end, -1)
    names.values[names.count] = value
    names.count += 1
    names.starts[names.count] = (end + WORD) & -WORD
