"""What a format of texts with spans provides."""

import warnings
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, ClassVar

from structlearn.data.documents import Document
from structlearn.errors import InputError
from structlearn.formats.annotations.source import Source
from structlearn.formats.annotations.spans import (
    CHARACTERS,
    Marked,
    MisquotedError,
    Unit,
    in_order,
    settled,
)


class Tally:
    """Counts what was left out or changed, for one warning of each kind."""

    def __init__(self) -> None:
        self._counts: Counter[str] = Counter()
        self._firsts: dict[str, str] = {}

    def add(self, what: str, where: str, count: int = 1) -> None:
        if count:
            self._counts[what] += count
            self._firsts.setdefault(what, where)

    def lines(self) -> list[str]:
        return [
            f"{what} ({count:,}, {'first ' * (count > 1)}at {self._firsts[what]})."
            for what, count in self._counts.items()
        ]

    def warn(self, subject: str) -> None:
        for line in self.lines():
            warnings.warn(f"{subject}: {line}", stacklevel=4)


class Export:
    """A subclass is a format, and an instance is a file in it, which is read once.

    A format needs a `name`, `recognises`, `read`, a `Writer` if it can be written, and an entry
    in `registry.EXPORTS`. A document's `source` is a dict of what else the file says of it.
    """

    name: ClassVar[str]
    units: tuple[Unit, ...] = (CHARACTERS,)
    """Those that offsets may have where no span's text is repeated, the usual one first."""
    has_spans: ClassVar[bool] = True
    has_keys: ClassVar[bool] = False
    text_key: str | None = None

    def __init__(self, source: Source) -> None:
        self.source, self.tally = source, Tally()
        if not self.has_keys and (source.text_key or source.spans_key):
            raise InputError(
                f"`word_column=` and `label_column=` do not apply to {source.name}, which has "
                f"the format {self.name}. `file_format=` names another."
            )

    @classmethod
    def recognises(cls, source: Source) -> bool:
        raise NotImplementedError

    def read(self, *, labelled: bool) -> Iterator[Document]:
        """If `labelled`, only the texts that have been annotated. If not, all, with no spans."""
        raise NotImplementedError

    def extras(self, document: Document) -> dict[str, Any]:
        """The user's own keys, such as an id, which go with a text into another format."""
        return document.source

    def documents(self, *, labelled: bool) -> Iterator[Document]:
        """As `read`, and then the warnings."""
        is_empty = True
        for document in self.read(labelled=labelled):
            is_empty = False
            yield document
        if labelled and is_empty:
            problem = f"{self.source.name}, read as {self.name}, has no annotated text"
            raise InputError("; ".join([problem, *self.tally.lines()]))
        self.tally.warn(self.source.name)

    def annotated(self, document: Document, marked: list[Marked], where: str) -> Iterator[Document]:
        """The document with these spans, checked and in characters, unless they miss their text."""
        for span in marked:
            if not 0 <= span.start <= span.stop:
                raise self.error(where, f"the span {span[:3]} is reversed, or starts before 0.")
        filled = [span for span in marked if span.start < span.stop]
        self.tally.add("left out empty spans", where, len(marked) - len(filled))
        try:
            spans, unit = settled(document.text, filled, self.units)
        except MisquotedError as error:
            what = "left out texts whose spans do not cover what the file says they do"
            self.tally.add(what, f"{where}, where {error}")
            return
        except InputError as error:
            raise self.error(where, str(error)) from None
        self.tally.add(f"read texts whose offsets count {unit.name}", where, unit != CHARACTERS)
        document.spans = in_order({span[:3] for span in spans})
        self.tally.add("left out repeated spans", where, len(spans) - len(document.spans))
        yield document

    def error(self, where: str, problem: str) -> InputError:
        return InputError(f"{self.source.name}, {where}: {problem}")


class Writer:
    """Writes one file. A span may have a confidence as its fourth item."""

    name: ClassVar[str]
    suffixes: ClassVar[tuple[str, ...]] = ()
    """These choose it for a file to write."""
    is_folder: ClassVar[bool] = False
    """If so it has `fill`, and else `text`."""
    holds_keys: ClassVar[bool] = False
    opening, separator, closing = "", "", ""

    def __init__(self, origin: Export, *, are_predictions: bool = False) -> None:
        self.origin, self.are_predictions = origin, are_predictions
        self.tally, self.n_texts, self.n_spans = Tally(), 0, 0

    def text(self, document: Document) -> str:
        raise NotImplementedError

    def fill(self, folder: Path, documents: Iterable[Document]) -> None:
        raise NotImplementedError

    def note(self, what: str, count: int = 1) -> None:
        self.tally.add(what, f"text {self.n_texts:,}", count)

    def counting(self, documents: Iterable[Document]) -> Iterator[Document]:
        for document in documents:
            self.n_texts, self.n_spans = self.n_texts + 1, self.n_spans + len(document.spans)
            if self.origin.has_keys and not self.holds_keys:
                for key in self.origin.extras(document):
                    self.note(f"left out the key {key[:40]!r}")
            yield document
        self.tally.warn(f"Writing {self.name}")

    def pieces(self, documents: Iterable[Document]) -> Iterator[str]:
        before = self.opening
        for document in self.counting(documents):
            try:
                yield before + self.text(document)
            except InputError as error:
                raise self.origin.error(f"text {self.n_texts:,}", str(error)) from None
            before = self.separator
        yield self.closing if self.n_texts else self.opening + self.closing
