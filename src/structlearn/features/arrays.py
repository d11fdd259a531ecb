"""Ready-made features: matrices, with a row for each token or example."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from structlearn._importing import sparse
from structlearn.data.frames import column_names, in_order
from structlearn.data.inputs import Inputs, describe
from structlearn.errors import InputError
from structlearn.features.base import Encoder
from structlearn.features.values import VALID_VALUES, first_invalid
from structlearn.linear.rows import Rows, SparseRows, stacked


class ArrayEncoder(Encoder):
    """Takes dense and sparse matrices alike, and makes both into the form it first saw."""

    kind = "arrays"
    saved = ("half", "width", "columns")
    columns: Sequence[str] = ()
    """The names by which a data frame's columns go, if training had any."""

    def __init__(self, half: str, width: int, columns: Sequence[str] = ()) -> None:
        self.half, self.width, self.columns = half, int(width), list(map(str, columns))
        if half not in ("sparse", "dense") or len(self.columns) not in (0, self.width):
            raise ValueError("the matrices are described wrongly")

    def widths(self) -> dict[str, int]:
        return {self.half: self.width}

    def names_at(self, half: str, columns: list[int]) -> list[str]:
        return (
            [self.columns[at] for at in columns]
            if self.columns
            else super().names_at(half, columns)
        )

    def encode(self, inputs: Inputs, *, learn: bool = False) -> Rows:
        names = list(self.columns or column_names(inputs.first_frame))
        exact = learn or not self.columns
        blocks = [
            self._block(where, in_order(block, names, where, exact=exact))
            for where, block in inputs.blocks()
        ]
        if self.half == "dense":
            dense = stacked([b.toarray() if sparse.issparse(b) else b for b in blocks], self.width)
            if (entry := first_invalid(dense.ravel())) is not None:
                raise self._invalid(inputs, *divmod(entry, self.width), dense.flat[entry])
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
            raise self._invalid(inputs, row, matrix.indices[entry], matrix.data[entry])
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

    def _invalid(self, inputs: Inputs, row: int, column: int, value: float) -> InputError:
        name = repr(self.columns[column]) if self.columns else column
        return InputError(
            f"{inputs.locate(row)}, column {name}: the value is {value}, and {VALID_VALUES}"
        )
