"""What is needed to use one kind of output with files."""

import contextlib
import dataclasses
import itertools
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any, ClassVar, NamedTuple

from structlearn.data.inputs import Inputs
from structlearn.errors import InputError
from structlearn.files.labels import is_integer
from structlearn.formats.annotations.registry import check_format
from structlearn.formats.text import display_name, line_error
from structlearn.model import Model, NoOutputError
from structlearn.tasks.base import Task

Examples = tuple[Any, list[Any], list[float] | None]
"""X, y and, if the file has any, the weights."""
_ADDITIONS = ("embeddings", "function", "lexicon")


@dataclasses.dataclass
class Reading:
    """What the caller says about the files."""

    encoding: str = "utf-8"
    word_column: Any = None
    label_column: Any = None
    file_format: str = "auto"
    label_names: str | Sequence[str] | None = None
    unknown: str | None = None
    """The mark of a label that is not known."""
    sentence_column: Any = None
    embeddings: Any = None
    """Where a model's pretrained vectors are now, if they have moved."""

    def __post_init__(self) -> None:
        check_format(self.file_format)
        specs = (self.word_column, self.label_column, self.sentence_column)
        self.word_column, self.label_column, self.sentence_column = (
            None if spec is None else str(spec) for spec in specs
        )


class Stretch(NamedTuple):
    """Some examples of a file, for a model to predict."""

    X: Any
    write: Callable[[list[Any]], str]
    """From their outputs to their text, with the predictions."""
    lines: Sequence[int] = ()
    allowed: Any = None
    y: Any = None
    """The file's outputs, if they were asked for."""
    records: Sequence[Any] = ()
    """The JSON objects to which predictions are added, if they were asked for."""
    show: Callable[[Any, int], Any] = lambda output, n_sites: output
    """An output as JSON shows it."""


class TaskFiles:
    """Reads the files of one task, and writes them again with predictions.

    It remembers the layout of the training file: from a model's notes, or else from the first file
    that it reads. Labels are text here, and only `read` and `stream` give them as Python has them.
    """

    name: ClassVar[str]
    """As the argument `task` gives it."""
    task_class: ClassVar[type[Task]]
    """These files also serve the models of its subclasses."""
    has_site_confidences: ClassVar[bool] = True
    takes: ClassVar[tuple[str, ...]] = ()
    """Which of the arguments that only some tasks take."""

    def __init__(self, reading: Reading, template: str | None = None) -> None:
        self.reading, self.template = reading, template
        self.arguments: Mapping[str, Any] = {}
        """The estimator's, so that a training file which does not suit them is named by line."""
        self.has_integers: bool | None = None
        self._model_labels: dict[str, Any] = {}

    def use(self, task: Task, model: Model) -> None:
        """Read files like the model's training file from now on."""
        texts = self._label_texts(model)
        self.task, self.model = task, dataclasses.replace(model, labels=[*texts])
        self._model_labels = dict(zip(texts, model.labels, strict=True))
        self.has_integers = not isinstance(model.labels[0], str)

    def read_columns(self, columns: list[int]) -> None:
        """Give each token as its row of cells, of which the features read these."""
        raise NotImplementedError

    def notes(self) -> dict[str, Any]:
        """What a model must remember of its training file to read others like it."""
        return {}

    def describe(self, y: list[Any]) -> str:
        """The size of a corpus, in words."""
        raise NotImplementedError

    def stretches(
        self, path: str, size: int, *, as_json: bool = False, labelled: bool = False
    ) -> Iterator[Stretch]:
        """The file in pieces, of about `size` examples if they are sentences."""
        raise NotImplementedError

    def evaluate(self, path: str, n_jobs: int | None) -> Any:
        raise NotImplementedError

    def _read(self, path: str) -> Examples:
        raise NotImplementedError

    def _stream(self, path: str) -> Iterator[Examples]:
        raise NotImplementedError

    def _in_python(self, y: list[Any]) -> list[Any]:
        """The same outputs, with `label` applied to every label."""
        raise NotImplementedError

    def _label_texts(self, model: Model) -> list[str]:
        return list(map(str, model.labels))

    def read(self, *paths: str) -> Examples:
        """The examples of some files, end to end."""
        X, y, weights = _joined(list(map(self._read, paths)))
        return X, self._in_python(y), weights

    def stream(self, path: str) -> Iterator[Examples]:
        """The same a part at a time, where the format allows."""
        return ((X, self._in_python(y), weights) for X, y, weights in self._stream(path))

    def label(self, text: Any) -> Any:
        """The label that a file writes so: the model's, or an integer if labels are integers."""
        if text in self._model_labels:
            return self._model_labels[text]
        return int(text) if self.has_integers and is_integer(text) else text

    def text(self, label: Any) -> Any:
        """The reverse of `label`. None stays."""
        texts = {known: text for text, known in self._model_labels.items()}
        return None if label is None else texts.get(label, str(label))

    def inputs(self, path: str, X: Any) -> Inputs:
        return self.task.inputs(X)

    def predict(
        self, path: str, X: Any, n_jobs: int | None, lines: Sequence[int] = (), allowed: Any = None
    ) -> list[Any]:
        inputs = self.inputs(path, X)
        with naming_lines(path, lines):
            return self.model.predict(inputs, n_jobs, allowed) if len(inputs) else []


@contextlib.contextmanager
def naming_lines(path: str, lines: Sequence[int]) -> Iterator[None]:
    try:
        yield
    except NoOutputError as error:
        problem = "the constraints and any labels that are kept leave this sentence no output."
        raise line_error(display_name(path), lines[error.example], problem) from None


def innermost(encoder: Any) -> Any:
    """The encoder that reads the user's tokens, below any that work on its features."""
    readers = sorted(encoder.children, key=lambda child: child.kind in _ADDITIONS)
    return innermost(readers[0]) if readers and encoder.kind not in _ADDITIONS else encoder


def refuse_format(files: TaskFiles, *allowed: str) -> None:
    if files.reading.file_format not in ("auto", *allowed):
        raise InputError(
            f"`file_format={files.reading.file_format!r}` does not apply with `task={files.name!r}`"
        )


def _joined(parts: list[Examples]) -> Examples:
    if len(parts) == 1:
        return parts[0]
    Xs, ys, weights = zip(*parts, strict=True)
    X: Any
    if isinstance(Xs[0], dict):
        X = {column: _end_to_end(table[column] for table in Xs) for column in Xs[0]}
    else:
        X = _end_to_end(Xs)
    filled = (given or [1.0] * len(y) for given, y in zip(weights, ys, strict=True))
    return X, _end_to_end(ys), _end_to_end(filled) if any(weights) else None


def _end_to_end(lists: Iterable[list[Any]]) -> list[Any]:
    return list(itertools.chain.from_iterable(lists))
