"""Kernels, as explicit features: a row's coordinates in the span of some training rows."""

import dataclasses
import math
import numbers
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from structlearn.data.inputs import Inputs
from structlearn.errors import InputError
from structlearn.features.base import Encoder
from structlearn.features.kernel_units import checked_units, standard_units, standardised
from structlearn.features.parameters import Parameters
from structlearn.features.values import warn_of_large_values
from structlearn.limits import require_memory
from structlearn.linear.rows import Rows

MAX_EXACT_ROWS = 10_000
_DEFAULT_LANDMARKS = 2_000
_ROWS_AT_ONCE = 1_000


@dataclasses.dataclass
class Kernel(Parameters):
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
    """

    kind: str
    _: dataclasses.KW_ONLY
    degree: int = 3
    gamma: float | None = None
    coef0: float = 1.0
    n_landmarks: int | None = None
    random_state: int = 0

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


class KernelEncoder(Encoder):
    """features(x) = kernel(x, landmarks) @ inverse(root).T, where root @ root.T is the landmarks'
    own kernel matrix, so that products of features are values of the kernel (Nystroem's method).

    After training it absorbs the weights, and then gives scores: the root, which is large, is no
    longer needed, and prediction costs one kernel row a token.
    """

    kind = "kernel"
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
        self.units = checked_units(units, sum(inner.widths().values()))
        if isinstance(landmarks, list):
            self.landmarks = sparse.csr_array(
                tuple(landmarks), (len(projection), sum(inner.widths().values()))
            )
            self.landmarks.check_format(full_check=True)
        if landmarks is not None and self.landmarks.shape != (
            len(projection),
            sum(inner.widths().values()),
        ):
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
        return {
            "inner": self.inner,
            "settings": settings,
            "landmarks": landmarks,
            "projection": self.projection,
            "units": self.units,
        }

    @property
    def reads_tables(self) -> bool:
        return self.inner.reads_tables

    @property
    def has_kernel(self) -> bool:
        return True

    def widths(self) -> dict[str, int]:
        return {
            "dense": self.landmarks.shape[0]
            if self.projection is None
            else self.projection.shape[1]
        }

    def absorb(self, weights: Any) -> bool:
        from scipy.linalg import solve_triangular

        self.projection = np.ascontiguousarray(
            solve_triangular(self._root, weights, trans="T", lower=True)
        )
        self._root = None
        return True

    def encode(self, inputs: Inputs, *, learn: bool = False) -> Rows:
        given = self.inner.encode(inputs, learn=learn)
        matrix = given.to_matrix()
        if learn and self.kernel.gamma is None:
            self.units = standard_units(matrix, origin_matters=self.kernel.kind == "poly")
        elif learn:
            warn_of_large_values(self.inner, given)
        matrix = standardised(matrix, self.units)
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
        count = min(
            kernel.n_landmarks or (n_rows if n_rows <= MAX_EXACT_ROWS else _DEFAULT_LANDMARKS),
            n_rows,
        )
        require_memory(
            8 * count * (n_rows + 3 * count),
            f"A kernel of {n_rows:,} rows and {count:,} landmarks",
            "Lower n_landmarks.",
        )
        if kernel.gamma is None:
            spread = (
                _squared_lengths(matrix).mean()
                if kernel.kind == "poly"
                else _total_variance(matrix)
            )
            kernel.gamma = 1 / float(spread) if spread > 1e-100 else 1.0
        landmarks = matrix[
            np.sort(np.random.default_rng(kernel.random_state).permutation(n_rows)[:count])
        ]
        # Pivoting leaves out the landmarks that others span, such as repeated rows.
        own = self._similarities(landmarks, landmarks)
        # Under a unit diagonal, so that one outlying row does not make the others negligible.
        lengths = np.sqrt(own.diagonal())
        own /= np.maximum(lengths, 1e-150)
        own /= np.maximum(lengths, 1e-150)[:, None]
        root, pivots, rank, _ = dpstrf(own.T, tol=1e-12, lower=True, overwrite_a=True)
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
                distances = (
                    _squared_lengths(rows)[:, None] + _squared_lengths(landmarks) - 2 * products
                )
                values = np.exp(-np.maximum(distances, 0) * kernel.gamma)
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
