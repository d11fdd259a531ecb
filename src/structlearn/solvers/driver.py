"""Runs any solver: stopping, history, validation, progress, checkpoints and interrupts."""

import math
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from structlearn.solvers.base import Solution, Solver
from structlearn.solvers.checkpoint import Checkpoint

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
    checkpoint: Checkpoint | None = None,
) -> Result:
    """With `validate`, a score to maximise, stop when it stalls and keep the best weights.

    An interrupt after the first iteration is returned as a result, so that no work is lost.
    """
    run = _Progress(**(checkpoint and checkpoint.resume(solver)) or {})
    history = run.history
    started = time.perf_counter() - (history[-1]["seconds"] if history else 0)
    try:
        while not run.ended and len(history) < max_iter:
            step = solver.iterate()
            entry = {"iteration": len(history) + 1, "objective": step.objective}
            if step.gap is not None:
                entry["gap" if _is_certified(solver) else "gap_estimate"] = step.gap
            if validate is not None:
                solution = solver.solution()
                entry["validation"] = validate(solution)
                run.consider(solution, entry["validation"])
            history.append(entry | {"seconds": time.perf_counter() - started})
            run.failure = step.failure
            run.ended = bool(step.converged or step.failure or run.age >= solver.patience)
            if checkpoint is not None:
                checkpoint.offer(solver, vars(run), last=run.ended or len(history) == max_iter)
            if report is not None:
                report(dict(history[-1]))
        solution, cut_short = run.solution(solver), not (run.ended or solver.update_rule)
        warning = _limit_reached(solver, max_iter) if cut_short else run.failure
        return Result(solution, solver.objective.value(solution.weights), history, warning)
    except KeyboardInterrupt:
        if not history:
            raise
        return Result(run.solution(solver), history=history, interrupted=True)


@dataclass
class _Progress:
    """All that the driver must remember to go on."""

    history: list[Entry] = field(default_factory=list)
    ended: bool = False
    failure: str | None = None
    best: tuple[Any, ...] = ()
    """The solution with the highest validation score."""
    score: float = -math.inf
    age: int = 0

    def consider(self, solution: Solution, score: float) -> None:
        self.age = 0 if score > self.score else self.age + 1
        # A tie goes to the later weights, which are nearer the optimum.
        if score >= self.score:
            self.best, self.score = solution, score

    def solution(self, solver: Solver) -> Solution:
        return Solution(*self.best) if self.best else solver.solution()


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
