"""A further loss must need only its class and its registration."""

import numpy as np
import pytest

from structlearn._arrays import Ints
from structlearn._kernels.compiling import kernel
from structlearn._kernels.rows import add_scaled
from structlearn.losses import LOSSES
from structlearn.losses.base import Loss
from structlearn.objective import bundles
from structlearn.objective.objective import Penalty
from structlearn.solvers import SOLVERS
from structlearn.structures import Chain
from structlearn.structures.base import Structure
from structlearn.structures.workspace import Workspace
from tests.toy import random_objective, random_weights


class SquaredLog(Loss):
    """Smooth and convex like the log loss, but with another dual, and not a sum over chains."""

    name = "squared_log"
    smooth = True
    cost_aware = False

    @kernel
    def evaluate(self, structure: Structure, shape: Ints, gold: Ints, space: Workspace) -> float:
        theta, delta = space.theta[: space.n_parts], space.delta[: space.n_parts]
        space.flat = False
        value = structure.marginals(shape, theta, delta, space.work)
        value -= structure.add_parts(shape, gold, theta, -1.0, delta)
        add_scaled(delta, 2 * value - 1, delta)
        return value * value


class Kinked(Loss):
    smooth = False


def test_its_examples_are_not_bundled(monkeypatch):
    monkeypatch.setitem(LOSSES, SquaredLog.name, SquaredLog)
    monkeypatch.setattr(bundles, "_WORTH_BUNDLING", 0)
    with random_objective(Chain(5), SquaredLog.name, n_examples=300) as objective:
        objective.sample_weight[:] = 1
        weights = random_weights(objective.layout)
        value = objective.value_and_gradient(weights, np.empty_like(weights))
        assert value == pytest.approx(objective.value(weights))


@pytest.mark.parametrize(("loss", "able"), [(SquaredLog, ["lbfgs", "sgd"]), (Kinked, ["sgd"])])
def test_solvers_that_are_derived_for_other_losses_refuse_it(loss, able):
    assert [name for name, kind in SOLVERS.items() if not kind.refusal(loss, Penalty(l2=1))] == able
