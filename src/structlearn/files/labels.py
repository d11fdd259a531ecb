"""Labels as files write them: as numbers, in several spellings, or only partly known."""

import dataclasses
import itertools
import re
from collections.abc import Sequence
from typing import Any

from structlearn.data.documents import Document
from structlearn.errors import InputError
from structlearn.formats.base import Format
from structlearn.formats.text import line_error

_INTEGER = re.compile(r"0|-?[1-9][0-9]{0,17}")
_DIGITS = re.compile(r"-?[0-9]{1,18}")
_WHOLE_NUMBER = re.compile(r"(?:\+|(-))?([0-9]+)(?:[.,]0{1,2})?")


def is_integer(text: object) -> bool:
    """Whether it is how Python writes an integer, so that it would be written back the same."""
    return isinstance(text, str) and _INTEGER.fullmatch(text) is not None


def are_numbers(labels: Sequence[object]) -> bool:
    """Whether there are labels, and all are whole numbers, if only written as text."""
    return bool(labels) and all(_DIGITS.fullmatch(str(label)) for label in set(labels))


def respell(labels: Sequence[str], known: Sequence[str]) -> list[str]:
    """+1, 1 and 1.0 become whichever of them the model knows, or else the first in the file."""
    spellings: dict[str, str] = {}
    for label in dict.fromkeys([*known, *labels]):
        spellings.setdefault(_plain(label), label)
    chosen = {label: spellings[_plain(label)] for label in set(labels).difference(known)}
    return [chosen.get(label, label) for label in labels]


def _plain(label: str) -> str:
    number = _WHOLE_NUMBER.fullmatch(label)
    return "".join(number.groups("")) if number else label


def read_label_names(given: str | Sequence[str] | None) -> list[str] | None:
    """From a list, from `O,B-PER,I-PER`, or from the text of a list as Python prints it."""
    if given is None:
        return None
    if not isinstance(given, str):
        names = list(map(str, given))
    elif given.strip().startswith("[") and given.strip().endswith("]"):
        names = [name.strip()[1:-1] for name in given.strip()[1:-1].split(",")]
    else:
        names = [name.strip() for name in given.split(",")]
    if "" in names or len(set(names)) < max(len(names), 2):
        raise InputError(
            "`label_names=` takes the labels in the order of their numbers, each once and with "
            f"commas between them, as in O,B-PER,I-PER, not {str(given)[:80]!r}"
        )
    return names


def first_number(kind: type[Format] | Format | None) -> int:
    """The number that stands for the first of the label names."""
    return 1 if kind and kind.is_numbered else 0


def label_texts(file: Format, document: Document, names: Sequence[str] | None) -> list[Any]:
    """The document's labels as text. Numbers stand for `names`, if there are any. None stays."""
    labels = document.labels
    if None in labels:
        known = dataclasses.replace(document, labels=[x for x in labels if x is not None])
        texts = iter(label_texts(file, known, names))
        return [None if label is None else next(texts) for label in labels]
    if names is None or not are_numbers(labels):
        return list(map(str, labels))
    labels = list(map(int, labels))
    first, last = first_number(file), first_number(file) + len(names) - 1
    for label in (min(labels), max(labels)):
        if not first <= label <= last:
            raise InputError(
                f"{file.file_name}, line {document.line}: the label {label} has no name. "
                f"`label_names=` covers {first} to {last}."
            )
    return [names[label - first] for label in labels]


def require_known(labels: list[Any], name: str, line: int, purpose: str) -> None:
    if None in labels:
        problem = f"this sentence has a token whose label is unknown (-100), but {purpose}."
        raise line_error(name, line, problem)


def with_named_labels(document: Document, mark: str | None) -> Document:
    """The document with only the labels that its cells name, however many those are."""
    if mark is None:
        return document
    named = [label for cell in document.labels for label in _members(cell, mark)]
    return dataclasses.replace(document, labels=named)


def partial_labels(
    file: Format, document: Document, names: list[str] | None, mark: str | None
) -> list[Any]:
    """Like `label_texts`. With a mark, a token may also have None or a set."""
    texts = label_texts(file, with_named_labels(document, mark), names)
    if mark is None:
        return texts
    rest = iter(texts)
    sets = [
        frozenset(itertools.islice(rest, len(_members(cell, mark)))) for cell in document.labels
    ]
    if any(mark in found or "" in found for found in sets):
        problem = f"this sentence has a set of labels with {mark!r} or nothing in it. Write A|B."
        raise line_error(file.file_name, document.line, problem)
    return [found if len(found) > 1 else min(found, default=None) for found in sets]


def members(label: Any) -> frozenset[Any]:
    return label if isinstance(label, frozenset) else frozenset({label} - {None})


def _members(cell: Any, mark: str) -> list[Any]:
    if cell is None or str(cell) == mark:
        return []
    # Bars also join the morphological features of one label, as in Case=Nom|Number=Sing.
    if isinstance(cell, str) and cell != "|" and "=" not in cell:
        return cell.split("|")
    return cell if isinstance(cell, list) else [cell]
