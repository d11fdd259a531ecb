"""The argument `features`, from a user or a model file to its specification."""

from typing import Any

from structlearn.errors import InputError
from structlearn.features import SPECIFICATIONS
from structlearn.features.base import Auto, Specification


def specification(features: Any, *, tokens: bool = True) -> Specification:
    """Checks the argument. Without `tokens`, the inputs are rows or nodes, not sequences."""
    if isinstance(features, str) and features == Auto.name:
        return Auto()
    sources = tuple(kind for kind in SPECIFICATIONS.values() if tokens or not kind.needs_tokens)
    if not isinstance(features, sources):
        *others, last = (source.usage for source in sources)
        raise InputError(f"features must be {', '.join(others)} or {last}, not {features!r}")
    features.check()
    return features


def to_saved(value: Any) -> dict[str, Any] | None:
    """A specification as `{name: arguments}`. None for any other value."""
    return {value.name: value.to_saved()} if isinstance(value, Specification) else None


def from_saved(name: str, arguments: Any) -> Specification:
    return SPECIFICATIONS[name].from_saved(arguments)
