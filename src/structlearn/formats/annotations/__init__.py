"""Texts with spans of characters, as annotation tools keep them. One module a format."""

from pathlib import Path

from structlearn.errors import InputError
from structlearn.formats.annotations.registry import open_export
from structlearn.formats.annotations.source import Source
from structlearn.formats.annotations.spans import Span


def read_annotations(
    path: str | Path,
    *,
    file_format: str = "auto",
    word_column: str | None = None,
    label_column: str | None = None,
    encoding: str = "utf-8",
) -> tuple[list[str], list[list[Span]]]:
    """The texts of an annotation tool's export, and each one's `(start, stop, label)` spans.

    `text[start:stop]` is the entity. Warnings count whatever was left out or read in another way.

    Parameters
    ----------
    path : str or Path
        A file, gzipped or not, or brat's folder or an archive of it.
    file_format : str, default="auto"
        Or "doccano", "prodigy", "spacy", "label-studio", "entities", "brat" or "xml".
    word_column, label_column : str or None, default=None
        In JSON, the keys of the text and of the spans. None is the usual one.
    encoding : str, default="utf-8"
    """
    with Source(path, encoding, word_column, label_column) as source:
        if (file := open_export(source, file_format, labelled=True)) is None:
            raise InputError(
                f"{source.name} is not an export of texts with spans. `file_format=` names its "
                "format. For a token a line, use structlearn.files.read(path, task='extract')."
            )
        found = [(document.text, document.spans) for document in file.documents(labelled=True)]
    return [text for text, _ in found], [spans for _, spans in found]
