"""Write texts with spans in another format, as tokens with tags, or from those."""

import tempfile
from collections.abc import Iterable
from pathlib import Path

from structlearn._text import counted
from structlearn.data.documents import Document
from structlearn.errors import InputError
from structlearn.files.base import Reading
from structlearn.files.outputs import check_output, write_pieces
from structlearn.files.texts import has_texts, open_texts
from structlearn.files.tokens import TokenFiles
from structlearn.formats.annotations.base import Writer
from structlearn.formats.annotations.registry import (
    EXPORTS,
    WRITERS,
    writer_by_suffix,
    writer_named,
)
from structlearn.formats.annotations.token_columns import ColumnWriter
from structlearn.formats.registry import format_by_suffix
from structlearn.schemes import require_scheme


def involves_texts(source: str, target: str, to: str, reading: Reading) -> bool:
    if to == "auto" and writer_by_suffix(target) and not format_by_suffix(target, to_write=True):
        return True
    return to in EXPORTS or has_texts(source, reading)


def convert_texts(source: str, target: str, to: str, scheme: str | None, reading: Reading) -> str:
    kind = writer_by_suffix(target) if to == "auto" else writer_named(to)
    if kind is None:
        raise InputError(f"say what to write, with `to=` ({', '.join(WRITERS)})")
    if scheme is not None and not issubclass(kind, ColumnWriter):
        raise InputError(f"`scheme=` applies to tags, which the format {kind.name} does not have")
    output = None if target == "-" or kind.is_folder else check_output(target, [source], "corpus")
    with open_texts(TokenFiles(reading), source, labelled=True) as file:
        writer = kind(file)
        if scheme is not None and isinstance(writer, ColumnWriter):
            writer.scheme = require_scheme(scheme, "`scheme=`")
        if kind.is_folder:
            _write_folder(writer, target, file.documents(labelled=True))
        else:
            write_pieces(writer.pieces(file.documents(labelled=True)), output)
    sizes = map(counted, (writer.n_texts, writer.n_spans), ("text", "span"))
    return f"Converted {', '.join(sizes)}, from {file.name} to {kind.name}."


def _write_folder(writer: Writer, target: str, documents: Iterable[Document]) -> None:
    """Whole or not at all, and never among other files."""
    folder = Path(target).resolve()
    is_taken = folder.exists() and (not folder.is_dir() or any(folder.iterdir()))
    if target == "-" or is_taken or target.lower().endswith((".gz", ".zip", ".tar", ".tgz")):
        raise InputError(f"the format {writer.name} is a folder. Name one that is new or empty.")
    if not folder.parent.is_dir():
        raise InputError(f"cannot write {target}: the folder {folder.parent} does not exist")
    with tempfile.TemporaryDirectory(".tmp", ".", folder.parent) as scratch:
        (filled := Path(scratch, "folder")).mkdir()
        writer.fill(filled, documents)
        if folder.exists():
            folder.rmdir()
        filled.rename(folder)
