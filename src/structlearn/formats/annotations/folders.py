"""The text files of a folder, or of an archive, which is never unpacked under its own names."""

import contextlib
import functools
import lzma
import tarfile
import tempfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from pathlib import Path, PurePosixPath
from typing import IO

from structlearn.errors import InputError
from structlearn.formats.annotations.source import Source
from structlearn.formats.text import decoded
from structlearn.limits import MAX_LINE_LENGTH

_SUFFIXES = (".txt", ".ann")
_Openers = dict[str, Callable[[], bytes]]


@contextlib.contextmanager
def text_files(source: Source) -> Iterator[dict[str, Callable[[], str]]]:
    """By name, in order, what reads each .txt and .ann file. One of a pair stands for both."""
    with contextlib.ExitStack() as stack:
        try:
            found = _openers(source, stack)
            names = sorted(name for name in found if not source.has_files or _is_wanted(name))
            yield {name: functools.partial(_text, source, name, found[name]) for name in names}
        except (
            tarfile.TarError,
            zipfile.BadZipFile,
            lzma.LZMAError,
            zlib.error,
            EOFError,
        ) as error:
            problem = str(error).partition("\n")[0]
            raise InputError(f"{source.name} is damaged, or is no archive: {problem}") from None
        except OSError as error:
            name = error.filename or source.name
            raise InputError(f"Cannot read {name}: {error.strerror or error}.") from None


def _openers(source: Source, stack: contextlib.ExitStack) -> _Openers:
    path = source.path
    if source.is_folder:
        files = (file for file in path.rglob("*") if file.is_file())
        return {file.relative_to(path).as_posix(): _from_disk(file) for file in files}
    if not source.has_files:
        pair = (path if path.suffix.lower() == x else path.with_suffix(x) for x in _SUFFIXES)
        return {file.name: _from_disk(file) for file in pair}
    if source.has_suffix(".zip"):
        archive = stack.enter_context(zipfile.ZipFile(path))
        return {name: functools.partial(_from_zip, archive, name) for name in archive.namelist()}
    return _spooled(path, stack.enter_context(tempfile.TemporaryFile()))


def _spooled(path: Path, spool: IO[bytes]) -> _Openers:
    """A compressed tar can only be read forwards, so its texts wait in one temporary file."""
    found: _Openers = {}
    with tarfile.open(path) as tar:
        for member in tar:
            name = member.name.removeprefix("./")
            if member.isfile() and _is_wanted(name) and (content := tar.extractfile(member)):
                at, size = spool.tell(), spool.write(content.read(MAX_LINE_LENGTH + 1))
                found[name] = functools.partial(_from_spool, spool, at, size)
    return found


def _is_wanted(name: str) -> bool:
    is_hidden = any(part.startswith(".") and part != ".." for part in PurePosixPath(name).parts)
    return name.lower().endswith(_SUFFIXES) and not is_hidden


def _from_disk(path: Path) -> Callable[[], bytes]:
    def read() -> bytes:
        with path.open("rb") as file:
            return file.read(min(path.stat().st_size, MAX_LINE_LENGTH) + 1)

    return read


def _from_zip(archive: zipfile.ZipFile, name: str) -> bytes:
    try:
        with archive.open(name) as file:
            return file.read(MAX_LINE_LENGTH + 1)
    except RuntimeError as error:  # It has a password, or an unknown compression.
        raise zipfile.BadZipFile(error) from None


def _from_spool(spool: IO[bytes], at: int, size: int) -> bytes:
    spool.seek(at)
    return spool.read(size)


def _text(source: Source, name: str, read: Callable[[], bytes]) -> str:
    data, name = read(), f"{source.name}: {name}" if source.has_files else name
    if len(data) > MAX_LINE_LENGTH:
        raise InputError(f"{name} is over the limit of {MAX_LINE_LENGTH:,} bytes for one text")
    return decoded(data, source.encoding, name)
