"""The records of JSON Lines or of a JSON array, one at a time."""

import json
import re
from collections.abc import Iterator
from typing import Any

from structlearn.errors import InputError
from structlearn.formats.text import line_error
from structlearn.limits import MAX_LINE_LENGTH

_FILLED = re.compile("[^ \t\r\n\ufeff]")
_LONGEST_LITERAL = 16
"""An error this near the end of what has been read may only mean that more is to come."""


class JsonValues:
    """An array that starts with a string is a record, as spaCy's `["text", {...}]` is."""

    def __init__(self, name: str, chunks: Iterator[str]) -> None:
        self._name, self._chunks, self._decoder = name, chunks, json.JSONDecoder()
        self._text, self._at, self._line, self.n_read = "", 0, 1, 0

    def __iter__(self) -> Iterator[tuple[int, Any]]:
        while mark := self._next_mark():
            if mark == "[" and self._second_mark() != '"':
                yield from self._items()
            else:
                yield self._value()

    def _items(self) -> Iterator[tuple[int, Any]]:
        self._at += 1
        mark = self._next_mark()
        while mark != "]":
            yield self._value()
            if (mark := self._next_mark()) == ",":
                self._at += 1
            elif mark != "]":
                raise self._error("a comma is missing" if mark else "the file is cut short")
        self._at += 1

    def _value(self) -> tuple[int, Any]:
        self._next_mark()
        while True:
            try:
                value, stop = self._decoder.raw_decode(self._text, self._at)
            except json.JSONDecodeError as error:
                is_at_end = error.pos > len(self._text) - _LONGEST_LITERAL
                if (is_at_end or error.msg.startswith("Unterminated")) and self._read_more():
                    continue
                self._move_to(error.pos)
                raise self._error(error.msg.removesuffix(" at")) from None
            except (ValueError, RecursionError):
                raise self._error("a number is too long, or the nesting too deep") from None
            line = self._line
            self._move_to(stop)
            return line, value

    def _next_mark(self) -> str:
        while not (found := _FILLED.search(self._text, self._at)):
            self._move_to(len(self._text))
            if not self._read_more():
                return ""
        self._move_to(found.start())
        return found[0]

    def _second_mark(self) -> str:
        while not (found := _FILLED.search(self._text, self._at + 1)) and self._read_more():
            pass
        return found[0] if found else ""

    def _move_to(self, at: int) -> None:
        self._line += self._text.count("\n", self._at, at)
        self._at = at

    def _read_more(self) -> bool:
        """It doubles what is held, so that a long record is parsed only a few times."""
        n_held, n_new, pieces = len(self._text) - self._at, 0, [self._text[self._at :]]
        if n_held > MAX_LINE_LENGTH:
            raise self._error(f"a record is over the limit of {MAX_LINE_LENGTH:,} characters")
        for chunk in self._chunks:
            pieces.append(chunk)
            if (n_new := n_new + len(chunk)) > n_held:
                break
        if n_new:
            self._text, self._at, self.n_read = "".join(pieces), 0, self.n_read + n_new
        return n_new > 0

    def _error(self, problem: str) -> InputError:
        return line_error(self._name, self._line, f"this is not JSON ({problem}).")
