"""CRFsuite's training parameters: their names, defaults, types and valid values."""

import math
from typing import Any

from structlearn.errors import InputError


class Unset(float):
    """Marks a default, so that it is still known as one after `set_params(get_params())`."""


_FEATURES = {
    "feature.minfreq": Unset(0),
    "feature.possible_states": False,
    "feature.possible_transitions": False,
}
_EPOCHS = {"max_iterations": 100, "epsilon": 0.0}
DEFAULTS: dict[str, dict[str, Any]] = {
    "lbfgs": _FEATURES
    | {"c1": 0.0, "c2": 1.0, "max_iterations": 2**31 - 1, "num_memories": 6, "epsilon": 1e-5}
    | {"period": 10, "delta": 1e-5, "linesearch": "MoreThuente", "max_linesearch": 20},
    "l2sgd": _FEATURES
    | {"c2": 1.0, "max_iterations": 1000, "period": 10, "delta": 1e-6}
    | {"calibration.eta": 0.1, "calibration.rate": 2.0, "calibration.samples": 1000.0}
    | {"calibration.candidates": 10, "calibration.max_trials": 20},
    "ap": _FEATURES | _EPOCHS,
    "pa": _FEATURES | {"type": 1, "c": 1.0, "error_sensitive": True, "averaging": True} | _EPOCHS,
    "arow": _FEATURES | {"variance": 1.0, "gamma": 1.0} | _EPOCHS,
}
ALIASES = {"averaged-perceptron": "ap", "passive-aggressive": "pa"}
HELP = {
    "feature.minfreq": "Drop a feature whose values add up to less than this, if it is set.",
    "feature.possible_states": "Give each attribute a weight for every label, seen with it or not.",
    "feature.possible_transitions": "Give each pair of labels a weight, seen or not.",
    "c1": "The coefficient of the L1 penalty.",
    "c2": "The coefficient of the L2 penalty.",
    "max_iterations": "The most iterations, or epochs.",
    "num_memories": "The number of past steps from which L-BFGS estimates curvature.",
    "epsilon": "Stop at this relative norm of the gradient (lbfgs), or this mean loss (others).",
    "period": "The number of iterations over which progress is measured.",
    "delta": "Stop when a period lowers the objective by less than this fraction.",
    "linesearch": "MoreThuente, Backtracking or StrongBacktracking. All backtrack here.",
    "max_linesearch": "The most trials in one line search.",
    "calibration.eta": "The first learning rate to try.",
    "calibration.rate": "The factor between the learning rates that are tried.",
    "calibration.samples": "The number of sequences on which they are tried.",
    "calibration.candidates": "The most useful rates to try in each direction.",
    "calibration.max_trials": "The most rates to try in all.",
    "type": "0 for steps without a limit, 1 to cap them at c, 2 to damp them by 1 / (2c).",
    "c": "How large a passive-aggressive step may be.",
    "error_sensitive": "Ask for a margin of the square root of the number of errors, instead of 1.",
    "averaging": "Return the mean of the weights over all visits.",
    "variance": "The first variance of each weight.",
    "gamma": "How much AROW damps its steps.",
}
_CHOICES = {"linesearch": ("MoreThuente", "Backtracking", "StrongBacktracking"), "type": (0, 1, 2)}
_POSITIVE = {"num_memories", "max_linesearch", "c", "variance", "gamma"}


def parse(name: str, given: Any, default: Any) -> Any:
    """The value in its default's type. CRFsuite would read anything unfit as 0."""
    if isinstance(given, Unset) and name == "feature.minfreq":
        return given
    kind = float if isinstance(default, Unset) else type(default)
    value = given if kind is str else _number(name, given, kind)
    if value not in _CHOICES.get(name, [value]):
        raise InputError(f"{name} must be one of {_CHOICES[name]}, not {given!r}")
    return value


def _number(name: str, given: Any, kind: type) -> Any:
    try:
        number = float(given)
    except (TypeError, ValueError):
        number = math.nan
    if math.isnan(number) or (math.isinf(number) and name != "feature.minfreq"):
        raise InputError(f"{name} must be a finite number, not {given!r}")
    if kind is not float and not number.is_integer():
        raise InputError(f"{name} must be a whole number, not {given!r}")
    if (name in _POSITIVE or name.startswith("calibration.")) and number <= 0:
        raise InputError(f"{name} must be positive, not {given!r}")
    if number < 0 and name != "feature.minfreq":
        raise InputError(f"{name} must not be negative, and is {given!r}")
    return kind(number)
