"""A table of weights, and the term of the linear map that results from binding it to rows."""

from typing import Any, ClassVar

from structlearn._arrays import LANES, Floats, Longs
from structlearn._kernels.compiling import inlined, kernel
from structlearn._kernels.lanes import Lanes, load, maximum, minimum, splat, total
from structlearn._kernels.records import Record
from structlearn.linear.gradient import SparseGradient, take_block
from structlearn.linear.rows import Rows


class Term(Record):
    """One table's share of the scores of one group of parts.

    In the kernels, `theta` and `delta` are that group's slice for one example, and `weights` and
    `target` are that table's slice of a vector as long as w.
    """

    group: int
    first_weight: int
    end_weight: int
    penalised: int
    stride: int
    example_starts: Longs
    overlap: float
    """The mean product of two rows of one example."""
    row_norms: Floats
    """Each row's squared norm. `LinearMap.measure_rows` sets both."""

    @kernel
    def add_scores(
        self, example: int, weights: Floats, scale: float, shrink: float, theta: Floats
    ) -> None:
        """theta += scale * features @ weights, each weight read as `shrink` closer to zero."""
        raise NotImplementedError

    @kernel
    def add_transposed(self, example: int, delta: Floats, scale: float, target: Floats) -> None:
        """target += scale * features.T @ delta."""
        raise NotImplementedError

    @kernel
    def take_blocks(self, example: int, delta: Floats, gradient: SparseGradient) -> None:
        """Take each block of weights that `add_transposed` may have touched: by default, all."""
        for at in range(self.first_weight, self.end_weight, LANES):
            take_block(gradient, at)

    @kernel
    def estimate_norm(self, example: int, delta: Floats) -> float:
        """|features.T @ delta|^2 if any two rows had the product `overlap`, without touching w."""
        stride, norms = self.stride, self.row_norms[self.example_starts[example] :]
        overlap, squares = self.overlap, splat(0.0)
        for column in range(0, stride, LANES):
            sums = splat(0.0)
            for row in range(len(delta) // stride):
                lanes = load(delta, row * stride + column)
                squares += splat(max(norms[row] - overlap, norms[row] / 8)) * lanes * lanes
                sums += lanes
            squares += splat(overlap) * sums * sums
        return total(squares)


@inlined
def load_shrunk(weights: Floats, at: int, low: Lanes, high: Lanes) -> Lanes:
    """Soft-thresholds weights as they are read, so online solvers need no pass to apply L1."""
    lanes = load(weights, at)
    return lanes - minimum(maximum(lanes, low), high)


class Table:
    """The layout of a matrix of weights [attribute, value of the part] in a stretch of w."""

    kind: ClassVar[str]
    size: int
    non_negative = False

    def __init__(self, group: str, shape: tuple[int, int], stride: int, penalised: bool) -> None:
        self.group = group
        self.shape = shape
        self.stride = stride
        self.penalised = penalised

    def bind(self, rows: Rows) -> Term:
        raise NotImplementedError

    def rebind(self, term: Term, rows: Rows) -> Term:
        """For rows in examples of the same lengths as those of `term`, which it may overwrite."""
        return self.bind(rows)

    def to_matrix(self, weights: Floats) -> Any:
        """The weights without padding: a form that does not depend on the layout."""
        raise NotImplementedError

    def from_matrix(self, matrix: Any) -> Floats:
        raise NotImplementedError

    def statistics(self, rows: Rows, row_weights: Floats) -> tuple[Floats, Floats]:
        """For each weight, how often its attribute occurs, and the typical size of its value."""
        raise NotImplementedError

    def row_products(self, rows: Rows) -> tuple[Floats, float]:
        """Each row's squared norm, and the mean product of two rows of one example."""
        raise NotImplementedError
