"""Open a file of tokens, whichever its format, and write it again with predictions."""

import re
from collections.abc import Generator, Iterable, Iterator, Sequence
from itertools import chain
from pathlib import Path
from typing import Literal, Self, get_args

from structlearn.errors import InputError
from structlearn.formats.columns import ColumnLayout, Sentence, infer_layout, may_be_row
from structlearn.formats.conllu import FIELDS, ConlluLayout, looks_like_conllu
from structlearn.formats.detection import format_by_suffix
from structlearn.formats.text import display_name, line_error, read_lines

__all__ = ["Corpus", "FileFormat", "Sentence", "open_corpus"]

FileFormat = Literal["auto", "columns", "conllu"]

_ROWS_TO_SAMPLE = 200
_COLUMN_NUMBER = re.compile(r"-?[0-9]{1,9}")


class Corpus:
    """A one-pass stream of sentences.

    The file closes at its end or on an error. To stop earlier, use `with` or `close`.
    """

    def __init__(
        self,
        layout: ColumnLayout | ConlluLayout,
        head: Sequence[str],
        rest: Generator[str, None, None],
    ) -> None:
        self.name = layout.name
        self.n_columns = layout.n_columns
        self.file_format: FileFormat = "conllu" if isinstance(layout, ConlluLayout) else "columns"
        self._layout = layout
        self._lines = rest
        self._sentences = layout.read(chain(head, rest))

    def __iter__(self) -> Self:
        return self

    def __next__(self) -> Sentence:
        try:
            return next(self._sentences)
        except InputError:
            self.close()
            raise

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        """Release the file, and end the stream."""
        self._sentences = iter(())
        self._lines.close()

    def column(self, spec: int | str) -> int:
        """The index of a column given by number (from 0; -1 is the last) or CoNLL-U name."""
        names = FIELDS if self.file_format == "conllu" else ()
        width = len(names) or self.n_columns
        text = str(spec).strip().lower()
        if text in names:
            return names.index(text)
        if _COLUMN_NUMBER.fullmatch(text) and -width <= int(text) < width:
            return int(text) % width
        if width == 0:
            raise InputError(f"{self.name} holds no tokens, so it has no column {spec!r}.")
        numbers = f"a number from 0 to {width - 1} (-1 is the last)"
        choices = f"{numbers}, or one of {', '.join(names)}" if names else numbers
        if width == 1:
            choices = "0, its only column"
        raise InputError(f"{self.name} has no column {spec!r}. Choose {choices}.")

    def check_labels(self, labels: Iterable[str]) -> None:
        """Refuse labels that this file's format cannot hold.

        `render` does so too. Call this with all of a model's labels to fail before any output.
        """
        for label in dict.fromkeys(labels):
            self._layout.check_label(label)

    def render(self, sentence: Sentence, labels: Sequence[str], label_column: int) -> str:
        """The sentence's lines again with one label a token, and the blank line after them.

        A column file gains a last column. In CoNLL-U the labels replace `label_column`.
        """
        if len(labels) != len(sentence.rows):
            problem = f"got {len(labels)} labels for a sentence of {len(sentence.rows)} tokens."
            raise line_error(self.name, sentence.line, problem)
        texts = [str(label) for label in labels]
        self.check_labels(texts)
        if self.file_format == "conllu":
            label_column = self.column(label_column)
        return self._layout.render(sentence, texts, label_column)


def open_corpus(
    path: str | Path, *, encoding: str = "utf-8", file_format: FileFormat = "auto"
) -> Corpus:
    """Open a column file or CoNLL-U file, gzipped or not. `-` is standard input.

    "auto" means CoNLL-U if the suffix or the first rows say so, and columns otherwise.
    """
    if file_format not in get_args(FileFormat):
        choices = ", ".join(get_args(FileFormat))
        raise InputError(f"Unknown file format {file_format!r}. Choose one of {choices}.")
    lines = read_lines(path, encoding)
    try:
        head = read_head(lines)
        return corpus_from_lines(display_name(path), file_format, head, lines)
    except InputError:
        lines.close()
        raise


def usual_columns(corpus: Corpus) -> tuple[str, str]:
    """Of the words and of the labels."""
    return ("form", "upos") if corpus.file_format == "conllu" else ("0", "-1")


def relabel(corpus: Corpus, sentence: Sentence, labels: Sequence[str], column: int) -> str:
    """The sentence's lines again, with these labels in place of a column."""
    corpus.check_labels(labels)
    return sentence.join(
        corpus._layout.separator.join([*cells[:column], label, *cells[column + 1 :]])
        for cells, label in zip(sentence.rows, labels, strict=True)
    )


def read_head(lines: Iterator[str]) -> list[str]:
    """Take enough lines to judge the layout. Standard input cannot be read twice, so keep them."""
    head = []
    n_rows = 0
    for line in lines:
        head.append(line)
        n_rows += may_be_row(line)
        if n_rows == _ROWS_TO_SAMPLE:
            break
    return head


def corpus_from_lines(
    name: str, file_format: str, head: Sequence[str], rest: Generator[str, None, None]
) -> Corpus:
    token_lines = [line for line in head if may_be_row(line)]
    if file_format == "auto":
        has_suffix = format_by_suffix(name) == "conllu"
        file_format = "conllu" if has_suffix or looks_like_conllu(token_lines) else "columns"
    if file_format == "conllu":
        return Corpus(ConlluLayout(name, len(FIELDS) if token_lines else 0), head, rest)
    return Corpus(infer_layout(name, head), head, rest)
