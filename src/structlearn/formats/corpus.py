"""A stream of the sentences of a column file or of CoNLL-U, with every cell."""

import re
from collections.abc import Generator, Iterable, Iterator, Sequence
from itertools import chain
from typing import Any, Self

from structlearn.errors import InputError
from structlearn.formats.column_layout import Sentence
from structlearn.formats.text import line_error

_COLUMN_NUMBER = re.compile(r"-?[0-9]{1,9}")


class Corpus:
    """A one-pass stream of sentences.

    The file closes at its end or on an error. To stop earlier, use `with` or `close`.
    """

    def __init__(self, layout: Any, head: Sequence[str], rest: Generator[str, None, None]) -> None:
        self.name: str = layout.name
        self.n_columns: int = layout.n_columns
        self.file_format: str = layout.file_format
        self.column_names: tuple[str, ...] = layout.column_names
        self._layout = layout
        self._lines = rest
        self._sentences: Iterator[Sentence] = layout.read(chain(head, rest))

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
        names = self._layout.column_names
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
        if self._layout.column_names:
            label_column = self.column(label_column)
        return self._layout.render(sentence, texts, label_column)
