"""What a column of a training file holds, and doubts about its categories."""

import functools
import reprlib
import warnings
from collections.abc import Collection

from structlearn.data.column_kinds import Kind, column_kind
from structlearn.formats.csv_table import Table

_ENOUGH_ROWS = 20


def kind_in_file(table: Table, column: int) -> Kind:
    heading, cells = table.headings[column], table.cells(column)
    kind = column_kind(heading, cells, functools.partial(table.cell_error, column))
    if (
        kind is Kind.CATEGORIES
        and len(cells) >= _ENOUGH_ROWS
        and len(set(cells)) > 0.9 * len(cells)
    ):
        warnings.warn(
            f"Column {reprlib.repr(heading)} of {table.name} is read as categories, but nearly all "
            "its cells differ. To learn from their parts, give it as --word-column.",
            stacklevel=2,
        )
    return kind


def warn_of_letter_case(table: Table, column: int, known: Collection[str]) -> None:
    """Red and red stay two categories, which is seldom what was meant."""
    spellings = {value.casefold(): value for value in known}
    for cell in dict.fromkeys(table.cells(column)):
        other = spellings.setdefault(cell.casefold(), cell)
        # Single letters, as in codes and handwriting, often differ in case on purpose.
        if other != cell and len(cell) > 1 and cell not in known:
            doubt = table.cell_error(column, cell, f"which counts as different from {other!r}.")
            warnings.warn(str(doubt), stacklevel=2)
            return
