"""--task tag: a label for each token of a sequence."""

import dataclasses
import itertools
import warnings
from collections.abc import Iterable, Iterator
from typing import Any, Self

import structlearn
from structlearn.cli.messages import counted
from structlearn.cli.tasks.base import Reading, Task
from structlearn.cli.tasks.token_files import TokenFiles
from structlearn.features.base import Encoder
from structlearn.features.inputs import Sequences
from structlearn.features.named import NamedEncoder
from structlearn.features.templates import Templates
from structlearn.formats.batches import in_groups
from structlearn.formats.examples import Example
from structlearn.formats.text import display_name
from structlearn.metrics.tagging import TaggingScores, tagging_scores
from structlearn.model import Model

_SENTENCES_AT_ONCE = 5000
_SENTENCES_TO_SAMPLE = 50


@dataclasses.dataclass
class Tagging(Task):
    name = "tag"
    structure = "chain"

    files: TokenFiles
    template: str | None = None

    @classmethod
    def for_training(cls, reading: Reading, template: str | None) -> Self:
        return cls(TokenFiles.for_training(reading, template), template)

    @classmethod
    def for_model(cls, reading: Reading, model: Model) -> Self:
        return cls(TokenFiles.for_model(reading, cls._token_encoder(model), model))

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
        n_labels = len(set(itertools.chain.from_iterable(y)))
        return ", ".join(
            map(counted, (len(y), sum(map(len, y)), n_labels), ("sentence", "token", "label"))
        )

    def read(self, path: str) -> tuple[list[list[Any]], list[list[Any]]]:
        return self.read_weighted(path)[:2]

    def read_weighted(self, path: str) -> tuple[list[Any], list[Any], list[float] | None]:
        return self._batch(self.files.labelled(path), path)

    def batches(self, path: str) -> Iterator[tuple[Any, Any, list[float] | None]]:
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
        outputs = self._outputs(y, display_name(path), lines)
        return X, outputs, None if set(weights) == {1} else weights

    def _outputs(self, labels: list[list[str]], name: str, lines: list[int]) -> list[list[Any]]:
        """y, from the labels of the sentences that start at these lines of a file."""
        return labels

    def annotate(self, model: Model, path: str, n_jobs: int | None) -> Iterator[str]:
        with self.files.open(path, labelled=False) as file:
            file.check_labels(map(str, self.files.as_written(file, self._file_labels(model))))
            examples, is_first = file.examples(labelled=False), True
            while batch := list(itertools.islice(examples, _SENTENCES_AT_ONCE)):
                X = [example.tokens for example in batch]
                predicted = self._predict(model, X, n_jobs)
                if is_first:
                    self._warn_of_foreign_features(model, X, path)
                labels = (self.files.as_written(file, own) for own in predicted)
                yield "".join(map(file.annotate, batch, labels))
                is_first = False

    def evaluate(self, model: Model, path: str, n_jobs: int | None) -> TaggingScores:
        gold: list[Any] = []
        predicted = []
        for X, y, _ in self.batches(path):
            predicted += self._predict(model, X, n_jobs)
            if not gold:
                self._warn_of_foreign_features(model, X, path)
            gold += y
        return self._scores(gold, predicted)

    def _scores(self, y: list[Any], predicted: list[list[str]]) -> TaggingScores:
        return tagging_scores(y, predicted)

    def _file_labels(self, model: Model) -> list[str]:
        """Labels like all those that `_predict` may give."""
        return self.files.labels_of(model)

    def _warn_of_foreign_features(self, model: Model, X: list[list[Any]], path: str) -> None:
        """Any names will do for such a model, so nothing else shows that a file is wrong."""
        encoder, sample = self._token_encoder(model), X[:_SENTENCES_TO_SAMPLE]
        if isinstance(encoder, NamedEncoder) and not encoder.vectors and any(map(any, sample)):
            rows = encoder.encode(Sequences(sample)).sparse
            if rows is not None and not (rows.columns >= 0).any():
                warnings.warn(
                    f"The model knows none of the features at the start of {display_name(path)}. "
                    "Were they made as in training?",
                    stacklevel=2,
                )

    def _predict(self, model: Model, X: list[list[Any]], n_jobs: int | None) -> list[Any]:
        """The label to write beside each token."""
        as_text = dataclasses.replace(model, labels=[*self.files.labels_of(model)])
        return as_text.predict(Sequences(X), n_jobs)
