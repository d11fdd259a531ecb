"""Judge whether a column of a training file holds numbers or categories."""

import re
import reprlib
import warnings
from collections import Counter
from collections.abc import Collection

from structlearn.formats.csv_numbers import is_missing, is_number
from structlearn.formats.csv_table import Table

_MOST_CODES = 10
"""A column with more distinct numbers than this holds measurements, not codes."""
_ENOUGH_ROWS = 20
_FRACTION = re.compile(r"-?\d+[.,]0*[1-9]\d*")
_AMOUNT = re.compile(r"[-+−(]?[$€£¥]? ?[-−]?[\d.,' \u00a0\u202f]*\d\s?[%$€£¥]?\)?")


def is_numeric(table: Table, column: int) -> bool:
    """True if all cells are numbers. Numbers with a few gaps or slips are an error."""
    counts = Counter(table.cells(column))
    others = [cell for cell in counts if not is_number(cell)]
    if not others:
        return True
    n_others = sum(counts[cell] for cell in others)
    n_numbers, n_distinct = len(table.rows) - n_others, len(counts) - len(others)
    only_gaps = all(map(is_missing, others))
    nearly_all = n_numbers >= 9 * n_others and n_distinct > _MOST_CODES
    has_fractions = any(_FRACTION.fullmatch(cell) for cell in counts)
    if nearly_all or (has_fractions and n_numbers > n_others) or (n_numbers and only_gaps):
        remedy = (
            "Write a number there, or delete the row or the column. If the numbers are codes for "
            "categories, put a letter before each."
        )
        raise table.cell_error(column, others[0], f"but other rows have numbers. {remedy}")
    if n_numbers > n_others:
        _warn(table, column, others[0], "so its numbers are read as categories.")
    elif any(map(_AMOUNT.fullmatch, others)) and all(map(_AMOUNT.fullmatch, filter(None, counts))):
        advice = "so it is read as categories. If it holds amounts, save them as plain numbers."
        _warn(table, column, next(filter(None, others)), advice)
    elif len(table.rows) >= _ENOUGH_ROWS and len(counts) > 0.9 * len(table.rows):
        warnings.warn(
            f"Column {reprlib.repr(table.headings[column])} of {table.name} is read as categories, "
            "but nearly all its cells differ. If it is free text, give it as --word-column.",
            stacklevel=2,
        )
    return False


def warn_of_letter_case(table: Table, column: int, known: Collection[str]) -> None:
    """Red and red stay two categories, which is seldom what was meant."""
    spellings = {value.casefold(): value for value in known}
    for cell in dict.fromkeys(table.cells(column)):
        other = spellings.setdefault(cell.casefold(), cell)
        # Single letters, as in codes and handwriting, often differ in case on purpose.
        if other != cell and len(cell) > 1 and cell not in known:
            _warn(table, column, cell, f"which counts as different from {other!r}.")
            return


def _warn(table: Table, column: int, value: str, consequence: str) -> None:
    warnings.warn(str(table.cell_error(column, value, consequence)), stacklevel=3)
