"""From the shared arguments to a loss, a penalty and solvers that work together."""

import dataclasses
import sys
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from structlearn import arguments
from structlearn.errors import InputError
from structlearn.losses.base import Loss
from structlearn.objective.objective import Objective, Penalty
from structlearn.objective.team import check_jobs
from structlearn.solvers import SOLVERS
from structlearn.solvers.base import Solver
from structlearn.solvers.driver import Entry
from structlearn.solvers.dual import DualSolver
from structlearn.solvers.online import OnlineSolver
from structlearn.solvers.update_rule import MarginRule

_CHECKS: dict[type, Callable[[str, Any], Any]] = {bool: arguments.flag, int: arguments.count}


@dataclass(frozen=True)
class TrainingPlan:
    loss: type[Loss]
    penalty: Penalty
    solvers: list[type[Solver]]
    """The one that was named, or those among which the data will decide."""
    options: dict[str, Any]
    max_iter: int | None
    tol: float | None
    n_jobs: int | None
    rng: np.random.Generator
    report: Callable[[Entry], object] | None
    automatic_l2: bool
    incremental: bool
    """For one pass over further examples."""
    barred: tuple[str, ...] = ()
    """Solvers that the structure cannot take, also for a non-convex loss's convex start."""

    @property
    def default_penalty(self) -> bool:
        return self.automatic_l2 and not self.penalty.l1

    @property
    def update_rule(self) -> bool:
        return self.solvers[0].update_rule

    @property
    def uses_cost(self) -> bool:
        return self.loss.cost_aware or issubclass(self.solvers[0], MarginRule)

    def with_default_l2(self, l2: float) -> "TrainingPlan":
        """What "auto" stands for depends on the features, so it is known only later."""
        if not self.automatic_l2 or self.update_rule:
            return self
        return dataclasses.replace(self, penalty=Penalty(self.penalty.l1, l2))

    def without(
        self, name: str, reason: str, instead: str = "cutting_plane or sgd"
    ) -> "TrainingPlan":
        """For a structure that one solver cannot take."""
        solvers = [solver for solver in self.solvers if solver.name != name]
        if not solvers:
            raise InputError(f"solver {name!r} {reason}. Use {instead}.")
        return dataclasses.replace(self, solvers=solvers, barred=(*self.barred, name))

    def for_partial_labels(self, whole_cost: bool, what: str = "unknown labels") -> "TrainingPlan":
        if whole_cost and self.uses_cost:
            raise InputError('cost="zero_one" needs whole outputs, but some labels are unknown')
        plan, instead = self, "lbfgs or sgd" if self.loss.smooth else "sgd or an update rule"
        for name in (name for name, solver in SOLVERS.items() if solver.needs_convexity):
            plan = plan.without(name, f"needs a convex loss, which {what} do not give", instead)
        return plan

    def in_parts(self, *, on_cluster: bool) -> "TrainingPlan":
        """Without the solvers that cannot work on a corpus in parts."""
        unable = OnlineSolver if on_cluster else DualSolver
        if solvers := [solver for solver in self.solvers if not issubclass(solver, unable)]:
            barred = (name for name, solver in SOLVERS.items() if issubclass(solver, unable))
            return dataclasses.replace(self, solvers=solvers, barred=(*self.barred, *barred))
        if issubclass(self.solvers[0], DualSolver):
            reason = "is dual: it keeps a state for each example, so the corpus must be in memory"
        else:
            reason = "is online: it updates after each example, which a cluster cannot share out"
        able = "lbfgs for smooth losses, and cutting_plane for the hinge with l2 alone"
        raise InputError(
            f"solver {self.solvers[0].name!r} {reason}. "
            + (
                f"A cluster takes {able}."
                if on_cluster
                else 'Use "auto", or a batch solver or sgd.'
            )
        )

    def solver_for(self, objective: Objective) -> type[Solver]:
        return next((solver for solver in self.solvers if solver.suits(objective)), self.solvers[0])


def make_plan(estimator: Any, loss: type[Loss], *, incremental: bool = False) -> TrainingPlan:
    name = arguments.choice("solver", estimator.solver, ["auto", *SOLVERS])
    l1 = arguments.amount("l1", estimator.l1)
    automatic = isinstance(estimator.l2, str) and estimator.l2 == "auto"
    l2 = 1.0 if automatic else arguments.amount("l2", estimator.l2, ', or "auto"')

    def penalty_for(solver: type[Solver]) -> Penalty:
        return Penalty(l1, 0.0 if automatic and solver.update_rule else l2)

    def refusal(solver: type[Solver]) -> str | None:
        unable = (
            "cannot go on with new examples" if incremental and not solver.incremental else None
        )
        return solver.refusal(loss, penalty_for(solver)) or unable

    refusals = {key: refusal(solver) for key, solver in SOLVERS.items()}
    solvers = _choose(name, refusals, f"loss={loss.name!r}, l1={l1:g}, l2={estimator.l2!r}")
    options = _options(estimator.solver_options, solvers)
    max_iter, tol = estimator.max_iter, estimator.tol
    return TrainingPlan(
        loss,
        penalty_for(solvers[0]),
        solvers[:1] if options else solvers,
        options,
        None if max_iter is None else arguments.count("max_iter", max_iter, ", or None"),
        None if tol is None else arguments.amount("tol", tol, ", or None"),
        check_jobs(estimator.n_jobs),
        arguments.generator(estimator.random_state),
        reporter(estimator.verbose),
        automatic,
        incremental,
    )


def _choose(name: str, refusals: dict[str, str | None], problem: str) -> list[type[Solver]]:
    valid = [key for key, refusal in refusals.items() if refusal is None]
    if name in valid or (name == "auto" and valid):
        solvers = [SOLVERS[key] for key in valid if name in (key, "auto")]
        # Update rules minimise something else, so the data must not choose between the two kinds.
        return [solver for solver in solvers if solver.update_rule == solvers[0].update_rule]
    if valid:
        raise InputError(
            f"solver {name!r} {refusals[name]}. For {problem}, valid solvers are: "
            f"{', '.join(valid)}"
        )
    by_reason: dict[str | None, list[str]] = {}
    for key, refusal in refusals.items():
        by_reason.setdefault(refusal, []).append(key)
    reasons = "; ".join(f"{', '.join(keys)}: {refusal}" for refusal, keys in by_reason.items())
    raise InputError(f"no solver takes {problem}. {reasons}")


def _options(given: Any, solvers: list[type[Solver]]) -> dict[str, Any]:
    if given is None:
        return {}
    solver = solvers[0]
    if not isinstance(given, Mapping) or not given.keys() <= solver.options.keys():
        valid = ", ".join(solver.options) or "none; name the solver that you mean"
        raise InputError(
            f"solver_options is {given!r}, but the options of {solver.name} are: {valid}"
        )
    options: dict[str, Any] = {}
    for key, value in given.items():
        if value is None and solver.options[key] is None:
            continue
        options[key] = _CHECKS.get(type(solver.options[key]), arguments.positive)(
            f"the option {key}", value
        )
    return options


def reporter(verbose: Any) -> Callable[[Entry], object] | None:
    return verbose if callable(verbose) else _print_entry if verbose else None


def _print_entry(entry: Entry) -> None:
    print("  ".join(f"{key} {value:.7g}" for key, value in entry.items()), file=sys.stderr)
