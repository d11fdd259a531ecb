"""How a task reads files of sequences, and what the first of them fixes for the rest."""

import contextlib
import dataclasses
import itertools
from collections.abc import Iterable, Iterator
from typing import Any, Self

from structlearn.cli.tasks.base import Reading
from structlearn.cli.tasks.notes import are_texts, require_note
from structlearn.cli.tasks.partial_labels import partial_labels, with_named_labels
from structlearn.cli.tasks.token_columns import Columns, choose_columns
from structlearn.errors import InputError
from structlearn.features.base import Encoder
from structlearn.features.expansion import TemplateEncoder
from structlearn.features.templates import columns_of, parse_templates
from structlearn.formats.column_examples import ColumnExamples
from structlearn.formats.detection import check_format
from structlearn.formats.examples import (
    Example,
    SequenceFile,
    are_numbers,
    split_label_names,
)
from structlearn.formats.json_lines import JsonLines
from structlearn.formats.sequences import choose_fields, open_sequences
from structlearn.formats.svm_hmm import SvmHmmFile
from structlearn.model import Model

_SENTENCES_TO_SAMPLE = 20
_NO_LABEL = {"_", "-", ""}


@dataclasses.dataclass
class TokenFiles:
    reading: Reading
    template_columns: list[int] | None
    """None with the built-in features, which read the word alone, and with ready-made ones."""
    reads_text: bool | None = None
    """Whether tokens are words or rows of cells, not features. None until a file has shown it."""
    file_format: str | None = None
    columns: Columns | None = None
    keys: dict[str, Any] | None = None
    label_names: list[str] | None = None
    numbered_labels: bool = False
    """Whether the training file's labels were integers. Tasks see them as text all the same."""

    named_labels: bool = False
    """Whether none of the training labels is a number, so that numbers could match none."""
    names_numbers: bool = False
    """Whether `label_names` come after training, and so apply to the model's own labels too."""

    def __post_init__(self) -> None:
        check_format(self.reading.file_format)
        self.label_names = split_label_names(self.reading.label_names) or self.label_names

    @classmethod
    def for_training(cls, reading: Reading, template: str | None) -> Self:
        if template is None:
            return cls(reading, None)
        return cls(reading, columns_of(parse_templates(template)[0]), reads_text=True)

    @classmethod
    def for_model(cls, reading: Reading, encoder: Encoder, model: Model) -> Self:
        used = None
        if isinstance(encoder, TemplateEncoder) and not encoder.words_only:
            used = columns_of(encoder.templates)
        notes = model.notes
        _check_notes(notes)
        return cls(
            reading,
            used,
            reads_text=isinstance(encoder, TemplateEncoder),
            file_format=notes.get("format", "unknown"),
            columns=Columns.from_note(notes["columns"]) if "columns" in notes else None,
            keys=notes.get("keys"),
            label_names=notes.get("label_names"),
            numbered_labels=notes.get("numbered_labels", not isinstance(model.labels[0], str)),
            named_labels=_are_names(model.labels),
            names_numbers=reading.label_names is not None and "label_names" not in notes,
        )

    def notes(self) -> dict[str, Any]:
        notes = {
            "format": self.file_format,
            "columns": self.columns and dataclasses.asdict(self.columns),
            "keys": self.keys,
            "label_names": self.label_names,
            "numbered_labels": self.numbered_labels,
        }
        return {name: value for name, value in notes.items() if value}

    @contextlib.contextmanager
    def open(self, path: str, *, labelled: bool | None) -> Iterator[SequenceFile]:
        """The file, with its columns or keys chosen. If `labelled` is None, it may have labels."""
        reading = self.reading
        with open_sequences(path, reading.encoding, reading.file_format, self._expected) as file:
            if isinstance(file, ColumnExamples):
                self._choose_columns(file, file.has_labels() if labelled is None else labelled)
            elif isinstance(file, JsonLines):
                file.choose_keys(reading.word_column, reading.label_column, self.keys)
            else:
                choose_fields(file, reading.word_column, reading.label_column)
                self._check_tokens(file, are_text=False)
            file.partly_labelled = reading.unknown is not None
            yield file

    def labelled(self, path: str) -> Iterator[Example]:
        """The sequences that have tokens, one at a time, with their labels as text."""
        with self.open(path, labelled=True) as file:
            examples = (example for example in file.examples(labelled=True) if example.tokens)
            head = list(itertools.islice(examples, _SENTENCES_TO_SAMPLE))
            if not head:
                raise InputError(f"{file.name} holds no tokens")
            self.check_head(file, [with_named_labels(own, self.reading.unknown) for own in head])
            has_labels = False
            for example in itertools.chain(head, examples):
                example.labels = self.labels_in(file, example)
                has_labels = has_labels or not _NO_LABEL.issuperset(example.labels)
                yield example
        if not has_labels:
            where = f" in column {file.label}" if isinstance(file, ColumnExamples) else ""
            remedy = "" if file.has_features else " Choose another with --label-column."
            raise InputError(f"{file.name} has no labels{where}.{remedy}")

    def labels_in(self, file: SequenceFile, example: Example) -> list[Any]:
        return partial_labels(file, example, self.label_names, self.reading.unknown)

    def labels_of(self, model: Model) -> list[str]:
        """The model's labels as text."""
        names = {}
        if self.names_numbers and self.label_names:
            first = SvmHmmFile.first_number if self.file_format == "svm-hmm" else 0
            names = {str(number): name for number, name in enumerate(self.label_names, first)}
        return [names.get(label, label) for label in map(str, model.labels)]

    def as_written(self, file: SequenceFile, labels: list[str]) -> list[Any]:
        """Predicted labels, as numbers again where the file wants them so."""
        if self.label_names is None:
            is_numbered = self.numbered_labels and isinstance(file, JsonLines)
            return list(map(int, labels)) if is_numbered else labels
        if file.file_format != "svm-hmm":
            return labels
        numbers = dict(zip(self.label_names, itertools.count(file.first_number)))
        return list(map(numbers.get, labels, labels))

    def check_head(
        self, file: SequenceFile, head: list[Example], *, for_model: bool = True
    ) -> None:
        """Check the first sequences that have tokens, and learn from those of the first file."""
        token, labels = head[0].tokens[0], [label for own in head for label in own.labels]
        is_first = self.file_format is None
        if isinstance(file, JsonLines):
            if for_model and len(file.token_keys) > 1 and self.template_columns is None:
                raise InputError(
                    "several keys in --word-column make columns, which need --template"
                )
            is_row = isinstance(token, list) and self.template_columns is not None
            self._check_tokens(file, are_text=isinstance(token, str) or is_row)
            self.keys = self.keys or (file.keys() if labels else None)
        elif isinstance(file, ColumnExamples) and is_first and self.reading.word_column is None:
            _refuse_numbered_words(file.name, [example.tokens for example in head])
        is_numbered = are_numbers(labels)
        if is_numbered and self.named_labels and self.label_names is None:
            raise InputError(
                f"the labels of {file.name} are numbers, but those of training are names. Say "
                "what each stands for, in order, as in --label-names O,B-PER,I-PER."
            )
        if is_first:
            self.file_format = file.file_format
            self.numbered_labels = bool(labels) and not isinstance(labels[0], str)
            self.named_labels = _are_names(labels)
            if self.label_names is not None and not is_numbered:
                raise InputError(
                    f"--label-names applies to numbers, but {file.name} has other labels"
                )

    @property
    def _expected(self) -> str | None:
        if self.reads_text is False:
            return self.file_format if self.file_format == "crfsuite" else None
        has_columns = self.reads_text or self.reading.word_column or self.reading.label_column
        return "columns" if has_columns else None

    def _choose_columns(self, file: ColumnExamples, labelled: bool) -> None:
        if not file.corpus.n_columns:
            return
        self._check_tokens(file, are_text=True)
        columns = choose_columns(
            file.corpus, self.reading, self.template_columns, self.columns, labelled=labelled
        )
        file.word = columns.word if self.template_columns is None else None
        file.label, file.label_removed = columns.label, columns.label_removed
        self.columns = self.columns or columns

    def _check_tokens(self, file: SequenceFile, *, are_text: bool) -> None:
        if self.reads_text is None:
            self.reads_text = are_text
        if self.reads_text and not are_text:
            reader = "templates read" if self.template_columns else "the model reads"
            raise InputError(
                f"{file.name} has ready-made features, but {reader} words. If it is a "
                "column file, give --format columns."
            )
        if are_text and not self.reads_text:
            raise InputError(
                f"the model takes ready-made features, which {file.name} does not have if it is "
                f"read as {file.file_format}. Give it CRFsuite's data, SVM-hmm's or JSON Lines "
                "(--format says which), or use it from Python, with structlearn.load."
            )


def _check_notes(notes: dict[str, Any]) -> None:
    match notes.get("keys"):
        case {"tokens": tokens, "labels": str()}:
            require_note(are_texts(tokens), "keys")
        case other:
            require_note(other is None, "keys")
    require_note("label_names" not in notes or are_texts(notes["label_names"]), "label_names")
    for name, kind in (("format", str), ("scheme", str), ("numbered_labels", bool)):
        require_note(isinstance(notes.get(name, kind()), kind), name)


def _are_names(labels: Iterable[object]) -> bool:
    return not any(are_numbers([label]) for label in labels)


def _refuse_numbered_words(name: str, X: list[list[str]]) -> None:
    counting = (words == [str(n + 1) for n in range(len(words))] for words in X)
    if all(counting) and max(map(len, X)) > 2:
        raise InputError(
            f"the first column of {name} numbers the tokens. Say where the words and the labels "
            "are, as in --word-column 1 --label-column 2."
        )
