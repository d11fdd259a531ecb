"""A structure from outside the library gets right answers from its axes and kernels alone."""

import itertools
from collections import Counter

import numpy as np
import pytest
from scipy.special import softmax

from structlearn import SequenceTagger
from structlearn.data.inputs import Sequences
from structlearn.explaining.shares import Explainer
from structlearn.explaining.weights import inspect_model
from structlearn.linear.layout import Layout
from structlearn.linear.tied import TiedTable
from structlearn.model import Model
from structlearn.objective import bundles
from structlearn.objective.entities import find_entities
from structlearn.schemes import roles
from structlearn.structures.axes import Labels
from structlearn.training.carrying import carry_over
from tests.structures import test_chain
from tests.structures.suite import StructureSuite, label_row
from tests.toy import random_weights
from tests.toy_structure import TRIPLES, SecondOrderChain

X = [[["a"], ["b"], ["a", "c"], ["c"]], [["b"]], [["c"], ["a"]]]


class TestSecondOrderChain(StructureSuite):
    def example(self, rng):
        n_labels, n_tokens = [(1, 3), (2, 1), (2, 2), (2, 6), (3, 4), (9, 2)][rng.integers(6)]
        chain = SecondOrderChain(n_labels)
        blank = np.tile(label_row(chain), n_labels**2 + n_labels + 2 + n_tokens)
        outputs = list(itertools.product(range(n_labels), repeat=n_tokens))
        return chain, np.array([n_tokens], np.int32), blank, outputs

    def counts(self, structure, shape, output):
        triples = np.zeros((structure.n_labels, structure.n_labels, structure.stride))
        for triple in zip(output, output[1:], output[2:], strict=False):
            triples[triple] += 1
        return np.append(triples, test_chain.TestChain().counts(structure, shape, output))


def random_model(labels, seed=0):
    """A tagger's features and tables, and a table of triples."""
    tagger = SequenceTagger("perceptron", max_iter=1, all_pairs=True)
    first = tagger.fit([[["a", "b", "c"]] * len(labels)], [labels])._model
    n, structure = len(labels), SecondOrderChain(len(labels))
    triples = TiedTable(TRIPLES, (n * n, n), structure.stride)
    layout = Layout(first.layout.tables | {TRIPLES: triples})
    return Model(first.encoder, structure, first.labels, layout, random_weights(layout, seed))


def score(model, x, y):
    """From the weights, without the structure."""
    matrices, n = model.layout.to_matrices(model.weights), len(model.labels)
    y, names = list(map(model.labels.index, y)), model.encoder.names_at("sparse", [0, 1, 2])
    states = matrices["sparse"].toarray()
    return (
        sum(states[names.index(f), label] for token, label in zip(x, y, strict=True) for f in token)
        + matrices["boundaries"][[0, 1], [y[0], y[-1]]].sum()
        + sum(matrices["transitions"][pair] for pair in itertools.pairwise(y))
        + sum(matrices[TRIPLES][a * n + b, c] for a, b, c in zip(y, y[1:], y[2:], strict=False))
    )


def entities(y):
    found, is_open = [], False
    for at, (kind, opens, closes) in enumerate(y):
        if is_open and not opens and found[-1][2] == kind:
            found[-1] = (found[-1][0], at + 1, kind)
        elif kind is not None:
            found.append((at, at + 1, kind))
        is_open = kind is not None and not closes
    return found


@pytest.mark.parametrize("labels", ["B-x I-x B-y I-y O", "B-x I-x E-x S-x O", "p q r"])
@pytest.mark.parametrize("first_label_is_given", [False, True])
def test_entity_probabilities_equal_enumeration(labels, first_label_is_given):
    for seed in range(4):
        model = random_model(labels.split(), seed)
        firsts = model.labels[1:3] if first_label_is_given else model.labels
        data = model.dataset(Sequences(X), [{0: set(firsts)}] * len(X))
        found = find_entities(data, model.weights, model.labels, model.decode(data, 1), 1)
        role = dict(zip(model.labels, roles(model.labels), strict=True))
        for x, given in zip(X, found, strict=True):
            outputs = list(itertools.product(firsts, *[model.labels] * (len(x) - 1)))
            chances, due = softmax([score(model, x, y) for y in outputs]), Counter()
            for y, chance in zip(outputs, chances, strict=True):
                due.update(dict.fromkeys(entities(map(role.get, y)), chance))
            best = entities(map(role.get, outputs[chances.argmax()]))
            assert given == [(*entity, pytest.approx(due[entity])) for entity in best]


def test_a_new_label_keeps_the_old_scores():
    old, new = random_model(["a", "c", "d"]), random_model(["a", "b", "c", "d"])
    new.weights = carry_over(old.weights, old, new)
    for y in itertools.product(old.labels, repeat=4):
        assert score(new, X[0], y) == pytest.approx(score(old, X[0], y))
    assert np.count_nonzero(new.weights) == np.count_nonzero(old.weights)


def test_inspect_and_explain_name_all_three_labels():
    model = random_model(["p", "q", "r"])
    matrix = model.layout.to_matrices(model.weights)[TRIPLES]
    due = dict(zip(itertools.product("pqr", repeat=3), matrix.ravel(), strict=True))
    listed = inspect_model(model, None, 27).transitions
    assert {w.labels: w.weight for w in listed if w.group == TRIPLES} == due
    explanation = Explainer(model, Sequences(X)).explain(0, 5, np.int32([0, 1, 2, 2]))
    assert explanation.score == pytest.approx(score(model, X[0], "pqrr"))
    shares = {"".join(s.labels): s.share for s in explanation.shares if s.group == TRIPLES}
    assert shares == {"pqr": due["p", "q", "r"], "qrr": due["q", "r", "r"]}


def test_it_takes_no_shortcut_of_a_first_order_chain(monkeypatch):
    monkeypatch.setattr(bundles, "_WORTH_BUNDLING", 0)
    model, inputs = random_model(["p", "q"]), Sequences(X * 100)
    data, rows = model.dataset(inputs), model.encoder.encode(inputs)
    assert bundles.bundle(data, model.layout, rows, np.ones(300), for_one_pass=False) is None
    with pytest.raises(ValueError, match="'second order' has no nbest"):
        model.nbest(data, 2, 1)
    with pytest.raises(ValueError, match="'second order' has no sample"):
        model.sample(data, 2, np.random.default_rng(0))


@pytest.mark.parametrize(
    ("earlier", "later", "places"),
    [
        ([(0,), (1,), (0, 1)], [(0,), (1,), (2,), (0, 1), (0, 2)], [0, 2, 4]),
        ([(0,), (0,), (1,), (1,)], [(0,), (0,), (1,), (1,), (2,), (2,)], [0, 1, 4, 5]),
    ],
    ids=["runs of several lengths", "several states for a label"],
)
def test_entries_follow_their_labels(earlier, later, places):
    assert Labels(earlier).places_in(Labels(later), np.int32([0, 2])).tolist() == places
