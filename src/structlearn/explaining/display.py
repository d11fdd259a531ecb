"""Small tables for a terminal and for a notebook. Users' text stays text in both."""

import html
from collections.abc import Iterator
from typing import Any, NamedTuple

from rich.cells import cell_len

from structlearn._text import printable

_LONGEST_CELL, _LONGEST_LINE = 60, 400
_POSITIVE, _NEGATIVE = "0, 114, 178", "213, 94, 0"
"""Blue and orange, which colour-blind readers can tell apart."""


class Section(NamedTuple):
    title: str
    headings: tuple[str, ...]
    rows: list[tuple[Any, ...]]
    """Each is a number, and then texts."""

    def cells(self) -> list[tuple[str, ...]]:
        """The headings and the rows as they are shown, without the columns that are empty."""
        rows = [
            (f"{row[0]:+.3f}", *(_shown(text, _LONGEST_CELL) for text in row[1:]))
            for row in self.rows
        ]
        columns = [column for column in zip(self.headings, *rows, strict=True) if any(column[1:])]
        return list(zip(*columns, strict=True))


class Displayed:
    def _summary(self) -> list[str]:
        raise NotImplementedError

    def _sections(self) -> Iterator[Section]:
        raise NotImplementedError

    def __repr__(self) -> str:
        summary = "\n".join(map(_shown, self._summary()))
        return "\n\n".join([summary, *map(_as_text, self._sections())])

    def _repr_html_(self) -> str:
        sections = list(self._sections())
        largest = max((abs(row[0]) for section in sections for row in section.rows), default=0)
        summary = "<br>".join(html.escape(_shown(line)) for line in self._summary())
        tables = "".join(_as_html(section, largest or 1.0) for section in sections)
        # The classes keep notebooks from typesetting what lies between two dollar signs.
        return (
            f'<div class="tex2jax_ignore mathjax_ignore"><p>{summary}</p>'
            f'<div style="display: flex; flex-wrap: wrap; gap: 1em; align-items: start">{tables}'
            "</div></div>"
        )


def _shown(text: str, limit: int = _LONGEST_LINE) -> str:
    """The middle is cut, since names often differ only at their ends."""
    half = limit // 2
    return printable(text if len(text) <= limit else f"{text[: half - 3]}...{text[-half:]}")


def _as_text(section: Section) -> str:
    cells = section.cells()
    widths = [max(map(cell_len, column)) for column in zip(*cells, strict=True)]
    lines = [_shown(section.title)]
    for number, *texts in cells:
        padded = (
            t + " " * (width - cell_len(t)) for t, width in zip(texts, widths[1:], strict=True)
        )
        lines.append("  ".join(["", number.rjust(widths[0]), *padded]).rstrip())
    return "\n".join(lines)


def _as_html(section: Section, largest: float) -> str:
    def row(tag: str, cells: tuple[str, ...], style: str = "") -> str:
        inner = "".join(
            f'<{tag} style="text-align: {"left" if column else "right"}; white-space: pre">'
            f"{html.escape(cell)}</{tag}>"
            for column, cell in enumerate(cells)
        )
        return f'<tr style="{style}">{inner}</tr>'

    headings, *cells = section.cells()
    body = "".join(
        row("td", texts, _shade(number / largest))
        for texts, (number, *_) in zip(cells, section.rows, strict=True)
    )
    return (
        '<table><caption style="caption-side: top; text-align: left; font-weight: bold">'
        f"{html.escape(_shown(section.title))}</caption>"
        f"<thead>{row('th', headings)}</thead><tbody>{body}</tbody></table>"
    )


def _shade(strength: float) -> str:
    colour = _POSITIVE if strength > 0 else _NEGATIVE
    return f"background: rgba({colour}, {0.45 * abs(strength):.2f})"
