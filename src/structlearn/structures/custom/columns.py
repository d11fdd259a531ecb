"""A user's feature vectors, in any of their forms, as numbered columns."""

import numbers
import reprlib
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from structlearn._arrays import Floats, Longs
from structlearn._importing import sparse
from structlearn.limits import MAX_VALUE


class Vector(NamedTuple):
    """The entries that are not zero. No column is listed twice."""

    columns: Longs
    values: Floats

    def dot(self, weights: Floats) -> float:
        return float(weights[self.columns].dot(self.values))


class Unusable(ValueError):
    """What is wrong with a value, in words that follow "returned"."""


def shown(value: Any) -> str:
    return f"{type(value).__name__} {reprlib.repr(value)}"


class Columns:
    """Vectors of one length, or dicts whose names are numbered as they first appear.

    With neither `length` nor `names`, the first vector that is read decides.
    """

    divisors: Floats = np.zeros(0)
    """The library's own features and weights are in these units, for the first columns."""

    def __init__(
        self,
        length: int | None = None,
        names: Sequence[Any] | None = None,
        divisors: Sequence[float] = (),
    ) -> None:
        self._length = length
        self.numbers = None if names is None else {_plain(n): at for at, n in enumerate(names)}
        if names is not None and len(self) < len(names):
            raise ValueError("a feature's name is listed twice")
        self.divisors = units = np.array(divisors, np.float64)
        if units.ndim != 1 or len(units) > len(self) or not ((units >= 1) & (units < np.inf)).all():
            raise ValueError("the features' units are not valid")

    def __len__(self) -> int:
        return (self._length or 0) if self.numbers is None else len(self.numbers)

    @property
    def names(self) -> list[Any] | None:
        return None if self.numbers is None else list(self.numbers)

    def name(self, column: int) -> Any:
        return int(column) if self.numbers is None else list(self.numbers)[column]

    def for_user(self, weights: Floats) -> Any:
        """A copy in the form that the features have, which the user's code may keep."""
        copied = weights[: len(self)].copy()
        copied[: len(self.divisors)] /= self.divisors
        return copied if self.numbers is None else NamedWeights(self.numbers, copied)

    def read(self, given: Any, *, learn: bool) -> Vector:
        """A new name gets a column if `learn`. Otherwise it has no weight, and is left out."""
        named = isinstance(given, Mapping) and not sparse.issparse(given)
        if named and self._length is None and self.numbers is None:
            self.numbers = {}
        if named != (self.numbers is not None):
            form = f"vectors of length {len(self)}" if named else "dicts"
            raise Unusable(f"{shown(given)}, but the model's features are {form}")
        return self.divided(self._read_dict(given, learn) if named else self._read_vector(given))

    def divided(self, vector: Vector) -> Vector:
        if not len(self.divisors):
            return vector
        return Vector(vector.columns, vector.values / self.divisors_at(vector.columns))

    def divisors_at(self, columns: Longs) -> Floats:
        if not len(self.divisors):
            return np.ones(len(columns))
        return np.where(columns < len(self.divisors), self.divisors.take(columns, mode="clip"), 1.0)

    def _read_dict(self, given: Mapping[Any, Any], learn: bool) -> Vector:
        known, values = self.numbers, _as_numbers(list(given.values()))
        assert known is not None
        if values is None or values.ndim != 1:
            name = next(key for key in given if not isinstance(given[key], numbers.Real | np.bool_))
            raise Unusable(f"{shown(given[name])} for the feature {name!r}, which is not a number")
        _check_range(values, given)
        for name in [name for name in given if name not in known] if learn else ():
            known[_plain(name)] = len(known)
        columns = np.array([known.get(name, -1) for name in given], np.int64)
        kept = (columns >= 0) & (values != 0)
        return Vector(columns[kept], values[kept])

    def _read_vector(self, given: Any) -> Vector:
        if sparse.issparse(given):
            length, vector = _from_sparse(given)
        else:
            values = _as_numbers(given)
            if values is None or not values.ndim:
                raise Unusable(f"{shown(given)}, not a vector of numbers or a dict of them")
            if values.ndim > 1 or not len(values):
                raise Unusable(f"an array of shape {values.shape}, not a vector")
            columns = values.nonzero()[0]
            length, vector = len(values), Vector(columns, values[columns])
        self._length = self._length or length
        if length != self._length:
            raise Unusable(f"a vector of length {length}, but the model's have {self._length}")
        _check_range(vector.values, vector.columns)
        return vector


class NamedWeights(Mapping[Any, float]):
    """Weights by the names of features. Any other name has the weight 0."""

    def __init__(self, numbers: dict[Any, int], weights: Floats) -> None:
        self._numbers, self._weights, self._size = numbers, weights, len(weights)

    def __getitem__(self, name: Any) -> float:
        column = self._numbers.get(name, self._size)
        return self._weights.item(column) if column < self._size else 0.0

    def __contains__(self, name: Any) -> bool:
        return self._numbers.get(name, self._size) < self._size

    def __iter__(self) -> Iterator[Any]:
        return iter(list(self._numbers)[: self._size])

    def __len__(self) -> int:
        return self._size

    def __repr__(self) -> str:
        return repr(dict(self))


def _from_sparse(given: Any) -> tuple[int, Vector]:
    length = max(given.shape)
    if not 0 < length == np.prod(given.shape) or given.dtype.kind not in "biuf":
        raise Unusable(
            f"a sparse array of shape {given.shape} and type {given.dtype}, not a vector"
        )
    entries = given.tocoo()
    columns, places = np.unique(entries.coords[given.shape.index(length)], return_inverse=True)
    values = np.bincount(places, entries.data.astype(float), len(columns))
    return length, Vector(columns.astype(np.int64), values.astype(float))


def _as_numbers(given: Any) -> Floats | None:
    try:
        values = np.asarray(given)
        if values.dtype == object and all(isinstance(one, numbers.Real) for one in values.flat):
            return np.clip(values, -1e300, 1e300).astype(float)
    except (TypeError, ValueError):
        return None
    return values.astype(float, copy=False) if values.dtype.kind in "biuf" else None


def _check_range(values: Floats, names: Any) -> None:
    if not (valid := np.abs(values) <= MAX_VALUE).all():
        at = int(valid.argmin())
        raise Unusable(
            f"{values[at]} for the feature {_plain(list(names)[at])!r}; numbers must be finite "
            f"and within ±{MAX_VALUE:g}"
        )


def _plain(name: Any) -> Any:
    """A name that a model file can hold. It gives a tuple back as a list."""
    name = name.item() if isinstance(name, np.generic) else name
    if isinstance(name, tuple | list):
        return tuple(map(_plain, name))
    if name is None or isinstance(name, str | int):
        return name
    raise Unusable(
        f"a feature named by {shown(name)}; a name is a string, an integer, None or a tuple of them"
    )
