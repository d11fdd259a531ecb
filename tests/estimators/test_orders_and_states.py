"""Runs of labels, and hidden states, against enumeration and on data that needs them."""

import itertools

import numpy as np
import pytest
from scipy.special import logsumexp
from sklearn.datasets import make_blobs

from structlearn import Graph, GraphLabeler, LinearClassifier, SequenceTagger
from structlearn.errors import InputError
from structlearn.losses import LOSSES
from structlearn.schemes import tags_to_spans
from tests.estimators.test_suite import TAGS, WORDS

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
LABELS = ["B-A", "B-B", "I-A", "I-B", "O"]


def rhythm(n):
    """a a b a a b, of which only the first two tokens show their labels."""
    y = [list(("aab" * 5)[start % 3 :][:9]) for start in range(n)]
    return [[[tags[0]], [tags[1]], *[["x"]] * 7] for tags in y], y


@pytest.mark.parametrize("loss", LOSSES)
def test_a_second_order_learns_a_rhythm_that_the_first_cannot(loss):
    X, y = rhythm(30)
    assert SequenceTagger(loss).fit(X, y).score(X, y) < 0.9
    assert SequenceTagger(loss, order=2).fit(X, y).score(X, y) > 0.95


def test_only_the_runs_that_were_seen_are_scored():
    X, y = rhythm(6)
    model = SequenceTagger(order=3).fit([*X, X[0]], [*y, ["b"] * 9], sample_weight=[1] * 6 + [0])
    runs = {"".join(w.labels) for w in model.inspect(top=99).transitions if w.group == "runs"}
    assert runs == {"aab", "aba", "baa", "aaba", "abaa", "baab"}


@pytest.mark.parametrize("loss", LOSSES)
def test_states_separate_classes_that_no_line_does(loss):
    X, corners = make_blobs(400, centers=[(0, 0), (0, 9), (9, 9), (9, 0)], random_state=0)
    y = corners % 2
    assert LinearClassifier(loss).fit(X, y).score(X, y) < 0.8
    assert LinearClassifier(loss, sublabels=3).fit(X, y).score(X, y) > 0.97
    if loss in ("log", "hinge"):
        sequences, tags = np.split(X, 80), np.split(y, 80)
        assert SequenceTagger(loss, sublabels=3).fit(sequences, tags).score(sequences, tags) > 0.9


def test_the_nodes_of_a_graph_with_loops_have_states():
    X, corners = make_blobs(300, centers=[(-4, -4), (-4, 4), (4, 4), (4, -4)], random_state=0)
    graphs = [Graph(nodes, [(0, 1), (1, 2), (2, 0)]) for nodes in np.split(X, 100)]
    y = np.split(corners % 2, 100)
    assert GraphLabeler(sublabels=3).fit(graphs, y).score(graphs, y) > 0.97


@pytest.mark.parametrize(("loss", "join"), [("log", logsumexp), ("hinge", np.max)])
@pytest.mark.parametrize("constraints", [None, "IOB2"])
def test_the_n_best_are_those_of_all_the_states_paths(loss, join, constraints):
    model = SequenceTagger(loss, sublabels=2, constraints=constraints, l2=3).fit(WORDS, TAGS)
    x, fitted = ["a0", "new", "b1"], model._model
    from_states = fitted.structure.of_states
    data = fitted.dataset(model._inputs([x]))
    theta = data.workspace().theta
    data.linear_map.scores(0, fitted.weights, 1.0, 0.0, theta)

    def score(labels):
        paths = itertools.product(*([2 * label, 2 * label + 1] for label in labels))
        shape = np.int32([3])
        return join([from_states.add_parts(shape, np.int32(y), theta, 0.0, theta) for y in paths])

    scores = {y: score(y) for y in itertools.product(range(5), repeat=3)}
    best = sorted(scores, key=scores.get, reverse=True)[:8]
    (found,) = model.predict_nbest([x], 8)
    assert [labels for labels, _ in found] == [[LABELS[at] for at in y] for y in best]
    assert [value for _, value in found] == pytest.approx([scores[y] for y in best])


@pytest.mark.parametrize(
    "arguments", [{"order": 2}, {"sublabels": 2}, {"order": 2, "sublabels": 2}]
)
def test_partial_labels_and_later_constraints(arguments):
    partial = [[None if at % 4 == 3 else tag for at, tag in enumerate(tags)] for tags in TAGS]
    model = SequenceTagger(**arguments).fit(WORDS, partial)
    assert model.score(WORDS, TAGS) > 0.9
    found = model.set_params(constraints=[("O", "O")]).predict(WORDS)
    assert ("O", "O") not in {pair for tags in found for pair in itertools.pairwise(tags)}


@pytest.mark.parametrize(("n_kinds", "sublabels"), [(2, 1), (5, 1), (9, 1), (2, 3)])
def test_entities_have_their_probabilities_however_many_labels_and_runs(n_kinds, sublabels):
    """The row of runs is padded otherwise than the labels' rows are."""
    y = [[f"B-{kind}", f"I-{kind}", "O"] for kind in range(n_kinds)]
    model = SequenceTagger(order=2, sublabels=sublabels).fit(y, y)
    outputs, scores = zip(*model.predict_nbest(y[:1], len(model.classes_) ** 3)[0], strict=True)
    ((*span, confidence),) = model.predict_entities(y[:1])[0]
    has_it = [tuple(span) in tags_to_spans(tags) for tags in outputs]
    assert confidence == pytest.approx(np.exp(scores - logsumexp(scores))[has_it].sum())


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"order": 0}, "order"),
        ({"order": 99}, "the limit is 16"),
        ({"sublabels": 1.5}, "sublabels"),
        ({"sublabels": 9999}, "more than the limit"),
        ({"sublabels": 40, "order": 3}, "Lower"),
        ({"sublabels": 2, "solver": "sdca"}, "hidden states"),
    ],
)
def test_bad_arguments(arguments, message):
    with pytest.raises(InputError, match=message):
        SequenceTagger(**arguments).fit(WORDS, TAGS)
