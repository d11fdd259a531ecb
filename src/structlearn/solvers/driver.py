"""Runs any solver: stopping, history, validation, progress and interrupts."""

import math
import time
from collections.abc import Callable
from dataclasses import dataclass, field

from structlearn.solvers.base import Solution, Solver

Entry = dict[str, float]


@dataclass
class Result:
    solution: Solution
    objective: float = math.nan
    history: list[Entry] = field(default_factory=list)
    warning: str | None = None
    interrupted: bool = False


def minimise(
    solver: Solver,
    max_iter: int,
    validate: Callable[[Solution], float] | None = None,
    report: Callable[[Entry], object] | None = None,
) -> Result:
    """With `validate`, a score to maximise, stop when it stalls and keep the best weights.

    An interrupt after the first iteration is returned as a result, so that no work is lost.
    """
    started = time.perf_counter()
    history: list[Entry] = []
    best = _Best()
    warning = None if solver.update_rule else _limit_reached(solver, max_iter)
    try:
        for iteration in range(1, max_iter + 1):
            step = solver.iterate()
            entry = {"iteration": iteration, "objective": step.objective}
            if step.gap is not None:
                entry["gap" if _is_certified(solver) else "gap_estimate"] = step.gap
            if validate is not None:
                solution = solver.solution()
                entry["validation"] = validate(solution)
                best.consider(solution, entry["validation"])
            history.append(entry | {"seconds": time.perf_counter() - started})
            if report is not None:
                report(dict(history[-1]))
            if step.converged or step.failure or best.age >= solver.patience:
                warning = step.failure
                break
        solution = best.solution or solver.solution()
        return Result(solution, solver.objective.value(solution.weights), history, warning)
    except KeyboardInterrupt:
        if not history:
            raise
        solution = best.solution or solver.solution()
        return Result(solution, history=history, interrupted=True)


@dataclass
class _Best:
    solution: Solution | None = None
    score: float = -math.inf
    age: int = 0

    def consider(self, solution: Solution, score: float) -> None:
        self.age = 0 if score > self.score else self.age + 1
        # A tie goes to the later weights, which are nearer the optimum.
        if score >= self.score:
            self.solution, self.score = solution, score


def _is_certified(solver: Solver) -> bool:
    objective = solver.objective
    return (
        solver.bounds_optimum and objective.exact and objective.n_penalised == objective.n_weights
    )


def _limit_reached(solver: Solver, max_iter: int) -> str:
    return (
        f"The {solver.name} solver reached max_iter={max_iter} before it converged. "
        "Raise max_iter, tol or l2, or scale large features."
    )
