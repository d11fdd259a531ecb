"""CoNLL-U, the format of Universal Dependencies."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from structlearn.errors import InputError
from structlearn.formats.columns import BLANKS, Sentence, check_label, split_on_tabs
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
        return sentence.join(
            "\t".join([*cells[:label_column], label, *cells[label_column + 1 :]])
            for cells, label in zip(sentence.rows, labels, strict=True)
        )

    def check_label(self, label: str) -> None:
        """Refuse a label that would not read back as the same single cell."""
        check_label(label)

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


def looks_like_conllu(token_lines: Sequence[str]) -> bool:
    """Whether most lines have ten fields, with an ID and a head where they belong."""
    return 2 * sum(map(_is_conllu_row, token_lines)) > len(token_lines)


def _is_conllu_row(line: str) -> bool:
    cells = split_on_tabs(line)
    return (
        len(cells) == len(FIELDS)
        and _ANY_ID.fullmatch(cells[0]) is not None
        and (cells[_HEAD] == "_" or cells[_HEAD].isdecimal())
    )
