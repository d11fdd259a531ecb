"""The numeric columns of a file, which may show each other's decimal mark."""

import functools
from collections.abc import Sequence

from structlearn.data.cells import decimal_mark, values_of
from structlearn.formats.csv_table import Table


def read_numbers(
    table: Table,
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
