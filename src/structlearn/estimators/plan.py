"""From the shared arguments to a loss, a penalty and a solver that work together."""

import sys
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from structlearn.errors import InputError
from structlearn.estimators import arguments
from structlearn.losses import LOSSES
from structlearn.losses.base import Loss
from structlearn.objective.objective import Penalty
from structlearn.objective.team import check_jobs
from structlearn.solvers import SOLVERS
from structlearn.solvers.base import Solver
from structlearn.solvers.driver import Entry


@dataclass(frozen=True)
class Plan:
    loss: type[Loss]
    penalty: Penalty
    solver: type[Solver]
    max_iter: int
    tol: float
    n_jobs: int | None
    rng: np.random.Generator
    report: Callable[[Entry], object] | None


def make_plan(estimator: Any, default_l2: float) -> Plan:
    loss = LOSSES[arguments.choice("loss", estimator.loss, LOSSES)]
    name = arguments.choice("solver", estimator.solver, ["auto", *SOLVERS])
    l1 = arguments.amount("l1", estimator.l1)
    automatic = isinstance(estimator.l2, str) and estimator.l2 == "auto"
    l2 = default_l2 if automatic else arguments.amount("l2", estimator.l2, ', or "auto"')

    def penalty_for(solver: type[Solver]) -> Penalty:
        return Penalty(l1, 0.0 if automatic and solver.update_rule else l2)

    refusals = {key: solver.refusal(loss, penalty_for(solver)) for key, solver in SOLVERS.items()}
    solver = SOLVERS[_choose(name, refusals, f"loss={loss.name!r}, l1={l1:g}, l2={estimator.l2!r}")]
    max_iter, tol, verbose = estimator.max_iter, estimator.tol, estimator.verbose
    return Plan(
        loss,
        penalty_for(solver),
        solver,
        solver.max_iter if max_iter is None else arguments.count("max_iter", max_iter, ", or None"),
        solver.default_tol if tol is None else arguments.amount("tol", tol, ", or None"),
        check_jobs(estimator.n_jobs),
        arguments.generator(estimator.random_state),
        verbose if callable(verbose) else _print_entry if verbose else None,
    )


def _choose(name: str, refusals: dict[str, str | None], problem: str) -> str:
    valid = [key for key, refusal in refusals.items() if refusal is None]
    if name in valid or (name == "auto" and valid):
        return valid[0] if name == "auto" else name
    if valid:
        raise InputError(
            f"solver {name!r} {refusals[name]}. For {problem}, valid solvers are: "
            f"{', '.join(valid)}"
        )
    reasons = "; ".join(f"{key} {refusal}" for key, refusal in refusals.items())
    raise InputError(f"no solver takes {problem}: {reasons}")


def _print_entry(entry: Entry) -> None:
    print("  ".join(f"{key} {value:.7g}" for key, value in entry.items()), file=sys.stderr)
