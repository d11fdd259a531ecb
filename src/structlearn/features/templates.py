"""The templates of CRF++ and Wapiti, and their parsed form."""

import re
import warnings
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

from structlearn.data.frames import column_names
from structlearn.data.inputs import Inputs
from structlearn.errors import InputError
from structlearn.features import wapiti
from structlearn.features.base import Automatic, Encoder, Specification

_MACRO = re.compile(
    r"""%([xXtTmM])\[\s*(@?)\s*([-+]?\d{1,9})\s*,\s*(\d{1,9})\s*(?:,\s*"((?:\\.|[^"\\])*)")?\]""",
    re.ASCII,
)
_CRF_PLUS_PLUS_MACRO = re.compile(r"%x\[-?[0-8],\d+\]", re.ASCII)
_MACRO_WITHOUT_PERCENT = re.compile(r"\bx\[\s*[-+]?\d+\s*,\s*\d+\s*\]")
_PLAIN_TRANSITIONS = re.compile(r"[Bb*]\d*(:[^%]*)?\s*(#.*)?")
_FOREIGN_SYNTAX = re.compile(r"(?<!\\)(\[.*[^\\]\]|\(.*[^\\]\||(\\[A-Za-z]|\.)\+)")
_EXAMPLE = "Give the text of the templates, not a file's name, with lines such as U00:%x[0,0]"
_MACROS = 'a macro is %x[row,column] or, from Wapiti, %X, %t[row,column,"expression"], %m or %M'


class Cell(NamedTuple):
    """A column of the token at an offset from the current one, seen through a named view."""

    offset: int
    column: int
    view: str = "text"
    absolute: bool = False
    """The offset is a place in the sequence: 1 is the first token, and -1 the last."""


Template = list[str | Cell]
"""Its pieces, joined, are a feature's name."""


class Parsed(NamedTuple):
    templates: list[Template]
    transitions: bool
    n_pair_templates: int
    """This many of the last templates make features of transitions."""
    wapiti: bool


@dataclass
class Templates(Specification):
    """Features from the templates of CRF++ or Wapiti.

    A token is then a list of strings, its columns, or one word.

    Parameters
    ----------
    text : str
        The content of a template file. Each line that starts with ``U`` is a feature, in which
        ``%x[row,column]`` stands for a cell near the token. A line ``B`` adds label transitions,
        which depend on the input if it has macros.
    """

    name, usage = "templates", "Templates(text)"
    needs_tokens = True

    text: str

    def new_encoder(self, inputs: Inputs, hash_bits: int | None, automatic: Automatic) -> Encoder:
        from structlearn.features.expansion import TemplateEncoder  # Which imports this module.

        templates, _, n_pair_templates, is_wapiti = parse_templates(self.text)
        columns = column_names(inputs.first_frame)[: max(columns_of(templates)) + 1]
        encoder = TemplateEncoder(templates, False, None, n_pair_templates, is_wapiti, columns)
        return encoder.hashed(hash_bits, inputs)

    def check(self) -> None:
        parse_templates(self.text)

    @property
    def transitions(self) -> bool:
        return parse_templates(self.text).transitions

    @property
    def has_pair_features(self) -> bool:
        return parse_templates(self.text).n_pair_templates > 0

    def origin(self) -> list[Any]:
        return [parse_templates(self.text).templates]

    def to_saved(self) -> Any:
        return self.text

    @classmethod
    def from_saved(cls, arguments: Any) -> Self:
        return cls(arguments)


def parse_templates(text: Any) -> Parsed:
    if not isinstance(text, str):
        raise InputError(f"Templates takes the text of a template file, not {type(text).__name__}")
    lines = [line.strip() for line in re.split(r"\r\n?|\n", text.removeprefix("\ufeff"))]
    is_wapiti = any(map(_needs_wapiti, lines))
    of_labels, of_pairs, plain = [], [], False
    for number, written in enumerate(lines, 1):
        line = written.partition("#")[0].rstrip() if is_wapiti else written
        line = line[:1].lower() + line[1:] if is_wapiti else line
        kind, where = line[:1].upper(), f"template line {number}, {written[:60]!r}"
        if kind in ("", "#"):
            continue
        if kind not in "UB*":
            raise InputError(f"{where}: a line must start with U, B, * or #. {_EXAMPLE}")
        if kind != "B":
            of_labels.append(_parse_line(line, where))
        if _PLAIN_TRANSITIONS.fullmatch(line) and not _MACRO_WITHOUT_PERCENT.search(line):
            plain = True
        elif kind != "U":
            of_pairs.append(_parse_line(line, where))
            if not columns_of(of_pairs[-1:]):
                hint = f". {_EXAMPLE}" * (len(lines) == 1)
                raise InputError(f"{where}: for plain transitions, use a bare B{hint}")
    if not columns_of(of_labels + of_pairs):
        raise InputError(f"the templates read no column. {_EXAMPLE}")
    if of_pairs and plain:
        of_pairs.append(["B"])
    return Parsed(of_labels + of_pairs, plain or bool(of_pairs), len(of_pairs), is_wapiti)


def _needs_wapiti(line: str) -> bool:
    rest = _CRF_PLUS_PLUS_MACRO.sub("", line.partition("#")[0])
    return line.startswith(("u", "*")) or bool(_MACRO.search(rest))


def _parse_line(line: str, where: str) -> Template:
    parts = _MACRO.split(line)
    # Before a macro, such text is part of the feature's name.
    if "%" in "".join(parts[::6]) or _MACRO_WITHOUT_PERCENT.search(parts[-1]):
        hint = ". A # starts a comment, even in an expression" * ("#" in where and '"' in line)
        raise InputError(f"{where}: {_MACROS}{hint}")
    template: Template = [parts[0]]
    for at in range(1, len(parts), 6):
        letter, absolute, offset, column, expression, literal = parts[at : at + 6]
        if (expression is None) != (letter in "xX"):
            raise InputError(f"{where}: {_MACROS}")
        try:
            wapiti.translate(expression or "")
        except ValueError as error:
            raise InputError(f"{where}: {error}") from None
        if _FOREIGN_SYNTAX.search(expression or ""):
            warnings.warn(
                f"{where}: Wapiti's expressions have no sets, groups or +, so [ ] ( | ) + match "
                "themselves. If that is meant, put a backslash before each.",
                stacklevel=1,
            )
        view = "text" if letter == "x" else f"{letter}:{expression or ''}"
        template += [Cell(int(offset), int(column), view, bool(absolute)), literal]
    return [piece for piece in template if piece != ""]


def columns_of(templates: list[Template]) -> list[int]:
    return sorted(
        {cell.column for pieces in templates for cell in pieces if isinstance(cell, Cell)}
    )
