"""What the columns of a table hold: their kinds, their numbers, and doubts about categories."""

import functools
import reprlib
import warnings
from collections.abc import Collection, Sequence

from structlearn.data.cells import decimal_mark, values_of
from structlearn.data.column_kinds import Kind, column_kind
from structlearn.formats.csv_table import TableFile

_ENOUGH_ROWS = 20


def kind_in_file(table: TableFile, column: int) -> Kind:
    heading, cells = table.headings[column], table.cells(column)
    kind = column_kind(heading, cells, functools.partial(table.cell_error, column))
    if (
        kind is Kind.CATEGORIES
        and len(cells) >= _ENOUGH_ROWS
        and len(set(cells)) > 0.9 * len(cells)
    ):
        warnings.warn(
            f"Column {reprlib.repr(heading)} of {table.name} is read as categories, but nearly all "
            "its cells differ. To learn from their parts, give it as `word_column=`.",
            stacklevel=2,
        )
    return kind


def warn_of_letter_case(table: TableFile, column: int, known: Collection[str]) -> None:
    """Red and red stay two categories, which is seldom what was meant."""
    spellings = {value.casefold(): value for value in known}
    for cell in dict.fromkeys(table.cells(column)):
        other = spellings.setdefault(cell.casefold(), cell)
        # Single letters, as in codes and handwriting, often differ in case on purpose.
        if other != cell and len(cell) > 1 and cell not in known:
            doubt = table.cell_error(column, cell, f"which counts as different from {other!r}.")
            warnings.warn(str(doubt), stacklevel=2)
            return


def read_numbers(
    table: TableFile,
    columns: Sequence[int],
    usual_mark: str | None = None,
    settled: dict[int, str] | None = None,
) -> tuple[dict[int, list[float]], str | None]:
    """The values of the columns, and the file's decimal mark if it shows one.

    1.234 and 1,234 can each be read two ways. The rest of the column decides, or else the rest of
    the file, or else `usual_mark`. `settled` keeps each column's mark from one stretch of a file to
    the next.
    """
    settled = {} if settled is None else settled
    complain = {column: functools.partial(table.cell_error, column) for column in columns}
    marks = {
        column: decimal_mark(
            dict.fromkeys(table.cells(column)), complain[column], settled.get(column)
        )
        for column in columns
    }
    shown = set(filter(None, marks.values()))
    file_mark = next(iter(shown)) if len(shown) == 1 else None
    fallback = file_mark if shown else usual_mark
    # Programs that put commas between cells put points in numbers.
    doubtful = "," if table.dialect.delimiter == "," else ",."
    values = {}
    for column in columns:
        cells, mark = table.cells(column), marks[column] or fallback
        values[column] = values_of(cells, mark, complain[column], doubtful)
        if any("." in cell or "," in cell for cell in set(cells)):
            settled[column] = mark or "."
    return values, file_mark
