"""Ready-made features: matrices, with a row for each token or example."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from scipy import sparse

from structlearn.errors import InputError
from structlearn.features.base import Encoder
from structlearn.features.inputs import Inputs, describe
from structlearn.features.values import VALID_VALUES, first_invalid
from structlearn.linear.rows import Rows, SparseRows, stacked


class ArrayEncoder(Encoder):
    """Takes dense and sparse matrices alike, and makes both into the form it first saw."""

    kind = "arrays"

    def __init__(self, half: str, width: int) -> None:
        self.half, self.width = half, int(width)
        if half not in ("sparse", "dense"):
            raise ValueError("the matrices are described wrongly")

    def state(self) -> dict[str, Any]:
        return {"half": self.half, "width": self.width}

    def widths(self) -> dict[str, int]:
        return {self.half: self.width}

    def encode(self, inputs: Inputs, *, learn: bool = False) -> Rows:
        blocks = [self._block(*named) for named in inputs.blocks()]
        if self.half == "dense":
            dense = stacked([b.toarray() if sparse.issparse(b) else b for b in blocks], self.width)
            if (entry := first_invalid(dense.ravel())) is not None:
                raise _invalid(inputs, *divmod(entry, self.width), dense.flat[entry])
            return Rows(inputs.starts, dense=dense)
        matrix = sparse.vstack(
            [sparse.csr_array(block) for block in [np.zeros((0, self.width)), *blocks]],
            format="csr",
        )
        matrix.check_format()
        matrix.sum_duplicates()
        matrix.eliminate_zeros()
        if (entry := first_invalid(matrix.data)) is not None:
            row = int(np.searchsorted(matrix.indptr, entry, side="right")) - 1
            raise _invalid(inputs, row, matrix.indices[entry], matrix.data[entry])
        return Rows(inputs.starts, sparse=SparseRows.from_matrix(matrix))

    def _block(self, where: str, item: Any) -> Any:
        if isinstance(item, Mapping) and not sparse.issparse(item):
            item = np.column_stack(list(item.values()))
        expected = f"{where}: expected a matrix of numbers with {self.width} columns"
        try:
            block = item if sparse.issparse(item) else np.asarray(item, np.float64)
        except (TypeError, ValueError, OverflowError):
            raise InputError(f"{expected}, not {describe(item)}") from None
        if block.shape[1:] != (self.width,):
            raise InputError(
                f"{expected} and a row for each token or example, not shape {block.shape}"
            )
        return block


def _invalid(inputs: Inputs, row: int, column: int, value: float) -> InputError:
    return InputError(
        f"{inputs.locate(row)}, column {column}: the value is {value}, and {VALID_VALUES}"
    )
