"""A solver between two iterations, as plain values and arrays, and back.

Every attribute is taken, so a solver needs no code of its own for this and can forget none.
"""

from typing import Any

import numpy as np

from structlearn._arrays import aligned_copy, aligned_zeros
from structlearn._kernels.records import Record
from structlearn.linear.gradient import SparseGradient
from structlearn.solvers import SOLVERS
from structlearn.solvers.base import Solver

_GIVEN = ("objective", "settings", "rng")


def state_of(record: Record) -> dict[str, Any]:
    _, (_, attributes) = record.__reduce__()
    return {
        name: plain(value)
        for name, value in attributes.items()
        if name not in _GIVEN and not isinstance(value, SparseGradient)  # That is scratch space.
    }


def restore(record: Any, state: dict[str, Any]) -> None:
    """Into a record that was just made for the same problem."""
    for name, value in state.items():
        match value:
            case {"solver": kind, "state": own}:
                start = aligned_zeros(record.objective.n_weights)
                setattr(record, name, SOLVERS[kind](record.objective, start, record.settings))
                restore(getattr(record, name), own)
            case {"state": own}:
                restore(getattr(record, name), own)
            case _:
                setattr(record, name, revived(value))


def plain(value: Any) -> Any:
    match value:
        case Solver():
            return {"solver": value.name, "state": state_of(value)}
        case Record():
            return {"state": state_of(value)}
        case np.ndarray():
            raw = value.ravel().view(np.uint8)
            return {"dtype": value.dtype.str, "shape": value.shape, "bytes": raw}
        case np.generic():
            return value.item()
        case tuple():
            return {"tuple": list(map(plain, value))}
        case list():
            return list(map(plain, value))
        case dict():
            return {"dict": {key: plain(item) for key, item in value.items()}}
    return value


def revived(value: Any) -> Any:
    match value:
        case {"dtype": dtype, "shape": shape, "bytes": raw}:
            array = raw.view(dtype).reshape(shape)
            return aligned_copy(array) if array.dtype == float and array.ndim == 1 else array
        case {"tuple": items}:
            return tuple(map(revived, items))
        case list():
            return list(map(revived, value))
        case {"dict": items}:
            return {key: revived(item) for key, item in items.items()}
    return value
