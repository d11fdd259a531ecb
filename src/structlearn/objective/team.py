"""Threads that share out the examples of a data set."""

import numbers
import os
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any, Self

import numpy as np

from structlearn._arrays import Longs
from structlearn._kernels.pauses import stop_when
from structlearn.errors import InputError
from structlearn.objective.dataset import Dataset

_OPERATIONS_PER_THREAD = 2_000_000
"""Below this much work, about a quarter of a millisecond, waking a thread costs too much."""


def check_jobs(value: Any) -> int | None:
    if value is None:
        return None
    if not isinstance(value, numbers.Integral) or value == 0:
        raise InputError(f"n_jobs must be None or an integer other than 0, not {value!r}")
    return int(value)


def count_threads(n_jobs: int | None) -> int:
    if n_jobs is not None and n_jobs > 0:
        return n_jobs
    import joblib  # Slow to import, and small inputs never get here.

    if n_jobs is not None:
        return max(joblib.cpu_count() + 1 + n_jobs, 1)
    # joblib sets this in its workers, so that nested parallelism does not crowd the cores.
    limit = os.environ.get("OMP_NUM_THREADS", "")
    return (
        min(int(limit), joblib.cpu_count())
        if limit.isdecimal() and int(limit)
        else joblib.cpu_count()
    )


class Team:
    """Each thread always has the same share, so sums do not depend on timing.

    Long work runs off the calling thread even when there is one share, so that Ctrl-C is heard.
    The threads end with the `with` block, which leaves nothing for a fork to inherit.
    """

    def __init__(self, data: Dataset, examples: Longs, n_jobs: int | None, n_best: int = 2) -> None:
        n_jobs = check_jobs(n_jobs)
        work = np.cumsum(data.operations[examples])
        total = int(work[-1]) if len(work) else 0
        worthwhile = min(total // _OPERATIONS_PER_THREAD, len(examples))
        size = min(count_threads(n_jobs), worthwhile) if worthwhile else 1
        middles = work - data.operations[examples] / 2
        self.shares = np.split(examples, middles.searchsorted(total * np.arange(1, size) / size))
        self.spaces = [data.workspace(n_best) for _ in self.shares]
        self._cancelled = cancelled = threading.Event()
        self._pool = (
            ThreadPoolExecutor(size, initializer=stop_when, initargs=(cancelled,))
            if worthwhile
            else None
        )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        if self._pool is not None:
            self._pool.shutdown()

    def share_out(self, task: Callable[..., Any], *arguments: Any) -> list[Any]:
        """Call `task(examples, workspace, *arguments)` for every share."""
        return self.run(
            task, [(*share, *arguments) for share in zip(self.shares, self.spaces, strict=True)]
        )

    def run(self, task: Callable[..., Any], calls: list[tuple[Any, ...]]) -> list[Any]:
        if self._pool is None:
            return [task(*arguments) for arguments in calls]
        try:
            futures = [self._pool.submit(task, *arguments) for arguments in calls]
            return [future.result() for future in futures]
        except BaseException:
            self._cancelled.set()
            for space in self.spaces:
                space.cancelled = True
            self._pool.shutdown()
            raise


def share_out(data: Dataset, n_jobs: int | None, task: Callable[..., Any], *arguments: Any) -> None:
    """Call `task(examples, workspace, *arguments)` for shares of all the examples."""
    if data.space is not None:
        check_jobs(n_jobs)
        task(data.examples, data.space, *arguments)
        return
    with Team(data, data.examples, n_jobs) as team:
        team.share_out(task, *arguments)
