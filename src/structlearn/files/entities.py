"""The task "extract": entities in raw text, as spans of characters."""

import contextlib
import itertools
from collections.abc import Collection, Iterable, Iterator
from typing import TYPE_CHECKING, Any

from structlearn._text import counted
from structlearn.data.documents import Document
from structlearn.data.notes import require_note
from structlearn.data.passages import Splitting
from structlearn.errors import InputError
from structlearn.files.base import Examples
from structlearn.files.texts import open_texts
from structlearn.files.tokens import TokenFiles
from structlearn.formats.annotations.base import Export
from structlearn.formats.annotations.registry import writer_named
from structlearn.metrics.entities import EntityScores, entity_scores
from structlearn.model import Model
from structlearn.tasks.base import Task
from structlearn.tasks.extraction import Extraction

if TYPE_CHECKING:
    from structlearn.explaining.results import Explanation

HIGHLIGHT = "highlight"
_CHARACTERS_AT_ONCE, _TEXTS_AT_ONCE = 300_000, 5000


class EntityFiles(TokenFiles):
    name = "extract"
    task_class = Extraction
    takes = (
        "pattern",
        "nested",
        "max_length",
        "miss_weight",
        "lexicon",
        "to",
        "label_names",
        "sentence_column",
    )

    task: Extraction
    text_key: str | None = None
    """That of the training file."""
    has_lines = False
    """Whether the model was trained on texts of several lines."""

    def use(self, task: Task, model: Model) -> None:
        super().use(task, model)
        self.model, self.text_key = model, model.notes.get("text_key")
        require_note(isinstance(self.text_key, str | None), "text_key")
        self.has_lines = Splitting(*self.task.splitting).has_lines

    def notes(self) -> dict[str, Any]:
        return super().notes() | ({"text_key": self.text_key} if self.text_key else {})

    def describe(self, y: list[Any]) -> str:
        labels = [span[2] for spans in y for span in spans]
        sizes = (len(y), len(labels), len(set(labels)))
        return ", ".join(map(counted, sizes, ("text", "span", "label")))

    def _read(self, path: str) -> Examples:
        with self._texts(path, labelled=True) as file:
            found = [(document.text, document.spans) for document in file.documents(labelled=True)]
        self.text_key = self.text_key or file.text_key
        return [text for text, _ in found], [spans for _, spans in found], None

    def _stream(self, path: str) -> Iterator[Examples]:
        raise InputError("with `task='extract'`, the texts must be in memory, not in shards")

    def _in_python(self, y: list[Any]) -> list[Any]:
        return y

    def evaluate(self, path: str, n_jobs: int | None) -> EntityScores:
        expected, found = [], []
        with self._texts(path, labelled=True) as file:
            for document, spans in self._found(file.documents(labelled=True), n_jobs, False):
                expected.append(document.spans)
                found.append(spans)
        return entity_scores(expected, found)

    def annotate(self, path: str, to: str | None, n_jobs: int | None) -> Iterator[str]:
        """The file's texts with their entities, and with confidences if the loss gives any."""
        if to == HIGHLIGHT:
            yield from self._highlighted(path, n_jobs)
            return
        kind = writer_named("jsonl" if to in (None, "auto") else str(to))
        if kind.is_folder:
            raise InputError(
                f"the format {kind.name} is a folder. Predict without `to=`, and then convert."
            )
        with self._texts(path, labelled=False) as file:
            documents = file.documents(labelled=False)
            pairs = self._found(documents, n_jobs, self.task.gives_probabilities())
            predicted = (Document(x.line, [], [], x.source, text=x.text, spans=y) for x, y in pairs)
            pieces = kind(file, are_predictions=True).pieces(predicted)
            yield from map("".join, _batches(pieces, len))

    def _highlighted(self, path: str, n_jobs: int | None) -> Iterator[str]:
        from structlearn.explaining.highlighting import highlight  # Late, as in `explain`.

        with self._texts(path, labelled=False) as file:
            documents = file.documents(labelled=False)
            for document, spans in self._found(documents, n_jobs, self.task.gives_probabilities()):
                yield f"{highlight(document.text, spans)}\n"

    def documents(self, path: str, *, labelled: bool) -> list[Document]:
        with self._texts(path, labelled=labelled) as file:
            return list(file.documents(labelled=labelled))

    def explain(
        self, path: str, examples: Collection[int], top: int
    ) -> Iterator[tuple[int, "Explanation"]]:
        # Imported late, since predicting should not wait for what displays explanations.
        from structlearn.tasks.extraction.explaining import explain_text

        number, last = 0, max(examples, default=None)
        with self._texts(path, labelled=False) as file:
            documents = itertools.islice(file.documents(labelled=False), last)
            for number, document in enumerate(documents, 1):
                if not examples or number in examples:
                    yield number, explain_text(self.task, self.model, document.text, top)
        if last and number < last:
            problem = f"{file.source.name} has {counted(number, 'text')}"
            raise InputError(f"there is no example {last}: {problem}")

    def _texts(self, path: str, *, labelled: bool) -> contextlib.AbstractContextManager[Export]:
        return open_texts(
            self, path, labelled=labelled, trained_key=self.text_key, is_one_text=self.has_lines
        )

    def _found(
        self, documents: Iterable[Document], n_jobs: int | None, confidences: bool
    ) -> Iterator[tuple[Document, list[Any]]]:
        for batch in _batches(documents, lambda document: len(document.text)):
            texts = [document.text for document in batch]
            found = self.task.extract(self.model, texts, n_jobs, confidences=confidences)
            yield from zip(batch, found, strict=True)


def _batches(items: Iterable[Any], length: Any) -> Iterator[list[Any]]:
    batch, size = [], 0
    for item in items:
        batch.append(item)
        size += length(item)
        if size >= _CHARACTERS_AT_ONCE or len(batch) == _TEXTS_AT_ONCE:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch
