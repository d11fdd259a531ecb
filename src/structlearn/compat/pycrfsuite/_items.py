"""Tokens by python-crfsuite's rules and with its exceptions, where the walker leaves off."""

import warnings
from collections.abc import Iterable, Iterator, Mapping, Set
from typing import Any

from structlearn.errors import InputError
from structlearn.features.inputs import describe
from structlearn.features.values import VALID_VALUES
from structlearn.limits import MAX_NESTING, MAX_VALUE


class ItemSequence:
    """The features of one sequence, flattened to names and values.

    A token is a list of names, or a dict whose values are numbers, booleans, strings, or further
    dicts, lists and sets. Nested names are joined by colons.
    """

    def __init__(self, pyseq: Any) -> None:
        self._tokens = list(map(_flattened, as_list(pyseq)))

    def items(self) -> list[dict[str, float]]:
        """For each token, its attributes and their values. Repeated ones are added up."""
        return list(map(dict, self._tokens))

    def __len__(self) -> int:
        return len(self._tokens)

    def __repr__(self) -> str:
        return f"<ItemSequence of size {len(self)}>"


def as_list(xseq: Any) -> list[Any]:
    if type(xseq) is list:
        return xseq
    return xseq._tokens if isinstance(xseq, ItemSequence) else list(xseq)


def as_text(name: Any, role: str) -> str:
    if isinstance(name, bytes):
        return name.decode()
    if not isinstance(name, str):
        raise TypeError(f"{role} must be a string, not {describe(name)}")
    return name.encode().decode()


def _flattened(token: Any) -> dict[str, float]:
    if isinstance(token, str):
        warnings.warn(
            "A token is a string, so each of its characters is taken as a feature. "
            "Give a list of feature names, or a dict, for each token.",
            stacklevel=3,
        )
    values: dict[str, float] = {}
    for name, value in _attributes(token, "", 0):
        values[name] = values.get(name, 0.0) + value
        if not abs(values[name]) <= MAX_VALUE:
            raise InputError(f"feature {name!r}: the value is {value}, and {VALID_VALUES}")
    return values


def _attributes(item: Any, prefix: str, depth: int) -> Iterator[tuple[str, float]]:
    if depth >= MAX_NESTING:
        raise InputError(f"feature {prefix!r}: dicts nest more than {MAX_NESTING} deep")
    if not isinstance(item, Iterable):
        raise TypeError(f"a token must be a list of feature names or a dict, not {describe(item)}")
    role = f"an item of {prefix[:-1]!r}" if prefix else "a feature's name"
    if not isinstance(item, Mapping):
        names = [prefix + as_text(name, role) for name in item]
        # A set's order changes from run to run, and with it the numbering of attributes.
        yield from ((name, 1.0) for name in (sorted(names) if isinstance(item, Set) else names))
        return
    for key, value in item.items():
        name = prefix + as_text(key, role)
        if isinstance(value, str | bytes):
            yield f"{name}:{as_text(value, role)}", 1.0
        elif isinstance(value, Mapping | list | tuple | Set):
            yield from _attributes(value, f"{name}:", depth + 1)
        elif hasattr(value, "__float__") and not getattr(value, "ndim", 0):
            yield name, float(value)
        else:
            raise TypeError(
                f"feature {name!r}: expected a number, a string or a container of strings, "
                f"not {describe(value)}"
            )
