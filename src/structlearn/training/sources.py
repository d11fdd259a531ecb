"""Corpora that are read a batch at a time: sources of (x, y) pairs, and Dask bags of them."""

import functools
from collections.abc import Iterable, Iterator, Mapping, Sized
from dataclasses import dataclass
from typing import Any, NamedTuple

from structlearn._importing import sparse
from structlearn.data.inputs import describe
from structlearn.errors import InputError
from structlearn.features.graphs import Graph
from structlearn.formats.batches import in_groups
from structlearn.objective.stores import DiskStore, Store


class Batch(NamedTuple):
    X: Any
    y: Any
    weights: Any
    where: str
    """For messages, whose examples count from the start of the batch."""

    @classmethod
    def at(cls, name: str, first: int, X: Any, y: Any, weights: Any) -> "Batch":
        return cls(X, y, weights, f"{name}, counting from its example {first:,}" if first else name)


@dataclass(frozen=True)
class Source:
    pieces: list[Any]
    """Functions that give batches or, on a cluster, delayed ones."""
    on_cluster: bool = False

    def open(self, n_jobs: int | None) -> Store:
        if not self.on_cluster:
            return DiskStore(self.pieces, n_jobs)
        from structlearn.objective.cluster import ClusterStore  # Dask is an extra.

        return ClusterStore(self.pieces)


def is_source(X: Any) -> bool:
    """Whether an X that came with no y may hold the outputs too, or y was just forgotten."""
    if isinstance(X, list | tuple):
        return not X or isinstance(X[0], tuple)
    is_data = isinstance(X, str | bytes | Mapping) or hasattr(X, "shape")
    return (isinstance(X, Source | Iterable) or hasattr(X, "__getitem__")) and not is_data


def as_source(X: Any, *, flat: bool) -> Source:
    if isinstance(X, Source):
        return X
    if hasattr(X, "to_delayed"):
        import dask

        piece = dask.delayed(_piece)
        partitions = enumerate(X.to_delayed())
        return Source([piece(part, flat, f"partition {at}") for at, part in partitions], True)
    if isinstance(X, Iterator):
        raise InputError(
            "a source of (x, y) pairs is read more than once, so it cannot be a generator or an "
            "iterator. Give an object whose __iter__ starts again each time."
        )
    return Source([_piece(X, flat, "X")])


def _piece(pairs: Iterable[Any], flat: bool, name: str) -> Any:
    # A bag's partition may be an iterator, which could not be sent to another worker.
    return functools.partial(
        _batches, list(pairs) if isinstance(pairs, Iterator) else pairs, flat, name
    )


def _batches(pairs: Iterable[Any], flat: bool, name: str) -> Iterator[Batch]:
    first = 0
    for group in in_groups(_checked(pairs, name), lambda item: 1 if flat else _length(item[0])):
        X, y, weights = map(list, zip(*group, strict=True))
        yield Batch.at(name, first, X, y, weights)
        first += len(group)


def _checked(pairs: Iterable[Any], name: str) -> Iterator[tuple[Any, ...]]:
    for index, item in enumerate(pairs):
        if not isinstance(item, tuple) or len(item) not in (2, 3):
            raise InputError(
                f"without y, X must give tuples (x, y), but item {index} of {name} is "
                f"{describe(item)}"
            )
        yield (*item, 1.0)[:3]


def _length(x: Any) -> int:
    x = x.nodes if isinstance(x, Graph) else x
    if getattr(x, "shape", None) is not None:
        return x.shape[0] if x.shape else 1
    return len(x) if isinstance(x, Sized) else 1


def as_rows(rows: Any) -> Any:
    """A batch's X, for an estimator whose examples are rows."""
    if not isinstance(rows, list):
        return rows
    shape: tuple[int, ...] = getattr(rows[0], "shape", ())
    if len(shape) > 1 and (shape[0] > 1 or not sparse.issparse(rows[0])):
        raise InputError(
            f"a source gives one example at a time, but this x has the shape {shape}. Give each "
            "row of a chunk with its own label."
        )
    if not all(map(sparse.issparse, rows)):
        return rows
    if len({row.shape[-1] for row in rows}) > 1:
        raise InputError("the sparse rows differ in length")
    return sparse.vstack([row.reshape(-1, row.shape[-1]) for row in rows], format="csr")
