"""Tables in which one column is free text, and the only feature."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from structlearn.errors import InputError
from structlearn.files.base import Reading
from structlearn.files.row_columns import find_label_column
from structlearn.formats.csv_header import headed_as_labels, texts_have_header
from structlearn.formats.csv_table import TableFile, parse_table, table_of_lines


@dataclass(frozen=True)
class TextColumns:
    """What a model remembers of such a table. One trained in Python remembers nothing."""

    word_heading: str | None = None
    label_heading: str | None = None
    width: int = 0
    word: int = 0
    label: int = 0


class Texts(NamedTuple):
    table: TableFile
    word: int
    label: int | None

    def columns(self) -> TextColumns:
        assert self.label is not None
        headings = self.table.headings or [""] * self.table.width
        names = (headings[self.word] or None, headings[self.label] or None)
        return TextColumns(*names, self.table.width, self.word, self.label)


@dataclass(frozen=True)
class TextReader:
    reading: Reading
    trained_on: TextColumns
    labels: Sequence[str]
    """Those known from training."""

    def labelled(self, name: str, lines: Sequence[str]) -> Texts:
        table = parse_table(name, lines)
        word = self._word_column(table)
        label = self._label_column(table, word)
        if self._names_a_heading(table) or texts_have_header(table, word, label, self.labels):
            return Texts(table.without_repeated_headers(), word, label)
        return Texts(table.without_header(), word, label)

    def unlabelled(self, name: str, lines: Sequence[str]) -> Texts:
        if self._is_one_text_a_line(name, lines):
            return Texts(table_of_lines(name, lines), 0, None)
        table = parse_table(name, lines, self._sole_heading)
        word = self._word_column(table)
        if self._names_a_heading(table) or self._has_header(table, word):
            return Texts(table.without_repeated_headers(), word, None)
        return Texts(table.without_header(), word, None)

    @property
    def _sole_heading(self) -> str | None:
        return self.reading.word_column or self.trained_on.word_heading

    def _word_column(self, table: TableFile) -> int:
        trained_on = self.trained_on
        if self.reading.word_column is not None:
            return table.column(self.reading.word_column)
        if (found := self._remembered_word(table)) is not None:
            return found
        by_number = table.dialect.delimiter == "\t" and not trained_on.word_heading
        if trained_on.width == table.width and (by_number or self._labels_in_place(table)):
            return trained_on.word
        raise InputError(
            f"say which column of {table.name} holds the texts with `word_column=`. Its first row "
            f"has {table.list_headings()}."
        )

    def _label_column(self, table: TableFile, word: int) -> int:
        trained_on = self.trained_on
        same_layout = (table.width, word) == (trained_on.width, trained_on.word)
        if same_layout and self.reading.label_column is None and not self._names_a_heading(table):
            return trained_on.label
        return find_label_column(table, self.reading, trained_on.label_heading, [word])

    def _remembered_word(self, table: TableFile) -> int | None:
        heading = self.trained_on.word_heading
        return table.find(heading) if heading else None

    def _names_a_heading(self, table: TableFile) -> bool:
        specs = filter(None, (self.reading.word_column, self.reading.label_column))
        named = any(not table.is_number(spec) and table.find(spec) is not None for spec in specs)
        return named or self._remembered_word(table) is not None

    def _has_header(self, table: TableFile, word: int) -> bool:
        other = next((i for i in range(table.width) if i != word), word)
        return texts_have_header(table, word, (*headed_as_labels(table), other)[0], self.labels)

    def _labels_in_place(self, table: TableFile) -> bool:
        """Whether every row, with the first, has a known label where training had its labels."""
        column = self.trained_on.label
        return {table.headings[column], *table.cells(column)} <= set(self.labels)

    def _is_one_text_a_line(self, name: str, lines: Sequence[str]) -> bool:
        """Prose has commas too, so without tabs a table needs some other sign."""
        if self.reading.word_column is not None or any("\t" in line for line in lines):
            return False
        try:
            table = parse_table(name, lines, self._sole_heading)
        except InputError:
            if self._opens_with_heading(name, lines):
                raise
            return True
        if self._remembered_word(table) is not None or headed_as_labels(table):
            return False
        first_rows = [table.headings, *(row.cells for row in table.rows[:5])]
        has_labels = any(cell in self.labels for cells in first_rows for cell in cells)
        return table.width == 1 or not (has_labels or _has_unspaced_delimiters(table))

    def _opens_with_heading(self, name: str, lines: Sequence[str]) -> bool:
        try:
            first = parse_table(name, [line for line in lines if line.strip()][:1])
        except InputError:
            return False
        return self._remembered_word(first) is not None


def _has_unspaced_delimiters(table: TableFile) -> bool:
    """Programs write them so in every row, while prose has a space after each."""
    mark = table.dialect.delimiter
    return bool(table.rows) and all(mark in row.text.replace(f"{mark} ", "") for row in table.rows)
