"""The formats of corpus files, and how a file's is found."""

import contextlib
from collections.abc import Generator, Iterator
from pathlib import Path

from structlearn.errors import InputError
from structlearn.formats.base import Format, Request
from structlearn.formats.column_layout import may_be_row
from structlearn.formats.columns import ColumnFile
from structlearn.formats.conllu import ConlluFile
from structlearn.formats.conllu_layout import declared_fields
from structlearn.formats.crfsuite_text import CrfsuiteFile
from structlearn.formats.json_lines import JsonLinesFile
from structlearn.formats.parquet import ParquetFile, is_flat
from structlearn.formats.svm_hmm import SvmHmmFile
from structlearn.formats.text import display_name
from structlearn.formats.token_table import TokenTableFile

FORMATS: dict[str, type[Format]] = {
    kind.name: kind
    for kind in (
        *(ColumnFile, CrfsuiteFile, TokenTableFile, ConlluFile),
        *(SvmHmmFile, JsonLinesFile, ParquetFile),
    )
}
"""Later ones are asked first whether they recognise a file, so a new one goes at the end."""

_ROWS_TO_SAMPLE = 200


def format_named(name: str, argument: str = "file_format") -> type[Format] | None:
    """None for "auto"."""
    if name not in ("auto", *FORMATS):
        raise InputError(f"`{argument}=` must be one of auto, {', '.join(FORMATS)}, not {name!r}")
    return FORMATS.get(name)


def format_by_suffix(file_name: str, *, to_write: bool = False) -> type[Format] | None:
    stem = file_name.lower().removesuffix(".gz")
    for kind in FORMATS.values():
        if stem.endswith(kind.suffixes + kind.output_suffixes * to_write):
            return kind
    return None


def detect_format(file_name: str, head: list[str], request: Request) -> type[Format]:
    if declared_fields(head):
        return ConlluFile
    lines = list(filter(may_be_row, head))
    return next(
        kind for kind in reversed(FORMATS.values()) if kind.recognises(file_name, lines, request)
    )


@contextlib.contextmanager
def open_file(
    path: str | Path, encoding: str, file_format: str, request: Request
) -> Iterator[Format]:
    kind, file_name = format_named(file_format), display_name(path)
    if request.sentence_column is not None:
        if kind not in (None, TokenTableFile):
            raise InputError(f"`sentence_column=` does not apply to the format {file_format}")
        kind = TokenTableFile
    kind = kind or format_by_suffix(file_name)
    if kind is ParquetFile and is_flat(path):
        with contextlib.closing(TokenTableFile.lines_of(path, encoding)) as lines:
            if TokenTableFile.recognises(file_name, read_head(lines), request):
                kind = TokenTableFile
    with contextlib.closing((kind or Format).lines_of(path, encoding)) as lines:
        head = read_head(lines)
        yield (kind or detect_format(file_name, head, request))(file_name, head, lines)


def read_head(lines: Generator[str, None, None]) -> list[str]:
    """Take enough lines to judge the layout. Standard input cannot be read twice, so keep them."""
    head = []
    n_rows = 0
    for line in lines:
        head.append(line)
        n_rows += may_be_row(line)
        if n_rows == _ROWS_TO_SAMPLE:
            break
    return head
