"""When a run is written down, and whether a later run may go on from it."""

import math
import time
from collections.abc import Callable
from typing import Any

from structlearn.errors import InputError
from structlearn.solvers.base import Solver
from structlearn.solvers.state import plain, restore, revived, state_of

_SHARE_OF_TIME = 0.05
_LEAST_SECONDS_BETWEEN = 2.0
_ROUNDING = 1e-11
"""By how much a sum may differ when other threads or workers add it up."""


class Checkpoint:
    """`saved` is what `write` was last given in an earlier run, if there was one."""

    def __init__(
        self, name: str, write: Callable[[dict[str, Any]], None], saved: dict[str, Any] | None
    ) -> None:
        self._name, self._write, self._saved = name, write, saved
        self._problem: dict[str, Any] = {}
        self._due = -math.inf

    def belongs_to(self, settings: dict[str, Any], marks: dict[str, Any]) -> None:
        """Say what is being solved. `marks` are digests and sums, named for what they stand for."""
        self._problem = {"settings": settings, "marks": marks}
        if self._saved is None:
            return
        self._compare(self._saved["problem"]["settings"], settings)
        for subject, mark in marks.items():
            if not _same(self._saved["problem"]["marks"].get(subject), mark):
                raise self._refusal(f"other {subject}")

    def stopped_in(self, loss: str) -> bool:
        """A non-convex loss is minimised after a convex one, and a run can stop in either."""
        return self._saved is not None and self._saved["settings"]["loss"] == loss

    def resume(self, solver: Solver) -> dict[str, Any] | None:
        """Put the solver where the earlier run was, and return the driver's progress there."""
        saved, self._saved = self._saved, None
        if saved is None:
            return None
        self._compare(saved["settings"], _settings(solver))
        restore(solver, saved["solver"])
        solver.rng.bit_generator.state = revived(saved["random"])
        return revived(saved["progress"])

    def offer(self, solver: Solver, progress: dict[str, Any], *, last: bool) -> None:
        """After each iteration. The first and the last are written, and others as time allows."""
        started = time.monotonic()
        if started < self._due and not last:
            return
        self._write(
            {
                "problem": self._problem,
                "settings": _settings(solver),
                "solver": state_of(solver),
                "random": plain(solver.rng.bit_generator.state),
                "progress": plain(progress),
            }
        )
        ended = time.monotonic()
        self._due = ended + max((ended - started) / _SHARE_OF_TIME, _LEAST_SECONDS_BETWEEN)

    def _compare(self, earlier: dict[str, Any], own: dict[str, Any]) -> None:
        for name, value in own.items():
            if earlier.get(name) != value:
                raise self._refusal(f"{name} {earlier.get(name)!r}, not {value!r}")

    def _refusal(self, difference: str) -> InputError:
        return InputError(
            f"cannot resume: {self._name} is from a run with {difference}. Repeat that run's "
            "data and arguments, or delete the file to start afresh."
        )


def _settings(solver: Solver) -> dict[str, Any]:
    return {
        "loss": solver.objective.loss.name,
        "solver": solver.name,
        "solver options": solver.settings.options,
        "tol": solver.tol,
        "random generator": type(solver.rng.bit_generator).__name__,
    }


def _same(earlier: Any, own: Any) -> bool:
    if isinstance(earlier, float) and isinstance(own, float):
        return math.isclose(earlier, own, rel_tol=_ROUNDING)
    return bool(earlier == own)
