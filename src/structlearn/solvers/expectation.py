"""Expectation-maximisation (Dempster, Laird and Rubin, 1977); on a chain, Baum-Welch."""

import itertools
import math
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

from structlearn.solvers.driver import Entry

_CALM_ITERATIONS = 4
_ROUNDING = 1e-12
_HEATS = ((15, 5), (60, 2))
"""After so many iterations, so many of the starts go on."""


@dataclass(frozen=True)
class Problem:
    expect: Callable[[Any], tuple[float, Any]]
    """From parameters: the log-likelihood, and expected counts."""
    maximise: Callable[[Any], Any]
    """From counts: parameters."""
    least_gain: float
    report: Callable[[Entry], object] | None = None


class Climb:
    """The iterations from one start. `objective` and `counts` are always those of `parameters`."""

    def __init__(self, problem: Problem, start: Any) -> None:
        self.problem, self.converged = problem, False
        self.history: list[Entry] = []
        self._started = time.perf_counter()
        self._move_to(start)

    def run(self, max_iter: int) -> None:
        while not self.converged and len(self.history) < max_iter:
            self.record()
            self._move_to(self.problem.maximise(self.counts))
            self.converged = self._has_settled()

    def record(self) -> None:
        """Adds an entry to the history, with the objective at the start of the iteration."""
        entry = {"iteration": len(self.history) + 1, "objective": self.objective}
        self.history.append(entry | {"seconds": time.perf_counter() - self._started})
        if self.problem.report is not None:
            self.problem.report(dict(self.history[-1]))

    def _move_to(self, parameters: Any) -> None:
        likelihood, counts = self.problem.expect(parameters)
        self.parameters, self.counts, self.objective = parameters, counts, -likelihood

    def _has_settled(self) -> bool:
        """Whether the last gains are small and shrinking. On a plateau they are small but grow."""
        values = [entry["objective"] for entry in self.history[-_CALM_ITERATIONS:]]
        values.append(self.objective)
        gains = [abs(before - after) for before, after in itertools.pairwise(values)]
        least = self.problem.least_gain
        if gains[-1] < min(least, _ROUNDING * abs(self.objective) + 1e-300):
            return True
        if len(gains) < _CALM_ITERATIONS or max(gains) >= least:
            return False
        return all(after < before for before, after in itertools.pairwise(gains))


def race(climbs: list[Climb], problem: Problem, starts: Iterable[Any], max_iter: int) -> None:
    """Climbs from several starts, dropping the less promising early, until one is left.

    Those still running are kept in `climbs`, where the caller finds them after an interrupt.
    """
    for start in starts:
        climbs.append(Climb(problem, start))
    for n_iterations, n_kept in (*_HEATS, (math.inf, 1)):
        for climb in climbs:
            climb.run(int(min(n_iterations, max_iter)))
        climbs[:] = sorted(climbs, key=lambda climb: climb.objective)[:n_kept]
