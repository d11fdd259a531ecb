"""Dual ascent under weak penalties, on several threads, and with packed duals."""

import numpy as np
import pytest

from structlearn import DependencyParser, SequenceTagger
from structlearn.objective import team
from structlearn.solvers import marginal_duals, relay
from tests.toy import tagged_words
from tests.toy_trees import clauses


@pytest.fixture
def threads_on_small_data(monkeypatch):
    monkeypatch.setattr(team, "_OPERATIONS_PER_THREAD", 1)
    monkeypatch.setattr(relay, "_FEWEST_OPERATIONS", 1)
    monkeypatch.setattr(relay, "_FEWEST_EXAMPLES", 1)


@pytest.mark.parametrize(("l1", "l2"), [(0, 0.01), (0.1, 0.1), (0.5, 0.00005), (0.5, 0)])
def test_it_reaches_the_optimum_that_lbfgs_finds(l1, l2):
    X, y = tagged_words(300)
    dual, other = (
        SequenceTagger(solver=name, l1=l1, l2=l2, tol=tol).fit(X, y)
        for name, tol in (("sdca", None), ("lbfgs", 1e-6))
    )
    assert dual.objective_ == pytest.approx(other.objective_, rel=2e-3)


def test_threads_change_no_weight(threads_on_small_data):
    X, y = tagged_words(300)
    alone, *others = (SequenceTagger(solver="sdca", n_jobs=n).fit(X, y) for n in (1, 2, 3))
    for other in others:
        np.testing.assert_array_equal(other._model.weights, alone._model.weights)


def test_packed_duals_are_repeatable_and_as_good(threads_on_small_data, monkeypatch):
    X, y = clauses(200)
    whole = DependencyParser(solver="sdca", tol=1e-4).fit(X, y)
    monkeypatch.setattr(
        marginal_duals, "dual_sizes", lambda objective: objective.data.linear_map.sizes - 16
    )
    alone, threaded = (DependencyParser(solver="sdca", n_jobs=n).fit(X, y) for n in (1, 2))
    np.testing.assert_array_equal(threaded._model.weights, alone._model.weights)
    assert whole.objective_ < alone.objective_ < 1.15 * whole.objective_
