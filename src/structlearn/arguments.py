"""Checks on an estimator's arguments, made before any work."""

import math
import numbers
from collections.abc import Collection
from typing import Any

import numpy as np

from structlearn._arrays import Floats
from structlearn.errors import InputError
from structlearn.limits import MAX_VALUE


def choice(name: str, value: Any, valid: Collection[str]) -> str:
    if not isinstance(value, str) or value not in valid:
        raise InputError(f"{name} must be one of {', '.join(map(repr, valid))}, not {value!r}")
    return value


def amount(name: str, value: Any, otherwise: str = "") -> float:
    if not isinstance(value, numbers.Real) or not 0 <= float(value) < math.inf:
        raise InputError(f"{name} must be a number that is 0 or more{otherwise}, not {value!r}")
    if float(value) > MAX_VALUE:
        raise InputError(f"{name} is {value!r}, and the limit is {MAX_VALUE:g}")
    return float(value)


def positive(name: str, value: Any) -> float:
    if not isinstance(value, numbers.Real) or not 0 < float(value) < math.inf:
        raise InputError(f"{name} must be a number above 0, not {value!r}")
    return float(value)


def count(name: str, value: Any, otherwise: str = "") -> int:
    if not isinstance(value, numbers.Integral) or int(value) < 1:
        raise InputError(f"{name} must be an integer that is 1 or more{otherwise}, not {value!r}")
    return int(value)


def flag(name: str, value: Any) -> bool:
    if not isinstance(value, bool | np.bool_):
        raise InputError(f"{name} must be True or False, not {value!r}")
    return bool(value)


def generator(value: Any) -> np.random.Generator:
    if isinstance(value, np.random.RandomState):
        value = value.randint(2**31 - 1)
    try:
        return np.random.default_rng(value)
    except (TypeError, ValueError):
        expected = "None, an integer that is 0 or more, or a NumPy generator"
        raise InputError(f"random_state must be {expected}, not {value!r}") from None


def sample_weights(given: Any, n_examples: int) -> Floats:
    if given is None:
        return np.ones(n_examples)
    try:
        weights = np.array(given, np.float64)
    except (TypeError, ValueError):
        raise InputError("sample_weight must hold one number for each example") from None
    if weights.shape != (n_examples,):
        raise InputError(
            f"X has {n_examples} examples, but sample_weight has shape {weights.shape}"
        )
    if (wrong := ~np.isfinite(weights) | (weights < 0)).any():
        example = wrong.argmax()
        raise InputError(
            f"sample_weight[{example}] is {weights[example]}; it must be finite and 0 or more"
        )
    if weights.max(initial=0) > MAX_VALUE:
        amount(f"sample_weight[{weights.argmax()}]", float(weights.max()))
    return weights


def matrix(name: str, given: Any) -> Floats:
    try:
        values = np.asarray(given, np.float64)
    except (TypeError, ValueError) as error:
        raise InputError(f"{name} must be a dense matrix of numbers: {error}") from None
    if values.ndim != 2:
        raise InputError(f"{name} must be a matrix with a row for each, not shape {values.shape}")
    if (wrong := ~np.isfinite(values).all(axis=1)).any():
        row = wrong.argmax()
        raise InputError(f"{name}[{row}] is {values[row].tolist()}; it must be finite")
    return values
