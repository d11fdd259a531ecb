"""What a wrong output costs."""

import numpy as np
from numpy.typing import NDArray

from structlearn._kernels.arrays import Floats, padded
from structlearn._kernels.records import Record


class Cost(Record):
    """A sum over sites of matrix[gold, predicted] or, with no matrix, 1 for any mistake at all."""

    matrix: Floats
    whole: int

    def __init__(self, matrix: NDArray[np.float64] | None) -> None:
        rows = np.zeros((0, 0)) if matrix is None else matrix
        padding = padded(len(rows)) - len(rows)
        super().__init__(matrix=np.pad(rows, ((0, 0), (0, padding))).ravel(), whole=matrix is None)
