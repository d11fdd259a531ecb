"""Labelled examples in any form that an estimator takes, and subsets of them."""

import contextlib
import itertools
from collections.abc import Iterable, Iterator, Mapping, Set
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Self

import joblib
import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from structlearn import arguments
from structlearn.data.inputs import Inputs, Items, Sequences, describe
from structlearn.data.labelled import Labelled
from structlearn.data.labels import distinct_labels
from structlearn.data.partial import named_labels
from structlearn.data.spans import Segmented, Spans
from structlearn.errors import InputError
from structlearn.metrics.partial import has_unknown_labels
from structlearn.schemes import spans_to_tags

Rows = NDArray[np.intp]


@dataclass(frozen=True)
class Examples:
    X: Any
    y: list[Any]
    flat: bool
    """One label an example, not a sequence of them."""
    weights: NDArray[np.float64] | None = None
    spans: ClassVar[bool] = False

    def __len__(self) -> int:
        return len(self.y)

    def as_sequences(self, outputs: Any) -> list[list[Any]]:
        """A flat label counts as a sequence of one, so that folds and reports treat both alike."""
        return [[label] for label in _plain(outputs)] if self.flat else outputs

    def read(self, outputs: Any) -> Inputs:
        """Its own outputs, or predictions for it, as an estimator numbers them."""
        return Items(_plain(outputs), "y") if self.flat else Sequences(outputs, "y")

    @property
    def labels(self) -> set[Any]:
        if self.partial:
            return set(named_labels(Sequences(self.y, "y")))
        return set(self.y if self.flat else itertools.chain.from_iterable(self.y))

    @property
    def partial(self) -> bool:
        return not self.flat and has_unknown_labels(self.y)

    @property
    def classes(self) -> set[Any]:
        """The labels that an estimator would have."""
        return self.labels

    def take(self, rows: Rows) -> Self:
        weights = None if self.weights is None else self.weights[rows]
        return type(self)(_take(self.X, rows), _take(self.y, rows), self.flat, weights)

    def weighted(self, sample_weight: Any) -> Self:
        if sample_weight is None:
            return self
        return replace(self, weights=arguments.sample_weights(sample_weight, len(self)))

    def fit(self, estimator: Any) -> None:
        weights = {} if self.weights is None else {"sample_weight": self.weights}
        estimator.fit(self.X, self.y, **weights)

    def same_as(self, other: Self) -> bool:
        return self.y == other.y and joblib.hash(self.X) == joblib.hash(other.X)


class SpanExamples(Examples):
    """Outputs are lists of spans, which are shown as IOB2 tags."""

    spans = True

    def as_sequences(self, outputs: Any) -> list[list[Any]]:
        return list(map(spans_to_tags, outputs, np.diff(Sequences(self.X).starts).tolist()))

    def read(self, outputs: Any) -> Inputs:
        return Spans(outputs, Sequences(self.X))

    @property
    def labels(self) -> set[Any]:
        return set(itertools.chain.from_iterable(self.as_sequences(self.y)))

    @property
    def classes(self) -> set[Any]:
        return set(Segmented(self.X, self.y).spans.tokens)


def joined(parts: list[Examples]) -> Examples:
    """For scoring, which needs only the lengths of sequences, and nothing of flat inputs."""
    first, weights = parts[0], [part.weights for part in parts if part.weights is not None]
    X = None if first.flat else [x for part in parts for x in part.X]
    y = [output for part in parts for output in part.y]
    return replace(first, X=X, y=y, weights=np.concatenate(weights) if weights else None)


def checked_examples(
    X: Any, y: Any, *, flat: bool, spans: bool = False, role: str = "training"
) -> Examples:
    """Checked whole, since a position within a fold would mean nothing to the user."""
    with naming(role):
        if spans:
            inputs = Segmented(X, y)
            Labelled(inputs, inputs.spans)
            return SpanExamples(inputs.items, inputs.spans.to_lists(), flat=False)
        return _flat_examples(X, y) if flat else _sequence_examples(X, y)


@contextlib.contextmanager
def naming(role: str) -> Iterator[None]:
    """Say which of the data sets an error is in."""
    try:
        yield
    except InputError as error:
        raise type(error)(f"in the {role} data, {error}") from error.__cause__


def check_comparable(train: Examples, other: Examples, role: str) -> None:
    """1 and "1" never match, and a score of 0 would not say why."""
    known, found = (
        {"strings" if isinstance(label, str) else "numbers" for label in data.labels}
        for data in (train, other)
    )
    for name in (name for name, kinds in (("training", known), (role, found)) if not kinds):
        raise InputError(f"the {name} data has no label that is known")
    if known.isdisjoint(found):
        raise InputError(
            f"the training labels are {known.pop()}, but the {role} labels are {found.pop()}"
        )


def _sequence_examples(X: Any, y: Any) -> Examples:
    inputs, outputs = Sequences(X), Sequences(y, "y")
    named_labels(Labelled(inputs, outputs).outputs)
    return Examples(inputs.items, list(map(list, outputs.items)), flat=False)


def _flat_examples(X: Any, y: Any) -> Examples:
    labels = _plain(_listed(y, "y"))
    distinct_labels(Items(labels, "y"))
    if isinstance(X, Mapping) and not sparse.issparse(X):
        X = {name: _listed(values, f"column {name!r}") for name, values in X.items()}
        sizes = {f"column {name!r}": len(values) for name, values in X.items()}
    else:
        X = X.tocsr() if sparse.issparse(X) else _listed(X, "X")
        sizes = {"X": X.shape[0] if sparse.issparse(X) else len(X)}
    for name, size in sizes.items():
        if size != len(labels):
            raise InputError(f"{name} has {size} examples, but y has {len(labels)}")
    if not labels:
        raise InputError("there are no examples")
    return Examples(X, labels, flat=True)


def _listed(values: Any, name: str) -> Any:
    """Something that can be read twice, and indexed by position."""
    if isinstance(values, str | bytes | Mapping | Set) or not np.iterable(values):
        raise InputError(f"{name} must have one entry for each example, not {describe(values)}")
    return values if isinstance(values, np.ndarray) or hasattr(values, "iloc") else list(values)


def _plain(labels: Iterable[Any]) -> list[Any]:
    if hasattr(labels, "columns"):  # Iterating over a data frame would give its headings.
        labels = np.asarray(labels)
    return [label.item() if isinstance(label, np.generic) else label for label in labels]


def _take(values: Any, rows: Rows) -> Any:
    if isinstance(values, Mapping):
        return {name: _take(column, rows) for name, column in values.items()}
    if isinstance(values, list):
        return [values[row] for row in rows]
    return values.iloc[rows] if hasattr(values, "iloc") else values[rows]
