"""The task "segment": labelled spans, which files mark with a tag for each token."""

import dataclasses
import itertools
from typing import Any

from structlearn._text import counted
from structlearn.data.notes import require_note
from structlearn.errors import InputError
from structlearn.files.labels import require_known
from structlearn.files.tags import TagFiles
from structlearn.formats.text import line_error
from structlearn.metrics.tagging import Scoring, TaggingScores, tagging_scores, token_accuracy
from structlearn.model import Model
from structlearn.schemes import likeliest_schemes, spans_to_tags
from structlearn.schemes.recognition import OUTSIDES, SEPARATORS, MixedLabelsError, spelling_of
from structlearn.schemes.spelling import OUTSIDE, SCHEMES, Span, Spelling
from structlearn.structures.nested import NestedSegments
from structlearn.tasks.base import Task
from structlearn.tasks.segmentation import Segmentation

_RUNS = "runs"
"""In place of a scheme: labels are plain, and a span is a run of equal ones."""
_SPELLING_NOTE: dict[str, tuple[Any, ...]] = {
    "separator": SEPARATORS,
    "type_first": (False, True),
    "lower_case": (False, True),
    "outside": (*OUTSIDES, None),
}


class SpanFiles(TagFiles):
    name = "segment"
    task_class = Segmentation
    has_site_confidences = False
    takes = (
        *("template", "label_names", "max_length", "lexicon"),
        *("sentence_column", "feature_columns"),
    )

    scheme: str | None = None
    spelling = Spelling()
    """Those of the training file, once it has been read."""

    def use(self, task: Task, model: Model) -> None:
        if isinstance(model.structure, NestedSegments):
            raise InputError(
                "this model's spans may nest, and a file with one tag for each token cannot hold "
                "those. Use it from Python, with structlearn.load."
            )
        super().use(task, model)
        scheme = model.notes.get("scheme", "IOB2")
        if scheme not in [*SCHEMES, _RUNS]:
            raise InputError(f"the model's tag scheme, {scheme!r}, needs a newer structlearn")
        self.scheme = scheme
        self.spelling = _saved_spelling(model.notes.get("spelling", {}), scheme)
        # Spans are written as tags, even if their types are integers.
        self.numbered_labels, self.named_labels = False, self.spelling.outside != "0"

    def notes(self) -> dict[str, Any]:
        spelling = {name: getattr(self.spelling, name) for name in _SPELLING_NOTE}
        return super().notes() | {"scheme": self.scheme, "spelling": spelling}

    def describe(self, y: Any) -> str:
        labels = [span[2] for spans in y for span in spans]
        sizes = map(counted, (len(y), len(labels), len(set(labels))), ("sentence", "span", "label"))
        marking = "runs of equal labels" if self.scheme == _RUNS else self.scheme
        return f"{', '.join(sizes)}, as {marking}"

    def _scores(
        self, y: list[Any], predicted: list[list[str]], scoring: Scoring, by_token: bool
    ) -> TaggingScores:
        """The scores of what `predict` writes."""
        spans, lengths = y, list(map(len, predicted))
        found = map(self.spelling.spans, predicted)
        scores = tagging_scores(*(map(spans_to_tags, side, lengths) for side in (spans, found)))
        accuracy = token_accuracy(map(self._tags, spans, lengths), predicted)
        return dataclasses.replace(scores, accuracy=accuracy)

    def _file_labels(self) -> list[Any]:
        types = (str(label) for label in self.model.labels if label != OUTSIDE)
        return [self._tags([(0, 1, label)], 1)[0] for label in types]

    def _outputs(self, labels: list[list[str]], name: str, lines: list[int]) -> list[list[Any]]:
        if self.numbered_labels and self.label_names is None:
            raise InputError(
                f"the labels of {name} are numbers, which do not say where spans start and stop. "
                "Name them in order, as in `label_names='O,B-PER,I-PER'`."
            )
        for tags, line in zip(labels, lines, strict=True):
            require_known(tags, name, line, "spans need every label. `task='tag'` does not")
        try:
            spelling = self._spelling_of(set(itertools.chain.from_iterable(labels)))
        except MixedLabelsError as error:
            line = next(
                line for line, tags in zip(lines, labels, strict=True) if error.odd[0] in tags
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
        if (max_length := self.arguments.get("max_length")) is None:
            return
        longest = [max((stop - start for start, stop, _ in spans), default=0) for spans in y]
        if (length := max(longest)) > max_length:
            raise line_error(
                name,
                lines[longest.index(length)],
                f"this sentence has a span of {length} tokens, and `max_length=` is "
                f"{max_length}. Raise it to {length}, or leave it out.",
            )

    def _spelling_of(self, labels: set[str]) -> Spelling:
        """A few labels may be tags or classes, so they are read as in training if they can be."""
        if self.scheme is None:
            return spelling_of(labels)
        if self.spelling.marked:
            return self.spelling if all(map(self.spelling.has, labels)) else spelling_of(labels)
        found = spelling_of(labels)
        if found.marked and max(map(len, labels)) > 1:
            return found
        is_outside_elsewhere = found.outside == OUTSIDE and self.spelling.outside not in labels
        return Spelling(marked=False) if is_outside_elsewhere else self.spelling

    def _in_python(self, y: list[Any]) -> list[Any]:
        return [[(start, stop, self.label(kind)) for start, stop, kind in spans] for spans in y]

    def _tags(self, spans: list[Span], n_tokens: int) -> list[str]:
        scheme = "IOB2" if self.scheme == _RUNS else str(self.scheme)
        return self.spelling.tags(spans, n_tokens, scheme)


def _saved_spelling(note: Any, scheme: str) -> Spelling:
    is_valid = isinstance(note, dict) and all(
        value in _SPELLING_NOTE.get(name, ()) for name, value in note.items()
    )
    require_note(is_valid, "spelling")
    return Spelling(**note, marked=scheme != _RUNS)
