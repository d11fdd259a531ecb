"""CoNLL-U, the format of Universal Dependencies."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from structlearn.data.documents import Document
from structlearn.errors import InputError
from structlearn.formats.base import UNSPECIFIED, Request, most
from structlearn.formats.column_layout import (
    BLANKS,
    Sentence,
    check_label,
    may_be_row,
    split_on_tabs,
)
from structlearn.formats.columns import ColumnFile, tab_separated
from structlearn.formats.text import line_error

FIELDS = ("id", "form", "lemma", "upos", "xpos", "feats", "head", "deprel", "deps", "misc")

_HEAD = FIELDS.index("head")
_ANY_ID = re.compile(r"[0-9]+([-.][0-9]+)?")
_MULTIWORD_OR_EMPTY_NODE_ID = re.compile(r"[0-9]+[-.][0-9]+")


@dataclass(frozen=True)
class ConlluLayout:
    """Reads and writes one CoNLL-U file."""

    name: str
    n_columns: int
    separator = "\t"
    file_format = "conllu"
    column_names = FIELDS
    check_label = staticmethod(check_label)

    def read(self, lines: Iterable[str]) -> Iterator[Sentence]:
        """Group the lines into sentences, checking every row."""
        sentence = None
        for number, line in enumerate(lines, start=1):
            text = line.strip(BLANKS)
            if text:
                if sentence is None:
                    sentence = Sentence(number)
                self._add_line(sentence, number, text)
            elif sentence is not None:
                yield sentence
                sentence = None
        if sentence is not None:
            yield sentence

    def render(self, sentence: Sentence, labels: Sequence[str], label_column: int) -> str:
        """The sentence with the labels in place of one field."""
        if not 0 < label_column < len(FIELDS):
            raise InputError(
                f"Cannot write labels to column {label_column} of {self.name}. "
                f"Choose one of {', '.join(FIELDS[1:])}."
            )
        return sentence.with_column(label_column, labels, "\t")

    def _add_line(self, sentence: Sentence, number: int, line: str) -> None:
        if line[0] == "#":
            sentence.keep(line)
            return
        cells = line.split("\t")
        if len(cells) != len(FIELDS) or " " in line or "" in cells:
            cells = self._split_untidy_row(number, line)
        next_id = str(len(sentence.rows) + 1)
        if cells[0] == next_id:
            sentence.rows.append(cells)
        elif _MULTIWORD_OR_EMPTY_NODE_ID.fullmatch(cells[0]):
            sentence.keep(line)
        else:
            raise line_error(
                self.name,
                number,
                f"expected word ID {next_id}, found {cells[0][:40]!r}. CoNLL-U has no header, "
                "numbers the words of each sentence from 1, and has blank lines between "
                "sentences only.",
            )

    def _split_untidy_row(self, number: int, line: str) -> list[str]:
        cells = split_on_tabs(line)
        if len(cells) != len(FIELDS):
            raise line_error(
                self.name,
                number,
                f"expected the 10 tab-separated columns of CoNLL-U, found {len(cells)} in "
                f"{line[:80]!r}. Only tabs separate columns, an empty cell is written _, "
                "and a title or comment starts with #.",
            )
        return cells


class ConlluFile(ColumnFile):
    name = "conllu"
    suffixes, output_suffixes = (".conllu",), ()
    holds_columns = False
    usual_columns = (FIELDS.index("form"), FIELDS.index("upos"))

    def _layout_of(self, head: list[str]) -> ConlluLayout:
        return ConlluLayout(self.file_name, len(FIELDS) if any(map(may_be_row, head)) else 0)

    @classmethod
    def recognises(cls, file_name: str, lines: list[str], request: Request) -> bool:
        """Most lines have ten fields, with an ID and a head where they belong."""
        return most(map(_is_conllu_row, lines))

    def other_columns(self, document: Document) -> dict[str, list[str]]:
        columns = super().other_columns(document)
        return {name: cells for name, cells in columns.items() if name != "id"}

    @classmethod
    def write(cls, document: Document, number: int) -> str:
        """Words go in form and labels in upos, where reading looks for them."""
        labels = document.labels or [UNSPECIFIED] * len(document.tokens)
        rows = []
        for word_id, (word, label) in enumerate(zip(document.tokens, labels, strict=True), 1):
            fields = {"id": str(word_id), "form": word, "upos": str(label)}
            rows.append([fields.get(name, UNSPECIFIED) for name in FIELDS])
        return tab_separated(rows)


def _is_conllu_row(line: str) -> bool:
    cells = split_on_tabs(line)
    return (
        len(cells) == len(FIELDS)
        and _ANY_ID.fullmatch(cells[0]) is not None
        and (cells[_HEAD] == "_" or cells[_HEAD].isdecimal())
    )
