"""Training labels that break the constraints. Real corpora have a few, which are repaired."""

import warnings
from collections.abc import Set
from typing import Any

import numpy as np
from numpy.typing import NDArray

from structlearn.data.inputs import Sequences
from structlearn.data.labels import Label, sort_labels
from structlearn.data.partial import named_labels, partly_known
from structlearn.errors import InputError
from structlearn.schemes.recognition import closest_spelling
from structlearn.schemes.spelling import SCHEMES, Spelling
from structlearn.tasks.constraints import barred_pairs, read_constraints

_MOST_SLIPS = 0.05
"""Of the sequences with a span. More than that suggests another scheme, not slips of the pen."""


def within_constraints(constraints: Any, outputs: Sequences) -> list[Any]:
    """The sequences of labels, none of which then has a barred pair of neighbours."""
    schemes, pairs = read_constraints(constraints)
    spelling = closest_spelling(named_labels(outputs))
    for scheme in schemes:
        _require_tags(scheme, spelling, outputs)
    y, faults = list(outputs.items), _faults(schemes[:1], outputs, outputs.items)
    if len(faults):
        examples = np.unique(faults[:, 0]).tolist()
        problem = _describe(outputs, y, *faults[0].tolist())
        n_with_spans = sum(tags.count(spelling.outside) < len(tags) for tags in y)
        if len(examples) > _MOST_SLIPS * n_with_spans:
            raise InputError(f"{problem}. Are the labels in another scheme?")
        warnings.warn(
            f"{problem}. Repaired the tags of {len(examples):,} of {len(y):,} sequences.",
            stacklevel=2,
        )
        for example in examples:
            positions = faults[faults[:, 0] == example, 1]
            y[example] = _repaired(y[example], positions, schemes[0], spelling)
    if (pairs or len(schemes) > 1) and len(faults := _faults(constraints, outputs, y)):
        raise InputError(_describe(outputs, y, *faults[0].tolist()))
    return y


def _require_tags(scheme: str, spelling: Spelling, outputs: Sequences) -> None:
    strays = {label for label in named_labels(outputs) if not spelling.has(label, scheme)}
    for row, given in enumerate(outputs.tokens if strays else ()):
        if found := strays.intersection(given if isinstance(given, Set) else [given]):
            label = sort_labels(list(found))[0]
            raise InputError(
                f"{outputs.locate(row)}: the label {label!r} is not a tag of the scheme {scheme}. "
                f"{_remedy(label, spelling)}"
            )


def _remedy(label: Label, spelling: Spelling) -> str:
    if any(spelling.has(label, scheme) for scheme in SCHEMES):
        return "Are the labels in another scheme?"
    if closest_spelling([label]).has(label):
        return f"The others are spelt as {spelling.examples()}."
    if str(label).isdigit():
        return "A scheme needs the tags' names, which `label_names=` gives to a file's numbers."
    return "An unknown label is None in Python, and `unknown=` names its mark in a file."


def _faults(constraints: Any, outputs: Sequences, y: list[Any]) -> NDArray[np.intp]:
    """Rows of an example, and of a position in it whose label may not follow the one before."""
    outputs = outputs if y is outputs.items else Sequences(y, outputs.name)
    labels = sort_labels(named_labels(outputs))
    # One more code stands for every set of labels, and the last for the edge of a sequence.
    barred = np.zeros((len(labels) + 2,) * 2, bool)
    barred[tuple(np.array(barred_pairs(constraints, labels, warn=False), int).reshape(-1, 2).T)] = 1
    codes = np.minimum(partly_known(outputs, labels).codes, len(labels))
    codes = np.insert(codes, outputs.starts, -1)
    places = np.flatnonzero(barred[codes[:-1], codes[1:]])
    starts = outputs.starts + np.arange(len(outputs.starts))
    examples = starts.searchsorted(places, side="right") - 1
    return np.column_stack((examples, places - starts[examples]))


def _describe(outputs: Sequences, y: list[Any], example: int, position: int) -> str:
    labels = y[example]
    before = repr(labels[position - 1]) if position else "the start"
    after = repr(labels[position]) if position < len(labels) else "the end"
    where = outputs.locate(outputs.starts[example] + min(position, len(labels) - 1))
    return f"{where}: the constraints bar {after} after {before}"


def _repaired(
    tags: list[Any], positions: NDArray[np.intp], scheme: str, spelling: Spelling
) -> list[Any]:
    """As conlleval reads them. That needs every tag; without, the pairs at fault become unknown."""
    if all(isinstance(tag, str) for tag in tags):
        return spelling.tags(spelling.spans(tags), len(tags), scheme)
    doubtful = {*positions.tolist(), *(positions - 1).tolist()}
    return [None if position in doubtful else tag for position, tag in enumerate(tags)]
