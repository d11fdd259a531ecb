"""What a format of corpus files provides."""

import itertools
from collections import Counter
from collections.abc import Generator, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, ClassVar

from structlearn.data.documents import Document
from structlearn.errors import InputError
from structlearn.formats.text import read_lines

UNSPECIFIED = "_"


@dataclass
class Request:
    """What the caller and the training file say about the tokens and labels of a file."""

    word_column: str | None = None
    label_column: str | None = None
    sentence_column: str | None = None
    partly_labelled: bool = False
    """Whether a label may be null or a list, in a format that can say so."""
    template_columns: list[int] | None = None
    """The columns that templates read. None if there are no templates."""
    reads_text: bool | None = None
    """Whether tokens must be words or rows of cells, and not features. None if either will do."""
    notes: dict[str, Any] = field(default_factory=dict)
    """The training file's "format", and what `Format.notes` gave for it."""


class Format:
    """A subclass is a format, and an instance is a file in it, which is read once.

    A format needs a `name`, `recognises`, `read` and `write`, and an entry in `registry.FORMATS`.
    """

    name: ClassVar[str]
    suffixes: ClassVar[tuple[str, ...]] = ()
    """A file with one of these has this format."""
    output_suffixes: ClassVar[tuple[str, ...]] = ()
    """Others, which choose it only for a file to write."""
    is_writable: ClassVar[bool] = True
    """Whether `convert` can write it. If not, it needs `annotate` in place of `write`."""
    holds_words: ClassVar[bool] = True
    holds_features: ClassVar[bool] = False
    holds_columns: ClassVar[bool] = False
    holds_weights: ClassVar[bool] = False
    holds_integers: ClassVar[bool] = False
    """Whether it tells the label 1 from the label "1"."""
    is_numbered: ClassVar[bool] = False
    """Whether labels and the names of features can only be numbers from 1."""

    has_rows = False
    """Whether each token is a row of cells, because the caller named several columns."""

    def __init__(self, file_name: str, head: list[str], rest: Generator[str, None, None]) -> None:
        self.file_name = file_name
        self.lines = itertools.chain(head, rest)
        self.is_empty = not any(map(str.strip, head))

    @classmethod
    def lines_of(cls, path: str | Path, encoding: str) -> Generator[str, None, None]:
        """A format that is not text gives lines that stand for its content."""
        return read_lines(path, encoding)

    @classmethod
    def recognises(cls, file_name: str, lines: list[str], request: Request) -> bool:
        """Judge by the first lines that are neither blank nor comments."""
        raise NotImplementedError

    def read(self, *, labelled: bool) -> Iterator[Document]:
        raise NotImplementedError

    @classmethod
    def write(cls, document: Document, number: int) -> str:
        """The text of a document that has tokens. `number` counts the documents from 1."""
        raise NotImplementedError

    def relabel(self, document: Document, labels: Sequence[Any]) -> str:
        """The text of one of this file's documents, with these labels in place of its own."""
        return self.write(Document(document.line, document.tokens, list(labels)), document.line)

    def annotate(self, document: Document, labels: Sequence[Any]) -> str:
        """The same with predictions, which go beside the file's labels if there is room."""
        return self.relabel(document, labels)

    def choose(self, request: Request, *, labelled: bool) -> None:
        """Settle where the tokens and the labels are, before reading."""
        if request.word_column is not None or request.label_column is not None:
            raise InputError(
                f"`word_column=` and `label_column=` do not apply to {self.file_name}, which has "
                f"the format {self.name}. `file_format=` names another."
            )

    def notes(self) -> dict[str, Any]:
        """What a model must remember of this file to read others like it, as JSON values."""
        return {}

    def has_labels(self) -> bool:
        return True

    def check_head(self, head: list[Document], request: Request) -> None:
        """Refuse a training file whose first documents show that it was misread."""

    def no_labels(self) -> InputError:
        """The error for a file whose labels are all blank."""
        return InputError(f"{self.file_name} has no labels.")

    def check_labels(self, labels: Iterable[str]) -> None:
        """Refuse labels that the format cannot hold, before there is any output."""

    def record(self, document: Document, *, with_tokens: bool) -> dict[str, Any] | None:
        """The JSON object to which predictions are added. None leaves the document out."""
        tokens = {"tokens": document.tokens} if with_tokens else {}
        return {"line": document.line} | tokens if document.tokens else None

    def other_columns(self, document: Document) -> dict[str, list[str]]:
        """The cells that are neither its tokens nor its labels, by the name of their column."""
        return {}

    def remarks(self, document: Document) -> Counter[str]:
        """What else the file says of it, which another format would lose, and how often."""
        return Counter()


def most(votes: Iterable[object]) -> bool:
    ayes = list(map(bool, votes))
    return 2 * sum(ayes) > len(ayes)
