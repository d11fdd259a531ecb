"""The data on which choices are made: a dev set, a held-out share, or folds."""

import numbers
import warnings
from dataclasses import dataclass
from typing import Any

import numpy as np

from structlearn.errors import InputError
from structlearn.selection.examples import Examples, Rows, check_comparable, checked_examples


@dataclass(frozen=True)
class Split:
    train: Examples
    held_out: Examples


def check_cv(cv: Any) -> None:
    is_folds = isinstance(cv, numbers.Integral) and int(cv) >= 2
    if not is_folds and not (isinstance(cv, numbers.Real) and 0 < float(cv) < 1):
        raise InputError(
            "cv must be a number of folds, 2 or more, or a share to hold out, between 0 and 1, "
            f"not {cv!r}"
        )


def make_splits(
    data: Examples, X_val: Any, y_val: Any, cv: float, rng: np.random.Generator
) -> list[Split]:
    check_cv(cv)
    if (X_val is None) != (y_val is None):
        raise InputError("X_val and y_val must be given together")
    if X_val is None:
        everything = np.arange(len(data))
        return [
            Split(data.take(np.setdiff1d(everything, rows)), data.take(np.sort(rows)))
            for rows in _held_out_rows(data, cv, rng)
        ]
    dev = checked_examples(X_val, y_val, flat=data.flat, spans=data.spans, role="dev")
    check_comparable(data, dev, "dev")
    if dev.same_as(data):
        message = "The dev set is the training set, so tuning will favour overfitting."
        warnings.warn(message, stacklevel=3)
    return [Split(data, dev)]


def describe_splits(cv: float, *, has_dev: bool) -> str:
    if has_dev:
        return "the dev set"
    return f"{cv} folds of the training set" if cv > 1 else f"{cv:.0%} of the training set"


def spread(data: Examples, share: float, rng: np.random.Generator) -> Rows:
    """A random share of the examples, in which flat labels keep their proportions."""
    order = _shuffled(data, rng)
    size = max(1, round(share * len(order)))
    return order[((np.arange(size) + 0.5) * len(order) / size).astype(np.intp)]


def _held_out_rows(data: Examples, cv: float, rng: np.random.Generator) -> list[Rows]:
    n_usable = len(data) if data.flat else sum(map(bool, data.as_sequences(data.y)))
    if n_usable < max(cv, 2) or round(cv * n_usable) == n_usable:
        raise InputError(f"cv={cv} needs more than the {n_usable} examples that there are")
    if cv < 1:
        return [spread(data, cv, rng)]
    order = _shuffled(data, rng)
    return [order[fold :: int(cv)] for fold in range(int(cv))]


def _shuffled(data: Examples, rng: np.random.Generator) -> Rows:
    """Flat examples come grouped by label, so that taking every k-th one stratifies.

    Unlike scikit-learn's splitters, that also works for labels that occur once.
    Empty sequences are left out, so that no side of a split is all empty.
    """
    order = rng.permutation(len(data))
    if not data.flat:
        return order[np.array(list(map(bool, data.as_sequences(data.y))))[order]]
    groups = {label: group for group, label in enumerate(dict.fromkeys(data.y))}
    return order[np.argsort([groups[data.y[row]] for row in order], kind="stable")]
