"""Runs any solver: stopping, history, validation, progress, checkpoints and interrupts."""

import math
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from structlearn.solvers.base import Solution, Solver
from structlearn.solvers.checkpoint import Checkpoint

Entry = dict[str, float]

_SETTLED = 0.03
"""A stalled validation score stops training only if the relative gap is also below this."""
_MOST_PATIENCES = 40


@dataclass(frozen=True)
class Validation:
    """A score to maximise, on held-out data."""

    name: str
    measure: Callable[[Solution], float]
    floor: float
    """What weights must beat to be kept, such as the score of a model that has learnt nothing."""

    def __call__(self, solution: Solution) -> float:
        return self.measure(solution)


@dataclass
class Result:
    solution: Solution
    objective: float = math.nan
    history: list[Entry] = field(default_factory=list)
    warning: str | None = None
    interrupted: bool = False
    validation: float | None = None
    """The held-out score of the solution."""


def minimise(
    solver: Solver,
    max_iter: int,
    validate: Validation | None = None,
    report: Callable[[Entry], object] | None = None,
    checkpoint: Checkpoint | None = None,
) -> Result:
    """With `validate`, stop when its score stalls and keep the best weights.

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
                run.consider(solution, entry["validation"], validate.floor)
            history.append(entry | {"seconds": time.perf_counter() - started})
            run.failure = step.failure
            run.ended = bool(step.converged or step.failure or run.has_stalled(solver))
            if checkpoint is not None:
                checkpoint.offer(solver, vars(run), last=run.ended or len(history) == max_iter)
            if report is not None:
                report(dict(history[-1]))
        solution = run.solution(solver)
        cut_short = not (run.ended or solver.update_rule or run.age >= solver.patience)
        warning = _limit_reached(solver, max_iter) if cut_short else run.failure
        value = solver.objective.value(solution.weights)
        return Result(solution, value, history, warning, validation=run.kept_score())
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

    def consider(self, solution: Solution, score: float, floor: float) -> None:
        # Until some weights beat the floor, the score says nothing of when to stop.
        if not self.best and (score <= floor or math.isnan(score)):
            return
        self.age = 0 if score > self.score else self.age + 1
        # A tie goes to the later weights, which are nearer the optimum.
        if score >= self.score:
            self.best, self.score = solution, score

    def has_stalled(self, solver: Solver) -> bool:
        return self.age >= solver.patience and (
            solver.update_rule
            or self._has_settled()
            or self.age >= _MOST_PATIENCES * solver.patience
        )

    def _has_settled(self) -> bool:
        """By the solver's gap or, if it has none, by the change over the second half of the run."""
        last, midway = self.history[-1], self.history[(len(self.history) - 1) // 2]
        change = abs(midway["objective"] - last["objective"])
        gap = last.get("gap", last.get("gap_estimate", change))
        return gap <= _SETTLED * abs(last["objective"])

    def kept_score(self) -> float | None:
        return self.score if self.best else (self.history or [{}])[-1].get("validation")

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
