"""Builders of the edges of common graphs, for `Graph`."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.spatial import KDTree

from structlearn import arguments
from structlearn.errors import InputError

__all__ = ["grid_edges", "neighbour_edges"]


def grid_edges(
    shape: tuple[int, ...], *, diagonals: bool = False
) -> tuple[NDArray[np.int64], NDArray[np.float64]]:
    """The edges of a grid whose cells are numbered row by row, and each edge's direction.

    The directions are one-hot edge features: one for each axis, such as down and right, and with
    `diagonals` one for each diagonal. An edge leads from the lower number to the higher.
    """
    if not np.iterable(shape) or not len(shape):
        raise InputError(f"shape must list the grid's sizes, as in (8, 8), not {shape!r}")
    shape = tuple(arguments.count("each size of a grid", size) for size in shape)
    cells = np.arange(np.prod(shape)).reshape(shape)
    every = np.array(list(np.ndindex((3,) * len(shape)))) - 1
    forward = every[len(every) // 2 + 1 :][::-1]
    steps = sorted(forward.tolist(), key=np.count_nonzero)[: None if diagonals else len(shape)]
    blocks = []
    for step in steps:
        ends = (cells[tuple(map(_leaving, sign * np.array(step), shape))] for sign in (1, -1))
        blocks.append(np.column_stack([end.ravel() for end in ends]))
    return np.vstack(blocks), np.repeat(np.eye(len(steps)), list(map(len, blocks)), axis=0)


def _leaving(move: int, size: int) -> slice:
    """The places on an axis from which a move stays within it."""
    return slice(max(-move, 0), size - max(move, 0))


def neighbour_edges(points: Any, n_neighbours: int = 6) -> NDArray[np.int64]:
    """An edge, listed once, between each point and each of its nearest neighbours."""
    points = arguments.matrix("points", points)
    count = min(arguments.count("n_neighbours", n_neighbours) + 1, len(points))
    if count < 2:
        return np.zeros((0, 2), np.int64)
    nearest, point = KDTree(points).query(points, count)[1], np.arange(len(points))[:, None]
    keys = np.unique(
        (np.minimum(point, nearest) * len(points) + np.maximum(point, nearest))[nearest != point]
    )
    return np.column_stack(np.divmod(keys, len(points)))
