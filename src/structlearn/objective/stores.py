"""Where the parts of a corpus are kept when it is not in this process's memory."""

import contextlib
import functools
import pickle
import tempfile
from collections.abc import Callable, Iterable, Iterator
from typing import Any, ClassVar, Self, TypeVar

from structlearn.errors import InputError
from structlearn.objective.objective import Objective, TrainingSet

T = TypeVar("T")
Piece = Callable[[], Iterable[Any]]
"""Reads a stretch of the corpus, such as a file, in batches that each fit in memory."""
Encode = Callable[[Any], tuple[TrainingSet, T]]
Bind = Callable[[TrainingSet, int | None], Objective]
"""Given a shard and a number of threads."""


class Store:
    """Use it in a `with` block, which ends its shards.

    Results for the parts are joined by `combine`, two at a time. With no parts, they give None.
    """

    takes_turns: ClassVar[bool]
    """Whether `parts` can bring its shards here one by one, as online solvers need."""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        raise NotImplementedError

    def first_batch(self) -> Any:
        raise NotImplementedError

    def survey(self, look: Callable[[Any], T], combine: Callable[[T, T], T]) -> T | None:
        """Read every batch, and keep none."""
        raise NotImplementedError

    def encode(self, encode: Encode[T], combine: Callable[[T, T], T]) -> T | None:
        """Read every batch again, and keep the shard that `encode` gives beside its result."""
        raise NotImplementedError

    def bind(self, bind: Bind) -> None:
        """Say how a shard becomes an objective."""
        raise NotImplementedError

    def total(self, task: Callable[[Objective], T], combine: Callable[[T, T], T]) -> T:
        raise NotImplementedError

    def parts(self) -> list[contextlib.AbstractContextManager[Objective]]:
        raise NotImplementedError


def combined(results: Iterable[T | None], combine: Callable[[T, T], T]) -> Any:
    present = (result for result in results if result is not None)
    return functools.reduce(combine, present, next(present, None))  # type: ignore[arg-type]


class DiskStore(Store):
    """Shards end to end in a file with no name, which goes with the process however that ends."""

    takes_turns = True

    def __init__(self, pieces: list[Piece], n_jobs: int | None) -> None:
        self._pieces, self._n_jobs = pieces, n_jobs
        self._file = tempfile.TemporaryFile(prefix="structlearn-")  # noqa: SIM115
        self._offsets: list[int] = []

    def __exit__(self, *exception: object) -> None:
        with contextlib.suppress(OSError):  # What a full disk refused is no longer wanted.
            self._file.close()

    def first_batch(self) -> Any:
        return next(self._batches(), None)

    def survey(self, look: Callable[[Any], T], combine: Callable[[T, T], T]) -> T | None:
        return combined(map(look, self._batches()), combine)

    def encode(self, encode: Encode[T], combine: Callable[[T, T], T]) -> T | None:
        return self.survey(lambda batch: self._keep(*encode(batch)), combine)

    def bind(self, bind: Bind) -> None:
        self._bind = bind

    def total(self, task: Callable[[Objective], T], combine: Callable[[T, T], T]) -> T:
        def run(offset: int) -> T:
            with self._open(offset) as objective:
                return task(objective)

        return combined(map(run, self._offsets), combine)

    def parts(self) -> list[contextlib.AbstractContextManager[Objective]]:
        return [self._open(offset) for offset in self._offsets]

    def _batches(self) -> Iterator[Any]:
        for piece in self._pieces:
            yield from piece()

    def _keep(self, shard: TrainingSet, result: T) -> T:
        self._offsets.append(self._file.tell())
        try:
            pickle.dump(shard, self._file, pickle.HIGHEST_PROTOCOL)
            self._file.flush()
        except OSError as error:
            raise InputError(
                f"cannot write the encoded corpus in {tempfile.gettempdir()}: {error.strerror}. "
                "Set TMPDIR to a folder with more room."
            ) from None
        return result

    @contextlib.contextmanager
    def _open(self, offset: int) -> Iterator[Objective]:
        self._file.seek(offset)
        with self._bind(pickle.load(self._file), self._n_jobs) as objective:
            objective.for_one_pass = True
            yield objective
