"""Read labelled sequences from a file of any format."""

import contextlib
import itertools
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from structlearn.errors import InputError
from structlearn.formats.column_examples import ColumnExamples
from structlearn.formats.corpus import corpus_from_lines, read_head, usual_columns
from structlearn.formats.crfsuite_text import CrfsuiteText
from structlearn.formats.detection import check_format, detect_format
from structlearn.formats.examples import SequenceFile
from structlearn.formats.json_lines import JsonLines
from structlearn.formats.svm_hmm import SvmHmmFile
from structlearn.formats.text import display_name, read_lines

__all__ = ["read_sequences"]

_READERS = {"crfsuite": CrfsuiteText, "svm-hmm": SvmHmmFile, "jsonl": JsonLines}


def read_sequences(
    path: str | Path,
    *,
    file_format: str = "auto",
    word_column: int | str | None = None,
    label_column: int | str | None = None,
    encoding: str = "utf-8",
    return_weights: bool = False,
) -> tuple[list[Any], ...]:
    """The X and y of a tagger, from a file that may be gzipped.

    Parameters
    ----------
    path : str or Path
    file_format : {"auto", "columns", "conllu", "crfsuite", "svm-hmm", "jsonl"}, default="auto"
    word_column, label_column : int, str or None, default=None
        A column's number, a field of CoNLL-U or a key of JSON Lines. None is the format's custom.
    encoding : str, default="utf-8"
    return_weights : bool, default=False
        Also return each sequence's ``@weight``, to give as ``sample_weight``.
    """
    word, label = (None if spec is None else str(spec) for spec in (word_column, label_column))
    with open_sequences(path, encoding, file_format, "columns" if word or label else None) as file:
        choose_fields(file, word, label)
        examples = (example for example in file.examples(labelled=True) if example.tokens)
        found = [(example.tokens, example.labels, example.weight) for example in examples]
    if not found:
        raise InputError(f"{file.name} holds no tokens")
    X, y, weights = map(list, zip(*found, strict=True))
    if return_weights:
        return X, y, weights
    if set(weights) != {1}:
        warnings.warn(
            f"{file.name} weights its sequences. return_weights=True gives the weights.",
            stacklevel=2,
        )
    return X, y


@contextlib.contextmanager
def open_sequences(
    path: str | Path, encoding: str, file_format: str, expected: str | None = None
) -> Iterator[SequenceFile]:
    """`expected` is the format to assume where "auto" cannot tell columns from CRFsuite's data."""
    check_format(file_format)
    name = display_name(path)
    with contextlib.closing(read_lines(path, encoding)) as lines:
        head = read_head(lines)
        if file_format == "auto":
            file_format = detect_format(name, head, expected)
        if file_format in _READERS:
            yield _READERS[file_format](name, itertools.chain(head, lines))
        else:
            yield ColumnExamples(corpus_from_lines(name, file_format, head, lines))


def choose_fields(file: SequenceFile, word: str | None, label: str | None) -> None:
    """Say where the file's tokens and labels are. None is the format's custom."""
    if isinstance(file, JsonLines):
        file.choose_keys(word, label)
    elif not isinstance(file, ColumnExamples):
        if word is not None or label is not None:
            raise InputError(
                f"--word-column and --label-column do not apply to {file.name}, which has the "
                f"format {file.file_format}: a label, then features. --format names another."
            )
    elif file.corpus.n_columns:
        usual = usual_columns(file.corpus)
        file.word, file.label = map(file.corpus.column, (word or usual[0], label or usual[1]))
        if file.word == file.label:
            raise InputError(
                f"column {file.word} of {file.name} cannot hold both the words and the labels"
            )
