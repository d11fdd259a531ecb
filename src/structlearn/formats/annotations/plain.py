"""Plain text, to predict from."""

import io
from collections.abc import Iterable, Iterator
from typing import Any

from structlearn.data.documents import Document
from structlearn.errors import InputError
from structlearn.formats.annotations.base import Export
from structlearn.formats.annotations.folders import text_files
from structlearn.formats.annotations.source import Source
from structlearn.limits import MAX_LINE_LENGTH


class TextFile(Export):
    """Each file is one text."""

    name, has_spans = "text", False

    @classmethod
    def recognises(cls, source: Source) -> bool:
        return False

    def read(self, *, labelled: bool) -> Iterator[Document]:
        if not self.source.has_files:
            yield from self._texts(self.source.chunks(), {})
            return
        with text_files(self.source) as files:
            if not (names := [name for name in files if name.lower().endswith(".txt")]):
                raise InputError(f"{self.source.name} has no .txt files")
            for name in names:
                yield from self._texts([files[name]()], {"file": name})

    def _texts(self, chunks: Iterable[str], keys: dict[str, Any]) -> Iterator[Document]:
        text = io.StringIO(newline="")
        for chunk in chunks:
            text.write(chunk)
            self._check_length(text.tell(), 1)
        yield Document(1, [], [], keys, text=text.getvalue())

    def _check_length(self, length: int, line: int) -> None:
        if length > MAX_LINE_LENGTH:
            problem = f"the text is over the limit of {MAX_LINE_LENGTH:,} characters."
            raise self.error(f"line {line}", problem)


class LinesFile(TextFile):
    """Each line that is not blank is one text. Its "offset" counts the characters before it."""

    name = "lines"

    def _texts(self, chunks: Iterable[str], keys: dict[str, Any]) -> Iterator[Document]:
        offset = 0
        for number, line in enumerate(self._lines(chunks), 1):
            unmarked = line.removeprefix("\ufeff")
            if unmarked.strip():
                place = {"line": number, "offset": offset + len(line) - len(unmarked)}
                yield Document(number, [], [], keys | place, text=unmarked.rstrip("\r\n"))
            offset += len(line)

    def _lines(self, chunks: Iterable[str]) -> Iterator[str]:
        """With their endings. A chunk's last line waits, since its CR may have an LF to come."""
        waiting: list[str] = []
        length = n_lines = 0
        for chunk in chunks:
            waiting.append(chunk)
            self._check_length(length := length + len(chunk), n_lines + 1)
            if "\n" in chunk or "\r" in chunk:
                *lines, last = io.StringIO("".join(waiting), newline="")
                waiting, length, n_lines = [last], len(last), n_lines + len(lines)
                yield from lines
        yield from io.StringIO("".join(waiting), newline="")
