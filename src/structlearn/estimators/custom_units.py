"""Units for a user's joint features, by the rules for columns. They have no origin to move."""

import numpy as np

from structlearn._arrays import Floats
from structlearn.solvers.plan import Plan
from structlearn.structures.custom.columns import Vector
from structlearn.structures.custom.examples import Examples

_LARGEST_FOR_MARGINS, _HOPELESS = 10.0, 100.0
"""Beside a larger feature the solvers of the hinge are slow, and beside the second they fail."""


def rescale(examples: Examples, plan: Plan) -> None:
    """Divide each feature that is too large for the solver. Only gold outputs are known yet."""
    gold = [examples.outputs[example.gold].features for example in examples.items]
    examples.columns.divisors = divisors_for(gold, plan)
    for output in examples.outputs.values():
        output.features = examples.columns.divided(output.features)


def divisors_for(features: list[Vector], plan: Plan) -> Floats:
    """Empty if none is too large."""
    is_rule = plan.solvers[0].units == "standard"
    if plan.solvers[0].units == "given" or (plan.loss.smooth and not is_rule):
        return np.zeros(0)
    columns, values = map(np.concatenate, zip(*features, strict=True))
    sizes = np.sqrt(np.bincount(columns, values**2) / np.maximum(np.bincount(columns), 1))
    # Whole numbers count an output's parts, whose scores must stay comparable.
    is_measure = np.bincount(columns, values % 1 != 0) > 0
    limit = _LARGEST_FOR_MARGINS if plan.default_penalty else _HOPELESS
    if not (sizes > np.where(is_measure, limit, _HOPELESS)).any():
        return np.zeros(0)
    return np.maximum(sizes / (1.0 if is_rule else _LARGEST_FOR_MARGINS), 1.0)
