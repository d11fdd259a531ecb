"""Several files as one corpus: in memory, in shards on disk, or on a cluster."""

import contextlib
import copy
import functools
import importlib.util
import itertools
from collections.abc import Iterator
from concurrent.futures import CancelledError
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import joblib

from structlearn.cli.tasks import Task
from structlearn.errors import InputError
from structlearn.training.sources import Batch, Source

_SECONDS_TO_CONNECT = 10


@dataclass(frozen=True)
class Corpus:
    files: list[str]
    on_disk: bool
    scheduler: str | None

    @property
    def in_memory(self) -> bool:
        return not self.on_disk and self.scheduler is None

    def check(self, estimator: Any) -> None:
        """Before any file is read, or any connection made."""
        if self.in_memory:
            return
        if self.on_disk and self.scheduler is not None:
            raise InputError("--on-disk and --scheduler are two places for the corpus; give one")
        option = "--on-disk" if self.on_disk else "--scheduler"
        if not hasattr(estimator, "solver"):
            raise InputError(f"{option} does not apply with --loss joint")
        from structlearn.training.preparing import plan_in_parts, plan_of

        task = estimator.__structlearn_task__()
        plan_in_parts(task, plan_of(estimator), on_cluster=not self.on_disk)
        for name in self.files:
            if name == "-" or Path(name).is_fifo():
                raise InputError(f"{option} reads the corpus twice, so {name} must be a file")
            Path(name).open("rb").close()

    def read(self, task: Task) -> tuple[Any, Any, Any]:
        """X, y and the weights of examples, or a source in the place of all three."""
        if self.in_memory:
            return _joined(list(map(task.read_weighted, self.files)))
        next(task.stream(self.files[0]))  # It fixes the columns, for the workers too.
        if self.on_disk:
            return Source([functools.partial(_batches, task, x) for x in self.files]), None, None
        import dask

        # A worker has another working directory. Links stay, as their targets may lack the .gz.
        paths = (str(Path(name).absolute()) for name in self.files)
        pieces = [
            dask.delayed(functools.partial(_batches, task, path), traverse=False) for path in paths
        ]
        return Source(pieces, on_cluster=True), None, None


def _batches(task: Task, path: str) -> Iterator[Batch]:
    first = 0
    for X, y, weights in copy.deepcopy(task).stream(path):
        yield Batch.at(path, first, X, y, weights)
        first += len(y)


def _joined(parts: list[tuple[Any, Any, Any]]) -> tuple[Any, Any, Any]:
    if len(parts) == 1:
        return parts[0]
    Xs, ys, weights = zip(*parts, strict=True)
    X: Any
    if isinstance(Xs[0], dict):
        X = {column: _end_to_end(own[column] for own in Xs) for column in Xs[0]}
    else:
        X = _end_to_end(Xs)
    ones = (own or [1.0] * len(y) for own, y in zip(weights, ys, strict=True))
    return X, _end_to_end(ys), _end_to_end(ones) if any(weights) else None


def _end_to_end(lists: Any) -> list[Any]:
    return list(itertools.chain.from_iterable(lists))


@contextlib.contextmanager
def connected(scheduler: str | None) -> Iterator[None]:
    """Within it, bags and joblib's tasks run on that Dask cluster, if there is one."""
    if scheduler is None:
        yield
        return
    if importlib.util.find_spec("distributed") is None:
        raise InputError("--scheduler needs Dask: pip install 'structlearn[dask]'")
    from distributed import Client, KilledWorker

    try:
        client = Client(scheduler, timeout=_SECONDS_TO_CONNECT)
    except (OSError, ValueError) as error:
        raise InputError(f"cannot reach a Dask scheduler at {scheduler!r}: {error}") from None
    with client:
        if not client.nthreads():
            raise InputError(f"the scheduler at {scheduler} has no workers. Start some first.")
        try:
            with joblib.parallel_config(backend="dask"):
                yield
        except KilledWorker:
            raise InputError(
                "workers died again and again on one task. Their logs say why; if they ran out "
                "of memory, add workers, or split the corpus into smaller files."
            ) from None
        except Exception as error:
            # What a closed client raises depends on Dask's version.
            if client.status == "running" and not isinstance(error, CancelledError):
                raise
            raise InputError(
                f"the scheduler at {scheduler} went away or cancelled the work. Its log says why. "
                "With --checkpoint and --resume, train goes on from where it stopped."
            ) from None
