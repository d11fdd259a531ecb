"""The numbers in feature rows: their limits, and the scaling of counts."""

import warnings
from typing import Any

import numpy as np

from structlearn._arrays import Floats
from structlearn.features.base import Encoder
from structlearn.limits import MAX_VALUE
from structlearn.linear.rows import Rows
from structlearn.structures.graph.parts import PAIRS

VALID_VALUES = f"numbers must be finite and within ±{MAX_VALUE:g}, not NaN, infinity or None"
_LARGE = 1e5


def first_invalid(values: Floats) -> int | None:
    if not len(values) or (values.min() >= -MAX_VALUE and values.max() <= MAX_VALUE):
        return None
    return int(np.argmin(np.abs(values) <= MAX_VALUE))


def scale_counts(matrix: Any, length: float) -> None:
    """In place: each count of a sparse matrix becomes 1 + log(count), in rows of that length."""
    matrix.data = 1 + np.log(matrix.data)
    lengths = np.sqrt((matrix * matrix).sum(axis=1))
    matrix.data /= np.repeat(lengths / length, np.diff(matrix.indptr))


def warn_of_large_values(encoder: Encoder, rows: Rows) -> None:
    """A raw timestamp or price drowns the other features, and escapes the penalty."""
    found = []
    dense = {
        "dense": None if encoder.has_kernel or rows.is_standard else rows.dense,
        PAIRS: rows.others[PAIRS].dense if PAIRS in rows.others else None,
    }
    if rows.sparse is not None and len(rows.sparse.values):
        entry = np.abs(rows.sparse.values).argmax()
        found.append((rows.sparse.values[entry], "sparse", int(rows.sparse.columns[entry])))
    for half, matrix in dense.items():
        if matrix is not None and matrix.size:
            for entry in (matrix.argmin(), matrix.argmax()):
                found.append((matrix.flat[entry], half, int(entry % matrix.shape[1])))
    value, half, column = max(found, key=lambda item: abs(item[0]), default=(0, "", 0))
    if abs(value) > _LARGE:
        [name] = encoder.names_at(half, [column])
        warnings.warn(
            f"Feature {name!r} has values as large as {value:.3g}, "
            "which can drown the others and keep training from converging. Scale it, or take its "
            "logarithm.",
            stacklevel=5,
        )
