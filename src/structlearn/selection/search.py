"""Which parameters an estimator has to tune, and in what order to try their values."""

import functools
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from sklearn.base import clone

from structlearn.errors import InputError
from structlearn.selection import ladders
from structlearn.selection.ladders import Ladder
from structlearn.selection.trials import Trials
from structlearn.solvers.plan import TrainingPlan
from structlearn.training.preparing import plan_of

# Held-out scores settle long before the objective does.
_SMOOTH_TOL = 1e-3
# A hinge's objective nears 0 as the penalty weakens, and its relative gap then closes very slowly.
_KINKED_TOL, _KINKED_MAX_ITER = 1e-2, 200


@dataclass(frozen=True)
class Search:
    estimator: Any
    on_path: Any
    """The estimator as it is set for the many fits that are thrown away."""
    explore: Callable[[Trials], None]


def plan_search(estimator: Any, l1: Any = "auto", l2: Any = "auto") -> Search:
    """Checks all arguments, with no data."""
    l1s, l2s = ladders.given_ladder("l1", l1), ladders.given_ladder("l2", l2)
    if knob := _other_knob(estimator):
        if any(given and any(given.values) for given in (l1s, l2s)):
            raise InputError(
                f"this model takes no penalty, so leave out l1 and l2: tuning picks its {knob[0]}"
            )
        on_path = copy_with(estimator, warm_start=False, verbose=False)
        return Search(estimator, on_path, lambda trials: trials.walk(*knob))

    # Zero is the only value that a solver can refuse while it takes others.
    plans = [
        plan_of(copy_with(estimator, l1=first, l2=second))
        for first in (l1s.values if l1s else [0.0])
        for second in (l2s.values if l2s else [1.0])
    ]
    on_path = _for_path(estimator, plans[0])
    if l1s is None and _takes_l1(estimator):
        return Search(estimator, on_path, functools.partial(_by_turns, l2s))
    values = l1s.values if l1s else (0.0,)
    return Search(estimator, on_path, functools.partial(_for_each_l1, values, l2s))


def _for_path(estimator: Any, plan: TrainingPlan) -> Any:
    tol, max_iter = plan.tol, plan.max_iter
    if tol is None:
        tol = max(plan.solvers[0].default_tol, _SMOOTH_TOL if plan.loss.smooth else _KINKED_TOL)
        if max_iter is None and not plan.loss.smooth:
            max_iter = _KINKED_MAX_ITER
    # A non-convex loss finds its own start, and would stay in the last penalty's valley.
    return copy_with(
        estimator,
        warm_start=plan.loss.convex,
        tol=tol,
        max_iter=max_iter,
        verbose=False,
        calibrate=False,
    )


def _other_knob(estimator: Any) -> tuple[str, Ladder] | None:
    """What stands in for the penalty in a model that has none."""
    params = estimator.get_params(deep=False)
    if "alpha" in params:
        return "alpha", ladders.PENALTY
    if "min_samples_leaf" in params:
        return "min_samples_leaf", ladders.LEAF_SIZE
    return ("max_iter", ladders.EPOCHS) if plan_of(estimator).update_rule else None


def _for_each_l1(l1s: tuple[float, ...], l2s: Ladder | None, trials: Trials) -> None:
    for l1 in l1s:
        trials.walk("l2", l2s or ladders.PENALTY, l1=l1)
    if l2s is None and 0 in l1s:
        trials.try_default_penalty()


def _by_turns(l2s: Ladder | None, trials: Trials) -> None:
    """l2 alone, then l1, then l2 again if l1 helped: a fraction of the cost of the whole grid."""
    trials.walk("l2", l2s or ladders.PENALTY, l1=0.0)
    if trials.best_score == 1:
        return
    # The best l2 alone leaves no room for a second penalty.
    l2 = trials.best["l2"] if l2s else float(f"{trials.best['l2'] / 10:g}")
    trials.walk("l1", ladders.SPARSITY, l2=l2)
    if trials.best["l1"]:
        trials.walk("l2", l2s or ladders.PENALTY, l1=trials.best["l1"])
    if l2s is None:
        trials.try_default_penalty()


def _takes_l1(estimator: Any) -> bool:
    try:
        plan_of(copy_with(estimator, l1=1.0, l2=1.0))
    except InputError:
        return False
    return True


def copy_with(estimator: Any, **params: Any) -> Any:
    """A copy, with those of the parameters that it has."""
    known = estimator.get_params(deep=False)
    return clone(estimator).set_params(**{k: v for k, v in params.items() if k in known})
