"""How much each column of a table counts, for scikit-learn's selectors."""

import sys
from typing import Any

import numpy as np
from numpy.typing import NDArray

from structlearn.data.labels import number_labels
from structlearn.errors import InputError
from structlearn.features.base import Encoder
from structlearn.features.table import TableEncoder


def column_importances(table: Encoder, coef: NDArray[np.float64]) -> NDArray[np.float64]:
    if not isinstance(table, TableEncoder) or table.numeric == table.columns:
        raise AttributeError("only a table with categories or texts has feature_importances_")
    sources = number_labels([*table.sparse_sources(), *table.numeric], [*table.columns])
    return np.sqrt(np.bincount(sources, (coef**2).sum(axis=0), len(table.columns)))


def check_selection(estimator: Any, coef: NDArray[np.float64]) -> None:
    """Keep `coef` from a selector, unless its columns are those of X."""
    if hasattr(estimator, "feature_importances_"):
        raise AttributeError("the columns of coef_ are not the table's")
    if coef.shape[1] != getattr(estimator, "n_features_in_", coef.shape[1]):
        raise InputError(
            f"the weights of this {type(estimator).__name__} do not rank the columns of X. Select "
            "them with a LinearClassifier, or with scikit-learn's permutation_importance."
        )


def is_asked_by_selector() -> bool:
    """Whether the property that calls this is being read by one of scikit-learn's selectors.

    They take any `coef_` to have the columns of X, and only without one do they read
    `feature_importances_`. No tag says otherwise, so the caller is the only sign.
    """
    return sys._getframe(2).f_globals.get("__name__", "").startswith("sklearn.feature_selection")
