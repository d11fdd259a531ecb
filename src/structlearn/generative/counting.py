"""From counts to the log-probabilities that are a generative model's weights."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from structlearn._arrays import Floats, Ints
from structlearn._importing import sparse
from structlearn.features.base import Encoder
from structlearn.linear.rows import Rows

Matrix = NDArray[np.float64]

IMPOSSIBLE = -1e5
"""Stands for log 0. It is finite, so labels can be ranked even if all of them are impossible."""


def log_ratio(counts: Matrix, totals: Any) -> Matrix:
    with np.errstate(divide="ignore", invalid="ignore"):
        return np.where(counts > 0, np.log(counts) - np.log(totals), IMPOSSIBLE)


def smoothed(counts: Matrix, alpha: float, axis: int = 0) -> Matrix:
    """log((count + alpha) / (total + alpha * number of values)), with the values along `axis`."""
    return log_ratio(counts + alpha, (counts + alpha).sum(axis, keepdims=True))


def bernoulli(counts: Matrix, totals: Floats, alpha: float) -> tuple[Matrix, Floats]:
    """The log-odds of each feature being on, and the log-probability that all are off."""
    off = log_ratio(np.maximum(totals - counts, 0) + alpha, totals + 2 * alpha)
    return log_ratio(counts + alpha, totals + 2 * alpha) - off, off.sum(axis=0)


def categorical(counts: Matrix, attribute_of: Ints, alpha: float) -> Matrix:
    """Like `smoothed`, within the values of each attribute."""
    totals = np.zeros((attribute_of.max(initial=0) + 1, counts.shape[1]))
    np.add.at(totals, attribute_of, counts + alpha)
    return log_ratio(counts + alpha, totals[attribute_of])


def count_features(rows: Rows, shares: Any) -> Matrix:
    """[feature, label], given each row's share of each label. Sparse features come first."""
    halves = [] if rows.sparse is None else [rows.sparse.to_matrix().T @ shares]
    halves += [] if rows.dense is None else [rows.dense.T @ shares]
    return np.vstack(list(map(as_array, halves)))


def as_array(matrix: Any) -> Matrix:
    return matrix.toarray() if sparse.issparse(matrix) else matrix


def one_hot(gold: Ints, weights: Floats, n_labels: int) -> Any:
    """[row, label], with nothing in a row whose label is -1."""
    known = np.flatnonzero(gold >= 0)
    return sparse.csr_array((weights[known], (known, gold[known])), (len(gold), n_labels))


def as_tables(weights: Matrix, encoder: Encoder) -> dict[str, Any]:
    """Split a matrix [feature, label] into the tables of a model that has all pairs."""
    widths, n_labels = encoder.widths(), weights.shape[1]
    n_sparse = widths.get("sparse", 0)
    layout = (
        np.tile(np.arange(n_labels, dtype=np.int32), n_sparse),
        np.arange(n_sparse + 1) * n_labels,
    )
    tables = {
        "sparse": sparse.csr_array((weights[:n_sparse].ravel(), *layout), (n_sparse, n_labels)),
        "dense": weights[n_sparse:],
    }
    return {half: tables[half] for half in widths}
