"""How the lines of CoNLL-U and CoNLL-U Plus split into sentences and fields."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from structlearn.errors import InputError
from structlearn.formats.column_layout import BLANKS, Sentence, check_label, split_on_tabs
from structlearn.formats.text import line_error

FIELDS = ("id", "form", "lemma", "upos", "xpos", "feats", "head", "deprel", "deps", "misc")
_GLOBAL_COLUMNS = re.compile(r"#\s*global\.columns\s*=(.*)")
_MULTIWORD_OR_EMPTY_NODE_ID = re.compile(r"[0-9]+[-.][0-9]+")


@dataclass(frozen=True)
class ConlluLayout:
    """Reads and writes one CoNLL-U file."""

    name: str
    n_columns: int
    column_names: tuple[str, ...] = FIELDS
    separator = "\t"
    file_format = "conllu"
    check_label = staticmethod(check_label)

    def read(self, lines: Iterable[str]) -> Iterator[Sentence]:
        """Group the lines into sentences, checking every row."""
        names, sentence = self.column_names, None
        id_at = names.index("id") if "id" in names else None
        for number, line in enumerate(lines, start=1):
            text = line.strip(BLANKS)
            if text:
                if sentence is None:
                    sentence = Sentence(number)
                self._add_line(sentence, number, text, id_at)
            elif sentence is not None:
                yield sentence
                sentence = None
        if sentence is not None:
            yield sentence

    def render(self, sentence: Sentence, labels: Sequence[str], label_column: int) -> str:
        """The sentence with the labels in place of one field."""
        if self.column_names[label_column] == "id":
            others = (name for name in self.column_names if name != "id")
            raise InputError(
                f"Cannot write labels to column {label_column} of {self.name}. "
                f"Choose one of {', '.join(others)}."
            )
        return sentence.with_column(label_column, labels, "\t")

    def _add_line(self, sentence: Sentence, number: int, line: str, id_at: int | None) -> None:
        # Where the words come first, one of them may be #.
        if line[0] == "#" and (id_at == 0 or "\t" not in line):
            sentence.keep(line)
            return
        cells = line.split("\t")
        if len(cells) != len(self.column_names) or " " in line or "" in cells:
            cells = self._split_untidy_row(number, line)
        next_id = str(len(sentence.rows) + 1)
        word_id = next_id if id_at is None else cells[id_at]
        if word_id == next_id:
            sentence.rows.append(cells)
        elif _MULTIWORD_OR_EMPTY_NODE_ID.fullmatch(word_id):
            sentence.keep(line)
        else:
            raise line_error(
                self.name,
                number,
                f"expected word ID {next_id}, found {word_id[:40]!r}. CoNLL-U has no header, "
                "numbers the words of each sentence from 1, and has blank lines between "
                "sentences only.",
            )

    def _split_untidy_row(self, number: int, line: str) -> list[str]:
        cells = split_on_tabs(line)
        if len(cells) != len(self.column_names):
            raise line_error(
                self.name,
                number,
                f"expected the {len(self.column_names)} tab-separated columns of CoNLL-U, found "
                f"{len(cells)} in {line[:80]!r}. Only tabs separate columns, an empty cell is "
                "written _, and a title or comment starts with #. If it has other columns, give "
                "`file_format='columns'`.",
            )
        return cells


def declared_fields(head: Sequence[str]) -> tuple[str, ...]:
    """Those that the first line of CoNLL-U Plus names."""
    found = _GLOBAL_COLUMNS.match(next(filter(str.strip, head), ""))
    return tuple(found[1].lower().split()) if found else ()
