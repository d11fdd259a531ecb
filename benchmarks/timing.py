"""Measuring and printing, the same way for every case."""

import gc
import statistics
import time


def timed(function, *arguments, repeats=1, collect=True):
    """The median time of some calls, and the last result."""
    seconds = []
    for _ in range(repeats):
        if collect:
            gc.collect()
        started = time.perf_counter()
        result = function(*arguments)
        seconds.append(time.perf_counter() - started)
    return statistics.median(seconds), result


def report_ratio(case, ours, theirs, note=""):
    print(
        f"{case:<52} {ours:8.3f} s  peer {theirs:8.3f} s  {theirs / ours:6.1f}x  {note}", flush=True
    )


def report(case, figure):
    print(f"{case:<52} {figure}", flush=True)
