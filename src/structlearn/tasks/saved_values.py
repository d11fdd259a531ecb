"""Arguments and fitted attributes as JSON, for a model file."""

import numbers
from collections.abc import Mapping, Set
from typing import Any

import numpy as np

from structlearn.features.specification import from_saved, to_saved
from structlearn.tasks.costs import by_labels


def to_json(value: Any) -> Any:
    """What cannot be saved, a callback or a random generator, becomes None."""
    value = value.item() if isinstance(value, np.generic) else by_labels(value)
    if saved := to_saved(value):
        return {name: to_json(arguments) for name, arguments in saved.items()}
    if isinstance(value, Mapping):
        return {"dict": to_json([list(item) for item in value.items()])}
    if isinstance(value, Set):
        return to_json(sorted(value, key=repr))
    if isinstance(value, list):
        return list(map(to_json, value))
    if isinstance(value, tuple):
        return {"tuple": to_json(list(value))}
    if hasattr(value, "__array__"):
        return {"array": np.asarray(value).tolist(), "objects": np.asarray(value).dtype == object}
    if isinstance(value, str | int):
        return value
    return float(value) if isinstance(value, numbers.Real) else None


def from_json(value: Any) -> Any:
    match value:
        case {"dict": items}:
            return dict(from_json(items))
        case {"tuple": items}:
            return tuple(from_json(items))
        case {"array": items, "objects": objects}:
            return np.array(items, object if objects else None)
        case dict():
            [(name, arguments)] = value.items()
            return from_saved(name, from_json(arguments))
        case list():
            return list(map(from_json, value))
    return value
