"""The product of two matrices, in tiles that stay in the vector registers."""

from structlearn._kernels.arrays import LANES, Floats, Ints
from structlearn._kernels.compiling import inlined, kernel
from structlearn._kernels.lanes import load, splat, store

TILE = 8
"""Rows computed together: enough sums to keep two multiply-add units busy."""
_DEPTH = 64
"""Rows of the right matrix that are used while they are in the cache."""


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
    for first in range(0, depth, _DEPTH):
        block, count = right[first * width :], min(_DEPTH, depth - first)
        for row in range(0, n_rows, TILE):
            a, b, c, d = _four_rows(left[first * step :], row_step, rows, row)
            e, f, g, h = _four_rows(left[first * step :], row_step, rows, row + 4)
            for column in range(0, width, LANES):
                sum_a = sum_b = sum_c = sum_d = sum_e = sum_f = sum_g = sum_h = splat(0.0)
                for k in range(count):
                    lanes, at = load(block, k * width + column), k * step
                    sum_a += splat(a[at]) * lanes
                    sum_b += splat(b[at]) * lanes
                    sum_c += splat(c[at]) * lanes
                    sum_d += splat(d[at]) * lanes
                    sum_e += splat(e[at]) * lanes
                    sum_f += splat(f[at]) * lanes
                    sum_g += splat(g[at]) * lanes
                    sum_h += splat(h[at]) * lanes
                sums = (sum_a, sum_b, sum_c, sum_d, sum_e, sum_f, sum_g, sum_h)
                for offset in range(min(TILE, n_rows - row)):
                    at = _row(rows, row + offset) * width + column
                    store(target, at, load(target, at) + splat(scale) * sums[offset])


@inlined
def _four_rows(
    matrix: Floats, step: int, rows: tuple[int, Ints], rank: int
) -> tuple[Floats, Floats, Floats, Floats]:
    a, b = matrix[_row(rows, rank) * step :], matrix[_row(rows, rank + 1) * step :]
    return a, b, matrix[_row(rows, rank + 2) * step :], matrix[_row(rows, rank + 3) * step :]


@inlined
def _row(rows: tuple[int, Ints], rank: int) -> int:
    """A tile's spare rows repeat the last."""
    rank = min(rank, rows[0] - 1)
    return rows[1][rank] if len(rows[1]) else rank
