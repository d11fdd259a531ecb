"""Baum-Welch's quick expectation step, against the gradient of the chain's own kernels."""

import numpy as np
import pytest

from structlearn.data.inputs import Sequences
from structlearn.generative.hmm.estimates import Tables
from structlearn.generative.hmm.expectation import Expectation, joint_objective
from structlearn.generative.hmm.tokens import read_emissions
from structlearn.objective.objective import TrainingSet
from structlearn.structures.chain import BOUNDARIES, TRANSITIONS, Chain
from structlearn.tasks.base import WeightChoice
from structlearn.training.tables import new_model

TOKENS = {
    "measurements": lambda rng, n: rng.normal(size=(n, 2)),
    "symbols": lambda rng, n: rng.integers(5, size=n),
    "words": lambda rng, n: rng.choice(["walked", "talked", "Ann", "a"], n).tolist(),
}


def both_ways(kind, lengths, n_states, alter):
    rng, gold = np.random.default_rng(0), np.full(sum(lengths), -1, np.int32)
    inputs = Sequences([TOKENS[kind](rng, n) for n in lengths])
    emissions = read_emissions("auto", "auto", inputs, gold, np.ones(len(gold)))
    choice, rows = WeightChoice((TRANSITIONS, BOUNDARIES)), emissions.rows
    model = new_model(choice, Chain(n_states), emissions.encoder, list(range(n_states)), rows)
    weights = Tables(*(rng.normal(size=own.shape) - 3 for own in Tables.of(model, model.weights)))
    alter(weights)
    with joint_objective(model, TrainingSet(rows, gold, np.ones(len(lengths))), 1) as objective:
        expect = Expectation(model, objective, emissions)
        quick, expect._quick = expect._quick(weights), None
        return quick, expect(weights)


def never_forgets(weights):
    weights.transitions[np.tril_indices(len(weights.transitions), -1)] = -1e5
    weights.emissions[:] /= 100


@pytest.mark.parametrize("kind", TOKENS)
@pytest.mark.parametrize("lengths", [[1], [5], [64], [999], [3, 0, 1, 40, 1, 300, 0]], ids=str)
@pytest.mark.parametrize(("n_states", "alter"), [(1, id), (2, id), (9, id), (3, never_forgets)])
def test_stretches_give_the_chains_likelihood_and_counts(kind, lengths, n_states, alter):
    quick, expected = both_ways(kind, lengths, n_states, alter)
    assert quick[0] == pytest.approx(expected[0], rel=1e-12)
    for found, counts in zip(quick[1], expected[1], strict=True):
        np.testing.assert_allclose(found, counts, atol=1e-9)


def test_extreme_scores_are_left_to_the_chain():
    def must_alternate_but_cannot(weights):
        np.fill_diagonal(weights.transitions, -1e5)
        weights.emissions[:, 0] = -1000

    quick, (likelihood, _) = both_ways("symbols", [40], 2, must_alternate_but_cannot)
    assert quick is None
    assert -21_000 < likelihood < -20_000
