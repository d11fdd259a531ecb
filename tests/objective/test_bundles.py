"""Bundles of chains must give what the chains give one at a time."""

import itertools

import numpy as np
import pytest

from structlearn import SequenceTagger
from structlearn._kernels.products import add_product
from structlearn.objective import bundles
from structlearn.structures import Chain
from tests.toy import random_objective, random_weights, tagged_words


@pytest.fixture(autouse=True)
def _bundle_even_small_problems(monkeypatch):
    monkeypatch.setattr(bundles, "_WORTH_BUNDLING", 0)


def both_ways(objective, weights):
    """The value and gradient of the whole, of its bundles, and of single examples."""
    single, whole, bundled = np.empty((3, len(weights)))
    space = objective.team.spaces[0]
    values = [
        objective.losses_and_gradient(weights, whole),
        objective._bundled.losses_and_gradient(weights, bundled),
        objective.sum_losses(objective.examples, space, weights, single),
    ]
    return np.column_stack((values, [whole, bundled, single]))


@pytest.mark.parametrize("loss", ["log", "softmax_margin", "risk"])
@pytest.mark.parametrize("chain", [Chain(2), Chain(19), Chain(70)], ids=lambda own: own.n_labels)
def test_the_sum_is_the_same(chain, loss):
    with random_objective(chain, loss, cost="matrix", n_examples=300) as objective:
        objective.sample_weight[:] = np.repeat([2.0, 0.0, 0.5], 100)
        whole, bundled, single = both_ways(objective, random_weights(objective.layout))
    np.testing.assert_array_equal(whole, bundled)
    np.testing.assert_allclose(whole, single, rtol=1e-9, atol=1e-6 if loss == "risk" else 1e-9)


@pytest.mark.parametrize("loss", ["log", "risk"])
def test_extreme_scores_are_left_to_single_chains(loss):
    with random_objective(Chain(5), loss, n_examples=300) as objective:
        objective.sample_weight[:] = 1
        whole, bundled, single = both_ways(objective, 5000 * random_weights(objective.layout))
    assert np.isnan(bundled[0])
    assert np.isfinite(whole).all()
    np.testing.assert_array_equal(whole, single)


def test_a_long_chain_is_not_bundled():
    with random_objective(Chain(5), "log", n_examples=3, max_length=900) as objective:
        objective.sample_weight[:] = 1
        assert objective._bundled is None


def test_with_constraints_unknown_labels_and_empty_sequences(monkeypatch):
    X, y = tagged_words(200, n_labels=4)
    y = [[None if at % 3 == 1 else label for at, label in enumerate(own)] for own in y]
    X, y = [[], *X[:99], [], *X[99:], []], [[], *y[:99], [], *y[99:], []]
    first, second, *_ = sorted({label for own in y for label in own} - {None})
    kept = [i for i, own in enumerate(y) if (first, second) not in itertools.pairwise(own)]
    X, y = [X[i] for i in kept], [y[i] for i in kept]
    tagger = SequenceTagger(solver="lbfgs", constraints=[(first, second)], l2=1.0)
    bundled = [step["objective"] for step in tagger.fit(X, y).history_]
    monkeypatch.setattr(bundles, "_WORTH_BUNDLING", np.inf)
    single = [step["objective"] for step in tagger.fit(X, y).history_]
    assert bundled != single
    np.testing.assert_allclose(bundled[:10], single[:10], rtol=1e-9)


@pytest.mark.parametrize(("n_rows", "depth", "width"), [(1, 1, 8), (8, 64, 16), (21, 150, 24)])
def test_products(n_rows, depth, width):
    rng = np.random.default_rng(0)
    left, right = rng.normal(size=(n_rows, depth)), rng.normal(size=(depth, width))
    chosen, target = rng.permutation(n_rows)[: n_rows // 2 + 1], np.ones((n_rows, width))
    expected = 1 + 2 * left @ right
    every = (n_rows, np.zeros(0, np.int32))
    add_product(left.ravel(), (depth, 1), every, right.ravel(), width, 2.0, target.ravel())
    np.testing.assert_allclose(target, expected, atol=1e-12)

    some = (len(chosen), chosen.astype(np.int32))
    add_product(left.T.ravel(), (1, n_rows), some, right.ravel(), width, -2.0, target.ravel())
    expected[chosen] = 1
    np.testing.assert_allclose(target, expected, atol=1e-12)


@pytest.mark.parametrize("binary", [True, False])
@pytest.mark.parametrize("n_labels", [1, 2, 26, 45])
def test_dense_rows_that_are_mostly_zeros(n_labels, binary, monkeypatch):
    rng = np.random.default_rng(0)
    X = [(rng.random((6, 20)) < 0.2) * (1.0 if binary else rng.normal(size=20)) for _ in range(90)]
    y = rng.integers(n_labels, size=(90, 6)).tolist()
    tagger = SequenceTagger(solver="lbfgs", l2=1.0)
    bundled = tagger.fit(X, y).objective_, tagger.predict_proba(X[:3])
    monkeypatch.setattr(bundles, "_WORTH_BUNDLING", np.inf)
    assert bundled[0] == pytest.approx(tagger.fit(X, y).objective_, rel=1e-7)
    np.testing.assert_allclose(bundled[1], tagger.predict_proba(X[:3]), atol=1e-6)
