"""Column files: a token a line, and a blank line after each sentence."""

import itertools
import operator
from collections import Counter
from collections.abc import Generator, Iterable, Iterator, Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any, ClassVar

from structlearn._text import counted
from structlearn.data.documents import Document
from structlearn.data.notes import noted_columns, require_note
from structlearn.errors import InputError
from structlearn.formats.base import Format, Request
from structlearn.formats.column_layout import infer_layout, is_cell
from structlearn.formats.corpus import Corpus
from structlearn.formats.plausibility import check_reading


@dataclass(frozen=True)
class Columns:
    """Where a file has its words and its labels."""

    file_format: str
    count: int
    word: int
    label: int
    label_removed: bool = False
    """The file is like the training file without its labels, so later columns have moved."""

    def describe(self) -> str:
        if self.file_format == ColumnFile.name:
            return counted(self.count, "column")
        return f"the fields of the format {self.file_format}"


class ColumnFile(Format):
    name = "columns"
    output_suffixes: ClassVar[tuple[str, ...]] = (".conll", ".tsv")
    holds_columns = True
    usual_columns: tuple[int | str, int | str] = (0, -1)
    """Of the words and of the labels."""

    def __init__(self, file_name: str, head: list[str], rest: Generator[str, None, None]) -> None:
        super().__init__(file_name, head, rest)
        self._layout = self._layout_of(head)
        self.corpus = Corpus(self._layout, head, rest)
        self.is_empty = not self.corpus.n_columns
        self._columns = Columns(self.name, 0, 0, 0)
        self._gives_rows = False

    def _layout_of(self, head: list[str]) -> Any:
        return infer_layout(self.file_name, head)

    @classmethod
    def recognises(cls, file_name: str, lines: list[str], request: Request) -> bool:
        return True

    def choose(self, request: Request, *, labelled: bool) -> None:
        """Uses the column that the caller named, else the training file's, else the usual one."""
        if self.is_empty:
            return
        corpus, read = self.corpus, request.template_columns
        if read is not None and request.word_column is not None:
            raise InputError(
                "`word_column=` does not apply with templates or `feature_columns=`, which name "
                "their own columns"
            )
        word, label = map(corpus.column, self.usual_columns)
        columns = Columns(self.name, corpus.n_columns, word, label)
        if "columns" in request.notes:
            columns = self._as_in_training(request, columns, labelled)
        if request.word_column is not None:
            columns = replace(columns, word=corpus.column(request.word_column))
        if request.label_column is not None:
            label = corpus.column(request.label_column)
            columns = replace(columns, label=label, label_removed=False)
        self._columns, self._gives_rows = columns, read is not None
        self._check_columns([columns.word] if read is None else read, labelled)

    def _as_in_training(self, request: Request, usual: Columns, labelled: bool) -> Columns:
        trained = noted_columns(Columns, request.notes["columns"])
        require_note(min(trained.word, trained.label) >= 0, "columns")
        require_note(max(trained.word, trained.label) < trained.count, "columns")
        same_format, words_only = self.name == trained.file_format, request.template_columns is None
        if same_format and usual.count == trained.count:
            return trained
        if same_format and usual.count == trained.count - 1 and not labelled:
            word = trained.word - (trained.word > trained.label)
            return replace(trained, word=word, label_removed=True)

        # Any other layout could be anything, plain text among it, so the user must say what it is.
        missing, is_named = [], bool(self._layout.column_names)
        if words_only and not is_named and usual.count > 1 and request.word_column is None:
            missing.append("`word_column=`")
        if (labelled or is_named or not words_only) and request.label_column is None:
            missing.append("`label_column=`")
        if not missing and (words_only or same_format):
            return usual
        remedy = f"say which is which with {' and '.join(missing)}" if missing else "give it those"
        raise InputError(
            f"{self.file_name} has {usual.describe()}, but the training file had "
            f"{trained.describe()}. It must have one token a line; if it does, {remedy}."
        )

    def _check_columns(self, read: list[int], labelled: bool) -> None:
        name, count, label = self.file_name, self.corpus.n_columns, self._columns.label
        if max(read, default=0) >= count + self._columns.label_removed:
            raise InputError(
                f"the features read column {max(read)}, counting from 0, but {name} has "
                f"{count} columns"
            )
        if labelled and count == 1:
            raise InputError(
                f"{name} has one column, so no labels. Separate columns with tabs or spaces."
            )
        if labelled and label in read:
            raise InputError(
                f"column {label} of {name} holds the labels, so features cannot read it. "
                "Columns count from 0; `label_column=` chooses another."
            )

    def notes(self) -> dict[str, Any]:
        return {"columns": asdict(self._columns)}

    def has_labels(self) -> bool:
        return self.corpus.n_columns > 1

    def read(self, *, labelled: bool) -> Iterator[Document]:
        label_of = operator.itemgetter(self._columns.label)
        for sentence in self.corpus:
            labels = list(map(label_of, sentence.rows)) if labelled else []
            yield Document(sentence.line, self._tokens(sentence.rows), labels, sentence)

    def _tokens(self, rows: list[list[str]]) -> list[Any]:
        if not self._gives_rows:
            return list(map(operator.itemgetter(self._columns.word), rows))
        if self._columns.label_removed:  # An empty cell lets later columns keep their numbers.
            label = self._columns.label
            return [[*cells[:label], "", *cells[label:]] for cells in rows]
        return rows

    def check_head(self, head: list[Document], request: Request) -> None:
        rows = (row for document in head for row in document.source.rows)
        check_reading(self.file_name, head, request, list(zip(*rows, strict=True)))

    def no_labels(self) -> InputError:
        return InputError(
            f"{self.file_name} has no labels in column {self._columns.label}. Choose another "
            "with `label_column=`."
        )

    def check_labels(self, labels: Iterable[str]) -> None:
        self.corpus.check_labels(labels)

    def annotate(self, document: Document, labels: Sequence[str]) -> str:
        return self.corpus.render(document.source, labels, self._columns.label)

    def relabel(self, document: Document, labels: Sequence[str]) -> str:
        self.check_labels(labels)
        return document.source.with_column(self._columns.label, labels, self._layout.separator)

    def other_columns(self, document: Document) -> dict[str, list[str]]:
        names = self._layout.column_names
        return {
            names[column] if names else f"column{column}": list(cells)
            for column, cells in enumerate(zip(*document.source.rows, strict=True))
            if column not in (self._columns.word, self._columns.label)
        }

    def remarks(self, document: Document) -> Counter[str]:
        return Counter(_kind_of(line) for _, line in document.source.other_lines)

    @classmethod
    def write(cls, document: Document, number: int) -> str:
        """Tab-separated: the word, the other columns, and the label."""
        columns = [document.tokens, *document.columns.values(), *filter(None, [document.labels])]
        rows = [list(map(str, cells)) for cells in zip(*columns, strict=True)]
        for row in rows:
            if row[0] == "-DOCSTART-" or (len(row) == 1 and row[0].startswith("# ")):
                raise InputError(f"the token {row[0][:80]!r} would not be one in a column file.")
        return tab_separated(rows)


def tab_separated(rows: list[list[str]]) -> str:
    cell = next(itertools.filterfalse(is_cell, itertools.chain.from_iterable(rows)), None)
    if cell is not None:
        raise InputError(
            f"cannot write {cell[:80]!r}: a cell cannot be empty, start or end with a space, or "
            "hold a tab, line break or NUL. JSON Lines can hold it."
        )
    return "".join("\t".join(row) + "\n" for row in rows) + "\n"


def _kind_of(line: str) -> str:
    if line.startswith("#"):
        return "comments"
    return "-DOCSTART- lines" if "-DOCSTART-" in line else "multiword tokens and empty nodes"
