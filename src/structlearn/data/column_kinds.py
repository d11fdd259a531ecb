"""What a column of strings holds. Files and Python's tables go by this one rule."""

import enum
import itertools
import re
import warnings
from collections import Counter
from collections.abc import Iterable

from structlearn.data.cells import Complaint, is_missing, is_number
from structlearn.data.words import count_words, words_of

_MOST_CODES = 10
"""A column with more distinct numbers than this holds measurements, not codes."""
_MOST_PHRASES = 30
"""More distinct phrases than this are better known by their words."""
_CELLS_TO_SAMPLE = 1000
_FRACTION = re.compile(r"-?\d+[.,]0*[1-9]\d*")
_DATE_OR_TIME = re.compile(r"(?<!\S)\d{1,4}(?:[-/.]\d{1,2}[-/.]|:)\d\S*")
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
    if _are_padded_codes(counts, others):
        return Kind.CATEGORIES
    if not others:
        return Kind.NUMBERS
    _check_numbers_among(others, counts, complain)
    return Kind.TEXTS if _are_texts(counts) else Kind.CATEGORIES


def _are_ids(heading: str, counts: Counter[str]) -> bool:
    """They say nothing of new rows, and give the label away in a file that is sorted by it."""
    if not 1 < len(counts) == counts.total():
        return False
    names_rows = _ROW_NAME.fullmatch(heading)
    if not all(map(str.isdecimal, counts)):
        has_amounts = any(is_number(cell) and not cell.isalnum() for cell in counts)
        return bool(names_rows) and not has_amounts and count_words(counts) <= len(counts)
    if names_rows and heading.lower() != "index":  # Which may be one of prices.
        return True
    is_consecutive = max(map(float, counts)) - min(map(float, counts)) < 2 * len(counts)
    return is_consecutive and bool(names_rows or _KEY.fullmatch(heading))


def _are_padded_codes(counts: Counter[str], others: list[str]) -> bool:
    """Such as the postal code 02134. Categories that seldom come again would teach nothing."""
    numbers = counts.keys() - others
    return (
        all(map(str.isdecimal, numbers))
        and any(cell.startswith("0") for cell in numbers - {"0"})
        and (len(numbers) <= _MOST_CODES or _repeat(counts))
    )


def are_bare_codes(cells: Iterable[str]) -> bool:
    """Digits that come again, and either have few values or are as long as postal codes."""
    counts = Counter(cells)
    if not (_repeat(counts) and all(map(str.isdecimal, counts))):
        return False
    return len(counts) <= _MOST_CODES or min(map(len, counts)) == max(map(len, counts)) >= 5


def _repeat(counts: Counter[str]) -> bool:
    return 2 * len(counts) <= counts.total()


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
    length = count_words(_DATE_OR_TIME.sub("", cell) for cell in sample) / max(len(sample), 1)
    if len(counts) <= _MOST_PHRASES and _repeat(counts) and _words_lose_differences(sample):
        return False
    return (
        (length >= 4 and len(counts) > 1)
        or (length >= 2.5 and not _repeat(counts))
        or (length >= 1.5 and len(counts) > _MOST_PHRASES)
    )


def _words_lose_differences(cells: list[str]) -> bool:
    """As they do between "age > 5" and "age < 5", or "A to B" and "B to A"."""
    phrases = list({cell.lower().rstrip(".!?") for cell in cells})
    return len({tuple(sorted(words)) for words in words_of(phrases)}) < len(phrases)
