"""Which losses and solvers a user's structure can be trained with."""

from typing import Any

from structlearn import arguments
from structlearn.errors import InputError
from structlearn.losses import LOSSES
from structlearn.losses.base import Loss
from structlearn.solvers.plan import Plan
from structlearn.structures.custom.operations import has, is_exact, require

_BARRED = {
    "sdca": "sizes its steps for marginals between 0 and 1, which expected features need not be",
    "gis": "needs a bound on the features of every output, which a user's structure does not give",
}


def plan_for_structure(plan: Plan, structure: Any, cost: Any) -> Plan:
    whole = arguments.choice("cost", cost, ("structure", "zero_one")) == "zero_one"
    require(structure, ["features", "argmax"], "StructuredPredictor")
    able = [
        name
        for name, loss in LOSSES.items()
        if all(has(structure, operation) for operation in _needs(loss, whole))
    ]
    remedy = f"The losses that it can train are: {', '.join(able)}."
    purpose = f"loss={plan.loss.name!r}" + (f" with cost={cost!r}" if whole else "")
    require(structure, _needs(plan.loss, whole), purpose, remedy)
    if plan.uses_cost and not plan.loss.cost_aware and not whole:
        require(structure, ["cost"], f"solver {plan.solvers[0].name!r}", 'Or use cost="zero_one".')
    if plan.loss.needs_exact_inference and not is_exact(structure):
        raise InputError(f"{purpose} needs exact marginals, but the structure has exact = False")
    for name, reason in _BARRED.items():
        plan = plan.without(name, reason, "lbfgs or sgd")
    return plan


def _needs(loss: type[Loss], whole_cost: bool) -> list[str]:
    if not loss.cost_aware or whole_cost:
        return [loss.needs(whole_cost)]
    return (
        ["marginals", "cost", "marginals_with_cost"]
        if loss.smooth
        else ["cost", "argmax_with_cost"]
    )
