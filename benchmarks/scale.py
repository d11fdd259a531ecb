"""Training from shards on disk, and on Dask workers, as the corpus and the cluster grow."""

import functools
import itertools
import multiprocessing
import os
import pickle
import re
import signal
import statistics
import time
import warnings
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from unittest import mock

from dask import bag
from distributed import Client, LocalCluster
from sklearn.exceptions import ConvergenceWarning

from benchmarks import corpora
from benchmarks.timing import report
from structlearn import SequenceTagger
from structlearn.features import Templates
from structlearn.objective.summed import SummedObjective


def _chunker(**arguments):
    features = Templates(corpora.chunking_template())
    return SequenceTagger(solver="lbfgs", features=features, n_jobs=1, **arguments)


@functools.cache
def _pickles():
    return list(map(pickle.dumps, zip(*corpora.chunking("train"), strict=True)))


class _Repeated:
    """Gives new objects each time, as reading a file would, so any that were kept would count."""

    def __init__(self, times):
        self.times = times

    def __iter__(self):
        return map(pickle.loads, itertools.chain.from_iterable([_pickles()] * self.times))


def _passes(source, n_iterations):
    """The median seconds of a pass, and those before the first. An iteration may make several."""
    evaluate, moments = SummedObjective.losses_and_gradient, []

    def timed_pass(*arguments):
        moments.append(time.perf_counter())
        return evaluate(*arguments)

    started = time.perf_counter()
    with (
        mock.patch.object(SummedObjective, "losses_and_gradient", timed_pass),
        warnings.catch_warnings(action="ignore", category=ConvergenceWarning),
    ):
        _chunker(max_iter=n_iterations).fit(source)
    # From start to start, so that the solver's own work counts too.
    return statistics.median(b - a for a, b in itertools.pairwise(moments)), moments[0] - started


def _from_disk(times):
    seconds = _passes(_Repeated(times), 3)
    # Linux's own figure, since getrusage starts from that of the parent process.
    peak = re.search(r"VmHWM:\s*(\d+) kB", Path("/proc/self/status").read_text())[1]
    return *seconds, int(peak) / 1024


def disk(sizes=(10, 50)):
    """Each size has a process of its own. The first run only compiles, so it is not shown."""
    results = []
    for times in (1, *sizes):
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
            results.append(process.submit(_from_disk, times).result())
    for times, (seconds, encoding, peak) in zip(sizes, results[1:], strict=True):
        figures = f"{seconds:.2f} s a pass, {encoding:.0f} s to encode, peak {peak:.0f} MB"
        report(f"conll2000 x {times}, from disk", figures)
    _, small, large = results
    report("time of a pass, over linear growth", f"{large[0] / small[0] * sizes[0] / sizes[1]:.2f}")
    report("peak memory, large over small", f"{large[2] / small[2]:.2f}")


def _cluster(n_workers):
    return LocalCluster(
        n_workers=n_workers, threads_per_worker=1, host="127.0.0.1", dashboard_address=None
    )


def dask(times=10):
    """The optima are compared on one copy of the corpus, with the default `tol` of 1e-4."""
    copies = bag.from_sequence([1] * times, npartitions=times).map(_Repeated).flatten()
    seconds = []
    for n_workers in (1, 2):
        with _cluster(n_workers) as cluster, Client(cluster):
            seconds.append(_passes(copies, 6)[0])
        report(f"conll2000 x {times}, workers: {n_workers}", f"{seconds[-1]:.2f} s a pass")
    report("two workers against one", f"{seconds[0] / seconds[1]:.2f}x")
    _optima()


def _optima(n_sentences=None):
    X, y = (column[:n_sentences] for column in corpora.chunking("train"))
    pairs = bag.from_sequence(zip(X, y, strict=True), npartitions=4)
    local = _chunker().set_params(n_jobs=None).fit(X, y).objective_
    with _cluster(2) as cluster, Client(cluster) as client:
        _, victim = client.run(os.getpid).popitem()

        def kill(entry):
            if entry["iteration"] == 10:
                os.kill(victim, signal.SIGKILL)

        for case, callback in (("two workers", False), ("one of them killed", kill)):
            found = _chunker(verbose=callback).fit(pairs).objective_
            report(f"objective, {case}", f"{found:.3f}, {found / local - 1:+.1e} from local")
