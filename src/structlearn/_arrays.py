"""Array annotations that mypy and the kernel compiler both read, and ways to make such arrays."""

import itertools
from typing import Annotated, Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

LANES = 8
"""Doubles in one vector. Rows of scores and of weights are padded to a multiple of it."""

Floats = Annotated[NDArray[np.float64], "float64"]
Singles = Annotated[NDArray[np.float32], "float32"]
Ints = Annotated[NDArray[np.int32], "int32"]
Longs = Annotated[NDArray[np.int64], "int64"]
Bytes = Annotated[NDArray[np.uint8], "uint8"]


def padded(width: int) -> int:
    return -(-width // LANES) * LANES


def aligned_zeros(size: int) -> Floats:
    """Zeros that start on a cache line, so that no vector straddles two lines."""
    block = np.zeros(size + LANES)
    skip = -block.ctypes.data // 8 % LANES
    return block[skip : skip + size]


def aligned_copy(values: Floats) -> Floats:
    copy = aligned_zeros(len(values))
    copy[:] = values
    return copy


def starts_of(lengths: ArrayLike) -> Longs:
    """Where each of several consecutive runs starts, followed by where the last one ends."""
    lengths = np.asarray(lengths).ravel()
    starts = np.zeros(len(lengths) + 1, np.int64)
    np.add.accumulate(lengths, 0, np.int64, starts[1:])
    return starts


def split(values: Any, starts: Longs) -> list[Any]:
    return [values[start:end] for start, end in itertools.pairwise(starts.tolist())]


def at_least(array: NDArray[Any], size: int) -> NDArray[Any]:
    """The array itself, or a longer one that starts with its content."""
    if len(array) >= size:
        return array
    larger = np.empty(2 * size, array.dtype)
    larger[: len(array)] = array
    return larger


class Spares(dict[Any, Any]):
    """Objects that take longer to make than to use on one short example.

    A call pops one and puts it back when it is done, so no two threads ever share one.
    """

    def __reduce__(self) -> tuple[Any, ...]:
        return Spares, ()
