"""Numbers as spreadsheets write them, with a decimal point or a decimal comma."""

import re
from collections.abc import Iterable, Sequence

from structlearn.formats.csv_table import Table
from structlearn.limits import MAX_VALUE

_MISSING = {
    *("", "-", "–", "—", ".", "na", "n/a", "n.a.", "nan", "<na>", "null", "none"),
    *("inf", "+inf", "-inf", "infinity", "-infinity"),
    *("#n/a", "#div/0!", "#value!", "#num!", "#ref!", "#name?"),
}
_GROUPING = " \u00a0\u202f\u2009'’"


def _syntax(mark: str, other: str) -> re.Pattern[str]:
    whole = rf"(?:\d+|[1-9]\d{{0,2}}(?:[{other}{_GROUPING}]\d{{3}})+)"
    return re.compile(rf"[-+−]?(?:{whole}(?:[{mark}]\d*)?|[{mark}]\d+)(?:[eE][-+]?\d+)?", re.ASCII)


_SYNTAX = {".": _syntax(".", ","), ",": _syntax(",", ".")}
_TO_PYTHON = {
    ".": str.maketrans("−", "-", "," + _GROUPING),
    ",": str.maketrans("−,", "-.", "." + _GROUPING),
}


def is_number(cell: str) -> bool:
    return bool(_SYNTAX["."].fullmatch(cell) or _SYNTAX[","].fullmatch(cell))


def is_missing(cell: str) -> bool:
    """Whether the cell is a usual stand-in for a number that is absent or not finite."""
    return cell.lower() in _MISSING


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
    marks = {column: _column_mark(table, column, settled.get(column)) for column in columns}
    shown = set(filter(None, marks.values()))
    file_mark = next(iter(shown)) if len(shown) == 1 else None
    fallback = file_mark if shown else usual_mark
    values = {column: _values(table, column, marks[column] or fallback) for column in columns}
    for column in columns:
        if any("." in cell or "," in cell for cell in _distinct(table, column)):
            settled[column] = marks[column] or fallback or "."
    return values, file_mark


def _distinct(table: Table, column: int) -> Iterable[str]:
    return dict.fromkeys(table.cells(column))


def _column_mark(table: Table, column: int, settled: str | None) -> str | None:
    first_with: dict[str, str] = {}
    for cell in _distinct(table, column):
        fitting = [mark for mark, syntax in _SYNTAX.items() if syntax.fullmatch(cell)]
        if not fitting:
            problem = "but the model needs a number there. Write one, or delete the row."
            raise table.cell_error(column, cell, problem)
        if settled and settled not in fitting:
            problem = (
                f"but the rows above were read with the decimal mark {settled!r}. Use one mark."
            )
            raise table.cell_error(column, cell, problem)
        if len(fitting) == 1:
            first_with.setdefault(fitting[0], cell)
    if len(first_with) > 1:
        earlier, later = first_with.values()
        problem = f"but also {earlier!r}. Use either decimal points or decimal commas."
        raise table.cell_error(column, later, problem)
    return next(iter(first_with), settled)


def _values(table: Table, column: int, mark: str | None) -> list[float]:
    values = {}
    for cell in _distinct(table, column):
        # Programs that put commas between cells put points in numbers.
        if mark is None and ("," in cell or ("." in cell and table.dialect.delimiter != ",")):
            raise table.cell_error(column, cell, _ambiguity(cell))
        values[cell] = _value(cell, mark or ".")
        if abs(values[cell]) > MAX_VALUE:
            problem = f"which is beyond ±{MAX_VALUE:g}. Scale the column down."
            raise table.cell_error(column, cell, problem)
    return [values[cell] for cell in table.cells(column)]


def _value(cell: str, mark: str) -> float:
    return float(cell.translate(_TO_PYTHON[mark]))


def _ambiguity(cell: str) -> str:
    small, large = sorted((_value(cell, mark) for mark in _SYNTAX), key=abs)
    return (
        f"which could mean {small:g} or {large:g}. Write it as {cell}0 if it has decimals, or "
        "save the file without thousands separators."
    )
