import itertools

import numpy as np
import pytest
from scipy.special import logsumexp

from structlearn import Graph, GraphLabeler, SequenceTagger
from structlearn._arrays import aligned_zeros
from structlearn.losses.cost import Cost
from structlearn.metrics import TaggingScorer
from structlearn.structures import Chain
from tests.toy import all_outputs, random_objective, random_weights, tagged_words

X, Y = tagged_words(120, noise=0)
TEST = tagged_words(seed=1, noise=0)
_RNG = np.random.default_rng(0)
HIDDEN = [[None if _RNG.random() < 0.5 else label for label in labels] for labels in Y]


@pytest.mark.parametrize("loss", ["log", "softmax_margin", "perceptron", "hinge", "ramp", "risk"])
def test_each_loss_is_its_formula_and_has_that_gradient(loss):
    rng = np.random.default_rng(0)
    possible = np.vstack((np.eye(3), [[1, 1, 1], [1, 0, 1]])).astype(bool)
    matrix = (1 - np.eye(3)) * rng.uniform(0.5, 2, (3, 3))
    costs = np.array([matrix[members].min(axis=0) for members in possible])
    with random_objective(Chain(3), loss, max_length=4) as objective:
        objective.gold = rng.integers(5, size=len(objective.gold), dtype=np.int32)
        objective.loss.cost = Cost(matrix, possible)
        weights, direction = (random_weights(objective.layout, seed) for seed in (0, 1))
        space, chain = objective.data.workspace(), objective.data.structure
        for example in objective.examples:
            value = objective.evaluate(example, weights, 1.0, 0.0, space)
            shape, gold, outputs = all_outputs(objective, example)
            outputs, theta = np.array(list(outputs)), space.theta[: space.n_parts]
            scores = np.array([chain.add_parts(shape, own, theta, 0.0, theta) for own in outputs])
            cost, agreeing = costs[gold, outputs].sum(1), scores[possible[gold, outputs].all(1)]
            expected = {
                "log": logsumexp(scores) - logsumexp(agreeing),
                "softmax_margin": logsumexp(scores + cost) - logsumexp(agreeing),
                "perceptron": scores.max() - agreeing.max(),
                "hinge": (scores + cost).max() - agreeing.max(),
                "ramp": (scores + cost).max() - scores.max(),
                "risk": cost @ np.exp(scores - logsumexp(scores)),
            }
            assert value == pytest.approx(expected[loss], abs=1e-6)
        gradient = aligned_zeros(len(weights))
        objective.value_and_gradient(weights, gradient)
        up, down = (objective.value(weights + step * direction) for step in (1e-6, -1e-6))
    assert gradient @ direction == pytest.approx((up - down) / 2e-6, rel=1e-4)


@pytest.mark.parametrize("loss", ["log", "softmax_margin", "perceptron", "hinge", "ramp", "risk"])
def test_half_of_the_labels_suffice(loss):
    assert SequenceTagger(loss).fit(X, HIDDEN).score(*TEST) > 0.95


def test_sets_alone_teach_the_labels():
    rng = np.random.default_rng(0)
    sets = [[{label, f"L{rng.integers(4)}"} for label in labels] for labels in Y]
    tagger = SequenceTagger().fit(X, sets)
    assert tagger.score(*TEST) > 0.95
    assert tagger.classes_.tolist() == sorted(set(itertools.chain(*Y)))


def test_unknown_labels_do_not_count_in_scores():
    tagger = SequenceTagger().fit(X, Y, X_val=X, y_val=HIDDEN)
    assert tagger.history_[-1]["validation"] == 1
    x = ["w0_0", "w0_1", "w0_2", "w0_3"]
    assert tagger.score([x], [[None, {"L1", "L2"}, "L2", "unseen"]]) == pytest.approx(2 / 3)


def test_scorers_count_known_tokens_and_refuse_to_count_spans():
    X, y = [["a", "b", "c"]], [["B-A", "O", "O"]]
    tagger, partial = SequenceTagger().fit(X, y), [[{"B-A", "O"}, None, "B-A"]]
    assert TaggingScorer("accuracy")(tagger, X, partial) == 0.5
    with pytest.raises(ValueError, match="f1 needs every label"):
        TaggingScorer()(tagger, X, partial)
    with pytest.raises(ValueError, match="needs whole outputs"):
        tagger.log_probability(X, partial)


def test_a_graph_learns_from_some_of_its_nodes():
    labels = np.arange(30) // 10
    graph = Graph(np.eye(3)[labels], [[node, node + 1] for node in range(29)])
    some = [label if node % 4 == 0 else None for node, label in enumerate(labels.tolist())]
    assert GraphLabeler("log").fit([graph], [some]).score([graph], [labels]) > 0.9


@pytest.mark.parametrize(
    ("arguments", "y", "message"),
    [
        ({"solver": "sdca"}, ["A", None], "needs a convex loss"),
        ({"loss": "hinge", "solver": "frank_wolfe"}, ["A", None], "needs a convex loss"),
        ({"loss": "hinge", "cost": "zero_one"}, ["A", None], "needs whole outputs"),
        ({}, [None, None], "y has no label"),
        ({}, ["A", {"B", 0.5}], "example 0, token 1: a label must be"),
    ],
)
def test_what_cannot_work_is_refused(arguments, y, message):
    with pytest.raises(ValueError, match=message):
        SequenceTagger(**arguments).fit([["a", "b"]], [y])
