"""Units for a user's joint features, by the rules for columns. They have no origin to move."""

import numpy as np

from structlearn.estimators.plan import Plan
from structlearn.structures.custom.examples import Examples

_LARGEST_FOR_MARGINS, _HOPELESS = 10.0, 100.0
"""Beside a larger feature the solvers of the hinge are slow, and beside the second they fail."""


def rescale(examples: Examples, plan: Plan) -> None:
    """Divide each feature that is too large for the solver. Only gold outputs are known yet."""
    is_rule = plan.solvers[0].units == "standard"
    if plan.solvers[0].units == "given" or (plan.loss.smooth and not is_rule):
        return
    gold = [examples.outputs[example.gold].features for example in examples.items]
    columns, values = map(np.concatenate, zip(*gold, strict=True))
    counts = np.bincount(columns)
    sizes = np.sqrt(np.bincount(columns, values**2) / np.maximum(counts, 1))
    # Whole numbers count an output's parts, whose scores must stay comparable.
    is_measure = np.bincount(columns, values % 1 != 0) > 0
    limit = _LARGEST_FOR_MARGINS if plan.default_penalty else _HOPELESS
    if not (sizes > np.where(is_measure, limit, _HOPELESS)).any():
        return
    target = 1.0 if is_rule else _LARGEST_FOR_MARGINS
    examples.columns.divisors = np.maximum(sizes / target, 1.0)
    for output in examples.outputs.values():
        output.features = examples.columns.divided(output.features)
