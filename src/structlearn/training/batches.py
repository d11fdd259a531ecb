"""A corpus as `prepare` reads it: one batch in memory, or many from a store."""

import contextlib
import functools
import operator
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from structlearn import arguments
from structlearn._arrays import Floats
from structlearn.data.labelled import Labelled
from structlearn.errors import InputError
from structlearn.linear.rows import Rows
from structlearn.objective.objective import TrainingSet
from structlearn.objective.stores import Store, T
from structlearn.training.sources import Batch

CHANGED = (
    "the corpus was not the same when it was read again. A source must give the same examples "
    "each time."
)


@dataclass
class ReadBatch:
    data: Labelled
    sample_weight: Floats
    rows: Rows | None = None
    """Once they are made. A batch that stays in memory is thus encoded only once."""


Encode = Callable[[ReadBatch], tuple[TrainingSet, T]]


class InMemory:
    def __init__(self, data: Labelled, sample_weight: Floats) -> None:
        self.first, self._batch = data, ReadBatch(data, sample_weight)

    def survey(self, look: Callable[[ReadBatch], T]) -> T:
        """The sum of the results for all the batches."""
        return look(self._batch)

    def encode(self, encode: Encode[T]) -> tuple[TrainingSet, T]:
        """The first training set, and the sum of the results that come with each."""
        return encode(self._batch)


class InParts:
    """Reads a corpus twice: for its features and labels, then to make shards with their numbers."""

    def __init__(
        self, store: Store, batch: Batch, first: Labelled, read: Callable[[Batch], Labelled]
    ) -> None:
        """`first` is the store's first `batch`, as read."""
        self.store, self.first, self._batch = store, first, batch
        self._on_batch = functools.partial(_on_batch, read, first.sites_per_row)

    def survey(self, look: Callable[[ReadBatch], T]) -> T:
        return _found(self.store.survey(functools.partial(self._on_batch, look), operator.add))

    def encode(self, encode: Encode[T]) -> tuple[TrainingSet, T]:
        on_batch = functools.partial(self._on_batch, encode)
        total = _found(self.store.encode(on_batch, operator.add))
        return on_batch(self._batch)[0], total


def first_batch(store: Store) -> Batch:
    if (batch := store.first_batch()) is None:
        raise InputError("there is nothing to learn from: X has no examples, or only empty ones")
    return batch


@contextlib.contextmanager
def naming(batch: Batch) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(f"in {batch.where}: {error}") from None


def _on_batch(
    read: Callable[[Batch], Labelled], width: int, work: Callable[[ReadBatch], T], batch: Batch
) -> T:
    with naming(batch):
        data = read(batch)
        if data.sites_per_row != width:
            raise InputError(f"y has {data.sites_per_row} columns, but began with {width}")
        return work(ReadBatch(data, arguments.sample_weights(batch.weights, len(data.inputs))))


def _found(total: T | None) -> T:
    if total is None:
        raise InputError(CHANGED)
    return total
