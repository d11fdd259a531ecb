"""Kernels, as explicit features: a row's coordinates in the span of some training rows."""

import dataclasses
import math
import numbers
from typing import Any

import numpy as np
from numpy.typing import NDArray

from structlearn._importing import sparse
from structlearn.data.inputs import Inputs
from structlearn.errors import InputError
from structlearn.features.base import Automatic, Encoder, Specification, WrappingEncoder
from structlearn.features.values import warn_of_large_values
from structlearn.limits import require_memory
from structlearn.linear.rows import Rows

MAX_EXACT_ROWS = 10_000
_DEFAULT_LANDMARKS = 2_000
_ROWS_AT_ONCE = 1_000
_MOST_SPREAD = 4.0
"""How much wider than the median column the widest may be, if all are to share a unit."""
_OFF_CENTRE = 3.0
"""In deviations. Rows that lie further from zero all point the same way."""


@dataclasses.dataclass
class Kernel(Specification):
    """Features under a kernel, for the `features` argument of an estimator.

    Parameters
    ----------
    kind : {"poly", "rbf"}
        ``(gamma * x . z + coef0) ** degree``, or ``exp(-gamma * |x - z|^2)``.
    degree : int, default=3
    gamma : float or None, default=None
        None is 1 over the training rows' mean squared length ("poly") or total variance ("rbf"),
        after standardising the columns if their sizes differ widely.
    coef0 : float, default=1.0
    n_landmarks : int or None, default=None
        How many training rows span the features. None is all of them, which is exact, if there
        are at most 10,000, and otherwise 2,000.
    random_state : int, default=0
        Chooses the landmarks.

    Notes
    -----
    A wide column would be the only one that the kernel sees. So with ``gamma=None``, all columns
    are standardised if one's deviation is over four times the median column's or, for "poly", if
    one's mean is over three deviations from zero. A column of two values becomes 0 and 1, and the
    mostly empty columns of sparse features stay as they are. With a `gamma` of your own, the kernel
    is on the rows as given.
    """

    name, usage = "kernel", "a Kernel"
    needs_all_examples = True

    kind: str
    _: dataclasses.KW_ONLY
    degree: int = 3
    gamma: float | None = None
    coef0: float = 1.0
    n_landmarks: int | None = None
    random_state: int = 0

    def new_encoder(self, inputs: Inputs, hash_bits: int | None, automatic: Automatic) -> Encoder:
        return KernelEncoder(automatic(inputs, hash_bits), self.get_params())

    def check(self) -> None:
        def is_count(value: Any, least: int) -> bool:
            return isinstance(value, numbers.Integral) and int(value) >= least

        def is_amount(value: Any) -> bool:
            return isinstance(value, numbers.Real) and 0 <= float(value) < math.inf

        rules = {
            "kind": (self.kind in ("poly", "rbf"), '"poly" or "rbf"'),
            "degree": (is_count(self.degree, 1), "an integer that is 1 or more"),
            "gamma": (
                self.gamma is None or (is_amount(self.gamma) and self.gamma),
                "above 0, or None",
            ),
            "coef0": (is_amount(self.coef0), "0 or more"),
            "n_landmarks": (
                self.n_landmarks is None or is_count(self.n_landmarks, 1),
                "1 or more, or None",
            ),
            "random_state": (is_count(self.random_state, 0), "an integer that is 0 or more"),
        }
        for name, (valid, expected) in rules.items():
            if not valid:
                raise InputError(
                    f"a Kernel's {name} must be {expected}, not {getattr(self, name)!r}"
                )


class KernelEncoder(WrappingEncoder):
    """features(x) = kernel(x, landmarks) @ inverse(root).T, where root @ root.T is the landmarks'
    own kernel matrix, so that products of features are values of the kernel (Nystroem's method).

    After training it absorbs the weights, and then gives scores: the root, which is large, is no
    longer needed, and prediction costs one kernel row a token.
    """

    kind = "kernel"
    saved = ("inner", "projection", "units")
    has_kernel, reads_plain_words = True, False
    units: NDArray[np.float64] | None = None

    def __init__(
        self,
        inner: Encoder,
        settings: Any,
        landmarks: Any = None,
        projection: Any = None,
        units: Any = None,
    ) -> None:
        self.inner, self.kernel = inner, Kernel(**dict(settings))
        self._root: Any = None
        self.kernel.check()
        self.landmarks, self.projection = landmarks, projection
        width = sum(inner.widths().values())
        self.units = units = None if units is None else np.asarray(units, np.float64)
        if units is not None and not (
            units.shape == (2, width) and np.isfinite(units).all() and (units[1] > 0).all()
        ):
            raise ValueError("the kernel's units do not fit the features")
        if isinstance(landmarks, list):
            self.landmarks = sparse.csr_array(tuple(landmarks), (len(projection), width))
            self.landmarks.check_format(full_check=True)
        if landmarks is not None and self.landmarks.shape != (len(projection), width):
            raise ValueError("the landmarks do not fit the features")
        if projection is not None and not (projection.ndim == 2 and self._is_finite()):
            raise ValueError("the kernel's landmarks or weights are not finite")

    def _is_finite(self) -> bool:
        return all(abs(matrix).max() < 1e100 for matrix in (self.landmarks, self.projection))

    def state(self) -> dict[str, Any]:
        landmarks = self.landmarks
        if sparse.issparse(landmarks):
            landmarks = [landmarks.data, landmarks.indices, landmarks.indptr]
        settings = [
            (key, np.asarray(value).item()) for key, value in self.kernel.get_params().items()
        ]
        return super().state() | {"settings": settings, "landmarks": landmarks}

    def widths(self) -> dict[str, int]:
        projection = self.projection
        return {"dense": self.landmarks.shape[0] if projection is None else projection.shape[1]}

    def names_at(self, half: str, columns: list[int]) -> list[str]:
        return Encoder.names_at(self, half, columns)

    def absorb(self, weights: Any) -> bool:
        from scipy.linalg import solve_triangular

        projection = solve_triangular(self._root, weights, trans="T", lower=True)
        self.projection, self._root = np.ascontiguousarray(projection), None
        return True

    def encode(self, inputs: Inputs, *, learn: bool = False) -> Rows:
        given = self.inner.encode(inputs, learn=learn)
        matrix = given.to_matrix()
        if learn and self.kernel.gamma is None:
            self.units = standard_units(matrix, origin_matters=self.kernel.kind == "poly")
        elif learn:
            warn_of_large_values(self.inner, given)
        matrix = _standardised(matrix, self.units)
        if learn:
            self._choose_landmarks(matrix)
        features = np.empty((matrix.shape[0], self.widths()["dense"]))
        for first in range(0, len(features), _ROWS_AT_ONCE):
            rows = slice(first, first + _ROWS_AT_ONCE)
            features[rows] = self._project(self._similarities(matrix[rows], self.landmarks))
        return Rows(inputs.starts, dense=features)

    def _project(self, similarities: NDArray[np.float64]) -> Any:
        if self.projection is not None:
            return similarities @ self.projection
        from scipy.linalg import solve_triangular

        return solve_triangular(self._root, similarities.T, lower=True, check_finite=False).T

    def _choose_landmarks(self, matrix: Any) -> None:
        from scipy.linalg.lapack import dpstrf

        n_rows, kernel = matrix.shape[0], self.kernel
        default = n_rows if n_rows <= MAX_EXACT_ROWS else _DEFAULT_LANDMARKS
        count = min(kernel.n_landmarks or default, n_rows)
        require_memory(
            8 * count * (n_rows + 3 * count),
            f"A kernel of {n_rows:,} rows and {count:,} landmarks",
            "Lower n_landmarks.",
        )
        if kernel.gamma is None:
            is_poly = kernel.kind == "poly"
            spread = _squared_lengths(matrix).mean() if is_poly else _total_variance(matrix)
            kernel.gamma = 1 / float(spread) if spread > 1e-100 else 1.0
        chosen = np.random.default_rng(kernel.random_state).permutation(n_rows)[:count]
        landmarks = matrix[np.sort(chosen)]
        # Pivoting leaves out the landmarks that others span, such as repeated rows.
        gram = self._similarities(landmarks, landmarks)
        # Under a unit diagonal, so that one outlying row does not make the others negligible.
        lengths = np.sqrt(gram.diagonal())
        gram /= np.maximum(lengths, 1e-150)
        gram /= np.maximum(lengths, 1e-150)[:, None]
        root, pivots, rank, _ = dpstrf(gram.T, tol=1e-12, lower=True, overwrite_a=True)
        if rank == 0:
            raise InputError("the kernel is zero on all the training rows")
        kept = pivots[:rank] - 1
        self.landmarks = landmarks[kept]
        self._root = np.asfortranarray(np.tril(root[:rank, :rank]) * lengths[kept, None])

    def _similarities(self, rows: Any, landmarks: Any) -> NDArray[np.float64]:
        kernel = self.kernel
        if kernel.kind == "rbf" and not sparse.issparse(rows):
            # Far from the origin, distances would be lost in the rounding of squared lengths.
            rows, landmarks = rows - landmarks[0], landmarks - landmarks[0]
        products = rows @ landmarks.T
        products = products.toarray() if sparse.issparse(products) else products
        with np.errstate(over="ignore"):
            if kernel.kind == "poly":
                values = (kernel.gamma * products + kernel.coef0) ** kernel.degree
            else:
                lengths = _squared_lengths(rows)[:, None] + _squared_lengths(landmarks)
                values = np.exp(-np.maximum(lengths - 2 * products, 0) * kernel.gamma)
        if not np.abs(values).max() < 1e100:
            raise InputError(
                "the kernel overflows on these features; scale them, or lower gamma or degree"
            )
        return values


def _squared_lengths(matrix: Any) -> NDArray[np.float64]:
    return (matrix * matrix).sum(axis=1)


def _total_variance(matrix: Any) -> float:
    if not sparse.issparse(matrix):
        return matrix.var(axis=0).sum()
    return _squared_lengths(matrix).mean() - (matrix.mean(axis=0) ** 2).sum()


def standard_units(matrix: Any, *, origin_matters: bool) -> NDArray[np.float64] | None:
    """[centre or divisor, column], or None if the columns are alike, as pixels and words are.

    Without them, the widest column would be the only one that counts.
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


def _standardised(matrix: Any, units: NDArray[np.float64] | None) -> Any:
    if units is None:
        return matrix
    centres, divisors = units
    if not sparse.issparse(matrix):
        return (matrix - centres) / divisors
    shifts = sparse.csr_array(np.ones((matrix.shape[0], 1))) @ sparse.csr_array(centres[None])
    return sparse.csr_array((matrix - shifts) @ sparse.diags_array(1 / divisors))
