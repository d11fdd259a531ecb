"""--task tag: a label for each token of a sequence."""

import dataclasses
import itertools
import warnings
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Any, Self

import numpy as np

import structlearn
from structlearn._arrays import Ints
from structlearn.cli.constraints import LabelsInFile
from structlearn.cli.messages import counted
from structlearn.cli.tasks.base import Reading, Task
from structlearn.cli.tasks.batch import Batch, entity_records, naming_lines
from structlearn.cli.tasks.partial_labels import members
from structlearn.cli.tasks.token_files import TokenFiles
from structlearn.data.inputs import Sequences
from structlearn.errors import InputError
from structlearn.features.base import Encoder
from structlearn.features.kernel import KernelEncoder
from structlearn.features.named import NamedEncoder
from structlearn.features.templates import Templates
from structlearn.formats.batches import in_groups
from structlearn.formats.examples import Example, SequenceFile
from structlearn.formats.json_lines import TOKENS, JsonLines
from structlearn.formats.text import display_name, line_error
from structlearn.metrics.partial import has_unknown_labels, known_tokens
from structlearn.metrics.tagging import Scoring, TaggingScores
from structlearn.model import Model, split
from structlearn.objective.entities import find_entities
from structlearn.tasks.repairs import within_constraints

_SENTENCES_AT_ONCE = 5000
_SENTENCES_TO_SAMPLE = 50


@dataclasses.dataclass
class Tagging(Task):
    name = "tag"
    structure = "chain"

    files: TokenFiles
    template: str | None = None
    constraints: list[Any] | None = None
    """Those that the training file has yet to be checked against."""
    strict: bool = False
    scheme: str | None = None
    by_token: bool = False
    _lines: list[int] = dataclasses.field(default_factory=list)
    """Where each sentence that was last read starts."""

    @classmethod
    def for_training(cls, reading: Reading, template: str | None) -> Self:
        return cls(TokenFiles.for_training(reading, template), template)

    @classmethod
    def for_model(cls, reading: Reading, model: Model) -> Self:
        return cls(TokenFiles.for_model(reading, cls._reader_of_tokens(model), model))

    @classmethod
    def _reader_of_tokens(cls, model: Model) -> Encoder:
        encoder = cls._token_encoder(model)
        return encoder.inner if isinstance(encoder, KernelEncoder) else encoder

    @staticmethod
    def _token_encoder(model: Model) -> Encoder:
        return model.encoder

    @property
    def _features(self) -> str | Templates:
        return "auto" if self.template is None else Templates(self.template)

    def estimator(self) -> Any:
        return structlearn.SequenceTagger(features=self._features)

    def notes(self) -> dict[str, Any]:
        return self.files.notes()

    def describe(self, y: Any) -> str:
        counts = Counter(itertools.chain.from_iterable(y))
        sizes = (len(y), counts.total(), len(set().union(*map(members, counts))))
        text = ", ".join(map(counted, sizes, ("sentence", "token", "label")))
        if self.files.reading.unknown is None:
            return text
        n_sets = sum(count for label, count in counts.items() if isinstance(label, frozenset))
        return f"{text}; {counted(counts[None], 'token')} with no label, {n_sets:,} with a set"

    def read(self, path: str) -> tuple[list[list[Any]], list[list[Any]]]:
        return self.read_weighted(path)[:2]

    def read_weighted(self, path: str) -> tuple[list[Any], list[Any], list[float] | None]:
        return self._batch(self.files.labelled(path), path)

    def stream(self, path: str) -> Iterator[tuple[Any, Any, list[float] | None]]:
        groups = in_groups(self.files.labelled(path), lambda example: len(example.tokens))
        return (self._batch(group, path) for group in groups)

    def _batch(
        self, examples: Iterable[Example], path: str
    ) -> tuple[list[Any], list[Any], list[float] | None]:
        X, y, lines, weights = [], [], [], []
        for example in examples:
            X.append(example.tokens)
            y.append(example.labels)
            lines.append(example.line)
            weights.append(example.weight)
        self._lines = lines
        outputs = self._outputs(y, display_name(path), lines)
        return X, outputs, None if set(weights) == {1} else weights

    def _outputs(self, labels: list[list[str]], name: str, lines: list[int]) -> list[list[Any]]:
        """y, from the labels of the sentences that start at these lines of a file."""
        if self.constraints:
            labels = within_constraints(self.constraints, LabelsInFile(labels, name, lines))
            self.constraints = None
        return labels

    def annotate(self, model: Model, path: str, n_jobs: int | None) -> Iterator[str]:
        for file, examples, batch in self._read_batches(model, path, _SENTENCES_AT_ONCE):
            codes, data = batch.model.decode(batch.data, n_jobs), batch.data
            outputs = model.structure.to_outputs(codes, data.site_starts, batch.model.labels)
            labels = map(batch.written, outputs, data.n_sites.tolist())
            yield "".join(map(file.annotate, examples, labels))

    def batches(self, model: Model, path: str, size: int, *, labelled: bool) -> Iterator[Batch]:
        if labelled and self.files.reading.unknown is not None:
            raise InputError("--given needs every label, so it does not go with --unknown")
        batches = self._read_batches(model, path, size, as_json=True, labelled=labelled)
        for file, examples, batch in batches:
            if labelled:
                if head := [example for example in examples if example.tokens]:
                    self.files.check_head(file, head)
                labels = [self.files.labels_in(file, example) for example in examples]
                y = self._outputs(labels, file.name, [example.line for example in examples])
                yield dataclasses.replace(batch, given=([own.tokens for own in examples], y))
            else:
                yield batch

    def _read_batches(
        self, model: Model, path: str, size: int, *, as_json: bool = False, labelled: bool = False
    ) -> Iterator[tuple[SequenceFile, list[Example], Batch]]:
        keeps_labels, model_as_text = self.files.reading.unknown is not None, self._as_text(model)
        with self.files.open(path, labelled=labelled or keeps_labels) as file:

            def written(output: Any, n_tokens: int) -> list[Any]:
                return self.files.as_written(file, self._tags(output, n_tokens))

            rest, is_first = file.examples(labelled=labelled or keeps_labels), True
            if not as_json:
                file.check_labels(map(str, self.files.as_written(file, self._file_labels(model))))
            elif not isinstance(file, JsonLines):
                rest = (example for example in rest if example.tokens)
            while examples := list(itertools.islice(rest, size)):
                X, allowed = [example.tokens for example in examples], None
                if keeps_labels:
                    allowed = [self._kept(file, own, model_as_text.labels) for own in examples]
                with naming_lines(file.name, [example.line for example in examples]):
                    data = model_as_text.dataset(Sequences(X), allowed)
                if is_first:
                    self._warn_of_foreign_features(model, X, path)
                records = [self._record(file, example) for example in examples if as_json]
                yield file, examples, Batch(model_as_text, data, records, written)
                is_first = False

    def _record(self, file: SequenceFile, example: Example) -> dict[str, Any]:
        if isinstance(file, JsonLines):
            return example.source
        return {"line": example.line} | ({TOKENS: example.tokens} if self.files.reads_text else {})

    def _kept(self, file: SequenceFile, example: Example, known: list[Any]) -> list[Any]:
        labels = self.files.labels_in(file, example)
        for label in sorted(set().union(*map(members, labels)).difference(known)):
            raise line_error(
                file.name,
                example.line,
                f"this sentence has {label!r}, which is neither one of the model's labels nor "
                f"the mark {self.files.reading.unknown!r} of --unknown.",
            )
        return labels

    def confidences(self, batch: Batch, codes: Ints, n_jobs: int | None) -> dict[str, list[Any]]:
        model, data = batch.model, batch.data
        table = model.label_table(data, n_jobs, marginals=True)
        entities = find_entities(data, model.weights, model.labels, codes, n_jobs)
        return {
            "confidence": split(table[np.arange(len(codes)), codes].tolist(), data.site_starts),
            "entities": list(map(entity_records, entities)),
        }

    def evaluate(self, model: Model, path: str, n_jobs: int | None) -> TaggingScores:
        gold: list[Any] = []
        predicted: list[list[str]] = []
        lines: list[int] = []
        for X, y, _ in self.stream(path):
            with naming_lines(display_name(path), self._lines):
                outputs = self._as_text(model).predict(Sequences(X), n_jobs)
            if not gold:
                self._warn_of_foreign_features(model, X, path)
            gold += y
            predicted += map(self._tags, outputs, map(len, X))
            lines += self._lines
        names = (display_name(path), "the model's output")
        labels = self.files.labels_of(model)
        scoring = Scoring(self.strict, self.scheme, labels, names, lines, "--tokens")
        return self._scores(gold, predicted, scoring)

    def _scores(self, y: list[Any], predicted: list[list[str]], scoring: Scoring) -> TaggingScores:
        if not has_unknown_labels(y):
            return (scoring.of_tokens if self.by_token else scoring.scores)(y, predicted)
        if self.strict or self.scheme:
            raise InputError("--strict and --scheme count spans, which need every label")
        return scoring.of_tokens(*known_tokens(y, predicted))

    def _file_labels(self, model: Model) -> list[str]:
        """Labels like all those that `_tags` may give."""
        return self.files.labels_of(model)

    def _warn_of_foreign_features(self, model: Model, X: list[list[Any]], path: str) -> None:
        """Any names will do for such a model, so nothing else shows that a file is wrong."""
        encoder, sample = self._reader_of_tokens(model), X[:_SENTENCES_TO_SAMPLE]
        if isinstance(encoder, NamedEncoder) and not encoder.vectors and any(map(any, sample)):
            rows = encoder.encode(Sequences(sample)).sparse
            if rows is not None and not (rows.columns >= 0).any():
                warnings.warn(
                    f"The model knows none of the features at the start of {display_name(path)}. "
                    "Were they made as in training?",
                    stacklevel=2,
                )

    def _as_text(self, model: Model) -> Model:
        return dataclasses.replace(model, labels=[*self.files.labels_of(model)])

    def _tags(self, output: list[Any], n_tokens: int) -> list[str]:
        """The label to write beside each token."""
        return output
