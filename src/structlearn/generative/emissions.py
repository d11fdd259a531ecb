"""How a label gives rise to a row of features, for naive Bayes and the HMM alike."""

import functools
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from structlearn._arrays import Floats, Ints, Longs
from structlearn.data.labels import number_labels
from structlearn.features.base import Encoder
from structlearn.features.expansion import TemplateEncoder
from structlearn.features.gaussian import GaussianEncoder, measurements
from structlearn.features.symbols import SymbolEncoder
from structlearn.features.table import TableEncoder
from structlearn.generative import counting
from structlearn.generative.back_off import BackOff
from structlearn.generative.counting import Matrix
from structlearn.generative.gaussians import Gaussians, Spread
from structlearn.limits import require_memory
from structlearn.linear.rows import Rows


@dataclass(frozen=True)
class Emissions:
    """A distribution, with the training rows as its features."""

    distribution: str
    encoder: Encoder
    rows: Rows
    gaussians: Gaussians | None = None

    def weights(self, counts: Matrix, totals: Floats, alpha: float) -> tuple[Matrix, Floats]:
        """From counts [feature, label] and each label's number of rows.

        log p(row | label) is the row times the weights, plus the label's constant.
        """
        if self.distribution == "bernoulli":
            return counting.bernoulli(counts, totals, alpha)
        if self.gaussians is not None:
            weights = self._with_measurements(self.gaussians, counts, alpha)
        elif self.back_off is not None:
            weights = self.back_off.weights(counts, alpha)
        elif isinstance(self.encoder, SymbolEncoder):
            # The last stands for any other symbol, which is as likely as one that was not counted.
            weights = counting.log_ratio(counts + alpha, (counts[:-1] + alpha).sum(axis=0))
        elif self.distribution == "categorical":
            weights = counting.categorical(counts, self._sources, alpha)
        else:
            weights = counting.smoothed(counts, alpha)
        return weights, np.zeros(len(totals))

    def with_covariances(self, kind: str, *, full: bool = True) -> "Emissions":
        """From diagonal Gaussians. Those that are "tied" may stay diagonal."""
        assert self.gaussians is not None
        assert self.rows.dense is not None
        encoder, rows, width = self.gaussians.encoder, self.rows, len(self.gaussians.floors)
        if full and kind != "diag":
            subject, remedy = f"the covariances of {width:,} columns", 'Use covariance_type="diag".'
            require_memory(12 * len(self.rows.dense) * width**2, subject, remedy)
            encoder = GaussianEncoder(
                encoder.inner, encoder.lifted, encoder.centres, encoder.scales, full=True
            )
            rows = replace(rows, dense=encoder.features(self.rows.dense[:, 1 : 1 + width]))
        gaussians = Gaussians(encoder, self.gaussians.floors, tied=kind == "tied")
        return Emissions(self.distribution, encoder, rows, gaussians)

    @functools.cached_property
    def matrix(self) -> Any:
        return self.rows.to_matrix()

    def _with_measurements(self, gaussians: Gaussians, counts: Matrix, alpha: float) -> Matrix:
        if not (n_sparse := len(self._sources)):
            return gaussians.weights(counts)
        counted = counting.categorical(counts[:n_sparse], self._sources, alpha)
        counted[gaussians.encoder.lifted] = 0
        return np.vstack([counted, gaussians.weights(counts[n_sparse:])])

    @functools.cached_property
    def back_off(self) -> BackOff | None:
        if not (isinstance(self.encoder, TemplateEncoder) and self.encoder.words_only):
            return None
        assert self.rows.sparse is not None
        return BackOff(self.rows.sparse)

    @functools.cached_property
    def _sources(self) -> Ints:
        """Sparse features with the same number share out a probability of 1."""
        inner = self.encoder.inner if isinstance(self.encoder, GaussianEncoder) else self.encoder
        if isinstance(inner, TableEncoder):
            names = inner.sparse_sources()
            return number_labels(names, list(dict.fromkeys(names)))
        sources = np.zeros(inner.widths().get("sparse", 0), np.int32)
        if isinstance(self.encoder, GaussianEncoder):
            sources[self.encoder.lifted] = 1
        return sources


def gaussian_emissions(inner: Encoder, rows: Rows, lifted: Longs, row_weights: Floats) -> Emissions:
    """With diagonal covariances, from another encoder and its rows."""
    values = measurements(rows, lifted)
    spread = Spread.of(values if row_weights.all() else values[row_weights > 0])
    encoder = GaussianEncoder(inner, lifted, spread.centres, spread.scales, full=False)
    return Emissions("gaussian", encoder, encoder.expand(rows), Gaussians(encoder, spread.floors))
