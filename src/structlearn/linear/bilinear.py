"""Weights for the products of two words' vectors: an arc scores dependent' W head.

There is one W for heads that come earlier, and one for later ones. The root, on the diagonal,
scores nothing. The weights lie as [head's block of eight, dependent's number, side, eight], so the
kernels work on one block at a time, which stays in the cache, and need no room for a product.
"""

from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from structlearn._arrays import LANES, Floats
from structlearn._kernels.compiling import inlined, kernel
from structlearn._kernels.lanes import Lanes, any_nonzero, load, splat, store, total
from structlearn._kernels.pauses import pause
from structlearn._kernels.rows import is_zero
from structlearn.linear.base import Term, load_shrunk
from structlearn.linear.dense import PaddedTable
from structlearn.linear.rows import Rows

_SIDES = 2
_TOGETHER = 4
"""Dependents that share each load of weights."""
Sides = tuple[Lanes, Lanes]


@dataclass(frozen=True)
class VectorRows(Rows):
    vectors: NDArray[np.float64] = field(kw_only=True)
    """One for each word, padded to a multiple of eight."""


def n_bilinear_rows(width: int) -> int:
    """The rows of eight weights that padded vectors of this width need."""
    return _SIDES * width * width // LANES


class BilinearTerm(Term):
    width: int
    vectors: Floats

    @kernel
    def add_scores(
        self, example: int, weights: Floats, scale: float, shrink: float, theta: Floats
    ) -> None:
        (vectors, n), width = _sentence(self, example), self.width
        low, high, zero = splat(-shrink), splat(shrink), splat(0.0)
        for column in range(0, width, LANES):
            pause(column // LANES, n * (n + width) * LANES)
            block, heads = weights[_SIDES * column * width :], vectors[column:]
            for word in range(0, n, _TOGETHER):
                a, b, c, d = _four(vectors, word, n, width)
                of_a = of_b = of_c = of_d = (zero, zero)
                for k in range(width):
                    at = _SIDES * LANES * k
                    sides = load(block, at), load(block, at + LANES)
                    if shrink:
                        earlier = load_shrunk(block, at, low, high)
                        sides = earlier, load_shrunk(block, at + LANES, low, high)
                    of_a, of_b = _plus(of_a, a[k], sides), _plus(of_b, b[k], sides)
                    of_c, of_d = _plus(of_c, c[k], sides), _plus(of_d, d[k], sides)
                _score_heads(of_a, heads, word, n, width, scale, theta)
                _score_heads(of_b, heads, word + 1, n, width, scale, theta)
                _score_heads(of_c, heads, word + 2, n, width, scale, theta)
                _score_heads(of_d, heads, word + 3, n, width, scale, theta)

    @kernel
    def add_transposed(self, example: int, delta: Floats, scale: float, target: Floats) -> None:
        (vectors, n), width = _sentence(self, example), self.width
        for column in range(0, 0 if is_zero(delta) else width, LANES):
            pause(column // LANES, n * (n + width) * LANES)
            block, heads = target[_SIDES * column * width :], vectors[column:]
            for word in range(0, n, _TOGETHER):
                of_a = _sum_heads(heads, word, n, width, scale, delta)
                of_b = _sum_heads(heads, word + 1, n, width, scale, delta)
                of_c = _sum_heads(heads, word + 2, n, width, scale, delta)
                of_d = _sum_heads(heads, word + 3, n, width, scale, delta)
                if not (_any(of_a) or _any(of_b) or _any(of_c) or _any(of_d)):
                    continue
                a, b, c, d = _four(vectors, word, n, width)
                for k in range(width):
                    at = _SIDES * LANES * k
                    sides = load(block, at), load(block, at + LANES)
                    sides = _plus(_plus(sides, a[k], of_a), b[k], of_b)
                    sides = _plus(_plus(sides, c[k], of_c), d[k], of_d)
                    store(block, at, sides[0])
                    store(block, at + LANES, sides[1])

    @kernel
    def estimate_norm(self, example: int, delta: Floats) -> float:
        """As if the vectors of different words had one length, and were at right angles."""
        n, norms = _sentence(self, example)[1], self.row_norms[self.example_starts[example] :]
        squares = 0.0
        for word in range(n):
            for head in range(n):
                squares += (head != word) * norms[word] * delta[word * n + head] ** 2
        return squares


@inlined
def _sentence(term: BilinearTerm, example: int) -> tuple[Floats, int]:
    first = term.example_starts[example]
    return term.vectors[first * term.width :], term.example_starts[example + 1] - first


@inlined
def _four(vectors: Floats, word: int, n: int, width: int) -> tuple[Floats, Floats, Floats, Floats]:
    """Spare ones repeat the last word's."""
    second, third, fourth = min(word + 1, n - 1), min(word + 2, n - 1), min(word + 3, n - 1)
    return (
        vectors[word * width :],
        vectors[second * width :],
        vectors[third * width :],
        vectors[fourth * width :],
    )


@inlined
def _plus(sums: Sides, amount: float, sides: Sides) -> Sides:
    return sums[0] + splat(amount) * sides[0], sums[1] + splat(amount) * sides[1]


@inlined
def _any(sides: Sides) -> bool:
    return any_nonzero(sides[0]) or any_nonzero(sides[1])


@inlined
def _score_heads(
    sides: Sides, heads: Floats, word: int, n: int, width: int, scale: float, theta: Floats
) -> None:
    for head in range(word if word < n else 0):
        theta[word * n + head] += scale * total(sides[0] * load(heads, head * width))
    for head in range(word + 1, n):
        theta[word * n + head] += scale * total(sides[1] * load(heads, head * width))


@inlined
def _sum_heads(heads: Floats, word: int, n: int, width: int, scale: float, delta: Floats) -> Sides:
    earlier = later = splat(0.0)
    for head in range(word if word < n else 0):
        earlier += splat(delta[word * n + head]) * load(heads, head * width)
    for head in range(word + 1, n):
        later += splat(delta[word * n + head]) * load(heads, head * width)
    return splat(scale) * earlier, splat(scale) * later


class BilinearTable(PaddedTable):
    kind = "bilinear"

    def bind(self, rows: Rows) -> Term:
        assert isinstance(rows, VectorRows)
        assert n_bilinear_rows(rows.vectors.shape[1]) * LANES == self.size
        return BilinearTerm(
            stride=self.stride,
            example_starts=rows.example_starts,
            width=rows.vectors.shape[1],
            vectors=rows.vectors.ravel(),
        )

    def statistics(self, rows: Rows, row_weights: Floats) -> tuple[Floats, Floats]:
        """Each word has one head, on one side or the other."""
        assert isinstance(rows, VectorRows)
        vectors, weight = rows.vectors, row_weights.sum()
        sizes = np.sqrt(np.einsum("i,ij,ij->j", row_weights, vectors, vectors) / (weight or 1))
        products = sizes.reshape(-1, 1, 1, LANES) * sizes[:, None, None] * np.ones((_SIDES, 1))
        return (products.ravel() > 0) * weight / _SIDES, products.ravel()

    def row_products(self, rows: Rows) -> tuple[Floats, float]:
        """Of a word's arc to a head like itself."""
        assert isinstance(rows, VectorRows)
        return np.einsum("ij,ij->i", rows.vectors, rows.vectors) ** 2, 0.0
