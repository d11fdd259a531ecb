"""Runs the solver that a plan and the data call for."""

import dataclasses

from structlearn._arrays import Floats, aligned_copy, aligned_zeros
from structlearn.objective.objective import Objective, Penalty
from structlearn.solvers import SOLVERS
from structlearn.solvers.base import Memory, Settings, Solver
from structlearn.solvers.checkpoint import Checkpoint
from structlearn.solvers.driver import Result, Validation, minimise
from structlearn.solvers.plan import TrainingPlan

_START_TOL, _ROUGH_TOL = 1e-2, 5e-2


def solve(
    plan: TrainingPlan,
    objective: Objective,
    start: Floats | None,
    memory: Memory | None = None,
    validate: Validation | None = None,
    checkpoint: Checkpoint | None = None,
    sizes: Floats | None = None,
    origin: Floats | None = None,
) -> tuple[Solver, Result]:
    """With a `memory`, make one pass, as part of a longer stream of examples.

    `origin` is added to the start. It does not count as a warm one.
    """
    doubt = None
    under_way = checkpoint is not None and checkpoint.stopped_in(plan.loss.name)
    if start is None and plan.loss.convex_start and not under_way:
        solver, result = _solve_convex(plan, objective, checkpoint, sizes, origin)
        if result.interrupted:
            return solver, result
        start, doubt = result.solution.weights, result.warning
    elif origin is not None:
        start = origin if start is None else aligned_copy(start + origin)
    objective.is_rough = start is None and (plan.tol or 0) >= _ROUGH_TOL
    kind = plan.solver_for(objective)
    settings = Settings(
        kind.tol_for(objective) if plan.tol is None else plan.tol,
        plan.rng,
        plan.options,
        memory or Memory(),
        sizes,
    )
    solver = kind(
        objective, aligned_zeros(objective.n_weights) if start is None else start, settings
    )
    if memory is None:
        result = minimise(solver, plan.max_iter or kind.max_iter, validate, plan.report, checkpoint)
        return solver, dataclasses.replace(result, warning=result.warning or doubt)
    return solver, dataclasses.replace(minimise(solver, 1, report=plan.report), warning=None)


def _solve_convex(
    plan: TrainingPlan,
    objective: Objective,
    checkpoint: Checkpoint | None,
    sizes: Floats | None,
    origin: Floats | None,
) -> tuple[Solver, Result]:
    """Roughly minimise the convex loss that a non-convex one starts from."""
    convex, wanted = plan.loss.convex_start, objective.loss
    penalty = Penalty(objective.l1, objective.l2)
    solvers = [solver for solver in SOLVERS.values() if solver.refusal(convex, penalty) is None]
    solvers = [solver for solver in solvers if solver.name not in plan.barred]
    objective.loss = convex(wanted.cost)
    try:
        rough = dataclasses.replace(
            plan, loss=convex, solvers=solvers, options={}, max_iter=None, tol=_START_TOL
        )
        return solve(rough, objective, None, checkpoint=checkpoint, sizes=sizes, origin=origin)
    finally:
        objective.loss = wanted
