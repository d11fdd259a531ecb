"""Partly labelled files: a mark for an unknown label, and `A|B` for one of several."""

import dataclasses
import itertools
from typing import Any

from structlearn.formats.examples import Example, SequenceFile, label_texts
from structlearn.formats.text import line_error


def with_named_labels(example: Example, mark: str | None) -> Example:
    """The example with only the labels that its cells name, however many those are."""
    if mark is None:
        return example
    named = [label for cell in example.labels for label in _members(cell, mark)]
    return dataclasses.replace(example, labels=named)


def partial_labels(
    file: SequenceFile, example: Example, names: list[str] | None, mark: str | None
) -> list[Any]:
    """Like `label_texts`. With a mark, a token may also have None or a set."""
    texts = label_texts(file, with_named_labels(example, mark), names)
    if mark is None:
        return texts
    rest = iter(texts)
    sets = [frozenset(itertools.islice(rest, len(_members(cell, mark)))) for cell in example.labels]
    if any(mark in own or "" in own for own in sets):
        problem = f"this sentence has a set of labels with {mark!r} or nothing in it. Write A|B."
        raise line_error(file.name, example.line, problem)
    return [own if len(own) > 1 else min(own, default=None) for own in sets]


def members(label: Any) -> frozenset[str]:
    return frozenset([label] if isinstance(label, str) else label or ())


def _members(cell: Any, mark: str) -> list[Any]:
    if cell is None or str(cell) == mark:
        return []
    # Bars also join the morphological features of one label, as in Case=Nom|Number=Sing.
    if isinstance(cell, str) and cell != "|" and "=" not in cell:
        return cell.split("|")
    return cell if isinstance(cell, list) else [cell]
