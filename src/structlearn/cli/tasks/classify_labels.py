"""The labels of a classification file: their spelling, and signs of the wrong column."""

import re
from collections.abc import Sequence

from structlearn.errors import InputError
from structlearn.formats.csv_table import Table
from structlearn.formats.csv_types import warn_of_letter_case

_WHOLE_NUMBER = re.compile(r"(?:\+|(-))?([0-9]+)(?:[.,]0{1,2})?")
_ENOUGH_ROWS = 50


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


def read_labels(table: Table, column: int, known: Sequence[str]) -> list[str]:
    labels = table.cells(column)
    if "" in labels:
        problem = "but every example needs a label. Write one, or delete the row."
        raise table.cell_error(column, "", problem)
    if not known and len(labels) >= _ENOUGH_ROWS and len(set(labels)) > 0.9 * len(labels):
        raise InputError(
            f"nearly every row of {table.name} has a label of its own in column {column}, such as "
            f"{labels[0][:40]!r}. Choose the column of classes with --label-column."
        )
    warn_of_letter_case(table, column, known)
    return labels
