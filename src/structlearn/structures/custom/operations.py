"""Calls to a user's structure. Results are checked, and every failure names its example."""

import itertools
import math
import numbers
from collections.abc import Callable, Iterable, Mapping
from typing import Any

import numpy as np

from structlearn._arrays import Floats
from structlearn.errors import InputError
from structlearn.limits import MAX_VALUE
from structlearn.structures.custom.columns import Columns, Unusable, Vector, shown

SIGNATURES = {
    "features": "x, y",
    "argmax": "x, w",
    "cost": "x, gold, y",
    "argmax_with_cost": "x, w, gold",
    "marginals": "x, w",
    "marginals_with_cost": "x, w, gold, scale",
    "nbest": "x, w, n",
    "sample": "x, w, rng",
}


def has(structure: Any, operation: str) -> bool:
    return callable(getattr(structure, operation, None))


def is_exact(structure: Any) -> bool:
    return bool(getattr(structure, "exact", True))


def require(structure: Any, operations: Iterable[str], purpose: str, remedy: str = "") -> None:
    if isinstance(structure, type):
        raise InputError(f"structure must be an instance: write {structure.__name__}(...)")
    if missing := [name for name in operations if not has(structure, name)]:
        methods = " and ".join(f"{name}({SIGNATURES[name]})" for name in missing)
        raise InputError(
            f"{purpose} needs {methods}, which the structure {type(structure).__name__} "
            f"lacks.{remedy and ' '}{remedy}"
        )


class Operations:
    """The user's operations on one input. Weights are given as the library's own array."""

    __slots__ = ("columns", "learn", "structure", "where", "x")

    def __init__(self, structure: Any, columns: Columns, x: Any, where: str, learn: bool) -> None:
        self.structure, self.columns, self.x = structure, columns, x
        self.where, self.learn = where, learn

    def features(self, y: Any) -> Vector:
        return self._call("features", self._vector, y)

    def cost(self, gold: Any, y: Any) -> float:
        return self._call("cost", _cost, gold, y)

    def argmax(self, weights: Floats, *gold: Any) -> Any:
        name = "argmax_with_cost" if gold else "argmax"
        return self._call(name, None, self.columns.for_user(weights), *gold)

    def marginals(self, weights: Floats, *gold_and_scale: Any) -> tuple[float, Vector]:
        name = "marginals_with_cost" if gold_and_scale else "marginals"
        return self._call(name, self._pair, self.columns.for_user(weights), *gold_and_scale)

    def nbest(self, weights: Floats, n: int) -> list[Any]:
        return self._call("nbest", lambda found: _some(found, n), self.columns.for_user(weights), n)

    def sample(self, weights: Floats, rng: np.random.Generator) -> Any:
        return self._call("sample", None, self.columns.for_user(weights), rng)

    def _call(self, name: str, read: Callable[[Any], Any] | None, *arguments: Any) -> Any:
        if not has(self.structure, name):
            require(self.structure, [name], self.where)
        try:
            result = getattr(self.structure, name)(self.x, *arguments)
            return result if read is None else read(result)
        except Unusable as problem:
            raise InputError(f"{self.where}: the structure's {name} returned {problem}") from None
        except Exception as error:
            output = f", with y = {shown(arguments[-1])}" if name in ("features", "cost") else ""
            error.add_note(f"In the structure's {name}({SIGNATURES[name]}) on {self.where}{output}")
            raise

    def _vector(self, given: Any) -> Vector:
        return self.columns.read(given, learn=self.learn)

    def _pair(self, given: Any) -> tuple[float, Vector]:
        if not (isinstance(given, tuple | list) and len(given) == 2 and _is_number(given[0])):
            raise Unusable(f"{shown(given)}, not the pair (log Z, expected features)")
        if not math.isfinite(given[0]):
            raise Unusable(f"{given[0]} for log Z, which must be finite. Add up in log space")
        return float(given[0]), self._vector(given[1])


def _is_number(value: Any) -> bool:
    if isinstance(value, np.ndarray) and not value.ndim:
        value = value.item()
    return isinstance(value, numbers.Real | np.bool_)


def _cost(given: Any) -> float:
    if not (_is_number(given) and 0 <= given <= MAX_VALUE):
        raise Unusable(f"{shown(given)}, not a finite number that is 0 or more")
    return float(given)


def _some(given: Any, n: int) -> list[Any]:
    listed = np.iterable(given) and not isinstance(given, str | bytes | Mapping)
    outputs = list(itertools.islice(given, n)) if listed else []
    if not outputs:
        raise Unusable(f"{shown(given)}, not a list of one or more outputs")
    return outputs
