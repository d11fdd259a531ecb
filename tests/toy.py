"""Small seeded problems that many tests share."""

import contextlib
import itertools

import numpy as np
from scipy import sparse

from structlearn.linear.dense import DenseTable
from structlearn.linear.layout import Layout
from structlearn.linear.patterns import choose_pairs
from structlearn.linear.rows import Rows, SparseRows
from structlearn.linear.sparse import SparseTable
from structlearn.linear.tied import TiedTable
from structlearn.losses import LOSSES
from structlearn.losses.cost import Cost
from structlearn.objective.objective import Objective, Penalty, TrainingSet
from structlearn.structures import Chain, Multiclass
from structlearn.structures.base import LABELS

STRUCTURES = [Chain, Multiclass]
"""Those that `random_objective` can make examples of."""


def tagged_words(n_sequences=60, n_labels=4, seed=0, noise=0.15):
    """Words that mostly give their label away, and labels that mostly follow in a cycle."""
    rng = np.random.default_rng(seed)
    X, y = [], []
    for _ in range(n_sequences):
        steps = np.where(rng.random(rng.integers(1, 9)) < 0.8, 1, 2)
        labels = (rng.integers(n_labels) + steps.cumsum()) % n_labels
        shown = np.where(
            rng.random(len(labels)) < noise, rng.integers(n_labels, size=len(labels)), labels
        )
        X.append([f"w{rng.integers(6)}_{label}" for label in shown])
        y.append([f"L{label}" for label in labels])
    return X, y


def as_lists(X):
    return [[["bias", f"word={word}", f"end={word[-1]}"] for word in words] for words in X]


@contextlib.contextmanager
def random_objective(
    structure,
    loss,
    penalty=None,
    *,
    cost="hamming",
    intercept=False,
    positive=False,
    n_examples=12,
    max_length=6,
    n_jobs=1,
):
    """Sparse and dense features, tied parts and uneven sample weights, all at once."""
    rng = np.random.default_rng(0)
    n_labels, stride = structure.n_labels, structure.stride
    lengths = rng.integers(
        1, 2 if isinstance(structure, Multiclass) else max_length + 1, n_examples
    )
    n_rows = lengths.sum()
    # Frequent and rare attributes, so that the table has wide and narrow ones.
    present = rng.random((n_rows, 14)) < np.geomspace(0.9, 0.03, 14)
    values, dense = present * rng.normal(size=present.shape), rng.normal(size=(n_rows, 3))
    if positive:
        values, dense = np.abs(values) / 2, np.abs(dense) / 2
    scores = values @ rng.normal(size=(14, n_labels)) + dense @ rng.normal(size=(3, n_labels))
    gold = (scores + rng.normal(size=scores.shape)).argmax(axis=1).astype(np.int32)
    rows = Rows(
        np.append(0, lengths.cumsum()), SparseRows.from_matrix(sparse.csr_array(values)), dense
    )
    pairs = choose_pairs(rows.sparse, gold, np.arange(n_labels), all_pairs=False, min_count=1)
    tables = {
        "sparse": SparseTable(LABELS, pairs, stride, counts=rows.sparse.counts),
        "dense": DenseTable(LABELS, (3, n_labels), stride),
    }
    for name, group in structure.groups().items():
        if group.tied_rows:
            tables[name] = TiedTable(name, (group.tied_rows, n_labels), stride)
    if intercept:
        tables["intercept"] = TiedTable(LABELS, (1, n_labels), stride, penalised=False)
    training = TrainingSet(rows, gold, rng.uniform(0.5, 2, n_examples))
    hamming = 1 - np.eye(n_labels)
    costs = {
        "hamming": hamming,
        "matrix": hamming * rng.uniform(0, 3, hamming.shape),
        "whole": None,
    }
    loss = LOSSES[loss](Cost(costs[cost]))
    with Objective(
        structure, Layout(tables), training, loss, penalty or Penalty(), n_jobs
    ) as objective:
        yield objective


def random_weights(layout, seed=0):
    """Random where there is a weight, and zero in the padding."""
    rng = np.random.default_rng(seed)
    return layout.from_matrices(layout.to_matrices(rng.normal(size=layout.size)))


def all_outputs(objective, example):
    """An example's shape, its gold output, and an iterator over every output."""
    data = objective.data
    gold = objective.gold[data.site_starts[example] : data.site_starts[example + 1]]
    outputs = itertools.product(range(data.structure.n_labels), repeat=len(gold))
    shape = data.shapes[data.shape_starts[example] : data.shape_starts[example + 1]]
    return shape, gold, (np.array(output, np.int32) for output in outputs)
