"""Judge whether a table's first row is a header, and which column holds the labels."""

import reprlib
import warnings
from collections.abc import Collection

from structlearn.data.cells import is_missing, is_number
from structlearn.formats.csv_table import TableFile, fold
from structlearn.formats.text import line_error

# Not "y", "type" or "category", which as often head a feature.
_LABEL_HEADINGS = {"label", "labels", "class", "classes", "class label", "target", "outcome"}
_TEXT_HEADINGS = {
    *("text", "sentence", "document", "review", "message", "body", "content"),
    *("comment", "tweet", "question", "title", "description"),
}


def headed_as_labels(table: TableFile) -> list[int]:
    return [i for i, heading in enumerate(table.headings) if fold(heading) in _LABEL_HEADINGS]


def require_header(table: TableFile) -> None:
    """Without this, a file with no header would lose a row and get nonsense for names."""
    if not headed_as_labels(table):
        _refuse_wide_title(table)
    if _starts_with_data(table.without_repeated_headers() if headed_as_labels(table) else table):
        raise table.header_error(
            f"{table.list_headings()} looks like data, not a header. Add a first line that names "
            "the columns. For labels and texts, give `label_column=` and `word_column=` as numbers."
        )


def texts_have_header(table: TableFile, word: int, label: int, labels: Collection[str]) -> bool:
    """For a file whose columns were given by number. `labels` are those already known."""
    first_label, first_text = table.headings[label], table.headings[word]
    others = table.without_repeated_headers().cells(label)
    if first_label in labels or first_label in others or is_number(first_label):
        return False
    if fold(first_label) in _LABEL_HEADINGS or fold(first_text) in _TEXT_HEADINGS:
        return True
    if labels or len(set(others)) == len(others):
        return False
    doubt = f"no other row has the label {reprlib.repr(first_label)}"
    remedy = "If this row is a header, give `label_column=` and `word_column=` as headings."
    if len(first_text.split()) == 1:
        raise table.header_error(f"{doubt}. {remedy} If it is an example, add a header above it.")
    message = table.header_error(f"read as an example, though {doubt}. {remedy}")
    warnings.warn(str(message), stacklevel=2)
    return False


def _starts_with_data(table: TableFile) -> bool:
    columns = [(heading, set(table.cells(i))) for i, heading in enumerate(table.headings)]
    columns = [(heading, cells) for heading, cells in columns if any(cells)]
    above_numbers = [
        heading
        for heading, cells in columns
        if not is_missing(heading) and all(map(is_number, cells))
    ]
    if not all(map(is_number, above_numbers)):
        return False
    n_recurring = sum(heading in cells for heading, cells in columns)
    if n_recurring and 2 * n_recurring >= len(columns):
        return True
    # Years are fair headings, if something else shows that the row is a header.
    return bool(above_numbers) and not headed_as_labels(table) and not _are_years(above_numbers)


def _are_years(cells: list[str]) -> bool:
    years = [cell for cell in cells if len(cell) == 4 and cell.startswith(("19", "20"))]
    return len(cells) == len(set(years)) > 1


def _refuse_wide_title(table: TableFile) -> None:
    """A title with as many cells as the header cannot be told from it by shape."""
    for row in table.rows[:1]:
        for column, cell in enumerate(row.cells):
            if fold(cell) in _LABEL_HEADINGS and table.cells(column).count(cell) == 1:
                problem = f"{cell!r} looks like a heading. Delete the lines above the header."
                raise line_error(table.name, row.line, problem)
