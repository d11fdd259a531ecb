"""Stream the lines of a text file: plain, gzipped or standard input."""

import codecs
import gzip
import io
import re
import sys
import zlib
from collections.abc import Callable, Generator, Iterator
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import Any

from structlearn._text import printable
from structlearn.errors import InputError
from structlearn.limits import MAX_LINE_LENGTH

STANDARD_INPUT = "-"

_CHUNK_LENGTH = 65_536
# Files joined end to end have one each. Before a separator it is a token.
_BYTE_ORDER_MARK = re.compile("^\ufeff(?![\t ])")
_STEERS_A_TERMINAL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")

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


def write_output(text: str) -> None:
    """To standard output. A terminal gets control characters spelt out, and a file as they are."""
    if sys.stdout.isatty():
        text = _STEERS_A_TERMINAL.sub(lambda match: printable(match[0]), text)
    print(text, end="", flush=True)


def read_lines(path: str | Path, encoding: str = "utf-8") -> Generator[str, None, None]:
    """Yield each line without its ending (LF, CRLF or CR), and without a byte-order mark.

    A name that ends in `.gz` is decompressed, and `-` is standard input.
    """
    return _read(path, encoding, _checked_lines)


def read_verbatim(path: str | Path, encoding: str = "utf-8") -> Generator[str, None, None]:
    """Yield pieces of the text just as it is, for when offsets count its characters."""
    return _read(path, encoding, _checked_chunks)


def decoded(data: bytes, encoding: str, name: str) -> str:
    """The same for a whole file that is already in memory."""
    _check_encoding_name(encoding)
    stream = io.TextIOWrapper(io.BytesIO(data), encoding, errors=_MARK_WITH_NUL, newline="")
    try:
        return "".join(_checked_chunks(stream, name))
    except UnicodeError:
        raise line_error(name, 1, _not_text(encoding)) from None


def _checked_chunks(stream: io.TextIOWrapper, name: str) -> Iterator[str]:
    line = 1
    while chunk := stream.read(_CHUNK_LENGTH):
        if "\0" in chunk:
            line += chunk.count("\n", 0, chunk.index("\0"))
            raise line_error(name, line, _not_text(stream.encoding))
        line += chunk.count("\n")
        yield chunk


def _read(
    path: str | Path, encoding: str, pieces: Callable[[io.TextIOWrapper, str], Iterator[str]]
) -> Generator[str, None, None]:
    name = display_name(path)
    _check_encoding_name(encoding)
    try:
        with _open_bytes(path) as binary:
            stream = io.TextIOWrapper(binary, encoding, errors=_MARK_WITH_NUL, newline="")
            try:
                yield from pieces(stream, name)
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
    for chunk in _chunks(stream):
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
            has_marks = "\ufeff" in chunk or lines[0].startswith("\ufeff")
            yield from map(_without_mark, lines) if has_marks else lines
    if length:
        yield _without_mark("".join(unfinished))


def _without_mark(line: str) -> str:
    return _BYTE_ORDER_MARK.sub("", line)


def _chunks(stream: io.TextIOWrapper) -> Iterator[str]:
    """With LF for every line ending, also for the CR CR LF that csv.writer leaves on Windows."""
    chunk = stream.read(_CHUNK_LENGTH).removeprefix("\ufeff")
    while chunk:
        ahead = stream.read(_CHUNK_LENGTH)
        if "\r" in chunk:
            if ahead:  # An ending may lie across the cut.
                cut = max(len(chunk.rstrip("\r")), len(chunk) - 2)
                chunk, ahead = chunk[:cut], chunk[cut:] + ahead
            chunk = chunk.replace("\r\r\n", "\n").replace("\r\n", "\n").replace("\r", "\n")
        yield chunk
        chunk = ahead


def _not_text(encoding: str) -> str:
    return (
        f"this is not {encoding} text, or it holds a NUL. Name the file's encoding with "
        "`encoding=` (such as cp1252, latin-1 or utf-16). A workbook must be saved as text, "
        "and a gzip file needs the suffix .gz."
    )
