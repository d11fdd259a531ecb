"""Training files that do not come into memory: in shards on disk, or on a cluster."""

import contextlib
import copy
import functools
import importlib.util
from collections.abc import Iterator
from concurrent.futures import CancelledError
from pathlib import Path

import joblib

from structlearn.errors import InputError
from structlearn.files.base import TaskFiles
from structlearn.training.sources import Batch, Source

_SECONDS_TO_CONNECT = 10


def source_of(files: TaskFiles, paths: list[str], *, on_cluster: bool) -> Source:
    next(files.stream(paths[0]))  # It fixes the columns, for the workers too.
    if not on_cluster:
        return Source([functools.partial(_batches, files, path) for path in paths])
    import dask

    # A worker has another working directory. Links stay, as their targets may lack the .gz.
    pieces = [functools.partial(_batches, files, str(Path(path).absolute())) for path in paths]
    return Source([dask.delayed(piece, traverse=False) for piece in pieces], on_cluster=True)


def _batches(files: TaskFiles, path: str) -> Iterator[Batch]:
    first = 0
    for X, y, weights in copy.deepcopy(files).stream(path):
        yield Batch.at(path, first, X, y, weights)
        first += len(y)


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
