"""How much each column of a table counts, for scikit-learn's selectors."""

import sys
from typing import Any

import numpy as np
from numpy.typing import NDArray

from structlearn.features.base import Encoder
from structlearn.features.labels import number_labels
from structlearn.features.table import TableEncoder


def column_importances(encoder: Encoder, coef: NDArray[np.float64]) -> NDArray[np.float64]:
    table: Any = encoder
    while hasattr(table, "inner"):
        table = table.inner
    if not isinstance(table, TableEncoder) or table.numeric == table.columns:
        raise AttributeError("only a table with categories or texts has feature_importances_")
    sources = number_labels([*table.sparse_sources(), *table.numeric], [*table.columns])
    # Further dense features, such as squares, repeat the order of the numeric columns.
    n_sparse = len(table.pairs)
    sources = np.append(sources[:n_sparse], np.resize(sources[n_sparse:], coef.shape[1] - n_sparse))
    return np.sqrt(np.bincount(sources, (coef**2).sum(axis=0), len(table.columns)))


def is_asked_by_selector() -> bool:
    """Whether the property that calls this is being read by one of scikit-learn's selectors.

    They take any `coef_` to have the columns of X, and only without one do they read
    `feature_importances_`. No tag says otherwise, so the caller is the only sign.
    """
    return sys._getframe(2).f_globals.get("__name__", "").startswith("sklearn.feature_selection")
