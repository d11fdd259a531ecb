"""Split the lines of a CSV or TSV file into rows of cells, finding its delimiter."""

import csv
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import NamedTuple

from structlearn.errors import InputError
from structlearn.formats.text import line_error
from structlearn.limits import MAX_LINE_LENGTH

# A tie goes to the earlier one: commas are common within cells, and tabs are not.
_DELIMITERS = "\t;,|"
_LINES_TO_SAMPLE = 500
_EXCEL_HINT = re.compile(r'"?sep=(.)"?[,;\t ]*', re.IGNORECASE)


class Row(NamedTuple):
    line: int
    """Where it starts, counting from 1."""
    text: str
    """As in the file, with quotation marks and inner line breaks."""
    cells: list[str]


@dataclass(frozen=True)
class Dialect:
    delimiter: str
    quoted: bool = True
    """False if quotation marks are ordinary characters, as in many tab-separated files."""


def split_rows(name: str, lines: Sequence[str]) -> tuple[Dialect, list[Row]]:
    """Every line is in one row. Empty rows and Excel's `sep=;` line have no cells."""
    hint = _EXCEL_HINT.fullmatch(lines[0]) if lines else None
    if hint:
        dialect, rows = _split(name, ["", *lines[1:]], hint[1])
        return dialect, [Row(1, lines[0], []), *rows[1:]]
    sample = lines[:_LINES_TO_SAMPLE]
    dialect, rows = _split(name, lines, max(_DELIMITERS, key=lambda mark: _fit(sample, mark)))
    return (dialect, rows) if usual_width(rows) > 1 else split_one_column(name, lines)


def split_one_column(name: str, lines: Sequence[str]) -> tuple[Dialect, list[Row]]:
    """With no delimiter in sight, take the comma, unless some cell has one without quotes."""
    with suppress(InputError):
        dialect, rows = _split(name, lines, ",")
        if usual_width(rows) == 1:
            return dialect, rows
    return _split(name, lines, "\t")


def unquoted_rows(lines: Sequence[str], delimiter: str) -> list[Row]:
    return [_row(number, line, line.split(delimiter)) for number, line in enumerate(lines, 1)]


def usual_width(rows: Sequence[Row]) -> int:
    """The commonest number of cells. Titles have one, so one counts only if no row has more."""
    counts = Counter(len(row.cells) for row in rows if len(row.cells) > 1)
    return max(counts, key=lambda width: (counts[width], width), default=1)


def _row(number: int, text: str, cells: list[str]) -> Row:
    cells = [cell.strip() for cell in cells]
    return Row(number, text, cells if any(cells) else [])


def _fit(sample: Sequence[str], delimiter: str) -> tuple[bool, int]:
    """Whether the delimiter makes a regular table, and how few rows fall outside that table."""
    try:
        rows = _split("", sample, delimiter, strict=False)[1]
    except InputError:
        return False, -len(sample)
    width = usual_width(rows)
    if width == 1:
        return False, -len(sample)
    return _is_regular(rows), -sum(not _fits(row, width) for row in rows if row.cells)


def _is_regular(rows: Sequence[Row]) -> bool:
    """All rows are equally wide, but for a minority at the top that may be a title."""
    width = usual_width(rows)
    fits = [_fits(row, width) for row in rows if row.cells]
    return fits == sorted(fits) and 2 * sum(fits) >= len(fits)


def _fits(row: Row, width: int) -> bool:
    return len(row.cells) >= width and not any(row.cells[width:])


def _split(
    name: str, lines: Sequence[str], delimiter: str, *, strict: bool = True
) -> tuple[Dialect, list[Row]]:
    if delimiter != "\t":
        return Dialect(delimiter), list(_quoted_rows(name, lines, delimiter, strict))
    plain = unquoted_rows(lines, delimiter)
    try:
        rows = list(_quoted_rows(name, lines, delimiter, strict=True))
    except InputError:
        return Dialect(delimiter, quoted=False), plain
    # Two stray quotation marks would swallow the lines between them.
    if len(rows) < len(plain) and usual_width(plain) > 1 and _is_regular(plain):
        return Dialect(delimiter, quoted=False), plain
    return Dialect(delimiter), rows


def _quoted_rows(name: str, lines: Sequence[str], delimiter: str, strict: bool) -> Iterator[Row]:
    ended = (line.rstrip(" ") + "\n" for line in lines)
    reader = csv.reader(ended, delimiter=delimiter, skipinitialspace=True, strict=strict)
    start = 0
    try:
        with _long_cells():
            for cells in reader:
                yield _row(start + 1, "\n".join(lines[start : reader.line_num]), cells)
                start = reader.line_num
    except csv.Error as error:
        problem = (
            f"a quoted cell does not end where it should ({error}). Put quotation marks around "
            'the whole cell, and write "" for each one inside it.'
        )
        raise line_error(name, start + 1, problem) from None


@contextmanager
def _long_cells() -> Iterator[None]:
    """The csv module's limit is too low for documents, and is shared by the whole process."""
    previous = csv.field_size_limit(MAX_LINE_LENGTH)
    try:
        yield
    finally:
        csv.field_size_limit(previous)
