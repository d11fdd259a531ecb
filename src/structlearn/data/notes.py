"""What a model noted of its training file, checked as it comes back out of the model."""

import dataclasses
from typing import Any, TypeVar

from structlearn.errors import InputError

Noted = TypeVar("Noted")


def require_note(is_valid: object, name: str) -> None:
    if not is_valid:
        raise InputError(
            f"the model is not valid, or needs a newer structlearn: its note {name!r} is wrong"
        )


def are_texts(value: Any) -> bool:
    return isinstance(value, list) and set(map(type, value)) == {str}


def noted_columns(kind: type[Noted], saved: Any, *known: Any) -> Noted:
    """A dataclass whose first fields are `known`, and whose others have plain types."""
    fields: Any = dataclasses.fields(kind)[len(known) :]  # type: ignore[arg-type]
    types = {field.name: field.type for field in fields}
    needed = {field.name for field in fields if field.default is dataclasses.MISSING}
    require_note(
        isinstance(saved, dict)
        and needed <= saved.keys() <= types.keys()
        and all(isinstance(value, types[name]) for name, value in saved.items()),
        "columns",
    )
    return kind(*known, **saved)
