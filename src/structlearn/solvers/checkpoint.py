"""Saves a solver between two iterations, and resumes it in a later run of the same problem."""

import math
import time
from collections.abc import Callable
from typing import Any

import numpy as np

from structlearn._arrays import aligned_copy, aligned_zeros
from structlearn._kernels.records import Record
from structlearn.errors import InputError
from structlearn.linear.gradient import SparseGradient
from structlearn.solvers import SOLVERS
from structlearn.solvers.base import Solver

_SHARE_OF_TIME = 0.05
_LEAST_SECONDS_BETWEEN = 2.0
_ROUNDING = 1e-11
"""By how much a sum may differ when other threads or workers add it up."""
_GIVEN = ("objective", "settings", "rng", "_relay")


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
        _restore(solver, saved["solver"])
        solver.rng.bit_generator.state = _revived(saved["random"])
        return _revived(saved["progress"])

    def offer(self, solver: Solver, progress: dict[str, Any], *, last: bool) -> None:
        """Called after each iteration. Writes the first and the last, and others as time allows."""
        started = time.monotonic()
        if started < self._due and not last:
            return
        self._write(
            {
                "problem": self._problem,
                "settings": _settings(solver),
                "solver": _state_of(solver),
                "random": _plain(solver.rng.bit_generator.state),
                "progress": _plain(progress),
            }
        )
        ended = time.monotonic()
        self._due = ended + max((ended - started) / _SHARE_OF_TIME, _LEAST_SECONDS_BETWEEN)

    def _compare(self, earlier: dict[str, Any], current: dict[str, Any]) -> None:
        for name, value in current.items():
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


def _same(earlier: Any, current: Any) -> bool:
    if isinstance(earlier, float) and isinstance(current, float):
        return math.isclose(earlier, current, rel_tol=_ROUNDING)
    return bool(earlier == current)


def _state_of(record: Record) -> dict[str, Any]:
    """Every attribute as plain values and arrays, so a solver needs no code to be saved."""
    _, (_, attributes) = record.__reduce__()
    return {
        name: _plain(value)
        for name, value in attributes.items()
        if name not in _GIVEN and not isinstance(value, SparseGradient)  # That is scratch space.
    }


def _restore(record: Any, state: dict[str, Any]) -> None:
    """Writes a state into a record that was just made for the same problem."""
    for name, value in state.items():
        match value:
            case {"solver": kind, "state": inner}:
                start = aligned_zeros(record.objective.n_weights)
                setattr(record, name, SOLVERS[kind](record.objective, start, record.settings))
                _restore(getattr(record, name), inner)
            case {"state": inner}:
                _restore(getattr(record, name), inner)
            case _:
                setattr(record, name, _revived(value))


def _plain(value: Any) -> Any:
    match value:
        case Solver():
            return {"solver": value.name, "state": _state_of(value)}
        case Record():
            return {"state": _state_of(value)}
        case np.ndarray():
            raw = value.ravel().view(np.uint8)
            return {"dtype": value.dtype.str, "shape": value.shape, "bytes": raw}
        case np.generic():
            return value.item()
        case tuple():
            return {"tuple": list(map(_plain, value))}
        case list():
            return list(map(_plain, value))
        case dict():
            return {"dict": {key: _plain(item) for key, item in value.items()}}
    return value


def _revived(value: Any) -> Any:
    match value:
        case {"dtype": dtype, "shape": shape, "bytes": raw}:
            array = raw.view(dtype).reshape(shape)
            return aligned_copy(array) if array.dtype == float and array.ndim == 1 else array
        case {"tuple": items}:
            return tuple(map(_revived, items))
        case list():
            return list(map(_revived, value))
        case {"dict": items}:
            return {key: _revived(item) for key, item in items.items()}
    return value
