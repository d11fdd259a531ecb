"""Standard columns for a kernel, in which the widest column would otherwise be the only one."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

_MOST_SPREAD = 4.0
"""How much wider than the median column the widest may be, if all are to share a unit."""
_OFF_CENTRE = 3.0
"""In deviations. Rows that lie further from zero all point the same way."""


def standard_units(matrix: Any, *, origin_matters: bool) -> NDArray[np.float64] | None:
    """[centre or divisor, column], or None if the columns are alike, as pixels and words are.

    A column of two values becomes 0 and 1. One that is mostly absent from a sparse matrix
    holds counts or indicators, and has a spread of 1.
    """
    n_rows, n_columns = matrix.shape
    filled = np.arange(n_columns)
    if sparse.issparse(matrix):
        filled = np.flatnonzero(np.bincount(matrix.indices, minlength=n_columns) > n_rows / 2)
        matrix = matrix[:, filled].toarray()
    low, high = matrix.min(axis=0), matrix.max(axis=0)
    is_graded = ((matrix > low) & (matrix < high)).any(axis=0)
    centres, spreads = np.zeros(n_columns), np.ones(n_columns)
    centres[filled] = np.where(is_graded | (low == high), matrix.mean(axis=0), low)
    spreads[filled] = np.where(is_graded, matrix.std(axis=0), high - low)
    varies = spreads > 1e-100
    if not varies.any():
        return None
    median = np.quantile(spreads[varies], 0.5, method="lower")
    divisors = np.where(varies, spreads, 1.0)
    is_far = origin_matters and (np.abs(centres) > _OFF_CENTRE * divisors).any()
    is_wide = spreads.max() > _MOST_SPREAD * median
    return np.array([centres, divisors]) if is_far or is_wide else None


def checked_units(units: Any, n_columns: int) -> NDArray[np.float64] | None:
    if units is None:
        return None
    units = np.asarray(units, np.float64)
    if units.shape != (2, n_columns) or not np.isfinite(units).all() or (units[1] <= 0).any():
        raise ValueError("the kernel's units do not fit the features")
    return units


def standardised(matrix: Any, units: NDArray[np.float64] | None) -> Any:
    if units is None:
        return matrix
    centres, divisors = units
    if not sparse.issparse(matrix):
        return (matrix - centres) / divisors
    shifts = sparse.csr_array(np.ones((matrix.shape[0], 1))) @ sparse.csr_array(centres[None])
    return sparse.csr_array((matrix - shifts) @ sparse.diags_array(1 / divisors))
