"""--task classify: one label for each row of a table or line of an SVM-light file."""

import dataclasses
import functools
import itertools
import warnings
from collections.abc import Callable, Iterator
from typing import Any, Self

import structlearn
from structlearn.cli.messages import counted
from structlearn.cli.tasks.base import Reading, Task
from structlearn.cli.tasks.classify_columns import FeatureColumns, learn_columns, used_columns
from structlearn.cli.tasks.classify_labels import read_labels, respell
from structlearn.cli.tasks.classify_models import Inputs, NumberedFeatures, inputs_of
from structlearn.cli.tasks.classify_texts import TextColumns, TextReader
from structlearn.data.inputs import Items
from structlearn.errors import InputError
from structlearn.formats.csv_header import require_header
from structlearn.formats.csv_rows import in_stretches
from structlearn.formats.csv_table import Table, read_table
from structlearn.formats.svmlight import SvmlightFile, looks_like_svmlight
from structlearn.formats.text import display_name, read_lines
from structlearn.metrics.classification import classification_scores
from structlearn.metrics.tagging import TaggingScores
from structlearn.model import Model


@dataclasses.dataclass
class Classification(Task):
    name = "classify"
    structure = "multiclass"

    reading: Reading
    inputs: Inputs | None = None
    """What the model reads. In training, the first file decides."""
    labels: list[str] = dataclasses.field(default_factory=list)

    @classmethod
    def for_training(cls, reading: Reading, template: str | None) -> Self:
        if template is not None:
            raise InputError("--template does not apply to --task classify")
        return cls(reading, None if reading.word_column is None else TextColumns())

    @classmethod
    def for_model(cls, reading: Reading, model: Model) -> Self:
        inputs = inputs_of(model)
        if reading.word_column is not None and not _has_texts(inputs):
            raise InputError("--word-column does not apply: this model was not trained on texts")
        return cls(reading, inputs, list(map(str, model.labels)))

    def estimator(self) -> Any:
        return structlearn.LinearClassifier()

    def notes(self) -> dict[str, Any]:
        if isinstance(self.inputs, FeatureColumns):
            return {"columns": self.inputs.notes()}
        return {"columns": dataclasses.asdict(self.inputs)} if self.inputs else {}

    def describe(self, y: Any) -> str:
        size = f"{counted(len(y), 'example')}, {counted(len(set(y)), 'label')}"
        if isinstance(self.inputs, FeatureColumns):
            return f"{size} in column {self.inputs.label!r}, {self.inputs.describe()}"
        if isinstance(self.inputs, TextColumns):
            return f"{size} in column {self.inputs.label_heading or self.inputs.label!r}"
        return size

    def read(self, path: str) -> tuple[Any, list[str]]:
        name, lines = display_name(path), list(read_lines(path, self.reading.encoding))
        if self.inputs is None and looks_like_svmlight(lines):
            self.inputs = NumberedFeatures()
        X: Any
        if isinstance(self.inputs, NumberedFeatures):
            file = self._svmlight(name, lines)
            X, y = file.features(), file.labels()
        elif isinstance(self.inputs, TextColumns):
            X, y = self._read_texts(name, lines, self.inputs)
        else:
            X, y = self._read_columns(name, lines, self.inputs)
        if not y:
            raise InputError(f"{name} holds no examples.")
        y = respell(y, self.labels)
        self.labels = self.labels or list(dict.fromkeys(y))
        return X, y

    def stream(self, path: str) -> Iterator[tuple[Any, Any, list[float] | None]]:
        """A table comes whole, since all of its rows decide its columns' types."""
        name, stretches = display_name(path), in_stretches(read_lines(path, self.reading.encoding))
        _, lines = next(stretches, (1, []))
        if not (isinstance(self.inputs, NumberedFeatures | None) and looks_like_svmlight(lines)):
            yield self.read_weighted(path)
            return
        self.inputs, opening = NumberedFeatures(), self._svmlight(name, lines)
        later = (opening.further(lines, first) for first, lines in stretches)
        for file in itertools.chain([opening], later):
            if y := file.labels():
                yield file.features(), y, None

    def annotate(self, model: Model, path: str, n_jobs: int | None) -> Iterator[str]:
        """The first stretch shows the file's layout."""
        stretches = in_stretches(read_lines(path, self.reading.encoding))
        _, lines = next(stretches, (1, []))
        if not any(map(str.strip, lines)):
            return
        opening, inputs = self._unlabelled(display_name(path), lines)
        later = (opening.further(lines, first) for first, lines in stretches)
        for file in itertools.chain([opening], later):
            yield "".join(file.render(_predict(model, inputs(file), n_jobs)))

    def evaluate(self, model: Model, path: str, n_jobs: int | None) -> TaggingScores:
        X, y = self.read(path)
        return classification_scores(y, _predict(model, X, n_jobs))

    def _read_texts(
        self, name: str, lines: list[str], columns: TextColumns
    ) -> tuple[Any, list[str]]:
        texts = TextReader(self.reading, columns, self.labels).labelled(name, lines)
        found = texts.columns()
        X: Any = texts.table.cells(found.word)
        if X and not any(X):
            raise InputError(f"column {found.word} of {name} is empty, so there are no texts.")
        if not self.labels:
            self.inputs = _beside_texts(texts.table, self.reading, found)
        if isinstance(self.inputs, FeatureColumns):
            X = self.inputs.read(texts.table, self.reading)
        return X, read_labels(texts.table, found.label, self.labels)

    def _read_columns(
        self, name: str, lines: list[str], columns: FeatureColumns | None
    ) -> tuple[dict[str, list[Any]], list[str]]:
        table = _table(name, lines)
        if columns is None:
            require_header(table)
            self.inputs = columns = learn_columns(table, self.reading)
        table = table.without_repeated_headers()
        y = read_labels(table, columns.label_column(table, self.reading), self.labels)
        return columns.read(table, self.reading), y

    def _unlabelled(
        self, name: str, lines: list[str]
    ) -> tuple[Table | SvmlightFile, Callable[[Any], Any]]:
        """The start of a file, and what gives the X of that or of a later stretch."""
        if isinstance(self.inputs, FeatureColumns):
            table = _table(name, lines, self.inputs.sole_heading).without_repeated_headers()
            return table, functools.partial(self.inputs.read, reading=self.reading, settled={})
        if isinstance(self.inputs, TextColumns):
            texts = TextReader(self.reading, self.inputs, self.labels).unlabelled(name, lines)
            return texts.table, lambda table: table.cells(texts.word)
        return self._svmlight(name, lines), SvmlightFile.features

    def _svmlight(self, name: str, lines: list[str]) -> SvmlightFile:
        if self.reading.label_column is not None:
            raise InputError("--label-column does not apply to SVM-light files")
        file = SvmlightFile(name, lines)
        if not looks_like_svmlight(lines) and not file.has_only_targets():
            raise InputError(
                f"the model needs an SVM-light file, with lines such as '1 2:1 15:0.25', and "
                f"{name} is not one."
            )
        return file


def _has_texts(inputs: Inputs) -> bool:
    return isinstance(inputs, TextColumns) or bool(getattr(inputs, "texts", ()))


def _beside_texts(table: Table, reading: Reading, texts: TextColumns) -> Inputs:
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


def _table(name: str, lines: list[str], sole_heading: str | None = None) -> Table:
    if looks_like_svmlight(lines):
        raise InputError(f"{name} is an SVM-light file, but the model needs a table with a header.")
    return read_table(name, lines, sole_heading)


def _predict(model: Model, X: Any, n_jobs: int | None) -> list[str]:
    examples = Items(X)
    return list(map(str, model.predict(examples, n_jobs))) if len(examples) else []
