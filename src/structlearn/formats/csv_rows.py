"""Split the lines of a CSV or TSV file into rows of cells, finding its delimiter."""

import csv
import itertools
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import NamedTuple

from structlearn.errors import InputError
from structlearn.formats.text import line_error
from structlearn.limits import MAX_LINE_LENGTH

# A tie goes to the earlier one: commas are common within cells, and tabs are not.
_DELIMITERS = "\t;,|"
_LINES_TO_SAMPLE = 500
_CHARACTERS_AT_ONCE = 1_000_000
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
    if hinted := _hinted(lines):
        dialect, rows = _split(name, ["", *lines[1:]], hinted)
        return dialect, [Row(1, lines[0], []), *rows[1:]]
    dialect, rows = _split(name, lines, _likeliest(lines))
    return (dialect, rows) if usual_width(rows) > 1 else split_one_column(name, lines)


def split_further(name: str, lines: Sequence[str], dialect: Dialect, first: int) -> list[Row]:
    """A later stretch of a file, which starts on line `first`."""
    if dialect.quoted:
        return _split(name, lines, dialect.delimiter, first=first)[1]
    return unquoted_rows(lines, dialect.delimiter, first)


def in_stretches(lines: Iterable[str]) -> Iterator[tuple[int, list[str]]]:
    """Lines that fit in memory, after the number of the first. No quoted cell is cut in two."""
    rest = iter(lines)
    stretch = list(itertools.islice(rest, _LINES_TO_SAMPLE))
    first, delimiter = 1, _hinted(stretch) or _likeliest(stretch)
    while stretch:
        _complete(stretch, rest, delimiter)
        yield first, stretch
        first, stretch = first + len(stretch), list(itertools.islice(rest, 1))


def _complete(stretch: list[str], rest: Iterator[str], delimiter: str) -> None:
    n_read = size = 0

    def ended() -> Iterator[str]:
        nonlocal n_read, size
        for line in itertools.chain(stretch.copy(), rest):
            if n_read == len(stretch):
                stretch.append(line)
            n_read, size = n_read + 1, size + len(line)
            yield line + "\n"

    # Whoever splits the stretch reports a cell that does not end.
    with _long_cells(), suppress(csv.Error):
        for _ in csv.reader(ended(), delimiter=delimiter, skipinitialspace=True):
            if size >= _CHARACTERS_AT_ONCE and n_read == len(stretch):
                break


def _hinted(lines: Sequence[str]) -> str | None:
    hint = _EXCEL_HINT.fullmatch(lines[0]) if lines else None
    return hint[1] if hint else None


def _likeliest(lines: Sequence[str]) -> str:
    sample = lines[:_LINES_TO_SAMPLE]
    return max(_DELIMITERS, key=lambda mark: _fit(sample, mark))


def split_one_column(name: str, lines: Sequence[str]) -> tuple[Dialect, list[Row]]:
    """With no delimiter in sight, take the comma, unless some cell has one without quotes."""
    with suppress(InputError):
        dialect, rows = _split(name, lines, ",")
        if usual_width(rows) == 1:
            return dialect, rows
    return _split(name, lines, "\t")


def unquoted_rows(lines: Sequence[str], delimiter: str, first: int = 1) -> list[Row]:
    return [_row(number, line, line.split(delimiter)) for number, line in enumerate(lines, first)]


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
    name: str, lines: Sequence[str], delimiter: str, *, strict: bool = True, first: int = 1
) -> tuple[Dialect, list[Row]]:
    if delimiter != "\t":
        return Dialect(delimiter), list(_quoted_rows(name, lines, delimiter, strict, first))
    plain = unquoted_rows(lines, delimiter, first)
    try:
        rows = list(_quoted_rows(name, lines, delimiter, strict=True, first=first))
    except InputError:
        return Dialect(delimiter, quoted=False), plain
    # Two stray quotation marks would swallow the lines between them.
    if len(rows) < len(plain) and usual_width(plain) > 1 and _is_regular(plain):
        return Dialect(delimiter, quoted=False), plain
    return Dialect(delimiter), rows


def _quoted_rows(
    name: str, lines: Sequence[str], delimiter: str, strict: bool, first: int
) -> Iterator[Row]:
    ended = (line.rstrip(" ") + "\n" for line in lines)
    reader = csv.reader(ended, delimiter=delimiter, skipinitialspace=True, strict=strict)
    start = 0
    try:
        with _long_cells():
            for cells in reader:
                yield _row(start + first, "\n".join(lines[start : reader.line_num]), cells)
                start = reader.line_num
    except csv.Error as error:
        problem = (
            f"a quoted cell does not end where it should ({error}). Put quotation marks around "
            'the whole cell, and write "" for each one inside it.'
        )
        raise line_error(name, start + first, problem) from None


@contextmanager
def _long_cells() -> Iterator[None]:
    """The csv module's limit is too low for documents, and is shared by the whole process."""
    previous = csv.field_size_limit(MAX_LINE_LENGTH)
    try:
        yield
    finally:
        csv.field_size_limit(previous)
