"""The files that are written: checks before the work, and models."""

import dataclasses
import os
import zlib
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from structlearn.errors import InputError
from structlearn.formats.atomic import check_writable, write_atomically
from structlearn.formats.text import write_output
from structlearn.model import Model
from structlearn.storage.model_file import format_by_name, is_model, save_model

_GZIP = 16 + zlib.MAX_WBITS


def check_output(name: str | Path, sources: list[Any], kind: str | None = "model") -> Path:
    """Only an earlier file of the same kind may be replaced. With None, the caller sees to that."""
    output = Path(name)
    if str(name) == "-" or str(name).endswith(("/", os.sep)):
        raise InputError(f"cannot write {name}: give a file's name")
    check_writable(output)
    for source in filter(None, sources):
        if output.exists() and Path(source).exists() and output.samefile(source):
            raise InputError(f"writing {output} would destroy the input {source}")
    if kind and output.is_file() and output.stat().st_size and _kind_of(output) != kind:
        raise InputError(
            f"{output} exists and is no {kind}, so it is not replaced. Give another name, or "
            "delete it first."
        )
    return output


def _kind_of(path: Path) -> str:
    if is_model(path):
        return "model"
    with path.open("rb") as file:
        return "report" if file.read(100).lstrip().startswith(b"<!DOCTYPE html>") else "corpus"


def write_pieces(pieces: Iterable[str], output: Path | None) -> None:
    """None is standard output."""
    if output is None:
        for piece in pieces:
            write_output(piece)
    else:
        data = (piece.encode(errors="backslashreplace") for piece in pieces)
        write_atomically(output, _gzipped(data) if output.suffix.lower() == ".gz" else data)


def _gzipped(pieces: Iterable[bytes]) -> Iterator[bytes]:
    compressor = zlib.compressobj(wbits=_GZIP)
    yield from map(compressor.compress, pieces)
    yield compressor.flush()


def write_model(model: Model, path: Path, model_format: str | None = None) -> None:
    """CRFsuite's labels are text, so there a file's integers become text again."""
    if (model_format or format_by_name(path)) == "crfsuite" and model.notes.get("numbered_labels"):
        model = dataclasses.replace(model, labels=list(map(str, model.labels)))
    save_model(model, path, model_format)
