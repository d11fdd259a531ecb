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

    Notes
    -----
    In Label Studio's export the text's key may have any name, and `label_column` keeps one control.
    In XML, a root holds the texts, and a span's label is its `label` or `type` attribute, or else
    its name. XML with a DOCTYPE is refused, so no entity is ever expanded.

    A span that is malformed, reversed or outside its text is an error with its line. Offsets count
    characters, except in these files:

    - One that repeats the spans' text, as Label Studio and brat do, has the unit in which every
      span has that text: characters or UTF-16, with two or one for CRLF. If no unit fits, the text
      is left out.
    - doccano counts in UTF-16, as its editor does. It is read as characters, or with one for CRLF,
      if only then all spans are whole words.
    - The NER Annotator's file is read as UTF-16 if only then all spans are whole words.

    A warning counts each of these cases, and says where the first is:

    - Relations, events, attributes, notes, classes, and empty or repeated spans are left out.
    - So is a record without the key of the spans, a task with no annotation, and a .txt with no
      .ann. Label Studio's `predictions` are never annotations.
    - Prodigy's rejected or ignored examples and spans are left out. If a text comes again with the
      same `_input_hash`, its spans are joined, and where they overlap the later answer wins. An
      accepted yes-or-no question is kept, as if it marked all of the text's entities.
    - Of several annotations in Label Studio, the ground truth is kept, or else the latest.
      Cancelled ones are left out.
    - Of several users' spans in one list of doccano's, the last user's are kept.
    - A discontinuous span of brat's becomes a span for each part. Parts with only spacing between
      them are one span, without a warning.
    - In XML with an element for each word, neighbours with one label are one span, unless the root
      has ``exact="true"``.
    """
    with Source(path, encoding, word_column, label_column) as source:
        if (file := open_export(source, file_format, labelled=True)) is None:
            raise InputError(
                f"{source.name} is not an export of texts with spans. `file_format=` names its "
                "format. For a token a line, use structlearn.files.read(path, task='extract')."
            )
        found = [(document.text, document.spans) for document in file.documents(labelled=True)]
    return [text for text, _ in found], [spans for _, spans in found]
