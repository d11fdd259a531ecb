"""The product of two matrices, in tiles that stay in the vector registers."""

from structlearn._arrays import LANES, Floats, Ints
from structlearn._kernels.compiling import inlined, kernel
from structlearn._kernels.lanes import Lanes, has_wide_registers, load, splat, store

TILE = 8
"""Rows computed together: enough sums to keep two multiply-add units busy."""
_DEPTH = 64
"""Rows of the right matrix that are used while they are in the cache."""

Places = tuple[int, int, int, int, int, int, int, int]
Tile = tuple[Lanes, Lanes, Lanes, Lanes, Lanes, Lanes, Lanes, Lanes]


@kernel
def add_product(
    left: Floats,
    steps: tuple[int, int],
    rows: tuple[int, Ints],
    right: Floats,
    width: int,
    scale: float,
    target: Floats,
) -> None:
    """target[i] += scale * sum over k of left[i, k] * right[k], in padded rows of this width.

    `steps` lead to the next i and the next k in `left`, so it may be a transpose. `rows` says how
    many i there are, and lists them unless they are 0, 1, 2 and so on.
    """
    (row_step, step), n_rows, depth = steps, rows[0], len(right) // width
    paired, zero = width & -(2 * LANES) if has_wide_registers() else 0, splat(0.0)
    zeros = (zero, zero, zero, zero, zero, zero, zero, zero)
    for first in range(0, depth, _DEPTH):
        ks = range(first, min(first + _DEPTH, depth))
        for row in range(0, n_rows, TILE):
            sources, targets = _places(rows, row, row_step), _places(rows, row, width)
            for column in range(0, paired, 2 * LANES):
                tile = other = zeros
                for k in ks:
                    amounts, at = left[k * step :], k * width + column
                    tile = _accumulate(tile, amounts, sources, load(right, at))
                    other = _accumulate(other, amounts, sources, load(right, at + LANES))
                _add_tile(tile, n_rows - row, scale, target[column:], targets)
                _add_tile(other, n_rows - row, scale, target[column + LANES :], targets)
            for column in range(paired, width, LANES):
                tile = zeros
                for k in ks:
                    lanes = load(right, k * width + column)
                    tile = _accumulate(tile, left[k * step :], sources, lanes)
                _add_tile(tile, n_rows - row, scale, target[column:], targets)


@inlined
def _place(rows: tuple[int, Ints], rank: int, step: int) -> int:
    """A tile's spare rows repeat the last."""
    rank = min(rank, rows[0] - 1)
    return step * (rows[1][rank] if len(rows[1]) else rank)


@inlined
def _places(rows: tuple[int, Ints], rank: int, step: int) -> Places:
    a, b = _place(rows, rank, step), _place(rows, rank + 1, step)
    c, d = _place(rows, rank + 2, step), _place(rows, rank + 3, step)
    e, f = _place(rows, rank + 4, step), _place(rows, rank + 5, step)
    return a, b, c, d, e, f, _place(rows, rank + 6, step), _place(rows, rank + 7, step)


@inlined
def _accumulate(tile: Tile, amounts: Floats, places: Places, lanes: Lanes) -> Tile:
    return (
        tile[0] + splat(amounts[places[0]]) * lanes,
        tile[1] + splat(amounts[places[1]]) * lanes,
        tile[2] + splat(amounts[places[2]]) * lanes,
        tile[3] + splat(amounts[places[3]]) * lanes,
        tile[4] + splat(amounts[places[4]]) * lanes,
        tile[5] + splat(amounts[places[5]]) * lanes,
        tile[6] + splat(amounts[places[6]]) * lanes,
        tile[7] + splat(amounts[places[7]]) * lanes,
    )


@inlined
def _add_row(lanes: Lanes, exists: bool, scale: float, target: Floats, at: int) -> None:
    if exists:
        store(target, at, load(target, at) + splat(scale) * lanes)


@inlined
def _add_tile(tile: Tile, n_rows: int, scale: float, target: Floats, places: Places) -> None:
    """Spelt out, since indexing by a variable would take the tile out of the registers."""
    _add_row(tile[0], True, scale, target, places[0])
    _add_row(tile[1], n_rows > 1, scale, target, places[1])
    _add_row(tile[2], n_rows > 2, scale, target, places[2])
    _add_row(tile[3], n_rows > 3, scale, target, places[3])
    _add_row(tile[4], n_rows > 4, scale, target, places[4])
    _add_row(tile[5], n_rows > 5, scale, target, places[5])
    _add_row(tile[6], n_rows > 6, scale, target, places[6])
    _add_row(tile[7], n_rows > 7, scale, target, places[7])
