"""The runs of labels that a chain of higher order scores."""

import itertools
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from structlearn._arrays import Floats
from structlearn.data.inputs import Inputs
from structlearn.data.labels import Label
from structlearn.data.partial import named_labels, partly_known
from structlearn.errors import InputError
from structlearn.limits import MAX_RUNS
from structlearn.model import Model


def seen_runs(outputs: Inputs, sample_weight: Floats, order: int) -> Counter[tuple[Label, ...]]:
    """Those of three labels or more, all of them known, in the examples that have a weight."""
    labels, runs = named_labels(outputs) if order > 1 else [], Counter[tuple[Label, ...]]()
    if not labels:
        return runs
    codes = partly_known(outputs, labels).codes
    is_counted = (codes < len(labels)) & np.repeat(sample_weight > 0, np.diff(outputs.starts))
    codes = np.insert(np.where(is_counted, codes, -1), outputs.starts, -1)
    for length in range(3, min(order + 1, len(codes)) + 1):
        windows = sliding_window_view(codes, length)
        distinct = np.unique(windows[windows.min(axis=1) >= 0], axis=0)
        runs.update(map(tuple, np.array(labels, object)[distinct].tolist()))
    return runs


def runs_of(model: Model | None) -> set[tuple[Label, ...]]:
    if model is None:
        return set()
    chain, n_states = model.structure.of_states, model.structure.sublabels
    runs = chain.arguments().get("runs", ())
    return {tuple(model.labels[state // n_states] for state in run) for run in runs}


def over_states(runs: Iterable[Sequence[int]], n_states: int) -> list[Any]:
    """Each run of labels' numbers, or of -1 for an edge, as all the runs of their states."""
    runs = list(runs)
    if (count := sum(n_states ** len(run) for run in runs)) > MAX_RUNS and len(runs[0]) > 2:
        raise InputError(
            f"there are {count:,} runs of labels or of their states, and the limit is "
            f"{MAX_RUNS:,}. Lower `order=` or `sublabels=`."
        )

    def states(label: int) -> Iterable[int]:
        return range(label * n_states, (label + 1) * n_states) if label >= 0 else [label]

    found = (each for run in runs for each in itertools.product(*map(states, run)))
    return sorted(found, key=lambda run: (len(run), run))
