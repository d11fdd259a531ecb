"""Which columns of a file hold the words and the labels."""

from dataclasses import dataclass, replace

from structlearn.cli.messages import counted
from structlearn.cli.tasks.base import Reading
from structlearn.cli.tasks.notes import noted_columns, require_note
from structlearn.errors import InputError
from structlearn.formats.corpus import Corpus, usual_columns


@dataclass(frozen=True)
class Columns:
    file_format: str
    count: int
    word: int
    label: int
    label_removed: bool = False
    """The file is like the training file without its labels, so later columns have moved."""

    @staticmethod
    def from_note(saved: object) -> "Columns":
        columns = noted_columns(Columns, saved)
        require_note(
            all(0 <= at < columns.count for at in (columns.word, columns.label)), "columns"
        )
        return columns


def choose_columns(
    corpus: Corpus,
    reading: Reading,
    template_columns: list[int] | None,
    trained_on: Columns | None,
    *,
    labelled: bool,
) -> Columns:
    """The user's word comes first, then the training file's layout, then the format's custom."""
    if template_columns is not None and reading.word_column is not None:
        raise InputError(
            "--word-column does not apply with templates, which name their own columns"
        )
    word, label = map(corpus.column, usual_columns(corpus))
    columns = Columns(corpus.file_format, corpus.n_columns, word, label)
    if trained_on is not None:
        columns = _as_in_training(corpus, reading, template_columns, trained_on, columns, labelled)
    if reading.word_column is not None:
        columns = replace(columns, word=corpus.column(reading.word_column))
    if reading.label_column is not None:
        columns = replace(columns, label=corpus.column(reading.label_column), label_removed=False)

    used = [columns.word] if template_columns is None else template_columns
    if max(used, default=0) >= corpus.n_columns + columns.label_removed:
        raise InputError(
            f"the features read column {max(used)}, counting from 0, but {corpus.name} has "
            f"{corpus.n_columns} columns"
        )
    if labelled and corpus.n_columns == 1:
        raise InputError(
            f"{corpus.name} has one column, so no labels. Separate columns with tabs or spaces."
        )
    if labelled and columns.label in used:
        raise InputError(
            f"column {columns.label} of {corpus.name} holds the labels, so features "
            "cannot read it. "
            "Columns count from 0; --label-column chooses another."
        )
    return columns


def _as_in_training(
    corpus: Corpus,
    reading: Reading,
    template_columns: list[int] | None,
    trained_on: Columns,
    usual: Columns,
    labelled: bool,
) -> Columns:
    same_format, words_only = corpus.file_format == trained_on.file_format, template_columns is None
    if same_format and corpus.n_columns == trained_on.count:
        return trained_on
    if same_format and corpus.n_columns == trained_on.count - 1 and not labelled:
        word = trained_on.word - (trained_on.word > trained_on.label)
        return replace(trained_on, word=word, label_removed=True)

    # Any other layout could be anything, plain text among it, so the user must say what it is.
    missing = []
    has_known_words = corpus.file_format == "conllu" or corpus.n_columns == 1
    if words_only and not has_known_words and reading.word_column is None:
        missing.append("--word-column")
    if (
        labelled or corpus.file_format == "conllu" or not words_only
    ) and reading.label_column is None:
        missing.append("--label-column")
    if not missing and (words_only or same_format):
        return usual
    remedy = f"say which is which with {' and '.join(missing)}" if missing else "give it those"
    raise InputError(
        f"{corpus.name} has {_layout(usual)}, but the training file had {_layout(trained_on)}. "
        f"It must have one token a line; if it does, {remedy}."
    )


def _layout(columns: Columns) -> str:
    return (
        "CoNLL-U's fields" if columns.file_format == "conllu" else counted(columns.count, "column")
    )
