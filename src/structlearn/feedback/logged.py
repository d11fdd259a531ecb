"""Learning from a log of outputs, the chances that they had, and what they cost."""

import dataclasses
import warnings
from typing import Any

import numpy as np
from sklearn.exceptions import ConvergenceWarning

from structlearn import arguments
from structlearn._arrays import Floats, aligned_zeros
from structlearn.errors import InputError
from structlearn.estimators.access import read_labelled
from structlearn.feedback.custom_policy import policy_for
from structlearn.feedback.standard import columns_of
from structlearn.limits import MAX_VALUE
from structlearn.losses.contrast import LogLoss
from structlearn.losses.cost import Cost
from structlearn.objective.logged import Log, LoggedObjective
from structlearn.objective.objective import TrainingSet
from structlearn.solvers.base import Settings
from structlearn.solvers.driver import minimise
from structlearn.solvers.lbfgs import Lbfgs
from structlearn.training.units import Units

_FEW_RECORDS = 10


def learn_from_log(
    estimator: Any,
    X: Any,
    y: Any,
    *,
    cost: Any,
    propensity: Any = None,
    log_propensity: Any = None,
    caution: float = 0.3,
) -> Any:
    """A copy of the estimator, trained to lower the cost that the log says it would have had.

    That cost is estimated by self-normalised importance weighting. Costs are first scaled to a
    standard deviation of 1, so their unit does not matter.

    Parameters
    ----------
    estimator : an estimator with ``loss="log"`` whose structure can sample
        If it is fitted, training starts from its weights, and its ``l1`` and ``l2`` penalise the
        move away from them. Give the model that made the log, if you have it.
    X, y : the inputs, and the outputs that were shown for them
    cost : array
        What each output cost. Lower is better.
    propensity, log_propensity : array
        The chance that each output had of being shown, or its logarithm. Give one of them.
    caution : float, default=0.3
        The weight of the divergence from the model that made the log. Without it, the best model
        is one that stakes everything on a few lucky records.

    Notes
    -----
    For n records it minimises ``n * R - caution * sum(log p(shown))`` plus the penalties, where
    ``l2="auto"`` is 1. R is the mean of the scaled costs, each weighted by ``p(shown) /
    propensity``. It is a ratio of two sums, so the solver is L-BFGS, and the others are refused.

    An output that the model could not have shown, because of its `constraints`, `max_length` or
    `projective`, is an error.
    """
    policy = policy_for(estimator, None)
    plan = policy.plan
    if Lbfgs not in plan.solvers:
        raise InputError(
            f"solver {estimator.solver!r} cannot learn from a log, whose objective is a ratio of "
            "two sums over all the records. Use lbfgs."
        )
    data = read_labelled(policy.estimator, X, y)
    log = _checked_log(len(data.inputs), cost, propensity, log_propensity, caution)
    policy.task.check_shown(policy.model, data.outputs)
    (rows, shown), model = policy.record(data), policy.model
    assert model is not None
    units = Units(model, columns_of(rows), dataclasses.replace(plan, solvers=[Lbfgs]))
    training = TrainingSet(units.applied(rows), shown, np.ones(len(log.costs)))
    first, problem = units.for_solver(model.weights), (training, LogLoss(Cost(None)), plan.penalty)
    with LoggedObjective(
        log, first, model.structure, model.layout, *problem, plan.n_jobs
    ) as objective:
        start = aligned_zeros(objective.n_weights)
        if len(barred := np.flatnonzero(~np.isfinite(objective.log_probabilities(start)))):
            raise InputError(
                f"the constraints bar y[{barred[0]}], so the model cannot have shown it. Leave "
                "that record out, or the constraints."
            )
        settings = Settings(Lbfgs.default_tol if plan.tol is None else plan.tol, plan.rng, {})
        solver = Lbfgs(objective, start, settings)
        result = minimise(solver, plan.max_iter or Lbfgs.max_iter, report=plan.report)
        if result.interrupted:
            raise KeyboardInterrupt
        _warn_of_thin_support(objective.shares(result.solution.weights))
    if result.warning:
        warnings.warn(result.warning, ConvergenceWarning, stacklevel=2)
    fitted = policy.fitted(model.weights + units.for_original(result.solution).weights)
    fitted.objective_, fitted.history_ = result.objective, result.history
    fitted.n_iter_, fitted.solver_, fitted.l2_ = len(result.history), solver.name, plan.penalty.l2
    return fitted


def _checked_log(n: int, cost: Any, propensity: Any, log_propensity: Any, caution: Any) -> Log:
    if (propensity is None) == (log_propensity is None):
        raise InputError("give either propensity or log_propensity")
    if propensity is None:
        logs = _column(
            "log_propensity", log_propensity, n, -MAX_VALUE, 1e-9, "finite and at most 0"
        )
    else:
        rule = "above 0 and at most 1. For very small ones, give log_propensity"
        logs = np.log(_column("propensity", propensity, n, 5e-324, 1 + 1e-9, rule))
    costs = _column("cost", cost, n, -MAX_VALUE, MAX_VALUE, "finite")
    if not np.ptp(costs):
        raise InputError(f"there is nothing to learn from: every cost is {costs[0]:g}")
    costs = (costs - costs.min()) / np.ptp(costs)  # Or the squares of tiny costs would vanish.
    return Log(logs, costs / costs.std(), arguments.amount("caution", caution))


def _column(name: str, given: Any, n: int, least: float, most: float, rule: str) -> Floats:
    try:
        values = np.array(given, np.float64)
    except (TypeError, ValueError):
        raise InputError(f"{name} must hold one number for each example") from None
    if values.shape != (n,):
        raise InputError(f"X has {n} examples, but {name} has shape {values.shape}")
    if len(wrong := np.flatnonzero(~((values >= least) & (values <= most)))):
        raise InputError(f"{name}[{wrong[0]}] is {values[wrong[0]]}; it must be {rule}")
    return values


def _warn_of_thin_support(shares: Floats) -> None:
    effective = 1 / (shares @ shares)
    if effective < min(_FEW_RECORDS, len(shares) / 10):
        warnings.warn(
            f"The estimate rests on about {effective:.0f} of {len(shares):,} records, so the model "
            "may be poor. Raise l2 or caution, or start from the model that made the log.",
            stacklevel=3,
        )
