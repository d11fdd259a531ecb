"""Each loss against its definition, by enumerating the outputs."""

import numpy as np
import pytest
from scipy.special import logsumexp, softmax

from structlearn.losses import LOSSES
from tests.toy import STRUCTURES, all_outputs, random_objective, random_weights

DEFINITIONS = {
    "log": lambda scores, costs, gold: logsumexp(scores) - gold,
    "softmax_margin": lambda scores, costs, gold: logsumexp(scores + costs) - gold,
    "perceptron": lambda scores, costs, gold: scores.max() - gold,
    "hinge": lambda scores, costs, gold: (scores + costs).max() - gold,
    "ramp": lambda scores, costs, gold: (scores + costs).max() - scores.max(),
    "risk": lambda scores, costs, gold: softmax(scores) @ costs,
}


@pytest.mark.parametrize("scale", [0.2, 1.0, 5000.0])
@pytest.mark.parametrize("cost", ["hamming", "matrix", "whole"])
@pytest.mark.parametrize("loss", LOSSES)
@pytest.mark.parametrize("structure", STRUCTURES)
def test_value(structure, loss, cost, scale):
    with random_objective(structure(3), loss, cost=cost, max_length=3, n_examples=25) as objective:
        weights, space = scale * random_weights(objective.layout), objective.team.spaces[0]
        matrix = objective.loss.cost.matrix.reshape(-1, 8)
        for example in objective.examples:
            value = objective.evaluate(example, weights, 1.0, 0.0, space)
            assert np.isfinite(space.delta[: space.n_parts]).all()
            shape, gold, outputs = all_outputs(objective, example)
            outputs = list(outputs)
            gold_score, *scores = (
                objective.data.structure.add_parts(shape, y, space.theta, 0.0, space.spare)
                for y in (gold, *outputs)
            )
            costs = [
                (y != gold).any() if cost == "whole" else matrix[gold, y].sum() for y in outputs
            ]
            expected = DEFINITIONS[loss](np.array(scores), np.array(costs), gold_score)
            assert value == pytest.approx(expected, abs=1e-7)
