"""Measurements as the features in which the logarithm of a Gaussian density is linear."""

import dataclasses
import functools
from typing import Any

import numpy as np
from numpy.typing import NDArray

from structlearn._arrays import Longs
from structlearn.data.inputs import Inputs
from structlearn.features.base import Encoder, WrappingEncoder
from structlearn.linear.rows import Rows


class GaussianEncoder(WrappingEncoder):
    """The measurements are another encoder's dense columns, and the sparse ones in `lifted`.

    With z = (measurement - centre) / scale, the dense features are 1, each z, and each z squared
    or, if `full`, each product of two. A scale of 0 marks a constant, which gives no features.
    The sparse half stays as it is.
    """

    kind = "gaussian"
    saved = ("inner", "lifted", "centres", "scales", "full")

    def __init__(self, inner: Encoder, lifted: Any, centres: Any, scales: Any, full: bool) -> None:
        self.inner, self.lifted, self.full = inner, np.array(lifted, np.int64), bool(full)
        self.centres, self.scales = np.array(centres, float), np.array(scales, float)
        widths = inner.widths()
        if not (
            self.centres.shape == self.scales.shape == (widths.get("dense", 0) + len(lifted),)
            and np.isfinite([self.centres, self.scales]).all()
            and self.lifted.ndim == 1
            and ((self.lifted >= 0) & (self.lifted < widths.get("sparse", 0))).all()
        ):
            raise ValueError("the measurements are described wrongly")
        self.varying = np.flatnonzero(self.scales)

    @functools.cached_property
    def products(self) -> tuple[Longs, ...]:
        """The two factors of each product, counted among the measurements that vary."""
        each = np.arange(len(self.varying))
        return np.triu_indices(len(each)) if self.full else (each, each)

    def widths(self) -> dict[str, int]:
        n = len(self.varying)
        return self.inner.widths() | {"dense": 1 + n + (n * (n + 1) // 2 if self.full else n)}

    def names_at(self, half: str, columns: list[int]) -> list[str]:
        if half == "sparse":
            return self.inner.names_at(half, columns)
        names = self.inner.column_names(half) if half in self.inner.widths() else []
        if len(self.lifted):
            names = names + self.inner.names_at("sparse", self.lifted.tolist())
        z = [f"z({names[column]})" for column in self.varying]
        pairs = zip(*self.products, strict=True)
        names = ["(constant)", *z, *(f"{z[i]}^2" if i == j else f"{z[i]}*{z[j]}" for i, j in pairs)]
        return [names[at] for at in columns]

    def encode(self, inputs: Inputs, *, learn: bool = False) -> Rows:
        return self.expand(self.inner.encode(inputs, learn=learn))

    def expand(self, rows: Rows) -> Rows:
        """From the rows of the inner encoder."""
        kept = self.varying
        z = (measurements(rows, self.lifted)[:, kept] - self.centres[kept]) / self.scales[kept]
        return dataclasses.replace(rows, dense=self.features(z))

    def features(self, z: NDArray[np.float64]) -> NDArray[np.float64]:
        features, (first, second) = np.empty((len(z), self.widths()["dense"])), self.products
        features[:, 0], features[:, 1 : 1 + z.shape[1]] = 1, z
        np.multiply(z[:, first], z[:, second], out=features[:, 1 + z.shape[1] :])
        return features


def measurements(rows: Rows, lifted: Longs) -> NDArray[np.float64]:
    """[row, measurement]. A sparse one that a row does not list is 0."""
    dense = np.zeros((rows.example_starts[-1], 0)) if rows.dense is None else rows.dense
    if rows.sparse is None or not len(lifted):
        return dense
    return np.hstack([dense, rows.sparse.to_matrix()[:, lifted].toarray()])
