"""Reads the tokens that the compiled walker cannot, with python-crfsuite's rules and errors."""

import reprlib
from collections.abc import Callable, Iterable, Iterator, Mapping, Set
from typing import Any

import numpy as np

from structlearn.data.inputs import describe
from structlearn.errors import InputError
from structlearn.features.values import VALID_VALUES
from structlearn.limits import MAX_NESTING, MAX_VALUE

_FLAT = "If a single sequence was given flat, put it in a list."


class SequenceError(InputError, TypeError):
    """A fault in a sequence. For many, python-crfsuite raises a TypeError."""

    def __init__(self, problem: object, token: int | None = None, sequence: str = "") -> None:
        self.problem, self.token = problem, token
        place = ", ".join(filter(None, [sequence, "" if token is None else f"token {token}"]))
        super().__init__(f"{place}: {problem}" if place else str(problem))

    def within(self, sequence: str) -> "SequenceError":
        return SequenceError(self.problem, self.token, sequence)


class ItemSequence:
    """The features of one sequence, flattened to names and values.

    A token is a list of names, or a dict whose values are numbers, booleans, strings, or further
    dicts, lists and sets. Nested names are joined by colons.
    """

    def __init__(self, pyseq: Any) -> None:
        self._tokens = _each(_flattened, as_list(pyseq))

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
    if isinstance(xseq, Mapping) or not (isinstance(xseq, ItemSequence) or np.iterable(xseq)):
        raise SequenceError(f"expected a list of tokens, not {describe(xseq)}. {_FLAT}", 0)
    return xseq._tokens if isinstance(xseq, ItemSequence) else list(xseq)


def as_labels(yseq: Any, tokens: Iterable[Any] = ()) -> list[str]:
    """A string such as "BIO" is a label a character, unless the tokens are strings too."""
    if (
        type(yseq) is list
        and set(map(type, labels := yseq[:])) == {str}
        and "".join(labels).isascii()
    ):
        return labels
    is_flat = isinstance(yseq, str) and any(isinstance(token, str) for token in tokens)
    if is_flat or not np.iterable(yseq):
        raise not_labels(yseq)
    return _each(lambda label: as_text(label, "a label"), yseq)


def not_labels(yseq: Any) -> SequenceError:
    return SequenceError(f"expected a list of labels, not {describe(yseq)}. {_FLAT}", 0)


def not_features(token: str) -> str:
    return (
        f"a token must be a list of feature names or a dict, not {describe(token)}, which "
        f"CRFsuite would read as the features {reprlib.repr(list(token))}. {_FLAT}"
    )


def _each(read: Callable[[Any], Any], items: Iterable[Any]) -> list[Any]:
    found = []
    for item in items:
        try:
            found.append(read(item))
        except UnicodeError:
            raise
        except (TypeError, ValueError) as error:
            raise SequenceError(error, len(found)) from None
    return found


def as_text(name: Any, role: str) -> str:
    if isinstance(name, bytes):
        return name.decode()
    if not isinstance(name, str):
        raise TypeError(f"{role} must be a string, not {describe(name)}")
    return name.encode().decode()


def _flattened(token: Any) -> dict[str, float]:
    if isinstance(token, str) and len(token) > 1:
        raise TypeError(not_features(token))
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
