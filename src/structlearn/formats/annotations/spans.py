"""Spans as a file gives them, and the units in which tools count their offsets."""

import re
from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np

from structlearn.data.tokenising import code_points
from structlearn.errors import InputError

Span = tuple[int, int, str]


class Marked(NamedTuple):
    start: int
    stop: int
    label: str
    quote: str | None = None
    """The text that the file says it covers."""


class Unit(NamedTuple):
    name: str
    astral: int = 1
    """The length of a character beyond U+FFFF, such as an emoji."""
    crlf: int = 2
    byte_order_mark: int = 1

    def offsets(self, text: str) -> Any:
        """Of each character, and of the end."""
        codes = code_points(text)
        widths = np.where(codes > 0xFFFF, self.astral, 1)
        widths[1:][(codes[:-1] == ord("\r")) & (codes[1:] == ord("\n"))] = self.crlf - 1
        if text.startswith("\ufeff"):
            widths[0] = self.byte_order_mark
        return np.concatenate([[0], widths.cumsum()])

    def in_characters(self, text: str, marked: list[Marked]) -> list[Marked] | None:
        """None if an offset lies outside the text, or within a character."""
        if self == CHARACTERS:
            return marked if all(span.stop <= len(text) for span in marked) else None
        if max(span.stop for span in marked) > 2 * len(text):
            return None
        offsets, given = self.offsets(text), np.array([span[:2] for span in marked])
        found = offsets.searchsorted(given, "right") - 1
        if (offsets[found] != given).any():
            return None
        return [Marked(a, b, *x[2:]) for (a, b), x in zip(found.tolist(), marked, strict=True)]


CHARACTERS, UTF16 = Unit("characters"), Unit("UTF-16", astral=2)
ONE_FOR_CRLF = (
    Unit("characters, with one for CRLF", crlf=1),
    Unit("UTF-16, with one for CRLF", astral=2, crlf=1),
)
_UNITS = (
    *(CHARACTERS, UTF16, *ONE_FOR_CRLF),
    Unit("characters after the byte-order mark", byte_order_mark=0),
    Unit("characters after the byte-order mark, with one for CRLF", crlf=1, byte_order_mark=0),
)
# Label Studio spells a line break out, and brat writes a space.
_SPACING = re.compile(r"(?:\s|\\[nr])+")


class MisquotedError(InputError):
    """In no unit do the spans cover what the file says they do."""


def settled(text: str, marked: list[Marked], units: Sequence[Unit]) -> tuple[list[Marked], Unit]:
    """The spans in characters, and the file's unit. `units` are the tool's, the usual one first."""
    if not marked:
        return marked, CHARACTERS
    if any(span.quote is not None for span in marked):
        return _by_quotes(text, marked)
    fitting = [(spans, unit) for unit in units if (spans := unit.in_characters(text, marked))]
    if not fitting:
        raise InputError(
            f"the span {max(marked, key=lambda span: span.stop)[:3]} does not lie within its "
            f"text, which has {len(text):,} characters."
        )
    whole = (pair for pair in fitting if all(_is_whole_words(text, x) for x in pair[0]))
    spans, unit = next(whole, fitting[0])
    return spans, CHARACTERS if spans == marked else unit


def _by_quotes(text: str, marked: list[Marked]) -> tuple[list[Marked], Unit]:
    forms: tuple[Callable[[str], str], ...] = (str, _without_spacing)
    for form in forms:
        for unit in _UNITS:
            spans = unit.in_characters(text, marked)
            if spans and all(
                x.quote is None or form(x.quote) == form(text[x.start : x.stop]) for x in spans
            ):
                return spans, unit
    span = next(x for x in marked if x.quote != text[x.start : x.stop] or x.stop > len(text))
    raise MisquotedError(
        f"{span.start} to {span.stop} is {text[span.start : span.stop][:40]!r}, not "
        f"{(span.quote or '')[:40]!r}"
    )


def _without_spacing(text: str) -> str:
    return _SPACING.sub("", text)


def _is_whole_words(text: str, span: Marked) -> bool:
    cuts_a_word = any(0 < at < len(text) and text[at - 1 : at + 1].isalnum() for at in span[:2])
    return not (cuts_a_word or text[span.start].isspace() or text[span.stop - 1].isspace())


def in_order(spans: Iterable[Any]) -> list[Any]:
    """Outer ones first."""
    return sorted(spans, key=lambda span: (span[0], -span[1], span[2]))
