"""Long n-best lists, long sentences, and stopping inside one example."""

import itertools
import os
import signal
import threading
from concurrent.futures import CancelledError, ThreadPoolExecutor

import numpy as np
import pytest

from structlearn import DependencyParser
from structlearn._kernels.pauses import heeding_interrupts, stop_when
from structlearn._kernels.random import Random
from structlearn.data.codes import LABEL_BITS
from structlearn.structures import Chain, Multiclass
from structlearn.structures.base import Links
from structlearn.structures.graph import Pairwise
from structlearn.structures.nested import NestedSegments
from structlearn.structures.segments import Segments
from structlearn.structures.tree import Tree
from tests.structures import test_tree as trees
from tests.toy_trees import clauses


def nbest(structure, n_sites, theta, n):
    outputs, scores = np.zeros((n, n_sites), np.int32), np.zeros(n)
    work = np.full(structure.work_size(n_sites, n), np.nan)
    found = structure.nbest(np.int32([n_sites]), theta, outputs.ravel(), scores, work)
    return outputs[:found], scores[:found]


def scores_of(structure, theta, outputs):
    shape = np.int32([len(outputs[0])])
    return [structure.add_parts(shape, y, theta, 0.0, theta) for y in np.int32(outputs)]


def noisy(blank, scale=1.0):
    return blank + scale * np.random.default_rng(0).normal(size=len(blank))


@pytest.mark.parametrize("n", [1, 2, 37, 1000, 10_000])
@pytest.mark.parametrize("ties", [False, True])
@pytest.mark.parametrize("kind", ["chain", "classes", "projective", "crossing"])
def test_long_lists_are_the_head_of_all_outputs(kind, ties, n):
    if kind == "chain":
        structure, blank = Chain(8), np.zeros(8 * 14)
        every = list(itertools.product(range(8), repeat=4))
    elif kind == "classes":
        structure, blank, every = Multiclass(4000), np.zeros(4000), np.arange(4000)[:, None]
    else:
        structure = Tree(3, kind == "projective")
        blank, every = trees.blank_theta(structure, 4), trees.all_outputs(3, 4, kind != "crossing")
    theta = noisy(blank).round() if ties else noisy(blank)
    outputs, scores = nbest(structure, len(every[0]), theta, n)
    expected = np.sort(scores_of(structure, theta, every))[::-1][:n]
    np.testing.assert_allclose(scores, expected, atol=1e-9)
    np.testing.assert_allclose(scores_of(structure, theta, outputs), expected, atol=1e-9)
    assert len(set(map(tuple, outputs.tolist())) & set(map(tuple, every))) == len(expected)


@pytest.mark.parametrize("structure", [Segments(3, 3, 0), Tree(1, True)])
def test_a_whole_list_has_all_the_probability(structure):
    is_tree = isinstance(structure, Tree)
    theta = trees.blank_theta(structure, 7) if is_tree else segments_theta(structure, 7)
    outputs, scores = nbest(structure, 7, theta := noisy(theta), 50_000)
    assert len(np.unique(outputs, axis=0)) == len(outputs) > 1000
    assert (np.diff(scores) <= 0).all()
    np.testing.assert_allclose(scores_of(structure, theta, outputs), scores, atol=1e-9)
    assert np.logaddexp.reduce(scores) == pytest.approx(trees.marginals(structure, 7, theta)[0])


def segments_theta(structure, n):
    n_spans = np.minimum(np.arange(1, n + 1), structure.max_length).sum()
    row = np.where(np.arange(structure.stride) < structure.n_labels, 0.0, -np.inf)
    return np.tile(row, structure.n_labels + 2 + n_spans + 3 * n)


def test_projective_sums_in_log_space_are_those_of_plain_weights():
    kind, n = Tree(1, True).kind, 40
    scores, work = noisy(np.zeros(n * n)), np.full(kind.work_size(n), np.nan)
    plain, logs = np.empty((2, n * n))
    log_partition = kind.sum_weights(n, np.exp(scores), plain, work)
    assert kind.sum_logs(n, scores, logs, work) == pytest.approx(log_partition)
    np.testing.assert_allclose(logs, plain, atol=1e-12)


def test_draws_of_a_long_projective_sentence_follow_its_marginals():
    tree, n, n_draws = Tree(1, True), 140, 1000
    theta, outputs = noisy(trees.blank_theta(tree, n)), np.zeros((n_draws, n), np.int32)
    random, work = Random(np.random.default_rng(0)), np.empty(tree.work_size(n))
    tree.sample(np.int32([n]), theta, random, outputs.ravel(), np.zeros(n_draws), work)
    heads, counts = (outputs >> LABEL_BITS) - 1, np.zeros((n, n))
    np.add.at(counts, (np.arange(n), np.where(heads < 0, np.arange(n), heads)), 1)
    expected = n_draws * trees.marginals(tree, n, theta)[1][: n * n].reshape(n, n)
    assert (np.abs(counts - expected) <= 4 + 5 * np.sqrt(expected)).all()


def long_example(kind):
    if kind == "chain":
        return Chain(400), np.int32([1000]), np.zeros(1402 * 400), 0
    if kind == "segments":
        return Segments(200, 2), np.int32([1000]), segments_theta(Segments(200, 2), 1000), 0
    if kind == "nested":
        nested = NestedSegments(2, 150)
        return nested, np.int32([4000]), segments_theta(nested, 2000), 0
    if kind in ("projective", "crossing"):
        tree = Tree(1, kind == "projective")
        return tree, np.int32([300]), trees.blank_theta(tree, 300), 0
    graph, n = Pairwise(64, inference=kind), 1500
    ring = np.column_stack([np.arange(n), np.roll(np.arange(n), 1)]).astype(np.int32)
    shape = graph.shapes(np.array([n]), Links(ring.ravel(), np.array([0, n])))[0]
    return graph, shape, np.zeros(n * (graph.pair_stride + graph.stride)), n


@pytest.mark.parametrize(
    ("kind", "operation"),
    [
        *itertools.product(
            ["chain", "segments", "nested", "projective", "max_product"], ["argmax", "marginals"]
        ),
        ("crossing", "marginals"),
    ],
)
def test_inference_stops_inside_one_example(kind, operation):
    structure, shape, blank, n_links = long_example(kind)
    work, cancelled = np.empty(structure.work_size(int(shape[0]), 2, n_links)), threading.Event()
    result = np.full(shape[0], -1, np.int32) if operation == "argmax" else np.empty_like(blank)
    cancelled.set()
    with ThreadPoolExecutor(1, initializer=stop_when, initargs=(cancelled,)) as pool:
        future = pool.submit(getattr(structure, operation), shape, noisy(blank), result, work)
    assert isinstance(future.exception(), CancelledError)


def test_a_call_to_a_library_is_abandoned():
    cancelled, never = threading.Event(), threading.Event()
    cancelled.set()
    with ThreadPoolExecutor(1, initializer=stop_when, initargs=(cancelled,)) as pool:
        future = pool.submit(heeding_interrupts, never.wait)
    never.set()
    assert isinstance(future.exception(), CancelledError)
    assert heeding_interrupts(lambda: 3) == 3


@pytest.mark.skipif(os.name != "posix", reason="sends a POSIX signal")
def test_ctrl_c_ends_a_call_that_would_take_hours():
    X, y = clauses(20)
    parser = DependencyParser(projective=False).fit(X, y)
    expected = parser.sample(X, random_state=0)
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    threading.Timer(1, signal.pthread_kill, (threading.get_ident(), signal.SIGINT)).start()
    with pytest.raises(KeyboardInterrupt):
        parser.sample([X[0] * 60], 10_000)
    signal.signal(signal.SIGINT, previous)
    assert parser.sample(X, random_state=0) == expected
