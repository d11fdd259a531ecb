"""CoNLL-U, the format of Universal Dependencies, and CoNLL-U Plus, which names its fields."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Any

from structlearn.data.documents import Document
from structlearn.data.notes import are_texts, require_note
from structlearn.errors import InputError
from structlearn.formats.base import UNSPECIFIED, Request, most
from structlearn.formats.column_layout import WORD_HEADINGS, may_be_row, split_on_tabs
from structlearn.formats.columns import ColumnFile, tab_separated
from structlearn.formats.conllu_layout import FIELDS, ConlluLayout, declared_fields
from structlearn.schemes import OUTSIDE

_HEAD = FIELDS.index("head")
_ANY_ID = re.compile(r"[0-9]+([-.][0-9]+)?")


class ConlluFile(ColumnFile):
    name = "conllu"
    suffixes, output_suffixes = (".conllu", ".conllup", ".cupt"), ()
    holds_columns = False
    _key = ""

    def _layout_of(self, head: list[str]) -> ConlluLayout:
        names = declared_fields(head) or FIELDS
        others = [name for name in names if name != "id"]
        word = next(iter([x for x in names if x in WORD_HEADINGS] or others or names))
        word = "form" if "form" in names else word
        # Whoever adds a field does so for its labels.
        added = [name for name in names if name not in (*FIELDS, word)]
        label = added[-1] if added else "upos" if "upos" in names else -1
        self.usual_columns = (word, label)
        return ConlluLayout(self.file_name, len(names) if any(map(may_be_row, head)) else 0, names)

    @classmethod
    def recognises(cls, file_name: str, lines: list[str], request: Request) -> bool:
        """Most lines have ten fields, with an ID and a head where they belong."""
        return most(map(_is_conllu_row, lines))

    def choose(self, request: Request, *, labelled: bool) -> None:
        """Fields go by name, since files differ in their order. A label may be `misc.Tag`."""
        noted = request.notes.get("fields", ["", ""])
        require_note(are_texts(noted) and len(noted) == 2, "fields")
        word = request.word_column
        if request.template_columns is None:
            word = word or noted[0] or None
        label, self._key = request.label_column or noted[1] or None, ""
        field, _, key = (label or "").partition(".")
        if key and field.lower() in self._layout.column_names:
            label, self._key = field, key
        super().choose(replace(request, word_column=word, label_column=label), labelled=labelled)

    def notes(self) -> dict[str, Any]:
        names = self._layout.column_names
        label = names[self._columns.label] + (f".{self._key}" if self._key else "")
        return super().notes() | {"fields": [names[self._columns.word], label]}

    def check_head(self, head: list[Document], request: Request) -> None:
        """Its fields have names, so it cannot be misread."""

    def read(self, *, labelled: bool) -> Iterator[Document]:
        documents = super().read(labelled=labelled)
        return self._with_values(documents) if labelled and self._key else documents

    def _with_values(self, documents: Iterator[Document]) -> Iterator[Document]:
        prefix, absent, is_found = f"{self._key}=", self._absent, False
        for document in documents:
            values = [_value_in(cell, prefix) for cell in document.labels]
            is_found = is_found or any(values)
            document.labels = [value or absent for value in values]
            yield document
        if not is_found:
            raise InputError(
                f"no word of {self.file_name} has {prefix} in that field. Letter case counts in "
                "the key of `label_column=`."
            )

    @property
    def _absent(self) -> str:
        """The label of a word without the key. Corpora leave tags off the words outside spans."""
        return UNSPECIFIED if self._layout.column_names[self._columns.label] == "feats" else OUTSIDE

    def check_labels(self, labels: Iterable[str]) -> None:
        labels = list(labels)
        super().check_labels(labels)
        if self._key and (barred := [label for label in labels if "|" in label]):
            raise InputError(
                f"Cannot write the label {barred[0]!r} after {self._key}=: it has a |."
            )

    def annotate(self, document: Document, labels: Sequence[str]) -> str:
        return self.corpus.render(
            document.source, self._cells(document, labels), self._columns.label
        )

    def relabel(self, document: Document, labels: Sequence[str]) -> str:
        self.check_labels(labels)
        return self.annotate(document, labels)

    def _cells(self, document: Document, labels: Sequence[str]) -> Sequence[str]:
        """The label field of each word, where other keys stay as they are."""
        if not self._key:
            return labels
        prefix, cells = f"{self._key}=", []
        for row, label in zip(document.source.rows, labels, strict=True):
            items = [item for item in row[self._columns.label].split("|") if item != UNSPECIFIED]
            if any(item.startswith(prefix) for item in items):
                items = [f"{prefix}{label}" if item.startswith(prefix) else item for item in items]
            elif label != self._absent:
                items.append(f"{prefix}{label}")
            if self._absent == UNSPECIFIED:  # The features must be in order, and have values.
                items = sorted(set(items) - {prefix + UNSPECIFIED}, key=str.lower)
            cells.append("|".join(items) or UNSPECIFIED)
        return cells

    def other_columns(self, document: Document) -> dict[str, list[str]]:
        columns = super().other_columns(document)
        return {name: cells for name, cells in columns.items() if name != "id"}

    @classmethod
    def write(cls, document: Document, number: int) -> str:
        """Words go in form and labels in upos, where reading looks for them."""
        labels = document.labels or [UNSPECIFIED] * len(document.tokens)
        rows = []
        for word_id, (word, label) in enumerate(zip(document.tokens, labels, strict=True), 1):
            fields = {"id": str(word_id), "form": word, "upos": str(label)}
            rows.append([fields.get(name, UNSPECIFIED) for name in FIELDS])
        return tab_separated(rows)


def _value_in(cell: str, prefix: str) -> str:
    return next((item[len(prefix) :] for item in cell.split("|") if item.startswith(prefix)), "")


def _is_conllu_row(line: str) -> bool:
    cells = split_on_tabs(line)
    return (
        len(cells) == len(FIELDS)
        and _ANY_ID.fullmatch(cells[0]) is not None
        and (cells[_HEAD] == "_" or cells[_HEAD].isdecimal())
    )
