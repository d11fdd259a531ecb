"""Ready-made features: each token is a list of names, or a dict."""

import numbers
import warnings
from collections.abc import Mapping, Sequence, Set
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from structlearn._arrays import Longs
from structlearn.data.inputs import Inputs, describe
from structlearn.errors import InputError
from structlearn.features.base import LONG_VECTOR, NamingEncoder
from structlearn.features.names import Names
from structlearn.features.refilling import NameRefiller
from structlearn.features.values import VALID_VALUES, first_invalid
from structlearn.features.walker import UNUSUAL, Walker
from structlearn.limits import MAX_NESTING, MAX_VALUE
from structlearn.linear.base import Term
from structlearn.linear.rows import Rows
from structlearn.linear.sparse import SparseTerm

_VALUES_AT_ONCE = 1 << 16
"""Vectors are gathered and checked in blocks that stay in the cache, so memory is written once."""


class NamedEncoder(NamingEncoder):
    kind = "named"

    def __init__(self, names: Any = None, vectors: Sequence[Sequence[Any]] = ()) -> None:
        super().__init__(names)
        self.vectors = {str(key): int(width) for key, width in vectors}
        """The keys whose values are vectors, and their lengths. Together they are the dense row."""
        if min(self.vectors.values(), default=0) < 0:
            raise ValueError("a vector has a negative length")

    def state(self) -> dict[str, Any]:
        return super().state() | {"vectors": list(self.vectors.items())}

    @property
    def reads_in_parts(self) -> bool:
        return not self.vectors

    def widths(self) -> dict[str, int]:
        return super().widths() | ({"dense": sum(self.vectors.values())} if self.vectors else {})

    def names_at(self, half: str, columns: list[int]) -> list[str]:
        if half == "sparse":
            return super().names_at(half, columns)
        names = [f"{key}[{i}]" for key, width in self.vectors.items() for i in range(width)]
        return [names[at] for at in columns]

    def dense_vectors(self) -> list[tuple[str, Any]]:
        ends = np.cumsum(list(self.vectors.values()), dtype=int)
        return [
            (key, np.arange(end - width, end))
            for (key, width), end in zip(self.vectors.items(), ends, strict=True)
            if width >= LONG_VECTOR
        ]

    def merge(self, other: Self) -> None:
        super().merge(other)
        for key, width in other.vectors.items():
            self.vectors.setdefault(key, width)

    def encode(self, inputs: Inputs, *, learn: bool = False) -> Rows:
        if inputs.first_frame is not None:
            inputs = self._frames_as_tokens(inputs)
        walker = Walker(inputs.tokens)

        def fill(row: int, names: Names, lengths: Longs) -> int:
            if len(walker.prefix) < len(names.text):
                walker.prefix = np.empty_like(names.text)
            while True:
                first, n_objects = row, len(walker.vectors)
                row = walker.read_tokens(row, names, lengths)
                if row == len(lengths):
                    return row
                # A token that was not finished is read again, with its vectors.
                del walker.vectors[n_objects + 2 * walker.n_vectors[first:row].sum() :]
                if walker.status != UNUSUAL:
                    return row
                walker.tokens[row] = _plain_token(walker.tokens[row], inputs.locate(row))

        sparse = self.vocabulary.encode(fill, len(walker.tokens), grow=learn)
        dense = self._dense_rows(walker, inputs, learn) if self.vectors or walker.vectors else None
        return Rows(inputs.starts, sparse, dense)

    def refill(self, inputs: Inputs, term: Term) -> bool:
        if self.vectors or type(term) is not SparseTerm or not self._suits_refilling(inputs):
            return False
        refiller = self._spares.pop(None, None) or NameRefiller(self.vocabulary)
        if not (is_done := refiller.refill(id(inputs.tokens), term)):
            refiller.walker.vectors.clear()
        self._spares[None] = refiller
        return is_done

    def _frames_as_tokens(self, inputs: Inputs) -> Inputs:
        """A row is a dict, unless its cells are themselves names that the model knows."""
        assert inputs.first_frame is not None
        dicts = inputs.with_frames_as(lambda frame, _: frame.as_dicts())
        if not all(isinstance(cell, str) for cell in inputs.first_frame[0]):
            return dicts
        lists = inputs.with_frames_as(lambda frame, _: list(frame))
        return max(dicts, lists, key=self._n_known)

    def _n_known(self, inputs: Inputs) -> int:
        entries = self.encode(inputs).sparse
        return 0 if entries is None else int((entries.columns >= 0).sum())

    def _dense_rows(self, walker: Walker, inputs: Inputs, learn: bool) -> Any:
        keys: Any = walker.vectors[::2]
        vectors = np.fromiter(walker.vectors[1::2], object)
        if learn:
            for key in dict.fromkeys(keys):
                self.vectors.setdefault(str(key), np.array(vectors[keys.index(key)], object).size)
        if unknown := set(keys) - self.vectors.keys():
            key = min(unknown, key=keys.index)
            row = np.searchsorted(walker.n_vectors.cumsum(), keys.index(key), "right")
            where = inputs.locate(int(row))
            raise InputError(
                f"{where}: {key!r} is a vector, but the model's are {list(self.vectors)}"
            )
        if self.vectors and walker.tokens and not keys:
            warnings.warn(
                f"No token has any of the model's vectors, {list(self.vectors)}.", stacklevel=2
            )
        rows = np.repeat(np.arange(len(walker.tokens)), walker.n_vectors)
        keys = np.array(keys, object)
        dense, start = np.zeros((len(walker.tokens), self.widths()["dense"])), 0
        for key, width in self.vectors.items():
            chosen = np.flatnonzero(keys == np.array(key, object))
            step = _VALUES_AT_ONCE // (width + 1) + 1
            for first in range(0, len(chosen), step):
                some = chosen[first : first + step]
                block = _stack(vectors[some], width, key, rows[some], inputs)
                dense[rows[some], start : start + width] = block
            start += width
        return dense


def _stack(vectors: NDArray[Any], width: int, key: str, rows: Longs, inputs: Inputs) -> Any:
    block = _as_matrix(vectors.tolist(), width)
    if block is None:
        at = next(i for i, vector in enumerate(vectors) if _as_matrix([vector], width) is None)
        problem = f"{describe(vectors[at])} is not a vector of {width} numbers"
        raise InputError(f"{inputs.locate(rows[at])}, feature {key!r}: {problem}")
    if (invalid := first_invalid(block.ravel())) is not None:
        at, column = divmod(invalid, width)
        problem = f"the value is {block[at, column]}, and {VALID_VALUES}"
        raise InputError(f"{inputs.locate(rows[at])}, feature {key!r}[{column}]: {problem}")
    return block


def _as_matrix(vectors: list[Any], width: int) -> Any:
    try:
        block = np.array(vectors, np.float64) if vectors else np.zeros((0, width))
    except (TypeError, ValueError, OverflowError):
        return None
    return block if block.shape == (len(vectors), width) else None


def _plain_token(token: Any, where: str) -> Any:
    """The same features in types that the walker reads, or an error that names the fault."""
    if isinstance(token, Mapping):
        return _plain_dict(token, where, ())
    if isinstance(token, str | bytes) or not np.iterable(token):
        raise InputError(
            f"{where}: expected a list of feature names or a dict, as the model's other tokens "
            f"are, not {describe(token)}"
        )
    return _plain_names(token, where)


def _plain_dict(mapping: Mapping[Any, Any], where: str, path: tuple[str, ...]) -> dict[str, Any]:
    if len(path) >= MAX_NESTING:
        raise InputError(f"{where}, feature {path[0]!r}: dicts nest more than {MAX_NESTING} deep")
    plain: dict[str, Any] = {}
    for given_key, value in mapping.items():
        key = _plain_name(given_key, where)
        here = f"{where}, feature {':'.join((*path, key))!r}"
        if isinstance(value, str | bytes):
            plain[key] = _plain_name(value, here)
        elif isinstance(value, Mapping):
            plain[key] = _plain_dict(value, where, (*path, key))
        elif isinstance(value, numbers.Real | np.bool_) and _in_range(value):
            plain[key] = float(value)
        elif not np.iterable(value):
            raise InputError(f"{here}: the value is {describe(value)}, and {VALID_VALUES}")
        elif not path and (array := _as_numeric_array(value)) is not None:
            plain[key] = array
        elif isinstance(value, Set) or all(isinstance(item, str | bytes) for item in value):
            plain[key] = _plain_names(value, here)
        elif path:
            raise InputError(f"{here}: a vector must be a value of the token's own dict")
        else:
            plain[key] = _plain_vector(value, here)
    return plain


def _as_numeric_array(value: Any) -> Any:
    """A series, a tensor or an array, without a step in Python for each element. Else None."""
    array = np.asarray(value) if hasattr(value, "__array__") else None
    if array is None or array.dtype.kind not in "biuf" or array.ndim != 1 or not array.size:
        return None
    return array.astype(np.float64)


def _plain_vector(vector: Any, where: str) -> list[float]:
    items = list(vector)
    kinds = set(map(type, items))
    if kinds == {float}:
        return items
    if not all(issubclass(kind, numbers.Real | np.bool_ | None) for kind in kinds):
        raise InputError(f"{where}: {describe(vector)} is neither all numbers nor all strings")
    return [float(item) if item is not None and _in_range(item) else np.nan for item in items]


def _in_range(number: Any) -> bool:
    # Compared as it is, a half-precision number would make the limit overflow.
    return abs(number.item() if isinstance(number, np.generic) else number) <= MAX_VALUE


def _plain_names(names: Any, where: str) -> list[str]:
    plain = [_plain_name(name, where) for name in names]
    # A set's order changes from run to run, and with it the rounding of sums.
    return sorted(plain) if isinstance(names, Set) else plain


def _plain_name(name: Any, where: str) -> str:
    if not isinstance(name, str | bytes):
        raise InputError(
            f"{where}: a feature's name must be a string, not {describe(name)}. "
            'Give values in a dict, as in {"length": 3}.'
        )
    try:
        return name.decode() if isinstance(name, bytes) else name.encode().decode()
    except UnicodeError:
        raise InputError(f"{where}: {name!r} is not valid Unicode text") from None
