"""Labelled examples in any form that an estimator takes, and subsets of them."""

import contextlib
import functools
import pickle
from collections.abc import Iterator, Mapping, Set
from dataclasses import dataclass, replace
from typing import Any, Self

import joblib
import numpy as np
from numpy.typing import NDArray

from structlearn import arguments
from structlearn._importing import sparse
from structlearn.data.frames import rows_at, unwrapped, wrapped
from structlearn.data.inputs import Inputs, describe
from structlearn.data.labels import Label, sort_labels
from structlearn.errors import InputError
from structlearn.tasks.base import Task, check_comparable
from structlearn.tasks.tallies import Gold

Positions = NDArray[np.intp]


@dataclass(frozen=True)
class Examples:
    task: Task
    X: Any
    y: list[Any]
    weights: NDArray[np.float64] | None = None

    def __len__(self) -> int:
        return len(self.y)

    @property
    def flat(self) -> bool:
        """Whether each example is a row with one label."""
        return self.task.reads_rows and not self.task.has_sites

    @functools.cached_property
    def outputs(self) -> Inputs:
        return self.task.outputs(self.y, self.X)

    @functools.cached_property
    def labels(self) -> list[Label]:
        """Those that an estimator would have."""
        return sort_labels(list({*self.task.fixed_labels, *self.task.labels_in(self.outputs)}))

    @property
    def partial(self) -> bool:
        return self.task.is_partial(self.outputs)

    def gold(self, trained: list[Label] | None = None) -> Gold:
        """By default, these are the training data."""
        weights = np.ones(len(self)) if self.weights is None else self.weights
        return self.task.gold(self.outputs, trained or self.labels, weights)

    def take(self, rows: Positions) -> Self:
        weights = None if self.weights is None else self.weights[rows]
        return replace(self, X=_take(self.X, rows), y=_take(self.y, rows), weights=weights)

    def weighted(self, sample_weight: Any) -> Self:
        if sample_weight is None:
            return self
        return replace(self, weights=arguments.sample_weights(sample_weight, len(self)))

    def fit(self, estimator: Any) -> None:
        weights = {} if self.weights is None else {"sample_weight": self.weights}
        estimator.fit(self.X, self.y, **weights)

    def same_as(self, other: Self) -> bool:
        if len(self) != len(other) or repr(self.y) != repr(other.y):
            return False
        with contextlib.suppress(pickle.PicklingError):  # A user's structure takes any objects.
            return self.X is other.X or joblib.hash(self.X) == joblib.hash(other.X)
        return repr(self.X) == repr(other.X)


def joined(parts: list[Examples]) -> Examples:
    """For scoring, which needs only the lengths of sequences, and nothing of rows."""
    first, weights = parts[0], [part.weights for part in parts if part.weights is not None]
    X = None if first.task.reads_rows else [x for part in parts for x in part.X]
    y = [output for part in parts for output in part.y]
    return replace(first, X=X, y=y, weights=np.concatenate(weights) if weights else None)


def checked_examples(task: Task, X: Any, y: Any, role: str = "training") -> Examples:
    """Checked whole, since a position within a fold would mean nothing to the user."""
    with naming(role):
        if task.reads_rows:
            y = task.listed(task.outputs(y if task.has_sites else _listed(unwrapped(y), "y"), X))
            examples = Examples(task, _checked_rows(X, len(y)), y)
        else:
            X = task.examples(X)
            examples = Examples(task, X, task.listed(task.read(X, y).outputs))
        task.labels_in(examples.outputs)
        return examples


@contextlib.contextmanager
def naming(role: str) -> Iterator[None]:
    """Say which of the data sets an error is in."""
    try:
        yield
    except InputError as error:
        raise type(error)(f"in the {role} data, {error}") from error.__cause__


def check_labels(train: Examples, other: Examples, role: str) -> None:
    if not (train.labels and other.labels):
        raise InputError(
            f"the {role if train.labels else 'training'} data has no label that is known"
        )
    check_comparable(train.labels, other.labels, role)


def _checked_rows(X: Any, n_labels: int) -> Any:
    if isinstance(X, Mapping) and not sparse.issparse(X):
        X = {name: _listed(values, f"column {name!r}") for name, values in X.items()}
        sizes = {f"column {name!r}": len(values) for name, values in X.items()}
    else:
        X = X.tocsr() if sparse.issparse(X) else _listed(X, "X")
        sizes = {"X": X.shape[0] if sparse.issparse(X) else len(X)}
    for name, size in sizes.items():
        if size != n_labels:
            raise InputError(f"{name} has {size} examples, but y has {n_labels}")
    if not n_labels:
        raise InputError("there are no examples")
    return X


def _listed(values: Any, name: str) -> Any:
    """Something that can be read twice, and indexed by position."""
    if (view := wrapped(values, name)) is not None:
        return view.to_native()
    if isinstance(values, str | bytes | Mapping | Set) or not np.iterable(values):
        raise InputError(f"{name} must have one entry for each example, not {describe(values)}")
    return values if isinstance(values, np.ndarray) else list(values)


def _take(values: Any, rows: Positions) -> Any:
    if isinstance(values, Mapping):
        return {name: _take(column, rows) for name, column in values.items()}
    if isinstance(values, list):
        return [values[row] for row in rows]
    return rows_at(values, rows)
