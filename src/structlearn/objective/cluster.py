"""Shards on the workers of a Dask cluster.

Nothing is scattered: every value has a task that makes it, so Dask can replace a lost worker's.
"""

from __future__ import annotations  # Before 2025.11, a Future takes no subscript.

import functools
import pickle
from collections.abc import Callable, Iterable, Iterator
from typing import Any

import cloudpickle
import dask
from distributed import Future, get_client

from structlearn.errors import InputError
from structlearn.objective.objective import Objective, TrainingSet
from structlearn.objective.stores import Bind, Encode, Store, T, combined

_BYTES_PER_ENTRY = 8


class ClusterStore(Store):
    takes_turns = False

    def __init__(self, pieces: list[Any]) -> None:
        """`pieces` are delayed. They are made anew for each reading, so none is held for long."""
        try:
            self._client = get_client()
        except ValueError:
            raise InputError(
                "to train on a Dask bag, first connect to a cluster with distributed.Client"
            ) from None
        self._pieces = pieces
        self._encoded: list[Future[Any]] = []
        self._hands: list[tuple[dict[str, Any], list[Future[Any]]]] = []

    def __exit__(self, *exception: object) -> None:
        self._encoded, self._hands = [], []

    def first_batch(self) -> Any:
        found = (self._client.compute(dask.delayed(_first)(x)).result() for x in self._pieces)
        return next((batch for batch in found if batch is not None), None)

    def survey(self, look: Callable[[Any], T], combine: Callable[[T, T], T]) -> T | None:
        return self._as_tree(self._for_each_piece(_survey, look, combine), combine).result()

    def encode(self, encode: Encode[T], combine: Callable[[T, T], T]) -> T | None:
        self._encoded = self._for_each_piece(_encode, encode, combine)
        return self._as_tree(self._client.map(_result, self._encoded), combine).result()

    def bind(self, bind: Bind) -> None:
        """Deal the shards out evenly, since a pass lasts as long as the busiest thread's work."""
        client, shared = self._client, self._shared(bind)
        sizes = client.gather(client.map(_size, self._encoded))
        client.wait_for_workers(1)
        threads = [name for name, count in sorted(client.nthreads().items()) for _ in range(count)]
        hands: list[list[Future[Any]]] = [[] for _ in threads]
        loads = [0] * len(threads)
        for size, encoded in sorted(zip(sizes, self._encoded, strict=True), key=lambda x: -x[0]):
            least = loads.index(min(loads))
            loads[least] += size
            hands[least].append(client.submit(_Shards, encoded, shared, **_near(threads[least])))
        self._hands = [
            (_near(name), hand) for name, hand in zip(threads, hands, strict=True) if hand
        ]
        self._encoded = []

    def total(self, task: Callable[[Objective], T], combine: Callable[[T, T], T]) -> T:
        shared = self._shared(task)
        results = [
            self._client.submit(_total, shared, combine, *hand, **near)
            for near, hand in self._hands
        ]
        return self._as_tree(results, combine).result()

    def _shared(self, value: Any) -> Future[Any]:
        """Sent once, and passed on from worker to worker."""
        with dask.config.set({"distributed.admin.large-graph-warning-threshold": "1 TB"}):
            return self._client.submit(pickle.loads, cloudpickle.dumps(value), pure=False)

    def _for_each_piece(self, run: Any, task: Any, combine: Any) -> list[Future[Any]]:
        shared = self._shared(task)
        return self._client.compute([dask.delayed(run)(x, shared, combine) for x in self._pieces])

    def _as_tree(self, results: list[Future[Any]], combine: Any) -> Future[Any]:
        if len(results) == 1:
            return results[0]
        middle = len(results) // 2
        halves = (self._as_tree(half, combine) for half in (results[:middle], results[middle:]))
        return self._client.submit(_joined, combine, *halves, pure=False)


def _near(worker: str) -> dict[str, Any]:
    return {"workers": [worker], "allow_other_workers": True, "pure": False}


class _Encoded:
    """The shards of one piece, and what encoding them gave."""

    def __init__(self, shards: list[TrainingSet], result: Any) -> None:
        self.shards, self.result = shards, result
        self.size = sum(int(shard.rows.n_entries().sum()) + len(shard.gold) for shard in shards)

    def __sizeof__(self) -> int:
        """Dask moves the smaller inputs of a task to the larger."""
        return _BYTES_PER_ENTRY * self.size


class _Shards(_Encoded):
    """They are bound on first use, and again if Dask moves them or spills them to disk."""

    def __init__(self, encoded: _Encoded, bind: Bind) -> None:
        super().__init__(encoded.shards, None)
        self._bind = bind

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "objectives"}

    @functools.cached_property
    def objectives(self) -> list[Objective]:
        return [self._bind(shard, 1) for shard in self.shards]


def _first(piece: Callable[[], Iterable[Any]]) -> Any:
    return next(iter(piece()), None)


def _survey(piece: Callable[[], Iterable[Any]], look: Any, combine: Any) -> Any:
    return combined(map(look, piece()), combine)


def _encode(piece: Callable[[], Iterable[Any]], encode: Any, combine: Any) -> _Encoded:
    shards: list[TrainingSet] = []

    def results() -> Iterator[Any]:
        for shard, result in map(encode, piece()):
            shards.append(shard)
            yield result

    result = combined(results(), combine)
    return _Encoded(shards, result)


def _result(encoded: _Encoded) -> Any:
    return encoded.result


def _size(encoded: _Encoded) -> int:
    return encoded.size


def _total(task: Any, combine: Any, *hand: _Shards) -> Any:
    return combined((task(part) for shards in hand for part in shards.objectives), combine)


def _joined(combine: Any, *results: Any) -> Any:
    return combined(results, combine)
