"""CRF++ templates, and their parsed form."""

import re
from dataclasses import dataclass
from typing import Any, NamedTuple

from structlearn.errors import InputError
from structlearn.features.parameters import Parameters

MAX_OFFSET = 8
_MACRO = re.compile(r"%x\[(-?\d{1,9}),(\d{1,9})\]", re.ASCII)
_BARE_B = re.compile(r"[Bb]\d*:?\s*(#.*)?")
_EXAMPLE = "Give the text of the templates, not a file's name, with lines such as U00:%x[0,0]"


class Cell(NamedTuple):
    """A column of the token at an offset from the current one, seen through a named view."""

    offset: int
    column: int
    view: str = "text"


Template = list[str | Cell]
"""Its pieces, joined, are a feature's name."""


@dataclass
class Templates(Parameters):
    """Features from CRF++ templates. A token is then a list of strings, its columns, or one word.

    Parameters
    ----------
    text : str
        The content of a template file. Each line that starts with ``U`` is a feature, in which
        ``%x[row,column]`` stands for a cell near the token. A line ``B`` adds label transitions.
    """

    text: str


def parse_templates(text: Any) -> tuple[list[Template], bool]:
    """The `U` templates, and whether there is a `B` line."""
    if not isinstance(text, str):
        raise InputError(f"Templates takes the text of a template file, not {type(text).__name__}")
    templates, transitions = [], False
    for number, line in enumerate(re.split(r"\r\n?|\n", text.removeprefix("\ufeff")), 1):
        line = line.strip()
        kind = line[:1].upper()
        where = f"template line {number}, {line[:60]!r}"
        if kind in ("", "#"):
            continue
        if kind == "U":
            templates.append(_parse_line(line, where))
        elif _BARE_B.fullmatch(line):
            transitions = True
        elif kind == "B":
            raise InputError(f"{where}: transitions cannot depend on the input; use a bare B")
        else:
            raise InputError(f"{where}: a line must start with U, B or #. {_EXAMPLE}")
    if not columns_of(templates):
        raise InputError(f"the templates read no column. {_EXAMPLE}")
    return templates, transitions


def _parse_line(line: str, where: str) -> Template:
    parts = _MACRO.split(line)
    if any("%" in literal or "x[" in literal for literal in parts[::3]):
        raise InputError(f"{where}: the only macro is %x[row,column], without spaces or +")
    template: Template = [parts[0]]
    for offset, column, literal in zip(parts[1::3], parts[2::3], parts[3::3], strict=True):
        if abs(int(offset)) > MAX_OFFSET:
            raise InputError(f"{where}: rows lie between -{MAX_OFFSET} and {MAX_OFFSET}")
        template += [Cell(int(offset), int(column)), literal]
    return [piece for piece in template if piece != ""]


def columns_of(templates: list[Template]) -> list[int]:
    return sorted(
        {cell.column for pieces in templates for cell in pieces if isinstance(cell, Cell)}
    )
