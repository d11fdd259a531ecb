"""--task tag: a label for each token of a column file or of CoNLL-U."""

import dataclasses
import itertools
import operator
from collections.abc import Iterator
from typing import Any, Self

import structlearn
from structlearn.cli.messages import counted
from structlearn.cli.tasks.base import Reading, Task
from structlearn.cli.tasks.token_columns import Columns, choose_columns
from structlearn.errors import InputError
from structlearn.features.base import Encoder
from structlearn.features.expansion import TemplateEncoder
from structlearn.features.inputs import Sequences
from structlearn.features.templates import Templates, columns_of, parse_templates
from structlearn.formats.corpus import Sentence, open_corpus
from structlearn.metrics.tagging import TaggingScores, tagging_scores
from structlearn.model import Model

_SENTENCES_AT_ONCE = 5000


@dataclasses.dataclass
class Tagging(Task):
    name = "tag"
    structure = "chain"

    reading: Reading
    template_columns: list[int] | None
    """None with the built-in features, which read the word alone."""
    template: str | None = None
    trained_on: Columns | None = None

    def __post_init__(self) -> None:
        if self.template_columns is not None and self.reading.word_column is not None:
            raise InputError(
                "--word-column does not apply with templates, which name their own columns"
            )

    @classmethod
    def for_training(cls, reading: Reading, template: str | None) -> Self:
        used = None if template is None else columns_of(parse_templates(template)[0])
        return cls(reading, used, template)

    @classmethod
    def for_model(cls, reading: Reading, model: Model) -> Self:
        encoder = cls._token_encoder(model)
        if not isinstance(encoder, TemplateEncoder):
            raise InputError(
                "this model was trained on ready-made features, which a corpus file does not "
                "have. Use it from Python, with structlearn.load."
            )
        used = None if encoder.words_only else columns_of(encoder.templates)
        saved = model.notes.get("columns")
        return cls(reading, used, trained_on=Columns(**saved) if saved else None)

    @staticmethod
    def _token_encoder(model: Model) -> Encoder:
        return model.encoder

    @property
    def _features(self) -> str | Templates:
        return "auto" if self.template is None else Templates(self.template)

    def estimator(self) -> Any:
        return structlearn.SequenceTagger(features=self._features)

    def notes(self) -> dict[str, Any]:
        return {"columns": dataclasses.asdict(self.trained_on)} if self.trained_on else {}

    def describe(self, y: Any) -> str:
        n_labels = len(set(itertools.chain.from_iterable(y)))
        return ", ".join(
            map(counted, (len(y), sum(map(len, y)), n_labels), ("sentence", "token", "label"))
        )

    def read(self, path: str) -> tuple[list[list[Any]], list[list[Any]]]:
        X, y, lines = [], [], []
        with open_corpus(path, encoding=self.reading.encoding) as corpus:
            if not corpus.n_columns:
                raise InputError(f"{corpus.name} holds no tokens")
            columns = choose_columns(
                corpus, self.reading, self.template_columns, self.trained_on, labelled=True
            )
            for sentence in filter(operator.attrgetter("rows"), corpus):
                X.append(self._tokens(sentence, columns))
                y.append(list(map(operator.itemgetter(columns.label), sentence.rows)))
                lines.append(sentence.line)
        if (
            self.template_columns is None
            and self.reading.word_column is None
            and not self.trained_on
        ):
            _refuse_numbered_words(corpus.name, X)
        if all(set(labels) <= {"_", "-", ""} for labels in y):
            raise InputError(
                f"{corpus.name} has no labels in column {columns.label}. Choose another with "
                "--label-column."
            )
        self.trained_on = self.trained_on or columns
        return X, self._outputs(y, corpus.name, lines)

    def _outputs(self, labels: list[list[str]], name: str, lines: list[int]) -> list[list[Any]]:
        """y, from the labels of the sentences that start at these lines of a file."""
        return labels

    def annotate(self, model: Model, path: str, n_jobs: int | None) -> Iterator[str]:
        with open_corpus(path, encoding=self.reading.encoding) as corpus:
            if not corpus.n_columns:
                yield from (corpus.render(sentence, [], 0) for sentence in corpus)
                return
            columns = choose_columns(
                corpus, self.reading, self.template_columns, self.trained_on, labelled=False
            )
            corpus.check_labels(map(str, model.labels))
            while batch := list(itertools.islice(corpus, _SENTENCES_AT_ONCE)):
                labels = self._predict(
                    model, [self._tokens(sentence, columns) for sentence in batch], n_jobs
                )
                yield "".join(map(corpus.render, batch, labels, itertools.repeat(columns.label)))

    def evaluate(self, model: Model, path: str, n_jobs: int | None) -> TaggingScores:
        X, y = self.read(path)
        return tagging_scores(y, self._predict(model, X, n_jobs))

    def _tokens(self, sentence: Sentence, columns: Columns) -> list[Any]:
        if self.template_columns is None:
            return list(map(operator.itemgetter(columns.word), sentence.rows))
        if columns.label_removed:
            return [
                [*cells[: columns.label], "", *cells[columns.label :]] for cells in sentence.rows
            ]
        return sentence.rows

    def _predict(self, model: Model, X: list[list[Any]], n_jobs: int | None) -> list[Any]:
        """The label to write beside each token."""
        as_text = dataclasses.replace(model, labels=list(map(str, model.labels)))
        return as_text.predict(Sequences(X), n_jobs)


def _refuse_numbered_words(name: str, X: list[list[str]]) -> None:
    counting = (words == [str(n + 1) for n in range(len(words))] for words in X[:20])
    if all(counting) and max(map(len, X[:20])) > 2:
        raise InputError(
            f"the first column of {name} numbers the tokens. Say where the words and the labels "
            "are, as in --word-column 1 --label-column 2."
        )
