"""Users' examples, checked for shape."""

import functools
import itertools
import reprlib
from collections.abc import Iterable, Mapping, Set
from typing import Any

import numpy as np
from scipy import sparse

from structlearn._kernels.arrays import starts_of
from structlearn.errors import InputError

_EXPECTED = {
    "X": 'a list of sequences of tokens, such as [["Two", "words"], ["More"]]',
    "y": 'a list of sequences of labels, such as [["NUM", "NOUN"], ["ADJ"]]',
}
_NOT_SEQUENCES = (str, bytes, Mapping, Set)


def describe(value: Any) -> str:
    return f"{type(value).__name__} {reprlib.repr(value)}"


class Sequences:
    """A list of sequences, each a list, a tuple, an array or a sparse matrix."""

    def __init__(self, examples: Any, name: str = "X") -> None:
        if isinstance(examples, _NOT_SEQUENCES) or not isinstance(examples, Iterable):
            raise InputError(f"{name} must be {_EXPECTED[name]}, not {describe(examples)}")
        if sparse.issparse(examples) or hasattr(examples, "columns"):
            raise InputError(f"{name} must be {_EXPECTED[name]}, not one {type(examples).__name__}")
        self.items = list(examples)
        if set(map(type, self.items)) <= {list, tuple}:
            lengths = list(map(len, self.items))
        else:
            self.items = [_sequence(item, i, name) for i, item in enumerate(self.items)]
            lengths = [item.shape[0] if sparse.issparse(item) else len(item) for item in self.items]
        self.starts = starts_of(lengths)

    def __len__(self) -> int:
        return len(self.items)

    @property
    def first_sequence(self) -> Any:
        """The first that is not empty."""
        return self.items[self.example_of(0)]

    @functools.cached_property
    def tokens(self) -> list[Any]:
        return list(itertools.chain.from_iterable(self.items))

    def example_of(self, row: int) -> int:
        return int(np.searchsorted(self.starts, row, side="right")) - 1

    def locate(self, row: int) -> str:
        """For messages: the position of one of all the tokens."""
        example = self.example_of(row)
        return f"example {example}, token {row - self.starts[example]}"


def _sequence(item: Any, position: int, name: str) -> Any:
    if sparse.issparse(item):
        return item
    if isinstance(item, _NOT_SEQUENCES) or not np.iterable(item):
        raise InputError(
            f"{name} must be {_EXPECTED[name]}, but {name}[{position}] is {describe(item)}. "
            "Split text into tokens, and put a single sequence in a list."
        )
    if hasattr(item, "__array__"):
        array = np.asarray(item)
        return array if array.ndim > 1 and array.dtype.kind in "biuf" else array.tolist()
    return list(item)
