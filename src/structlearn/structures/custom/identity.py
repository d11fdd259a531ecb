"""When two of a user's outputs, which may be any Python values, are the same."""

import dataclasses
import enum
import types
from collections.abc import Hashable, Mapping, Set
from typing import Any

import numpy as np
from scipy import sparse

_ATOMS = {str, bytes, int, float, bool, type(None)}


def identity(output: Any, within: tuple[int, ...] = ()) -> Hashable:
    """A snapshot that is equal for equal outputs. Lists, tuples and arrays count as one kind."""
    if type(output) in _ATOMS or isinstance(output, enum.Enum | type | types.FunctionType):
        return output
    if id(output) in within:  # Such as a tree's link to a parent.
        return _Unhashable, within[::-1].index(id(output))
    within = (*within, id(output))
    if isinstance(output, list | tuple):
        if _ATOMS.issuperset(map(type, output)):
            return tuple(output)
        return tuple([identity(item, within) for item in output])
    if sparse.issparse(output):
        matrix = output.tocsr().tocoo()
        entries = zip(*matrix.coords, matrix.data, strict=True)
        return output.shape, frozenset(entry for entry in entries if entry[-1])
    if hasattr(output, "__array__"):
        return identity(np.asarray(output).tolist(), within)
    if isinstance(output, Mapping):
        return Mapping, frozenset([identity(item, within) for item in output.items()])
    if isinstance(output, Set):
        return frozenset([identity(item, within) for item in output])
    kind: Any = type(output)
    if dataclasses.is_dataclass(output):
        names = [field.name for field in dataclasses.fields(output) if field.compare]
        return kind, identity([getattr(output, name) for name in names], within)
    if kind.__eq__ is object.__eq__ and (state := object.__getstate__(output)) is not None:
        return kind, identity(state, within)
    try:
        hash(output)
    except TypeError:
        return _Unhashable(output)
    return output


@dataclasses.dataclass(frozen=True)
class _Unhashable:
    """Compared by the value's own `==`."""

    value: Any = dataclasses.field(hash=False)
