"""Files with a label beside each token: opening them, and what the first fixes for the rest."""

import contextlib
import itertools
from collections.abc import Iterable, Iterator
from typing import Any

from structlearn.data.documents import Document
from structlearn.data.notes import are_texts, require_note
from structlearn.errors import InputError
from structlearn.features.templates import columns_of, parse_templates
from structlearn.files.base import Reading, TaskFiles
from structlearn.files.labels import (
    are_numbers,
    first_number,
    partial_labels,
    read_label_names,
    with_named_labels,
)
from structlearn.formats.base import Format, Request
from structlearn.formats.plausibility import SENTENCES_TO_SAMPLE
from structlearn.formats.registry import FORMATS, open_file
from structlearn.model import Model
from structlearn.tasks.base import Task

_NO_LABEL = {"_", "-", "", None}


class TokenFiles(TaskFiles):
    def __init__(self, reading: Reading, template: str | None = None) -> None:
        super().__init__(reading, template)
        self.request = Request(
            reading.word_column,
            reading.label_column,
            reading.sentence_column,
            partly_labelled=reading.unknown is not None,
        )
        if template is not None:
            self.read_columns(columns_of(parse_templates(template)[0]))
        self.label_names = read_label_names(reading.label_names)
        self.odd_labels: set[str] = set()
        """Those among span tags that are no tags, but too common in training to be slips."""
        self.numbered_labels = False
        """Whether the training file held its labels as integers."""
        self.named_labels = False
        """Whether none of the training labels is a number, so that numbers could match none."""

    def read_columns(self, columns: list[int]) -> None:
        self.request.template_columns = sorted({*columns, *(self.request.template_columns or ())})
        self.request.reads_text = True

    def use(self, task: Task, model: Model) -> None:
        notes = model.notes
        require_note("label_names" not in notes or are_texts(notes["label_names"]), "label_names")
        for name, kind in (("format", str), ("numbered_labels", bool)):
            require_note(isinstance(notes.get(name, kind()), kind), name)
        self.request.notes = {"format": "unknown"} | notes
        self.request.reads_text = model.encoder.token_text is not None
        if model.encoder.token_columns:
            self.read_columns(model.encoder.token_columns)
        super().use(task, model)
        self.label_names = self.label_names or notes.get("label_names")
        self.numbered_labels = bool(notes.get("numbered_labels", self.has_integers))
        self.named_labels = _are_names(model.labels)

    def _label_texts(self, model: Model) -> list[str]:
        """Names that come only after training apply to the model's labels too."""
        names = {}
        if self.label_names and "label_names" not in model.notes:
            first = first_number(FORMATS.get(self.request.notes["format"]))
            names = {str(number): name for number, name in enumerate(self.label_names, first)}
        return [names.get(label, label) for label in map(str, model.labels)]

    def notes(self) -> dict[str, Any]:
        labels = {"label_names": self.label_names, "numbered_labels": self.numbered_labels}
        return self.request.notes | {name: value for name, value in labels.items() if value}

    @contextlib.contextmanager
    def open(self, path: str, *, labelled: bool | None) -> Iterator[Format]:
        """The file, with its columns or keys chosen. If `labelled` is None, it may have labels."""
        with open_file(path, self.reading.encoding, self.reading.file_format, self.request) as file:
            if file.holds_words != file.holds_features and not file.is_empty:
                self._check_tokens(file, are_text=file.holds_words)
            file.choose(self.request, labelled=file.has_labels() if labelled is None else labelled)
            yield file

    def labelled(self, path: str) -> Iterator[Document]:
        """The documents that have tokens, one at a time, with their labels as text."""
        with self.open(path, labelled=True) as file:
            documents = (document for document in file.read(labelled=True) if document.tokens)
            head = list(itertools.islice(documents, SENTENCES_TO_SAMPLE))
            if not head:
                raise InputError(f"{file.file_name} holds no tokens")
            self.check_head(file, [with_named_labels(item, self.reading.unknown) for item in head])
            has_labels = False
            for document in itertools.chain(head, documents):
                document.labels = self.labels_in(file, document)
                has_labels = has_labels or not _NO_LABEL.issuperset(document.labels)
                yield document
        if not has_labels:
            raise file.no_labels()

    def labels_in(self, file: Format, document: Document) -> list[Any]:
        return partial_labels(file, document, self.label_names, self.reading.unknown)

    def as_written(self, file: Format, labels: list[str]) -> list[Any]:
        """Predicted labels, as numbers again where the file wants them so."""
        if self.label_names is None:
            is_numbered = self.numbered_labels and file.holds_integers
            return list(map(int, labels)) if is_numbered else labels
        if not file.is_numbered:
            return labels
        numbers = dict(zip(self.label_names, itertools.count(first_number(file))))
        return list(map(numbers.get, labels, labels))

    def check_head(self, file: Format, head: list[Document], *, for_model: bool = True) -> None:
        """Check the first documents that have tokens, and learn from those of the first file."""
        token = head[0].tokens[0]
        labels = [label for item in head for label in item.labels if label is not None]
        has_templates = self.request.template_columns is not None
        if for_model and file.has_rows and not has_templates:
            raise InputError(
                "several keys in `word_column=` make columns, which need `template=` or "
                "`feature_columns=`"
            )
        if file.holds_words and file.holds_features:
            is_row = isinstance(token, list) and has_templates
            self._check_tokens(file, are_text=isinstance(token, str) or is_row)
        is_numbered = are_numbers(labels)
        if is_numbered and self.named_labels and self.label_names is None:
            raise InputError(
                f"the labels of {file.file_name} are numbers, but those of training are names. Say "
                "what each stands for, in order, as in `label_names='O,B-PER,I-PER'`."
            )
        if "format" not in self.request.notes:
            file.check_head(head, self.request)
            if self.label_names is not None and not is_numbered:
                raise InputError(
                    f"`label_names=` applies to numbers, but {file.file_name} has other labels"
                )
            self.request.notes["format"] = file.name
            self.numbered_labels = bool(labels) and not isinstance(labels[0], str)
            self.has_integers = self.numbered_labels and self.label_names is None
            self.named_labels = _are_names(labels)
        if labels:
            self.request.notes = file.notes() | self.request.notes

    def _check_tokens(self, file: Format, *, are_text: bool) -> None:
        request = self.request
        if request.reads_text is None:
            request.reads_text = are_text
        if request.reads_text and not are_text:
            reader = "templates read" if request.template_columns else "the model reads"
            raise InputError(
                f"{file.file_name} has ready-made features, but {reader} words. If it is a "
                "column file, give `file_format='columns'`."
            )
        if are_text and not request.reads_text:
            others = ", ".join(name for name, kind in FORMATS.items() if kind.holds_features)
            raise InputError(
                f"the model takes ready-made features, which {file.file_name} does not have if it "
                f"is read as {file.name}. Give it one of the formats {others} (`file_format=` "
                "says which), or use it from Python, with structlearn.load."
            )


def _are_names(labels: Iterable[object]) -> bool:
    return not any(are_numbers([label]) for label in labels)
