"""--task segment: labelled spans, which files mark with a tag for each token."""

import dataclasses
import itertools
from pathlib import Path
from typing import Any, Self

import structlearn
from structlearn import schemes
from structlearn._kernels.arrays import Ints
from structlearn.cli.messages import counted
from structlearn.cli.tasks.base import Reading
from structlearn.cli.tasks.batch import Batch, entity_records
from structlearn.cli.tasks.tag import Tagging
from structlearn.errors import InputError
from structlearn.estimators.span_probabilities import spans_with_probabilities
from structlearn.features.base import Encoder
from structlearn.features.segments import SegmentEncoder
from structlearn.formats.text import line_error, read_lines
from structlearn.metrics.tagging import TaggingScores, tagging_scores, token_accuracy
from structlearn.model import Model

_RUNS = "runs"
"""In place of a scheme: labels have no prefixes, and a span is a run of equal ones."""


@dataclasses.dataclass
class Segmentation(Tagging):
    name = "segment"
    structure = "segments"

    scheme: str | None = None
    """That of the training file, once it has been read."""
    max_length: int | None = None

    @classmethod
    def for_model(cls, reading: Reading, model: Model) -> Self:
        task = super().for_model(reading, model)
        # Spans are written as tags, even if their types are integers.
        task.files.numbered_labels, task.files.named_labels = False, True
        task.scheme = model.notes.get("scheme", "IOB2")
        if task.scheme not in [*schemes.SCHEMES, _RUNS]:
            raise InputError(f"the model's tag scheme, {task.scheme!r}, needs a newer structlearn")
        return task

    @staticmethod
    def _token_encoder(model: Model) -> Encoder:
        assert isinstance(model.encoder, SegmentEncoder)
        return model.encoder.inner

    def estimator(self) -> Any:
        return structlearn.Segmenter(features=self._features)

    def notes(self) -> dict[str, Any]:
        return super().notes() | {"scheme": self.scheme}

    def describe(self, y: Any) -> str:
        labels = [span[2] for spans in y for span in spans]
        sizes = map(counted, (len(y), len(labels), len(set(labels))), ("sentence", "span", "label"))
        marking = "runs of equal labels" if self.scheme == _RUNS else self.scheme
        return f"{', '.join(sizes)}, as {marking}"

    def _scores(self, y: list[Any], predicted: list[list[str]]) -> TaggingScores:
        """The scores of what `predict` writes."""
        spans, lengths = y, list(map(len, predicted))
        read = schemes.runs_to_spans if self.scheme == _RUNS else schemes.tags_to_spans
        scores = tagging_scores(
            *(map(schemes.spans_to_tags, own, lengths) for own in (spans, map(read, predicted)))
        )
        accuracy = token_accuracy(map(self._tags, spans, lengths), predicted)
        return dataclasses.replace(scores, accuracy=accuracy)

    def _file_labels(self, model: Model) -> list[str]:
        types = (label for label in super()._file_labels(model) if label != schemes.OUTSIDE)
        return [self._tags([(0, 1, label)], 1)[0] for label in types]

    def _outputs(self, labels: list[list[str]], name: str, lines: list[int]) -> list[list[Any]]:
        if self.files.numbered_labels and self.files.label_names is None:
            raise InputError(
                f"the labels of {name} are numbers, which do not say where spans start and stop. "
                "Name them in order, as in --label-names O,B-PER,I-PER."
            )
        for stray in schemes.stray_labels(itertools.chain.from_iterable(labels))[:1]:
            line = next(line for line, own in zip(lines, labels, strict=True) if stray in own)
            problem = f"this sentence has the label {stray!r} among span tags such as B-PER and O."
            raise line_error(name, line, f"{problem} Correct it.")
        are_tags = self._are_tags(set(itertools.chain.from_iterable(labels)))
        y = list(map(schemes.tags_to_spans if are_tags else schemes.runs_to_spans, labels))
        if self.scheme is None:
            self.scheme = schemes.detect_scheme(labels) if are_tags else _RUNS
            self._refuse_long_spans(y, name, lines)
        return y

    def _refuse_long_spans(self, y: list[list[schemes.Span]], name: str, lines: list[int]) -> None:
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

    def _are_tags(self, labels: set[str]) -> bool:
        """Bare letters could be tags or classes, so they are read as in the training file."""
        if self.scheme is None or max(map(len, labels)) > 1:
            return schemes.is_span_scheme(labels)
        return self.scheme != _RUNS and schemes.is_span_scheme({*labels, "B"})

    def confidences(self, batch: Batch, codes: Ints, n_jobs: int | None) -> dict[str, list[Any]]:
        entities = spans_with_probabilities(batch.model, batch.data, codes, n_jobs)
        return {"entities": list(map(entity_records, entities))}

    def _tags(self, spans: list[schemes.Span], n_tokens: int) -> list[str]:
        if self.scheme != _RUNS:
            return schemes.spans_to_tags(spans, n_tokens, str(self.scheme))
        labels = [schemes.OUTSIDE] * n_tokens
        for start, stop, label in spans:
            labels[start:stop] = [label] * (stop - start)
        return labels


def read_word_lists(paths: list[Path], encoding: str) -> dict[str, list[str]]:
    """The lines of each file, under its name."""
    lists: dict[str, list[str]] = {}
    for path in paths:
        name = str(path) if path.name in lists else path.name
        lists[name] = list(filter(None, map(str.strip, read_lines(path, encoding))))
        if not lists[name]:
            raise InputError(f"{path} is empty. A lexicon has one word or phrase a line.")
    return lists
