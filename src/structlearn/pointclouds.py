"""From the points of a 3D scan to a `Graph`. Coordinates are x, y, z in metres, with z up."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.spatial import KDTree

from structlearn import arguments
from structlearn.errors import InputError
from structlearn.features.graphs import Graph
from structlearn.graphs import neighbour_edges

__all__ = ["scan_graph", "spatial_blocks"]

Matrix = NDArray[np.float64]

_NEIGHBOURHOODS = (10, 40)
_COLUMN_WIDTH = 0.5
_GROUND_CELLS = (1.0, 4.0, 12.0)
_HEIGHTS = (0.1, 0.3, 1.0, 3.0, 10.0)
_POINTS_AT_ONCE = 20_000


def scan_graph(points: Any, *, n_neighbours: int = 6, scale: float = 1.0) -> Graph:
    """The points as nodes, each joined to its nearest neighbours, for an associative model.

    Node features are a constant, local shape, height above the lowest points nearby, and the
    density of the point's vertical column. Edge features are a constant, and how near, level and
    parallel the two points are. All lie between 0 and 1, so they need no scaling.

    Parameters
    ----------
    points : array [point, 3]
    n_neighbours : int, default=6
    scale : float, default=1.0
        Multiplies the lengths that features look at, which suit streets and airborne scans.
        Use about 0.1 indoors, or 3.3 if coordinates are in feet.
    """
    points = _local(points) / arguments.positive("scale", scale)
    edges, tree = neighbour_edges(points, n_neighbours), KDTree(points)
    shapes = [_local_shape(points, tree, size) for size in _NEIGHBOURHOODS]
    nodes = [
        np.ones(len(points)),
        *(features for features, _ in shapes),
        *_heights(points),
        *_column(points),
    ]
    steps, normals = points[edges[:, 0]] - points[edges[:, 1]], shapes[0][1]
    likeness = [
        np.ones(len(edges)),
        np.exp(-np.linalg.norm(steps, axis=1) / 0.5),
        np.exp(-np.abs(steps[:, 2]) / 0.05),
        np.minimum(np.einsum("ij,ij->i", normals[edges[:, 0]], normals[edges[:, 1]]) ** 2, 1),
    ]
    return Graph(np.column_stack(nodes), edges, np.column_stack(likeness))


def spatial_blocks(points: Any, size: float) -> NDArray[np.int64]:
    """The number of each point's square on the ground, counting the occupied ones from 0.

    Neighbouring points are near copies, so hold out whole squares, with `Graph.subgraph`.
    """
    return _cells(_local(points), arguments.positive("size", size))[0]


def _local(points: Any) -> Matrix:
    """Moved to the origin, since survey coordinates are too large to square."""
    points = arguments.matrix("points", points)
    if points.shape[1] != 3 or not len(points):
        raise InputError(
            f"points must have a row of x, y, z for each point, not shape {points.shape}"
        )
    return points - points.min(axis=0)


def _cells(points: Matrix, size: float) -> tuple[NDArray[np.int64], Matrix]:
    """Each point's occupied cell of a horizontal grid, and the cells' places on it."""
    places = np.floor(points[:, :2] / size)
    found, cell = np.unique(places[:, 0] + 1j * places[:, 1], return_inverse=True)
    return cell, np.column_stack((found.real, found.imag))


def _local_shape(points: Matrix, tree: KDTree, size: int) -> tuple[Matrix, Matrix]:
    """How linear, flat, scattered, rough and level each neighbourhood is; and its normal."""
    features, normals = np.empty((len(points), 5)), np.empty_like(points)
    for first in range(0, len(points), _POINTS_AT_ONCE):
        rows = slice(first, first + _POINTS_AT_ONCE)
        around = points[tree.query(points[rows], range(1, min(size, len(points)) + 1))[1]]
        around -= around.mean(axis=1, keepdims=True)
        variances, axes = np.linalg.eigh(around.transpose(0, 2, 1) @ around / around.shape[1])
        thin, middle, long = np.sqrt(np.maximum(variances, 1e-12)).T
        normals[rows] = axes[:, :, 0]
        shares = np.array([long - middle, middle - thin, thin]) / long
        features[rows] = np.column_stack(
            (*shares, np.tanh(thin / 0.05), np.minimum(np.abs(axes[:, 2, 0]), 1))
        )
    return features, normals


def _heights(points: Matrix) -> list[Any]:
    """Soft steps in the height above the lowest point of the nearest nine cells."""
    features = []
    for size in _GROUND_CELLS:
        cell, places = _cells(points, size)
        lowest = np.full(len(places), np.inf)
        np.minimum.at(lowest, cell, points[:, 2])
        nearby = KDTree(places).query(places, range(1, min(9, len(places)) + 1))[1]
        height = points[:, 2] - lowest[nearby].min(axis=1)[cell]
        features += [np.tanh((height / step) ** 2) for step in _HEIGHTS]
    return features


def _column(points: Matrix) -> list[Any]:
    """How full the point's column is, beside the usual one, and where in it the point lies."""
    cell, _ = _cells(points, _COLUMN_WIDTH)
    counts, order, z = np.bincount(cell), np.lexsort((points[:, 2], cell)), points[:, 2]
    firsts = counts.cumsum() - counts
    # Points at one height share the middle of their ranks, whatever their order in the file.
    level, n_level = np.unique(cell + 1j * z, return_inverse=True, return_counts=True)[1:]
    below = (n_level.cumsum() - n_level / 2)[level] - firsts[cell]
    gaps = (z - z[order[firsts]][cell], z[order[firsts + counts - 1]][cell] - z)
    steps = [np.tanh(gap / step) for gap in gaps for step in (0.1, 2.0)]
    return [(counts / (counts + np.median(counts)))[cell], below / counts[cell], *steps]
