"""Keeps a command going when its messages cannot be written."""

import contextlib
import os
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any, TextIO


@contextlib.contextmanager
def expendable_messages() -> Iterator[None]:
    """A full disk or a reader that has left costs the messages, and not the work."""
    with (
        # If standard error is closed, this takes its descriptor, which a model file must not get.
        Path(os.devnull).open("w", encoding="utf-8") as nowhere,
        contextlib.redirect_stderr(_Forgiving(sys.stderr or nowhere)),
    ):
        yield


def discard(stream: TextIO) -> None:
    """Send what it holds, and all that follows, nowhere. Or Python would fail to flush at exit."""
    with Path(os.devnull).open("wb") as nowhere:
        os.dup2(nowhere.fileno(), stream.fileno())


class _Forgiving:
    def __init__(self, stream: TextIO) -> None:
        self._stream = stream

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)

    def write(self, text: str) -> int:
        try:
            self._stream.write(text)
            self._stream.flush()
        except OSError:
            discard(self._stream)
        return len(text)
