"""What a column of strings holds. Files and Python's tables go by this one rule."""

import enum
import itertools
import re
import warnings
from collections import Counter
from collections.abc import Iterable

from structlearn.features.cells import Complaint, is_missing, is_number
from structlearn.features.text import count_words

_MOST_CODES = 10
"""A column with more distinct numbers than this holds measurements, not codes."""
_MOST_PHRASES = 30
"""More distinct phrases than this are better known by their words."""
_CELLS_TO_SAMPLE = 1000
_FRACTION = re.compile(r"-?\d+[.,]0*[1-9]\d*")
_ROW_NAME = re.compile(r"|id|idx|index|uuid|guid|row[ _]?(id|number)|unnamed: 0", re.IGNORECASE)
_KEY = re.compile(r".*([ _.-](?i:id)|[a-z]I[dD])")


class Kind(enum.Enum):
    NUMBERS = enum.auto()
    CATEGORIES = enum.auto()
    TEXTS = enum.auto()
    IDS = enum.auto()


class Category(str):
    """A cell that is known to be a category, whichever rows of its column come with it."""


class Text(str):
    """The same for free text."""


def column_kind(heading: str, cells: Iterable[str], complain: Complaint) -> Kind:
    """Numbers with a few gaps or slips are an error."""
    counts = Counter(cells)
    if _are_ids(heading, counts):
        return Kind.IDS
    others = list(itertools.filterfalse(is_number, counts))
    if _are_padded_codes(counts.keys() - others):
        return Kind.CATEGORIES
    if not others:
        return Kind.NUMBERS
    _check_numbers_among(others, counts, complain)
    return Kind.TEXTS if _are_texts(counts) else Kind.CATEGORIES


def _are_ids(heading: str, counts: Counter[str]) -> bool:
    """They say nothing of new rows, and give the label away in a file that is sorted by it."""
    if not 1 < len(counts) == counts.total():
        return False
    if _ROW_NAME.fullmatch(heading):
        return count_words(counts) <= len(counts) and not any(map(_FRACTION.fullmatch, counts))
    if not (_KEY.fullmatch(heading) and all(map(str.isdecimal, counts))):
        return False
    return max(map(float, counts)) - min(map(float, counts)) < 2 * len(counts)


def _are_padded_codes(numbers: set[str]) -> bool:
    """Such as the postal code 02134."""
    return all(map(str.isdecimal, numbers)) and any(
        cell.startswith("0") for cell in numbers - {"0"}
    )


def _check_numbers_among(others: list[str], counts: Counter[str], complain: Complaint) -> None:
    n_others = sum(map(counts.__getitem__, others))
    n_numbers, many = counts.total() - n_others, len(counts) - len(others) > _MOST_CODES
    has_fractions = any(map(_FRACTION.fullmatch, counts))
    are_gaps = all(is_missing(cell) or (cell == "?" and (many or has_fractions)) for cell in others)
    are_slips = (many and n_numbers >= 9 * n_others) or (
        n_numbers > n_others and (has_fractions or (many and len(others) == 1))
    )
    if n_numbers and (are_gaps or are_slips):
        raise complain(
            others[0],
            "but other rows have numbers. Write a number there, or delete the row or the column. "
            "If the numbers are codes for categories, put a letter before each.",
        )
    if n_numbers > n_others:
        warnings.warn(
            str(complain(others[0], "so its numbers are read as categories.")), stacklevel=2
        )


def _are_texts(counts: Counter[str]) -> bool:
    """The longer the cells, the fewer need differ."""
    sample = list(filter(None, counts))[:: len(counts) // _CELLS_TO_SAMPLE + 1]
    length = count_words(sample) / max(len(sample), 1)
    return (
        (length >= 4 and len(counts) > 1)
        or (length >= 2.5 and 2 * len(counts) > counts.total())
        or (length >= 1.5 and len(counts) > _MOST_PHRASES)
    )
