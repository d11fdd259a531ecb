"""Users' examples, checked for shape."""

import copy
import functools
import itertools
import operator
import reprlib
from collections.abc import Callable, Iterable, Iterator, Mapping, Set
from typing import Any, Self

import numpy as np

from structlearn._arrays import Longs
from structlearn._importing import sparse
from structlearn.data.frames import Frame, is_frame, unwrapped
from structlearn.errors import InputError
from structlearn.limits import MAX_SEQUENCE_LENGTH

_EXPECTED = {
    "X": 'a list of sequences of tokens, such as [["Two", "words"], ["More"]]',
    "y": 'a list of sequences of labels, such as [["NUM", "NOUN"], ["ADJ"]]',
}
_NOT_SEQUENCES = (str, bytes, Mapping, Set)
_PLAIN, _COPY = {list, tuple}, operator.itemgetter(slice(None))


def describe(value: Any) -> str:
    return f"{type(value).__name__} {reprlib.repr(value)}"


class Inputs:
    """Examples whose tokens, end to end, become the rows of features."""

    name: str
    starts: Longs

    def __len__(self) -> int:
        return len(self.starts) - 1

    @functools.cached_property
    def tokens(self) -> list[Any]:
        raise NotImplementedError

    def blocks(self) -> Iterator[tuple[str, Any]]:
        """The tokens as matrices, each with its name in messages."""
        raise NotImplementedError

    def locate(self, row: int) -> str:
        """For messages: the position of one of all the tokens."""
        raise NotImplementedError

    @functools.cached_property
    def first_frame(self) -> Frame | None:
        """The first example that is a data frame, and not empty."""
        return None

    def with_frames_as(self, read: Callable[[Frame, str], Any]) -> Self:
        """The same, with other tokens for each data frame. `read` is also told where it is."""
        return self


class Sequences(Inputs):
    """A list of sequences, each a list, a tuple, an array, a sparse matrix or a data frame."""

    expected = ""
    """For messages, where these are not sequences of tokens or of labels."""
    spans: Any = None
    """In training, those from which an encoder of spans learns lengths and texts."""

    def __init__(self, examples: Any, name: str = "X") -> None:
        self.name = name
        self.items = examples[:] if type(examples) is list else self._listed(examples)
        if set(map(type, self.items)) <= _PLAIN:
            # Kernels trust the lengths, so no other thread may hold these lists.
            self.items, self.first_frame = list(map(_COPY, self.items)), None
            lengths = list(map(len, self.items))
        else:
            self.items = [
                _sequence(item, self._expected(), f"{name}[{i}]")
                for i, item in enumerate(self.items)
            ]
            lengths = [item.shape[0] if sparse.issparse(item) else len(item) for item in self.items]
        self.starts = np.array([0, *itertools.accumulate(lengths)], np.int64)
        if lengths and max(lengths) > MAX_SEQUENCE_LENGTH:
            example = lengths.index(max(lengths))
            raise InputError(
                f"example {example} of {name} has length {lengths[example]:,}, and the limit is "
                f"{MAX_SEQUENCE_LENGTH:,}. Split it."
            )
        if len(lengths) == 1 and type(self.items[0]) is list and type(self) is Sequences:
            self.tokens = self.items[0][:]

    def _expected(self) -> str:
        wanted = self.expected or _EXPECTED.get(self.name[0], _EXPECTED["y"])
        return f"{self.name} must be {wanted}"

    def _listed(self, examples: Any) -> list[Any]:
        examples = unwrapped(examples)
        if isinstance(examples, _NOT_SEQUENCES) or not isinstance(examples, Iterable):
            raise InputError(f"{self._expected()}, not {describe(examples)}")
        if sparse.issparse(examples) or is_frame(examples):
            raise InputError(f"{self._expected()}, not one {type(examples).__name__}")
        return list(examples)

    @functools.cached_property
    def tokens(self) -> list[Any]:
        return list(itertools.chain.from_iterable(self.items))

    def blocks(self) -> Iterator[tuple[str, Any]]:
        for example in np.flatnonzero(np.diff(self.starts)):
            yield f"example {example}", self.items[example]

    @functools.cached_property
    def first_frame(self) -> Frame | None:
        if Frame not in set(map(type, self.items)):
            return None
        return next((item for item in self.items if isinstance(item, Frame) and len(item)), None)

    def with_frames_as(self, read: Callable[[Frame, str], Any]) -> Self:
        if self.first_frame is None:
            return self
        other = copy.copy(self)
        vars(other).pop("tokens", None)
        other.first_frame = None
        other.items = [
            read(item, f"{self.name}[{i}]") if isinstance(item, Frame) and len(item) else item
            for i, item in enumerate(self.items)
        ]
        return other

    def locate(self, row: int) -> str:
        example = int(np.searchsorted(self.starts, row, side="right")) - 1
        return f"example {example}, token {row - self.starts[example]}"


def _sequence(item: Any, expected: str, where: str) -> Any:
    if sparse.issparse(item) or isinstance(item, Frame):
        return item
    if is_frame(item, where):
        return Frame(item, where)
    if isinstance(item, _NOT_SEQUENCES) or not np.iterable(item):
        raise InputError(
            f"{expected}, but {where} is {describe(item)}. "
            "Put a single example in a list, and split any text into tokens."
        )
    if hasattr(item, "__array__"):
        array = np.asarray(item)
        return array if array.ndim > 1 and array.dtype.kind in "biuf" else array.tolist()
    return list(item)


class Items(Inputs):
    """Examples of one token each: the rows of a matrix, a dict of columns, or a list."""

    def __init__(self, examples: Any, name: str = "X") -> None:
        if isinstance(examples, list):  # Kernels trust its length, which another thread may change.
            examples = examples[:]
        self.name, self.examples = name, examples
        if isinstance(examples, Mapping):
            lengths = {key: len(column) for key, column in examples.items()}
            if len(set(lengths.values())) != 1:
                raise InputError(
                    f"the columns of {name} must have one length, not {reprlib.repr(lengths)}"
                )
            count = lengths.popitem()[1]
        else:
            count = examples.shape[0] if sparse.issparse(examples) else len(examples)
        self.starts = np.arange(count + 1, dtype=np.int64)

    @functools.cached_property
    def tokens(self) -> list[Any]:
        if isinstance(self.examples, Mapping):
            raise InputError(
                f"{self.name} is a table, but the model was trained on a list of texts or dicts"
            )
        return list(self.examples)

    def blocks(self) -> Iterator[tuple[str, Any]]:
        yield self.name, self.examples

    def locate(self, row: int) -> str:
        return f"example {row}"
