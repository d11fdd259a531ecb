"""The argument `features`, from a user or a model file to its specification."""

from typing import Any

from structlearn.errors import InputError
from structlearn.features import SPECIFICATIONS
from structlearn.features.base import Auto, Specification
from structlearn.features.functions import Function
from structlearn.features.joined import Joined


def specification(features: Any, *, tokens: bool = True) -> Specification:
    """Checks the argument. Without `tokens`, the inputs are rows or nodes, not sequences."""
    is_list = isinstance(features, list | tuple)
    parts = [_source(item, tokens) for item in (features if is_list else [features])]
    found = Joined(parts) if is_list or parts[0].joins else parts[0]
    found.check()
    return found


def _source(item: Any, tokens: bool) -> Specification:
    if isinstance(item, str) and item == Auto.name:
        return Auto()
    if callable(item) and not (isinstance(item, type) and issubclass(item, Specification)):
        return Function(item)
    sources = tuple(kind for kind in SPECIFICATIONS.values() if tokens or not kind.needs_tokens)
    if not isinstance(item, sources):
        usages = ", ".join(source.usage for source in sources)
        raise InputError(f"features must be {usages}, a function or a list of such, not {item!r}")
    item.check()
    return item


def to_saved(value: Any) -> dict[str, Any] | None:
    """A specification as `{name: arguments}`. None for any other value."""
    return {value.name: value.to_saved()} if isinstance(value, Specification) else None


def from_saved(name: str, arguments: Any) -> Specification:
    return SPECIFICATIONS[name].from_saved(arguments)
