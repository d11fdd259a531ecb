"""How close one thread's pass comes to what the machine's memory and arithmetic allow."""

import warnings
from unittest import mock

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from threadpoolctl import threadpool_limits

from benchmarks import corpora, crfsuite, passes
from benchmarks.timing import report, timed
from structlearn import SequenceTagger
from structlearn._arrays import LANES
from structlearn.linear.sparse import SparseTerm
from structlearn.objective.objective import Objective


def ceilings():
    square = np.ones((1024, 1024))
    with threadpool_limits(1):
        arithmetic = 2 * len(square) ** 3 / timed(np.matmul, square, square, repeats=15)[0]
    report("a large matrix product in NumPy", f"{arithmetic / 1e9:.0f} GFLOP/s")
    words, tags = corpora.treebank(corpora.LATIN, "train", label_column=4)
    letters, labels = passes.all_letters()
    for name, (X, y) in {
        "CoNLL-2000": crfsuite.lists("train"),
        "Latin XPOS": (list(map(corpora.word_features, words)), tags),
        "OCR, pixels -1 or 1": ([2 * word - 1 for word in letters], labels),
    }.items():
        seconds, objective = _one_pass(X, y)
        products, memory = _operations(objective) / arithmetic, _scattered_reads(objective)
        report(
            f"{name}, one pass",
            f"{1e3 * seconds:.1f} ms; its products alone {1e3 * products:.1f} ms, "
            f"its scattered weights {1e3 * memory:.1f} ms: {(products + memory) / seconds:.0%}",
        )


def _one_pass(X, y):
    times, objectives, compute = [], [], Objective.value_and_gradient

    def watch(objective, *arguments):
        objectives.append(objective)
        times.append(timed(compute, objective, *arguments, repeats=3))
        return times[-1][1]

    with (
        mock.patch.object(Objective, "value_and_gradient", watch),
        warnings.catch_warnings(action="ignore", category=ConvergenceWarning),
    ):
        SequenceTagger(l2=1.0, solver="lbfgs", boundaries=False, max_iter=4, n_jobs=1).fit(X, y)
    return np.median([seconds for seconds, _ in times]), objectives[0]


def _operations(objective):
    """Three products with the transitions, and two with dense features, in padded rows."""
    chain, dense = objective.data.structure, objective.rows.dense
    depth = 3 * chain.n_labels + (0 if dense is None else 2 * dense.shape[1])
    return 2 * depth * chain.stride * int(objective.data.n_sites.sum())


def _scattered_reads(objective):
    """The time to read one number from each cache line of weights, and of the gradient, in use."""
    seconds, weights = 0.0, np.ones(objective.n_weights)
    for term in objective.data.linear_map.terms:
        if isinstance(term, SparseTerm):
            wide = term.wide_places[: term.wide_starts[-1], None] + np.arange(0, term.stride, LANES)
            places = np.append(wide, term.narrow_uses[: 2 * term.narrow_starts[-1] : 2])
            for block in np.array_split(places, 200):
                seconds += 2 * timed(weights.take, block, None, None, "clip", collect=False)[0]
    return seconds
