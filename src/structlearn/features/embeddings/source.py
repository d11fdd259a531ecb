"""From any source's raw vectors to features: centred, reduced and scaled."""

import hashlib
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from threadpoolctl import threadpool_limits

from structlearn._arrays import Floats, Longs, starts_of
from structlearn._kernels.compiling import kernel
from structlearn.errors import InputError
from structlearn.features.columns import Column

Vectors = NDArray[np.float32]
_SAMPLE = 16_000
"""About so many rows decide the principal components."""


class Passages(NamedTuple):
    """Sequences of words, or whole texts. Each word or text gets a vector."""

    units: Column
    starts: Longs
    of_texts: bool

    def sample(self) -> "Passages":
        """Whole examples, spread evenly, so that an encoder's work on them is used again."""
        lengths, step = np.diff(self.starts), len(self.units.numbers) // _SAMPLE + 1
        lengths = np.minimum(lengths[::step], _SAMPLE)
        lengths = lengths[: np.searchsorted(lengths.cumsum(), 2 * _SAMPLE) + 1]
        starts, firsts = starts_of(lengths), self.starts[:-1:step][: len(lengths)]
        rows = np.repeat(firsts - starts[:-1], lengths) + np.arange(starts[-1])
        used, numbers = np.unique(self.units.numbers[rows], return_inverse=True)
        distinct = list(map(self.units.distinct.__getitem__, used.tolist()))
        return Passages(Column(distinct, numbers.astype(np.int32)), starts, self.of_texts)

    def digest(self) -> bytes:
        text = ascii((self.units.distinct, self.of_texts)).encode()
        return hashlib.sha256(text + self.units.numbers.tobytes() + self.starts.tobytes()).digest()


class Reduction(NamedTuple):
    """A row is (vector - centre) @ axes, and then the first numbers of both neighbours' rows."""

    centre: Vectors
    axes: Vectors
    n_of_neighbours: int

    @classmethod
    def fitted(cls, vectors: Vectors, weights: Any, width: int, n_of_neighbours: int) -> Self:
        """The rows of these vectors then have a root mean square length of 1."""
        shares = (weights / weights.sum()).astype(np.float32)
        centre = shares @ vectors
        scaled = (vectors - centre) * np.sqrt(shares)[:, None]
        covariance = (scaled.T @ scaled).astype(float)
        # Some encoders have a few huge coordinates, which would be all that the length measures.
        spreads = np.sqrt(covariance.diagonal() + 1e-3 * covariance.diagonal().mean() + 1e-12)
        with threadpool_limits(1, "blas"):  # On a busy machine, its threads wait for seconds.
            variances, axes = np.linalg.eigh(covariance / spreads / spreads[:, None])
        variances, axes = variances[::-1][:width], axes[:, ::-1][:, :width] / spreads[:, None]
        n_of_neighbours = min(n_of_neighbours, len(variances))
        total = variances.sum() + 2 * variances[:n_of_neighbours].sum()
        # With one distinct vector, there is no spread to go by.
        axes = axes / np.sqrt(total) if total > 0.5 else axes * spreads[:, None]
        return cls(centre, axes.astype(np.float32), n_of_neighbours)

    def checked(self) -> Self:
        centre, axes, count = self
        if not (
            axes.dtype == centre.dtype == np.float32
            and (axes.ndim, axes.shape[:1]) == (2, centre.shape)
            and type(count) is int
            and 0 <= count <= axes.shape[1]
            and np.isfinite(axes).all()
            and np.isfinite(centre).all()
        ):
            raise ValueError("the embeddings' centre or axes are not valid")
        return self

    @property
    def width(self) -> int:
        return self.axes.shape[1] + 2 * self.n_of_neighbours

    def applied(self, vectors: NDArray[Any]) -> NDArray[Any]:
        if vectors.shape[1:] != self.centre.shape:
            raise InputError("the model's embeddings do not have the width of their source")
        return (vectors - self.centre) @ self.axes


class Source:
    layer = 0

    def reduction(self, passages: Passages, width: int | None) -> Reduction:
        raise NotImplementedError

    def features(self, passages: Passages, reduction: Reduction, *, keep: bool) -> Any:
        """A dense row for each word or text. With `keep`, they are likely to be wanted again."""
        raise NotImplementedError


def add_neighbours(rows: Any, starts: Longs, reduction: Reduction) -> None:
    """After each token's own numbers, the first of the previous token's, and of the next one's."""
    _add_neighbours(rows.ravel(), starts, reduction.axes.shape[1], reduction.n_of_neighbours)


@kernel
def _add_neighbours(rows: Floats, starts: Longs, own: int, others: int) -> None:
    width = own + 2 * others
    for example in range(len(starts) - 1):
        for token in range(starts[example] + 1, starts[example + 1]):
            before, row = rows[(token - 1) * width :], rows[token * width :]
            for at in range(others):
                row[own + at], before[own + others + at] = before[at], row[at]
