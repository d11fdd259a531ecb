"""The distribution of a row of features given its label, for naive Bayes and the HMM alike."""

import functools
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from structlearn._arrays import Floats, Ints, Longs
from structlearn.data.labels import number_labels
from structlearn.errors import InputError
from structlearn.features.base import Encoder
from structlearn.features.expansion import TemplateEncoder
from structlearn.features.gaussian import GaussianEncoder, measurements
from structlearn.features.named import NamedEncoder
from structlearn.features.rescaled import RescaledEncoder
from structlearn.features.symbols import SymbolEncoder
from structlearn.features.table import TableEncoder
from structlearn.generative import counting
from structlearn.generative.back_off import BackOff
from structlearn.generative.counting import Matrix
from structlearn.generative.gaussians import Gaussians, Spread
from structlearn.limits import require_memory
from structlearn.linear.rows import Rows

DISTRIBUTIONS = ("auto", "gaussian", "categorical", "multinomial", "bernoulli")
_WORD_LIKE = 50
"""With at least this many columns, mostly zeros, the values are taken for counts of words."""
_LARGEST_COUNT = 10_000
_ENOUGH_LABELS = 20
"""The fewest labelled rows on which distributions are compared."""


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
        """Turns diagonal Gaussians into this kind. Unless `full`, "tied" ones stay diagonal."""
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
        """A group number for each sparse feature. The probabilities in a group sum to 1."""
        inner = self.encoder.inner if isinstance(self.encoder, GaussianEncoder) else self.encoder
        if isinstance(inner, TableEncoder):
            names = inner.sparse_sources()
            return number_labels(names, list(dict.fromkeys(names)))
        sources = np.zeros(inner.widths().get("sparse", 0), np.int32)
        if isinstance(self.encoder, GaussianEncoder):
            sources[self.encoder.lifted] = 1
        return sources


def choose_emissions(
    distribution: str, encoder: Encoder, rows: Rows, gold: Ints, row_weights: Floats
) -> Emissions:
    """The named distribution or, for "auto", the one that suits the rows. Label -1 is unknown."""
    lifted = _sparse_measurements(encoder, rows, row_weights, distribution == "gaussian")
    names = [distribution]
    if distribution == "auto":
        names = _plausible(encoder, rows, measurements(rows, lifted)[row_weights > 0])
    if ((gold >= 0) & (row_weights > 0)).sum() < _ENOUGH_LABELS:
        names = names[:1]
    options = [_emissions(name, encoder, rows, lifted, row_weights) for name in names]
    if len(options) == 1:
        return options[0]
    return max(options, key=lambda option: _held_out_accuracy(option, gold, row_weights))


def _emissions(
    distribution: str, encoder: Encoder, rows: Rows, lifted: Longs, row_weights: Floats
) -> Emissions:
    if distribution == "bernoulli":
        switches = RescaledEncoder(encoder, "binary")
        return Emissions(distribution, switches, switches.rescale(rows))
    if distribution != "gaussian":
        _refuse_negative(rows, encoder, np.zeros(0, np.int64))
        return Emissions(distribution, encoder, rows)
    if rows.dense is None and not len(lifted):
        raise InputError('distribution="gaussian" needs numbers, but X has none')
    _refuse_negative(replace(rows, dense=None), encoder, lifted)
    values = measurements(rows, lifted)
    spread = Spread.of(values if row_weights.all() else values[row_weights > 0])
    diagonal = GaussianEncoder(encoder, lifted, spread.centres, spread.scales, full=False)
    gaussians = Gaussians(diagonal, spread.floors)
    return Emissions(distribution, diagonal, diagonal.expand(rows), gaussians)


def _plausible(encoder: Encoder, rows: Rows, values: Matrix) -> list[str]:
    """The distributions that may suit these values, the likeliest first."""
    if isinstance(encoder, TableEncoder) and rows.sparse is not None:
        return ["gaussian" if values.size else "categorical"]
    if not values.size:
        return ["multinomial"]
    if values.min() < 0 or values.shape[1] == 1:
        return ["gaussian"]
    mostly_zeros = 2 * np.count_nonzero(values) < values.size
    if not (mostly_zeros or (values == np.round(values)).all()):
        return ["gaussian"]
    if np.ptp(values.sum(axis=1)) == 0:  # One-hot rows, or a fixed number of trials.
        return ["multinomial"]
    if ((values == 0) | (values == 1)).all():
        return ["bernoulli", "multinomial"]
    # A column with no zeros may be a measurement among one-hot columns.
    if not mostly_zeros or values.all(axis=0).any():
        return ["gaussian", "multinomial"]
    return ["multinomial"] if values.shape[1] >= _WORD_LIKE else ["multinomial", "gaussian"]


def _sparse_measurements(encoder: Encoder, rows: Rows, row_weights: Floats, sure: bool) -> Longs:
    """The sparse features with other values than 0 and 1, if most rows have most of them.

    So a record's fields are measurements, and a bag's counts of words are not.
    """
    entries, none = rows.sparse, np.zeros(0, np.int64)
    if entries is None or not len(entries.values) or isinstance(encoder, TableEncoder):
        return none
    if not (sure or isinstance(encoder, NamedEncoder) or entries.values.min() < 0):
        return none
    is_valued = (entries.values != 0) & (entries.values != 1)
    valued = np.unique(entries.columns[is_valued]).astype(np.int64)
    if sure:
        return valued
    shares = entries.statistics(row_weights)[0][valued] / row_weights.sum()
    if len(valued) and shares.mean() >= 0.5:
        return valued
    # Among counts of words, take the features that nearly all rows have and that cannot be counts,
    # and those with negative values if there are few.
    is_odd = (entries.values % 1 != 0) | (entries.values > _LARGEST_COUNT)
    everywhere = np.isin(valued, entries.columns[is_odd]) & (shares > 0.99)
    signed = np.isin(valued, entries.columns[entries.values < 0])
    return valued[everywhere | (signed & (signed.sum() < _WORD_LIKE))]


def _held_out_accuracy(emissions: Emissions, gold: Ints, row_weights: Floats) -> float:
    """The weight of the rows that naive Bayes gets right in two-fold cross-validation."""
    order, right = np.argsort(gold, kind="stable"), 0.0
    matrix, n_labels = emissions.matrix, int(gold.max()) + 1
    for training, test in ((order[::2], order[1::2]), (order[1::2], order[::2])):
        shares = counting.one_hot(gold[training], row_weights[training], n_labels)
        totals, counts = shares.sum(axis=0), counting.as_array(matrix[training].T @ shares)
        weights, constants = emissions.weights(counts, totals, 1.0)
        scores = matrix[test] @ weights + constants + counting.smoothed(totals, 0.0)
        right += row_weights[test] @ (scores.argmax(axis=1) == gold[test])
    return right


def _refuse_negative(rows: Rows, encoder: Encoder, lifted: Longs) -> None:
    found = []
    if rows.dense is not None:
        found += [("dense", column) for column in np.flatnonzero((rows.dense < 0).any(axis=0))[:1]]
    if rows.sparse is not None and len(rows.sparse.values):
        signed = np.setdiff1d(rows.sparse.columns[rows.sparse.values < 0], lifted)
        found += [("sparse", column) for column in signed[:1]]
    if found:
        half, column = found[0]
        raise InputError(
            f"Negative values in data: {encoder.names_at(half, [int(column)])[0]!r} is read as a "
            'count. Use distribution="gaussian", or a loss such as log.'
        )
