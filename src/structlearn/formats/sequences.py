"""Read a corpus in Python."""

import itertools
import warnings
from pathlib import Path
from typing import Any

from structlearn.errors import InputError
from structlearn.formats.base import Request
from structlearn.formats.column_layout import may_be_row
from structlearn.formats.columns import ColumnFile
from structlearn.formats.conllu import ConlluFile
from structlearn.formats.conllu_layout import declared_fields
from structlearn.formats.corpus import Corpus
from structlearn.formats.plausibility import SENTENCES_TO_SAMPLE
from structlearn.formats.registry import FORMATS, format_by_suffix, open_file, read_head
from structlearn.formats.text import display_name, read_lines


def read_sequences(
    path: str | Path,
    *,
    file_format: str = "auto",
    word_column: int | str | None = None,
    label_column: int | str | None = None,
    sentence_column: int | str | None = None,
    encoding: str = "utf-8",
    return_weights: bool = False,
) -> tuple[list[Any], ...]:
    """The X and y of a tagger, from a file that may be gzipped.

    Parameters
    ----------
    path : str or Path
    file_format : str, default="auto"
        Or "columns", "conllu", "crfsuite", "table", "svm-hmm", "jsonl" or "parquet".
    word_column, label_column : int, str or None, default=None
        A column's number, a field of CoNLL-U or a key of JSON Lines. None is the usual one.
    sentence_column : int, str or None, default=None
        In a table with a token a row, the column of the sentences' ids.
    encoding : str, default="utf-8"
    return_weights : bool, default=False
        Also return each sequence's ``@weight``, to give as ``sample_weight``.
    """
    specs = (word_column, label_column, sentence_column)
    word, label, sentence = (None if spec in (None, "") else str(spec) for spec in specs)
    request = Request(word, label, sentence)
    with open_file(path, encoding, file_format, request) as file:
        file.choose(request, labelled=True)
        documents = (document for document in file.read(labelled=True) if document.tokens)
        head = list(itertools.islice(documents, SENTENCES_TO_SAMPLE))
        if head and file_format == "auto":
            file.check_head(head, request)
        found = [(one.tokens, one.labels, one.weight) for one in itertools.chain(head, documents)]
    if not found:
        raise InputError(f"{file.file_name} holds no tokens")
    X, y, weights = map(list, zip(*found, strict=True))
    if return_weights:
        return X, y, weights
    if set(weights) != {1}:
        warnings.warn(
            f"{file.file_name} weights its sequences. return_weights=True gives the weights.",
            stacklevel=2,
        )
    return X, y


def open_corpus(path: str | Path, *, encoding: str = "utf-8", file_format: str = "auto") -> Corpus:
    """Open a column file or CoNLL-U file, gzipped or not. `-` is standard input.

    "auto" means CoNLL-U if the suffix or the first rows say so, and columns otherwise.
    """
    kinds = {name: kind for name, kind in FORMATS.items() if issubclass(kind, ColumnFile)}
    if file_format not in ("auto", *kinds):
        choices = ", ".join(["auto", *kinds])
        raise InputError(f"Unknown file format {file_format!r}. Choose one of {choices}.")
    name, lines = display_name(path), read_lines(path, encoding)
    try:
        head = read_head(lines)
        rows, by_suffix = list(filter(may_be_row, head)), format_by_suffix(name)
        stated = ConlluFile if declared_fields(head) else by_suffix
        kind = kinds.get(file_format) or next(
            kind
            for kind in reversed(kinds.values())
            if kind is stated or kind.recognises(name, rows, Request())
        )
        return kind(name, head, lines).corpus
    except InputError:
        lines.close()
        raise
