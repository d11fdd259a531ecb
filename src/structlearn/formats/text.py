"""Stream the lines of a text file: plain, gzipped or standard input."""

import codecs
import gzip
import io
import sys
import zlib
from collections.abc import Generator, Iterator
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import Any

from structlearn.errors import InputError
from structlearn.limits import MAX_LINE_LENGTH

STANDARD_INPUT = "-"

_CHUNK_LENGTH = 65_536

# Python decodes a buffer at a time, so its own error cannot say on which line the bad byte is.
# This handler leaves a NUL in its place instead, a character that no text file holds.
_MARK_WITH_NUL = "structlearn.mark_with_nul"


def _mark_with_nul(error: UnicodeError) -> tuple[str, int]:
    if not isinstance(error, UnicodeDecodeError):
        raise error
    return "\0", error.end


codecs.register_error(_MARK_WITH_NUL, _mark_with_nul)


def display_name(path: str | Path) -> str:
    """What messages call the file."""
    return "standard input" if str(path) == STANDARD_INPUT else str(path)


def line_error(name: str, number: int, problem: str) -> InputError:
    """The error for a problem on one line of a file. Lines count from 1."""
    return InputError(f"{name}, line {number}: {problem}")


def read_lines(path: str | Path, encoding: str = "utf-8") -> Generator[str, None, None]:
    """Yield each line without its ending (LF, CRLF or CR), and without a byte-order mark.

    A name that ends in `.gz` is decompressed, and `-` is standard input.
    """
    name = display_name(path)
    _check_encoding_name(encoding)
    try:
        with _open_bytes(path) as binary:
            stream = io.TextIOWrapper(binary, encoding, errors=_MARK_WITH_NUL)
            try:
                yield from _checked_lines(stream, name)
            finally:
                # A wrapper closes what it wraps, and standard input is not ours to close.
                if not stream.closed:
                    stream.detach()
    except (gzip.BadGzipFile, zlib.error, EOFError) as error:
        raise InputError(f"{name} is damaged, cut short or not a gzip file: {error}") from None
    except OSError as error:
        raise InputError(f"Cannot read {name}: {error.strerror or error}.") from None
    except UnicodeError:
        # Raised past the handler, as by UTF-16 when the file has no byte-order mark.
        raise line_error(name, 1, _not_text(encoding)) from None


def _check_encoding_name(encoding: str) -> None:
    try:
        io.TextIOWrapper(io.BytesIO(), encoding).close()
    except (LookupError, ValueError):
        raise InputError(
            f"Unknown encoding {encoding!r}. Give `encoding=` a name such as "
            "utf-8, latin-1, cp1252 or utf-16."
        ) from None


def _open_bytes(path: str | Path) -> AbstractContextManager[Any]:
    if str(path) == STANDARD_INPUT:
        return nullcontext(sys.stdin.buffer)
    if Path(path).suffix.lower() == ".gz":
        return gzip.open(path)
    return Path(path).open("rb")


def _checked_lines(stream: io.TextIOWrapper, name: str) -> Iterator[str]:
    """Split chunks rather than read lines: it is faster, and bounds an endless line's memory."""
    n_lines = length = 0
    unfinished: list[str] = []
    chunk = stream.read(_CHUNK_LENGTH).removeprefix("\ufeff")
    while chunk:
        if "\0" in chunk:
            number = n_lines + 1 + chunk.count("\n", 0, chunk.index("\0"))
            raise line_error(name, number, _not_text(stream.encoding))
        lines = chunk.split("\n")
        unfinished.append(lines[0])
        length += len(lines[0])
        # Only the first line can be longer than a chunk.
        if length > MAX_LINE_LENGTH:
            problem = f"longer than the limit of {MAX_LINE_LENGTH:,} characters a line."
            raise line_error(name, n_lines + 1, problem)
        if len(lines) > 1:
            lines[0], unfinished = "".join(unfinished), [lines.pop()]
            n_lines, length = n_lines + len(lines), len(unfinished[0])
            yield from lines
        chunk = stream.read(_CHUNK_LENGTH)
    if length:
        yield "".join(unfinished)


def _not_text(encoding: str) -> str:
    return (
        f"this is not {encoding} text, or it holds a NUL. Name the file's encoding with "
        "`encoding=` (such as cp1252, latin-1 or utf-16). A workbook must be saved as text, "
        "and a gzip file needs the suffix .gz."
    )
