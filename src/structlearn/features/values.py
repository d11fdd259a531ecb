"""Checks on the numbers in feature rows."""

import warnings

import numpy as np

from structlearn._kernels.arrays import Floats
from structlearn.features.base import Encoder
from structlearn.limits import MAX_VALUE
from structlearn.linear.rows import Rows

VALID_VALUES = f"numbers must be finite and within ±{MAX_VALUE:g}, not NaN, infinity or None"
_LARGE = 1e5


def first_invalid(values: Floats) -> int | None:
    if not len(values) or (values.min() >= -MAX_VALUE and values.max() <= MAX_VALUE):
        return None
    return int(np.argmin(np.abs(values) <= MAX_VALUE))


def warn_of_large_values(encoder: Encoder, rows: Rows) -> None:
    """A raw timestamp or price drowns the other features, and escapes the penalty."""
    found = []
    if rows.sparse is not None and len(rows.sparse.values):
        entry = np.abs(rows.sparse.values).argmax()
        found.append((rows.sparse.values[entry], "sparse", int(rows.sparse.columns[entry])))
    if rows.dense is not None and rows.dense.size:
        for entry in (rows.dense.argmin(), rows.dense.argmax()):
            found.append((rows.dense.flat[entry], "dense", int(entry % rows.dense.shape[1])))
    value, half, column = max(found, key=lambda item: abs(item[0]), default=(0, "", 0))
    if abs(value) > _LARGE:
        warnings.warn(
            f"Feature {encoder.column_names(half)[column]!r} has values as large as {value:.3g}, "
            "which can keep training from converging. Centre and scale it, or take its logarithm.",
            stacklevel=5,
        )
