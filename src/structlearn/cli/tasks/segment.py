"""--task segment: labelled spans, which files mark with a tag for each token."""

import dataclasses
import itertools
from pathlib import Path
from typing import Any, Self

import structlearn
from structlearn._arrays import Ints
from structlearn.cli.messages import counted
from structlearn.cli.tasks.base import Reading
from structlearn.cli.tasks.batch import Batch, entity_records
from structlearn.cli.tasks.notes import require_note
from structlearn.cli.tasks.tag import Tagging
from structlearn.errors import InputError
from structlearn.features.base import Encoder
from structlearn.features.segments import SegmentEncoder
from structlearn.formats.text import line_error, read_lines
from structlearn.metrics.tagging import Scoring, TaggingScores, tagging_scores, token_accuracy
from structlearn.model import Model
from structlearn.objective.spans import spans_with_probabilities
from structlearn.schemes import likeliest_schemes, spans_to_tags
from structlearn.schemes.recognition import OUTSIDES, SEPARATORS, MixedLabelsError, spelling_of
from structlearn.schemes.spelling import OUTSIDE, SCHEMES, Span, Spelling

_RUNS = "runs"
"""In place of a scheme: labels are plain, and a span is a run of equal ones."""
_SPELLING_NOTE: dict[str, tuple[Any, ...]] = {
    "separator": SEPARATORS,
    "type_first": (False, True),
    "lower_case": (False, True),
    "outside": (*OUTSIDES, None),
}


@dataclasses.dataclass
class Segmentation(Tagging):
    name = "segment"
    structure = "segments"

    scheme: str | None = None
    spelling: Spelling = dataclasses.field(default_factory=Spelling)
    """Those of the training file, once it has been read."""
    max_length: int | None = None

    @classmethod
    def for_model(cls, reading: Reading, model: Model) -> Self:
        task = super().for_model(reading, model)
        task.scheme = model.notes.get("scheme", "IOB2")
        if task.scheme not in [*SCHEMES, _RUNS]:
            raise InputError(f"the model's tag scheme, {task.scheme!r}, needs a newer structlearn")
        task.spelling = _saved_spelling(model.notes.get("spelling", {}), task.scheme)
        # Spans are written as tags, even if their types are integers.
        task.files.numbered_labels, task.files.named_labels = False, task.spelling.outside != "0"
        return task

    @staticmethod
    def _token_encoder(model: Model) -> Encoder:
        assert isinstance(model.encoder, SegmentEncoder)
        return model.encoder.inner

    def estimator(self) -> Any:
        return structlearn.Segmenter(features=self._features)

    def notes(self) -> dict[str, Any]:
        spelling = {name: getattr(self.spelling, name) for name in _SPELLING_NOTE}
        return super().notes() | {"scheme": self.scheme, "spelling": spelling}

    def describe(self, y: Any) -> str:
        labels = [span[2] for spans in y for span in spans]
        sizes = map(counted, (len(y), len(labels), len(set(labels))), ("sentence", "span", "label"))
        marking = "runs of equal labels" if self.scheme == _RUNS else self.scheme
        return f"{', '.join(sizes)}, as {marking}"

    def _scores(self, y: list[Any], predicted: list[list[str]], scoring: Scoring) -> TaggingScores:
        """The scores of what `predict` writes."""
        spans, lengths = y, list(map(len, predicted))
        found = map(self.spelling.spans, predicted)
        scores = tagging_scores(*(map(spans_to_tags, own, lengths) for own in (spans, found)))
        accuracy = token_accuracy(map(self._tags, spans, lengths), predicted)
        return dataclasses.replace(scores, accuracy=accuracy)

    def _file_labels(self, model: Model) -> list[str]:
        types = (label for label in super()._file_labels(model) if label != OUTSIDE)
        return [self._tags([(0, 1, label)], 1)[0] for label in types]

    def _outputs(self, labels: list[list[str]], name: str, lines: list[int]) -> list[list[Any]]:
        if self.files.numbered_labels and self.files.label_names is None:
            raise InputError(
                f"the labels of {name} are numbers, which do not say where spans start and stop. "
                "Name them in order, as in --label-names O,B-PER,I-PER."
            )
        try:
            spelling = self._spelling_of(set(itertools.chain.from_iterable(labels)))
        except MixedLabelsError as error:
            line = next(
                line for line, own in zip(lines, labels, strict=True) if error.odd[0] in own
            )
            problem = f"this sentence has the label {error.odd[0]!r}, and {error}"
            raise line_error(name, line, problem) from None
        y = list(map(spelling.spans, labels))
        if self.scheme is None:
            self.scheme = likeliest_schemes(labels, spelling)[0] if spelling.marked else _RUNS
            self.spelling = spelling
            self._refuse_long_spans(y, name, lines)
        return y

    def _refuse_long_spans(self, y: list[list[Span]], name: str, lines: list[int]) -> None:
        """The estimator would too, but it cannot name the line."""
        if self.max_length is None:
            return
        longest = [max((stop - start for start, stop, _ in own), default=0) for own in y]
        if (length := max(longest)) > self.max_length:
            raise line_error(
                name,
                lines[longest.index(length)],
                f"this sentence has a span of {length} tokens, and --max-length is "
                f"{self.max_length}. Raise it to {length}, or leave it out.",
            )

    def _spelling_of(self, labels: set[str]) -> Spelling:
        """A few labels may be tags or classes, so they are read as in training if they can be."""
        if self.scheme is None:
            return spelling_of(labels)
        if self.spelling.marked:
            return self.spelling if all(map(self.spelling.has, labels)) else spelling_of(labels)
        own = spelling_of(labels)
        if own.marked and max(map(len, labels)) > 1:
            return own
        is_outside_elsewhere = own.outside == OUTSIDE and self.spelling.outside not in labels
        return Spelling(marked=False) if is_outside_elsewhere else self.spelling

    def confidences(self, batch: Batch, codes: Ints, n_jobs: int | None) -> dict[str, list[Any]]:
        entities = spans_with_probabilities(batch.model, batch.data, codes, n_jobs)
        return {"entities": list(map(entity_records, entities))}

    def _tags(self, spans: list[Span], n_tokens: int) -> list[str]:
        scheme = "IOB2" if self.scheme == _RUNS else str(self.scheme)
        return self.spelling.tags(spans, n_tokens, scheme)


def _saved_spelling(note: Any, scheme: str) -> Spelling:
    is_valid = isinstance(note, dict) and all(
        value in _SPELLING_NOTE.get(name, ()) for name, value in note.items()
    )
    require_note(is_valid, "spelling")
    return Spelling(**note, marked=scheme != _RUNS)


def read_word_lists(paths: list[Path], encoding: str) -> dict[str, list[str]]:
    """The lines of each file, under its name."""
    lists: dict[str, list[str]] = {}
    for path in paths:
        name = str(path) if path.name in lists else path.name
        lists[name] = list(filter(None, map(str.strip, read_lines(path, encoding))))
        if not lists[name]:
            raise InputError(f"{path} is empty. A lexicon has one word or phrase a line.")
    return lists
