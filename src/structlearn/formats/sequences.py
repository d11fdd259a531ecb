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
    r"""The X and y of a tagger, from a file that may be gzipped.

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

    Notes
    -----
    Without `return_weights`, a file that has weights gives a warning. Labels are integers where the
    format has them, and strings elsewhere. In Parquet, a message's line is the row's number.

    "auto" chooses:

    - parquet for a name that ends in .parquet;
    - jsonl for .jsonl, .ndjson or .json, or lines that are JSON objects;
    - svm-hmm for lines with ``qid:`` after the tag;
    - conllu for .conllu, .conllup or .cupt, a first line ``# global.columns``, or ten tab-separated
      fields with an ID and a head;
    - table for a `sentence_column`, a heading such as "Sentence #" or "sentence_id", or, with no
      header, a first column of ids that repeat and count up;
    - crfsuite for ``@weight:``, ``__BOS__``, names like ``w[0]=`` and ``U00\:``, or ``name=value``
      fields in rows that vary in length or start with span tags;
    - columns for anything else. Tab-separated rows that could also be CRFsuite's data are an error,
      unless a model, a template or a column argument settles it.

    These are refused in the first 20 sentences, unless there are templates, a `file_format`, or the
    argument named here:

    - Words that are numbers or ids, beside other columns: `word_column`.
    - Span tags as words, or in 50 tokens or more, about as many labels as words: `label_column`.
    - Cells that hold sentences or word/TAG, or labels that all end a sentence: `label_column`.
    - One sentence of over 2,000 tokens with many full stops, or span tags on sentences of one
      token: ``word_column=0``. With another column it is a warning.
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

    Columns count from 0, and -1 is the last. Those of CoNLL-U also go by name: id, form, lemma,
    upos, xpos, feats, head, deprel, deps and misc.

    In a column file, the first 200 rows decide the separator and the number of columns. A run of
    separators counts as one. In a space-separated file, tabs separate too, and a cell may hold
    non-breaking and other Unicode spaces. Irregular files are read as follows:

    - If most sentences open with #, a space or tab, and a last cell that ends no token's row, those
      lines are comments, as in MultiCoNER and GermEval.
    - A space at the start of a row that is one cell short is the token " ". Any other empty cell
      counts as missing.
    - A file that mixes tabs and spaces is space-separated if that makes its rows equally wide, and
      either several rows lack tabs or all rows (at least five) have a space before their first tab.
      Otherwise a row typed with spaces is accepted only if its last cell also ends one of the first
      200 rows, so that "New York" with no label is an error.
    - A title or an unusual header with exactly as many cells as a row is read as a token.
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
