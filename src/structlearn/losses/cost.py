"""What a wrong output costs."""

import numpy as np
from numpy.typing import NDArray

from structlearn._arrays import Floats, padded
from structlearn._kernels.records import Record


class Cost(Record):
    """A sum over sites of matrix[gold, predicted] or, with no matrix, 1 for any mistake at all.

    With `possible` [gold code, label], a code past the labels stands for a set of them, and a
    prediction costs the least that it would against any label in the set.
    """

    matrix: Floats
    whole: int
    bars: Floats
    """Like the matrix: minus infinity for a label that is not possible. Empty with no sets."""

    def __init__(
        self, matrix: NDArray[np.float64] | None, possible: NDArray[np.bool_] | None = None
    ) -> None:
        rows = bars = np.zeros((0, 0))
        if matrix is not None:
            sets = () if possible is None else possible[len(matrix) :]
            rows = np.vstack([matrix, *(matrix[members].min(axis=0) for members in sets)])
        if possible is not None:
            bars = np.where(possible, 0.0, -np.inf)
        super().__init__(matrix=_padded(rows), whole=matrix is None, bars=_padded(bars))


def _padded(rows: NDArray[np.float64]) -> Floats:
    return np.pad(rows, ((0, 0), (0, padded(rows.shape[1]) - rows.shape[1]))).ravel()
