"""What the commands need of a task."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, ClassVar, Self

from structlearn._arrays import Ints
from structlearn.cli.tasks.batch import Batch
from structlearn.errors import InputError
from structlearn.formats.detection import check_format
from structlearn.metrics.parsing import AttachmentScores
from structlearn.metrics.tagging import TaggingScores
from structlearn.model import Model


@dataclass(frozen=True)
class Reading:
    """What the user said about the files."""

    encoding: str = "utf-8"
    word_column: str | None = None
    label_column: str | None = None
    file_format: str = "auto"
    label_names: str | None = None
    unknown: str | None = None
    """The mark of a label that is not known."""

    def refuse_formats(self, task: str, *allowed: str) -> None:
        """For a task that does not read labelled sequences."""
        check_format(self.file_format)
        if self.file_format not in ("auto", *allowed):
            raise InputError(f"--format {self.file_format} does not apply with --task {task}")
        if self.label_names is not None:
            raise InputError(f"--label-names does not apply with --task {task}")


class Task:
    name: ClassVar[str]
    structure: ClassVar[str]

    @classmethod
    def for_training(cls, reading: Reading, template: str | None) -> Self:
        raise NotImplementedError

    @classmethod
    def for_model(cls, reading: Reading, model: Model) -> Self:
        raise NotImplementedError

    def estimator(self) -> Any:
        raise NotImplementedError

    def read(self, path: str) -> tuple[Any, Any]:
        """X and y. In training, the first file read fixes the columns that later ones must have."""
        raise NotImplementedError

    def read_weighted(self, path: str) -> tuple[Any, Any, list[float] | None]:
        """X, y and, if the file has any, the weights of its examples."""
        return *self.read(path), None

    def stream(self, path: str) -> Iterator[tuple[Any, Any, list[float] | None]]:
        """The same a part at a time, where the format allows."""
        yield self.read_weighted(path)

    def describe(self, y: Any) -> str:
        """The size of a corpus, in words."""
        raise NotImplementedError

    def notes(self) -> dict[str, Any]:
        """What a model must remember of its training file to read others like it."""
        raise NotImplementedError

    def annotate(self, model: Model, path: str, n_jobs: int | None) -> Iterator[str]:
        """The file again with predictions, a piece at a time."""
        raise NotImplementedError

    def batches(self, model: Model, path: str, size: int, *, labelled: bool) -> Iterator[Batch]:
        """The file's sentences, at most `size` at a time."""
        raise InputError(
            f"--confidence, --given, --nbest and --sample do not apply with --task {self.name}"
        )

    def confidences(self, batch: Batch, codes: Ints, n_jobs: int | None) -> dict[str, list[Any]]:
        """The probabilities of the pieces of some outputs: under each key, one entry a sentence."""
        raise NotImplementedError

    def evaluate(
        self, model: Model, path: str, n_jobs: int | None
    ) -> TaggingScores | AttachmentScores:
        raise NotImplementedError
