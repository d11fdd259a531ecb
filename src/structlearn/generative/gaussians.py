"""From the sums of a `GaussianEncoder`'s features to means and covariances, and to weights.

All is in the encoder's units. Covariances are [label, measurement] or, where the encoder is
full, [label, measurement, measurement].
"""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from structlearn._arrays import Floats
from structlearn.features.gaussian import GaussianEncoder
from structlearn.generative.counting import Matrix

_LEAST_VARIANCE = 1e-10
"""Relative to a column's squared scale. Below it, a score would be a difference of huge terms."""
_ROUNDING = 1e-13
"""A variance below this share of the squared mean may be rounding error."""
_FINE = 1e-3
"""A column with a lower floor is continuous, so a label with one value in it has collapsed."""


class Spread(NamedTuple):
    """The median and interquartile range of each column's distinct values."""

    centres: Floats
    scales: Floats
    floors: Floats
    """The variance of rounding to the usual gap between values, for the columns that vary."""

    @classmethod
    def of(cls, values: Matrix) -> "Spread":
        centres, scales, gaps = np.zeros((3, values.shape[1]))
        for column, distinct in enumerate(map(np.unique, values.T)):
            quarter, centres[column] = len(distinct) // 4, distinct[len(distinct) // 2]
            scales[column] = distinct[-1 - quarter] - distinct[quarter]
            if len(distinct) > 1:
                gaps[column] = np.quantile(np.diff(distinct), 0.5, method="lower")
        floors = (gaps[scales > 0] / scales[scales > 0]) ** 2 / 12
        return cls(centres, scales, np.maximum(floors, _LEAST_VARIANCE))


@dataclass(frozen=True)
class Gaussians:
    """Maximum likelihood, among the Gaussians that are no narrower than the floors."""

    encoder: GaussianEncoder
    floors: Floats
    tied: bool = False
    """Whether the labels share one covariance."""

    @property
    def kind(self) -> str:
        return "tied" if self.tied else "full" if self.encoder.full else "diag"

    def weights(self, sums: Matrix) -> Matrix:
        """The sums and the weights are both [feature, label]."""
        return to_weights(self.encoder, *self.moments(sums))

    def moments(self, sums: Matrix) -> tuple[Matrix, Matrix]:
        means, covariances = self._unbounded(sums)
        floors = np.maximum(self.floors, _ROUNDING * means**2)
        if not self.encoder.full:
            return means, np.maximum(covariances, floors)
        units = np.sqrt(floors[:, :, None] * floors[:, None])
        values, axes = np.linalg.eigh(covariances / units)
        lacking = axes * np.maximum(1 - values, 0)[:, None] @ axes.transpose(0, 2, 1)
        return means, covariances + lacking * units

    def variances(self, sums: Matrix) -> Matrix:
        """[label, measurement], with 0 where a label has collapsed onto one value of many."""
        covariances = self._unbounded(sums)[1]
        variances = covariances.diagonal(0, 1, 2) if self.encoder.full else covariances
        collapsed = (variances < self.floors) & (self.floors < _FINE)
        return np.where(collapsed, 0, np.maximum(variances, self.floors))

    def n_parameters(self, n_labels: int) -> int:
        n_spreads = len(self.encoder.products[0]) * (1 if self.tied else n_labels)
        return n_labels * len(self.floors) + n_spreads

    def _unbounded(self, sums: Matrix) -> tuple[Matrix, Matrix]:
        """Moments without floors. A label with few rows borrows from the pooled covariance."""
        width, (first, second) = len(self.floors), self.encoder.products
        sizes = np.maximum(sums[0], 1e-100)[:, None]
        means = sums[1 : 1 + width].T / sizes
        scatter = sums[1 + width :].T - sizes * means[:, first] * means[:, second]
        pooled = scatter.sum(axis=0) / sizes.sum()
        lacking = np.maximum((width + 1 if self.encoder.full else 2) - sizes, 0)
        spreads = (scatter + lacking * pooled) / (sizes + lacking)
        if self.tied:
            spreads[:] = pooled
        return means, _symmetric(self.encoder, spreads) if self.encoder.full else spreads


def to_weights(encoder: GaussianEncoder, means: Matrix, covariances: Matrix) -> Matrix:
    """[feature, label], whose scores are log-densities in the user's units."""
    if encoder.full:
        first, second = encoder.products
        precisions, volumes = np.linalg.inv(covariances), np.linalg.slogdet(covariances)[1]
        linear = (precisions @ means[:, :, None])[:, :, 0]
        quadratic = precisions[:, first, second] * np.where(first == second, -0.5, -1)
    else:
        linear, quadratic = means / covariances, -0.5 / covariances
        volumes = np.log(covariances).sum(axis=1)
    units = np.log(encoder.scales[encoder.varying] * math.sqrt(2 * math.pi)).sum()
    constant = -0.5 * ((linear * means).sum(axis=1) + volumes) - units
    return np.concatenate((constant[None], linear.T, quadratic.T))


def from_weights(encoder: GaussianEncoder, weights: Matrix) -> tuple[Matrix, Matrix]:
    """The means, and whole covariance matrices, of all the measurements in the user's units."""
    varying, (first, second) = encoder.varying, encoder.products
    quadratic = weights[1 + len(varying) :].T * np.where(first == second, -2, -1)
    inverses, scales = np.linalg.inv(_symmetric(encoder, quadratic)), encoder.scales[varying]
    means = np.tile(encoder.centres, (len(inverses), 1))
    means[:, varying] += scales * (inverses @ weights[1 : 1 + len(varying)].T[:, :, None])[:, :, 0]
    covariances = np.zeros((*means.shape, means.shape[1]))
    covariances[:, varying[:, None], varying] = inverses * np.outer(scales, scales)
    return means, covariances


def _symmetric(encoder: GaussianEncoder, entries: Matrix) -> Matrix:
    first, second = encoder.products
    matrices = np.zeros((len(entries), len(encoder.varying), len(encoder.varying)))
    matrices[:, first, second] = matrices[:, second, first] = entries
    return matrices
