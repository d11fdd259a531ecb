"""Whether the numbers in some rows are counts, switches or measurements."""

import dataclasses

import numpy as np

from structlearn._arrays import Floats, Ints, Longs
from structlearn.errors import InputError
from structlearn.features.base import Encoder
from structlearn.features.gaussian import measurements
from structlearn.features.named import NamedEncoder
from structlearn.features.rescaled import RescaledEncoder
from structlearn.features.table import TableEncoder
from structlearn.generative import counting
from structlearn.generative.counting import Matrix
from structlearn.generative.emissions import Emissions, gaussian_emissions
from structlearn.linear.rows import Rows

DISTRIBUTIONS = ("auto", "gaussian", "categorical", "multinomial", "bernoulli")
_WORD_LIKE = 50
"""So many columns, if mostly zeros, are counts of words or the like."""
_LARGEST_COUNT = 10_000
_ENOUGH_LABELS = 20
"""Rows of known label, to judge distributions by."""


def choose_emissions(
    distribution: str, encoder: Encoder, rows: Rows, gold: Ints, row_weights: Floats
) -> Emissions:
    """From an encoder and its rows. A label of -1 in `gold` is unknown."""
    lifted = _sparse_measurements(encoder, rows, row_weights, distribution == "gaussian")
    names = [distribution]
    if distribution == "auto":
        names = _plausible(encoder, rows, measurements(rows, lifted)[row_weights > 0])
    if ((gold >= 0) & (row_weights > 0)).sum() < _ENOUGH_LABELS:
        names = names[:1]
    options = [_emissions(name, encoder, rows, lifted, row_weights) for name in names]
    if len(options) == 1:
        return options[0]
    return max(options, key=lambda own: _held_out_accuracy(own, gold, row_weights))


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
    _refuse_negative(dataclasses.replace(rows, dense=None), encoder, lifted)
    return gaussian_emissions(encoder, rows, lifted, row_weights)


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
    valued = np.unique(entries.columns[(entries.values != 0) & (entries.values != 1)]).astype(
        np.int64
    )
    if sure:
        return valued
    shares = entries.statistics(row_weights)[0][valued] / row_weights.sum()
    if len(valued) and shares.mean() >= 0.5:
        return valued
    # Beside a bag, only what is no count and no weight of a rare word.
    is_odd = (entries.values % 1 != 0) | (entries.values > _LARGEST_COUNT)
    everywhere = np.isin(valued, entries.columns[is_odd]) & (shares > 0.99)
    signed = np.isin(valued, entries.columns[entries.values < 0])
    return valued[everywhere | (signed & (signed.sum() < _WORD_LIKE))]


def _held_out_accuracy(emissions: Emissions, gold: Ints, row_weights: Floats) -> float:
    """Of naive Bayes, trained on every other row of each label and tested on the rest."""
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
    for half, column in found:
        raise InputError(
            f"Negative values in data: {encoder.names_at(half, [int(column)])[0]!r} is read as a "
            'count. Use distribution="gaussian", or a loss such as log.'
        )
