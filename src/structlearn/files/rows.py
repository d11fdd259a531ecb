"""The task "classify": one label for each row of a table or line of an SVM-light file."""

import dataclasses
import functools
import itertools
import warnings
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from structlearn._text import counted
from structlearn.data.notes import noted_columns, require_note
from structlearn.errors import InputError
from structlearn.files.base import Examples, Reading, Stretch, TaskFiles, innermost, refuse_format
from structlearn.files.labels import is_integer, respell
from structlearn.files.row_columns import FeatureColumns, learn_columns, used_columns
from structlearn.files.row_texts import TextColumns, TextReader
from structlearn.formats.csv_columns import warn_of_letter_case
from structlearn.formats.csv_header import require_header
from structlearn.formats.csv_rows import in_stretches
from structlearn.formats.csv_table import TableFile, parse_table
from structlearn.formats.parquet import table_lines
from structlearn.formats.svmlight import SvmlightFile, looks_like_svmlight
from structlearn.formats.text import display_name
from structlearn.metrics.classification import classification_scores
from structlearn.metrics.tagging import TaggingScores
from structlearn.model import Model
from structlearn.tasks.base import Task
from structlearn.tasks.classification import Classification

_ENOUGH_ROWS = 50


@dataclasses.dataclass(frozen=True)
class NumberedFeatures:
    """Those of SVM-light files, of which the encoder remembers all that matters."""


RowLayout = FeatureColumns | TextColumns | NumberedFeatures


class RowFiles(TaskFiles):
    name = "classify"
    task_class = Classification
    takes = ("lexicon",)

    def __init__(self, reading: Reading, template: str | None = None) -> None:
        super().__init__(reading)
        refuse_format(self)
        self.layout: RowLayout | None = None if reading.word_column is None else TextColumns()
        """What the model reads. In training, the first file decides."""
        self.labels: list[str] = []

    def use(self, task: Task, model: Model) -> None:
        self.layout, self.labels = _layout_of(model), self._label_texts(model)
        if self.reading.word_column is not None and not _has_texts(self.layout):
            raise InputError("`word_column=` does not apply: this model was not trained on texts")
        super().use(task, model)

    def notes(self) -> dict[str, Any]:
        if isinstance(self.layout, FeatureColumns):
            return {"columns": self.layout.notes()}
        return {"columns": dataclasses.asdict(self.layout)} if self.layout else {}

    def describe(self, y: Any) -> str:
        size = f"{counted(len(y), 'example')}, {counted(len(set(y)), 'label')}"
        if isinstance(self.layout, FeatureColumns):
            return f"{size} in column {self.layout.label!r}, {self.layout.describe()}"
        if isinstance(self.layout, TextColumns):
            return f"{size} in column {self.layout.label_heading or self.layout.label!r}"
        return size

    def _read(self, path: str) -> Examples:
        name, lines = display_name(path), list(table_lines(path, self.reading.encoding))
        if self.layout is None and looks_like_svmlight(lines):
            self.layout = NumberedFeatures()
        X: Any
        weights = None
        if isinstance(self.layout, NumberedFeatures):
            file = self._svmlight(name, lines)
            X, y, weights = file.features(), file.labels(), file.weights()
        elif isinstance(self.layout, TextColumns):
            X, y = self._read_texts(name, lines, self.layout)
        else:
            X, y = self._read_columns(name, lines, self.layout)
        if not y:
            raise InputError(f"{name} holds no examples.")
        y = respell(y, self.labels)
        self.labels = self.labels or list(dict.fromkeys(y))
        return X, y, weights

    def _in_python(self, y: list[Any]) -> list[Any]:
        distinct = set(y)
        if self.has_integers is None:
            self.has_integers = all(map(is_integer, distinct))
        return list(map({text: self.label(text) for text in distinct}.__getitem__, y))

    def _stream(self, path: str) -> Iterator[Examples]:
        """A table comes whole, since all of its rows decide its columns' types."""
        name, stretches = display_name(path), in_stretches(table_lines(path, self.reading.encoding))
        _, lines = next(stretches, (1, []))
        if not (isinstance(self.layout, NumberedFeatures | None) and looks_like_svmlight(lines)):
            yield self._read(path)
            return
        self.layout, opening = NumberedFeatures(), self._svmlight(name, lines)
        later = (opening.further(lines, first) for first, lines in stretches)
        for file in itertools.chain([opening], later):
            if y := file.labels():
                yield file.features(), y, file.weights()

    def stretches(
        self, path: str, size: int, *, as_json: bool = False, labelled: bool = False
    ) -> Iterator[Stretch]:
        """The first shows the file's layout."""
        stretches = in_stretches(table_lines(path, self.reading.encoding))
        _, lines = next(stretches, (1, []))
        if not any(map(str.strip, lines)):
            return
        opening, inputs = self._unlabelled(display_name(path), lines)
        later = (opening.further(lines, first) for first, lines in stretches)
        for file in itertools.chain([opening], later):
            yield Stretch(inputs(file), functools.partial(_annotated, file))

    def evaluate(self, path: str, n_jobs: int | None) -> TaggingScores:
        X, y, _ = self._read(path)
        return classification_scores(y, self.predict(path, X, n_jobs))

    def _read_texts(
        self, name: str, lines: list[str], columns: TextColumns
    ) -> tuple[Any, list[str]]:
        texts = TextReader(self.reading, columns, self.labels).labelled(name, lines)
        found = texts.columns()
        X: Any = texts.table.cells(found.word)
        if X and not any(X):
            raise InputError(f"column {found.word} of {name} is empty, so there are no texts.")
        if not self.labels:
            self.layout = _beside_texts(texts.table, self.reading, found)
        if isinstance(self.layout, FeatureColumns):
            X = self.layout.read(texts.table, self.reading)
        return X, _read_labels(texts.table, found.label, self.labels)

    def _read_columns(
        self, name: str, lines: list[str], columns: FeatureColumns | None
    ) -> tuple[dict[str, list[Any]], list[str]]:
        table = _table(name, lines)
        if columns is None:
            require_header(table)
            self.layout = columns = learn_columns(table, self.reading)
        table = table.without_repeated_headers()
        y = _read_labels(table, columns.label_column(table, self.reading), self.labels)
        return columns.read(table, self.reading), y

    def _unlabelled(
        self, name: str, lines: list[str]
    ) -> tuple[TableFile | SvmlightFile, Callable[[Any], Any]]:
        """The start of a file, and what gives the X of that or of a later stretch."""
        if isinstance(self.layout, FeatureColumns):
            table = _table(name, lines, self.layout.sole_heading).without_repeated_headers()
            return table, functools.partial(self.layout.read, reading=self.reading, settled={})
        if isinstance(self.layout, TextColumns):
            texts = TextReader(self.reading, self.layout, self.labels).unlabelled(name, lines)
            return texts.table, lambda table: table.cells(texts.word)
        return self._svmlight(name, lines), SvmlightFile.features

    def _svmlight(self, name: str, lines: list[str]) -> SvmlightFile:
        if self.reading.label_column is not None:
            raise InputError("`label_column=` does not apply to SVM-light files")
        file = SvmlightFile(name, lines)
        if not looks_like_svmlight(lines) and not file.has_only_targets():
            raise InputError(
                f"the model needs an SVM-light file, with lines such as '1 2:1 15:0.25', and "
                f"{name} is not one."
            )
        return file


def _has_texts(inputs: RowLayout) -> bool:
    return isinstance(inputs, TextColumns) or bool(getattr(inputs, "texts", ()))


def _beside_texts(table: TableFile, reading: Reading, texts: TextColumns) -> RowLayout:
    """The table's other columns are features too. With none, the texts may later come alone."""
    others = [i for i in used_columns(table) if i not in (texts.word, texts.label)]
    if others and table.header is None:
        warnings.warn(
            f"Column {others[0]} of {table.name} is not used, since the file has no header. To "
            "learn from it too, add a first line that names the columns.",
            stacklevel=2,
        )
    elif others and len((columns := learn_columns(table, reading, texts.word)).names) > 1:
        return columns
    return texts


def _table(name: str, lines: list[str], sole_heading: str | None = None) -> TableFile:
    if looks_like_svmlight(lines):
        raise InputError(f"{name} is an SVM-light file, but the model needs a table with a header.")
    return parse_table(name, lines, sole_heading)


def _annotated(file: TableFile | SvmlightFile, labels: list[str]) -> str:
    return "".join(file.render(labels))


def _read_labels(table: TableFile, column: int, known: Sequence[str]) -> list[str]:
    labels = table.cells(column)
    if "" in labels:
        problem = "but every example needs a label. Write one, or delete the row."
        raise table.cell_error(column, "", problem)
    if not known and len(labels) >= _ENOUGH_ROWS and len(set(labels)) > 0.9 * len(labels):
        raise InputError(
            f"nearly every row of {table.name} has a label of its own in column {column}, such as "
            f"{labels[0][:40]!r}. Choose the column of classes with `label_column=`."
        )
    warn_of_letter_case(table, column, known)
    return labels


def _layout_of(model: Model) -> RowLayout:
    """From the notes that `train` left or, for a model trained in Python, from the encoder."""
    encoder, saved = innermost(model.encoder), model.notes.get("columns", {})
    if encoder.kind == "text" or (
        encoder.kind != "table" and getattr(encoder, "column", 0) == (0, None)
    ):
        texts = noted_columns(TextColumns, saved)
        require_note(
            all(0 <= at < max(texts.width, 1) for at in (texts.word, texts.label)), "columns"
        )
        return texts
    if encoder.kind == "table":
        categories = {name: set(map(str, values)) for name, values in encoder.categories.items()}
        columns = noted_columns(
            FeatureColumns,
            saved,
            list(encoder.numeric),
            categories,
            list(encoder.texts),
            list(encoder.percentages),
        )
        require_note(columns.decimal_mark in (None, ".", ","), "columns")
        return columns
    # Hashed names do not show that they were numbers, but the notes of `train` do.
    if encoder.kind == "named" and (
        "columns" in model.notes or _has_numbers_for_names(encoder.vocabulary)
    ):
        return NumberedFeatures()
    trained_on = (
        f"an array of {encoder.width:,} unnamed columns, which cannot be matched to a file's"
        if encoder.kind == "arrays"
        else "ready-made features, which a file does not have"
    )
    raise InputError(
        f"this model was trained on {trained_on}. Use it from Python, with structlearn.load, or "
        "train it on a data frame."
    )


def _has_numbers_for_names(vocabulary: Any) -> bool:
    return all(vocabulary.name(i).isdigit() for i in range(min(vocabulary.size, 100)))
