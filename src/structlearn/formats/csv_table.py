"""A CSV or TSV file as a header and equally wide rows, and that file again with predictions."""

import functools
import re
import reprlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Self

from structlearn.errors import InputError
from structlearn.formats.csv_rows import (
    Dialect,
    Row,
    split_further,
    split_one_column,
    split_rows,
    unquoted_rows,
    usual_width,
)
from structlearn.formats.text import line_error

_COLUMN_NUMBER = re.compile(r"-?[0-9]{1,9}")
_ROW_NAME = re.compile(r'"[0-9]+"').match
"""R's write.table puts these first, and no heading above them."""
_FORMULA = re.compile(r"\s*[=+\-@].", re.DOTALL)
_SIGNED_NUMBER = re.compile(r"[+-]([0-9]*[.,])?[0-9]+([eE][+-]?[0-9]+)?")
_HEADINGS_TO_LIST = 12


def fold(heading: str) -> str:
    """A heading without what varies between saves: letter case, and spaces or underscores."""
    return " ".join(heading.replace("_", " ").casefold().split())


@dataclass(frozen=True)
class TableFile:
    name: str
    dialect: Dialect
    source: list[Row]
    """All of the file, with its title and empty rows."""
    header: Row | None
    rows: list[Row]

    @property
    def headings(self) -> list[str]:
        return self.header.cells if self.header else []

    @property
    def width(self) -> int:
        return len(self.headings or self.rows[0].cells)

    def cells(self, column: int) -> list[str]:
        return [row.cells[column] for row in self.rows]

    def without_header(self) -> Self:
        """The same file with every row as data. A label with an empty text is no title."""
        filled = [row for row in self.source if row.cells]
        first = filled[0]
        if _is_title(first, self.width) and first.cells[0] not in self.headings + self.cells(0):
            problem = "this row is incomplete. If it is a title, delete it, or add a header below."
            raise line_error(self.name, first.line, problem)
        rows = [_fitted(self.name, row, self.width) for row in filled]
        return replace(self, header=None, rows=rows)

    def without_repeated_headers(self) -> Self:
        """Files that were joined end to end have one header each."""
        return replace(self, rows=[row for row in self.rows if row.cells != self.headings])

    def further(self, lines: Sequence[str], first: int) -> Self:
        """A later stretch of the same file, which starts on line `first`."""
        source = split_further(self.name, lines, self.dialect, first)
        rows = [_fitted(self.name, row, self.width) for row in source if row.cells]
        return replace(self, source=source, rows=rows).without_repeated_headers()

    @functools.cached_property
    def _by_heading(self) -> dict[str, list[int]]:
        columns: dict[str, list[int]] = {}
        for column, heading in enumerate(self.headings):
            columns.setdefault(fold(heading), []).append(column)
        return columns

    def find(self, heading: str) -> int | None:
        """The column with this heading or, failing that, with it in another letter case."""
        alike = self._by_heading.get(fold(heading), [])
        found = [i for i in alike if self.headings[i] == heading] or alike
        if len(found) > 1:
            problem = f"columns {found[0]} and {found[1]} are both headed {heading!r}. Rename one."
            raise self.header_error(problem)
        return found[0] if found else None

    def column(self, spec: str) -> int:
        """The column given by a number (from 0; -1 is the last) or a heading."""
        if self.is_number(spec):
            return int(spec) % self.width
        found = self.find(spec)
        if found is None:
            choices = f" or a heading: {self.list_headings()}" if self.header else ""
            raise InputError(
                f"{self.name} has no column {spec!r}. "
                f"Choose a number from 0 to {self.width - 1}{choices}."
            )
        return found

    def is_number(self, spec: str) -> bool:
        return bool(_COLUMN_NUMBER.fullmatch(spec)) and -self.width <= int(spec) < self.width

    def list_headings(self) -> str:
        shown = ", ".join(map(reprlib.repr, self.headings[:_HEADINGS_TO_LIST]))
        n_more = len(self.headings) - _HEADINGS_TO_LIST
        return f"{shown} and {n_more:,} more" if n_more > 0 else shown

    def header_error(self, problem: str) -> InputError:
        return line_error(self.name, (self.header or self.rows[0]).line, problem)

    def cell_error(self, column: int, value: str, problem: str) -> InputError:
        """The error for the first cell of a column that holds `value`."""
        line = next(row.line for row in self.rows if row.cells[column] == value)
        heading = repr(self.headings[column]) if self.header else column
        content = f"holds {reprlib.repr(value)}" if value else "is empty"
        return line_error(self.name, line, f"column {heading} {content}, {problem}")

    def render(self, labels: Sequence[str]) -> Iterator[str]:
        """The file's lines again, with a last column that holds one label a row."""
        cells = {label: _as_cell(label, self.dialect) for label in set(labels)}
        added = {row.line: (row, cells[x]) for row, x in zip(self.rows, labels, strict=True)}
        if self.header:
            added[self.header.line] = (self.header, self._new_heading())
        for row in self.source:
            if row.line in added:
                fitted, cell = added[row.line]
                yield f"{fitted.text}{self.dialect.delimiter}{cell}\n"
            else:
                yield f"{row.text}\n"

    def _new_heading(self) -> str:
        taken = set(map(fold, self.headings))
        names = ["predicted", *(f"predicted_{n + 2}" for n in range(len(taken)))]
        return next(name for name in names if fold(name) not in taken)


def parse_table(name: str, lines: Sequence[str], sole_heading: str | None = None) -> TableFile:
    """The first row below any title is taken as the header. Callers judge whether it is one.

    A file whose first line is just `sole_heading` has one column, whatever commas follow.

    The delimiter is the one that makes the most regular table of the first 500 lines, or the one in
    Excel's ``sep=;`` line. Quoted cells may hold delimiters and line breaks. Between tabs,
    quotation marks that do not enclose cells are text.
    """
    first = next(filter(str.strip, lines), "")
    is_alone = sole_heading is not None and fold(first.strip('" ')) == fold(sole_heading)
    dialect, source = (split_one_column if is_alone else split_rows)(name, lines)
    filled = [row for row in source if row.cells]
    if not filled:
        raise InputError(f"{name} holds no examples.")
    width = usual_width(filled)
    start = next((i for i, row in enumerate(filled) if not _is_title(row, width)), 0)
    top, *below = filled[start:]
    if len(top.cells) == width - 1 and all(_ROW_NAME(row.text) for row in below):
        filled[start] = Row(top.line, top.text, ["", *top.cells])
    width = min(width, len(filled[start].cells))
    header, *rows = (_fitted(name, row, width) for row in filled[start:])
    return TableFile(name, dialect, source, header, rows)


def table_of_lines(name: str, lines: Sequence[str]) -> TableFile:
    """A file with no tabs, as one column of texts without a header."""
    source = unquoted_rows(lines, "\t")
    rows = [row for row in source if row.cells]
    return TableFile(name, Dialect("\t", quoted=False), source, None, rows)


def _is_title(row: Row, width: int) -> bool:
    """A spreadsheet pads a title with empty cells, and a typed one may hold a delimiter."""
    n_filled = sum(map(bool, row.cells))
    if len(row.cells) == width:
        return (n_filled == 1 < width and bool(row.cells[0])) or 2 * n_filled < width
    return n_filled == 1 or n_filled < width - 1 or row.text.startswith("#")


def _fitted(name: str, row: Row, width: int) -> Row:
    """Surplus cells may go if they are empty. Any other difference shifts the columns."""
    if len(row.cells) == width:
        return row
    if len(row.cells) > width and not any(row.cells[width:]):
        text = row.text
        for _ in row.cells[width:]:
            text = text.rstrip(' "')[:-1]
        return Row(row.line, text, row.cells[:width])
    remedy = (
        "Give every column a heading, and put quotation marks around a cell with the delimiter."
        if len(row.cells) > width
        else "Complete the row, or delete it."
    )
    problem = f"expected {width} cells but found {len(row.cells)} in {reprlib.repr(row.text)}."
    raise line_error(name, row.line, f"{problem} {remedy}")


def _as_cell(label: str, dialect: Dialect) -> str:
    if _FORMULA.match(label) and not _SIGNED_NUMBER.fullmatch(label):
        label = f"'{label}"  # Spreadsheets run a formula even if it is quoted.
    splits = any(mark in label for mark in (dialect.delimiter, "\n", "\r"))
    if splits or label.startswith('"') or (dialect.quoted and '"' in label):
        return '"{}"'.format(label.replace('"', '""'))
    return label
