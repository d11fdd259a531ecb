"""Texts with their entities marked, for a terminal, a notebook or a page. Text stays text."""

import html
import itertools
import re
import sys
import unicodedata
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from structlearn._text import printable
from structlearn.data.offsets import Offsets
from structlearn.data.tokenising import checked_texts
from structlearn.errors import InputError

_COLOURS = (
    "0, 114, 178",
    "213, 94, 0",
    "0, 158, 115",
    "204, 121, 167",
    "230, 159, 0",
    "86, 180, 233",
)
_TERMINAL_COLOURS = (34, 31, 32, 35, 33, 36)
_UNUSUAL = re.compile("[^ -~\n\t\u00ad\u061c\u200b-\u200f\u2060\U000e0020-\U000e007f]")
"""All but ASCII, and the invisible characters of ordinary writing, which steer no terminal."""
_HARMLESS = ("Zs", "Cn")
"""Spaces of other widths, and characters that are newer than this Python, as some emoji are."""


def highlight(texts: Any, spans: Any) -> "Highlighted":
    """Texts with their entities marked. The result displays itself in a terminal or a notebook.

    `spans` is what `predict` or `predict_entities` gives, or a `y`. One text needs no list.
    """
    if isinstance(texts, str):
        texts, spans = [texts], [spans]
    texts = checked_texts(texts, "texts")
    try:
        spans = [list(map(tuple, own)) for own in spans]
    except TypeError:
        raise InputError("spans must have a list of (start, stop, label) for each text") from None
    Offsets([[span[:3] for span in own] for own in spans], texts)
    return Highlighted(texts, [sorted(own, key=lambda x: (x[0], -x[1])) for own in spans])


@dataclass(frozen=True, repr=False)
class Highlighted:
    texts: list[str]
    spans: list[list[Any]]

    def to_text(self, *, colour: bool = False) -> str:
        """As in `[Ann Lee PER 0.98] sings`."""
        return "\n".join(
            "".join(_as_text(own, text, colour))
            for text, own in zip(self.texts, self.spans, strict=True)
        )

    def __repr__(self) -> str:
        return self.to_text(colour=getattr(sys.stdout, "isatty", bool)())

    def _repr_html_(self) -> str:
        # The classes keep notebooks from typesetting what lies between two dollar signs.
        return "".join(
            '<p class="tex2jax_ignore mathjax_ignore" dir="auto" '
            f'style="white-space: pre-wrap; line-height: 2">{"".join(_as_html(own, text))}</p>'
            for text, own in zip(self.texts, self.spans, strict=True)
        )

    __html__ = _repr_html_


def _stretches(spans: list[Any], text: str) -> Iterator[tuple[str, list[Any], int, int]]:
    """The text between any two ends of spans, the spans that cover it, and its own ends."""
    cuts = sorted({0, len(text), *(end for span in spans for end in span[:2])})
    waiting = spans[::-1]
    covering: list[Any] = []
    for start, stop in itertools.pairwise(cuts):
        covering = [span for span in covering if span[1] > start]
        while waiting and waiting[-1][0] == start:
            covering.append(waiting.pop())
        yield _shown(text[start:stop]), covering, start, stop


def _as_text(spans: list[Any], text: str, colour: bool) -> Iterator[str]:
    for shown, covering, start, stop in _stretches(spans, text):
        opening = "[" * sum(span[0] == start for span in covering)
        closing = "".join(f" {_tag(span)}]" for span in covering[::-1] if span[1] == stop)
        if colour and covering:
            code = _TERMINAL_COLOURS[_rank(covering[-1])]
            yield f"\x1b[{code}m{opening}\x1b[1m{shown}\x1b[22m{closing}\x1b[0m"
        else:
            yield opening + shown + closing


def _as_html(spans: list[Any], text: str) -> Iterator[str]:
    """Each stretch has its own marks, so that spans may also cross."""
    for shown, covering, _, stop in _stretches(spans, text):
        marked = html.escape(shown)
        for depth, span in enumerate(covering[::-1]):
            if span[1] == stop:
                tag = f"<b><bdi>{html.escape(_tag(span))}</bdi></b>"
                marked += f'<small style="user-select: none"> {tag} </small>'
            style = f"background: rgba({_COLOURS[_rank(span)]}, 0.3); color: inherit"
            marked = f'<mark style="{style}; padding: {depth * 2 + 1}px 0">{marked}</mark>'
        yield marked


def _tag(span: Any) -> str:
    return printable(span[2]) + "".join(f" {chance:.2f}" for chance in span[3:4])


def _rank(span: Any) -> int:
    return zlib.crc32(span[2].encode(errors="replace")) % len(_COLOURS)


def _shown(text: str) -> str:
    return _UNUSUAL.sub(
        lambda x: x[0] if unicodedata.category(x[0]) in _HARMLESS else printable(x[0]),
        text.replace("\r\n", "\n"),
    )


def excerpt(text: str, spans: list[Any], at: int, width: int = 300) -> Highlighted:
    """The part of a text around a position, widened to whole spans."""
    start, stop = max(at - width // 2, 0), min(max(at + width // 2, width), len(text))
    near = [span for span in spans if span[0] < stop and span[1] > start]
    start, stop = min([start, *(x[0] for x in near)]), max([stop, *(x[1] for x in near)])
    before, after = "…" * (start > 0), "…" * (stop < len(text))
    shift = len(before) - start
    moved = [(first + shift, end + shift, *rest) for first, end, *rest in near]
    return highlight(before + text[start:stop] + after, moved)
