"""--task parse: a head and a relation for each word of CoNLL-U."""

import dataclasses
import itertools
from collections.abc import Iterator
from typing import Any, Self

import structlearn
from structlearn._arrays import Ints
from structlearn.cli.messages import counted
from structlearn.cli.tasks.base import Reading, Task
from structlearn.cli.tasks.batch import Batch
from structlearn.data.trees import Sentences
from structlearn.errors import InputError
from structlearn.formats.corpus import open_corpus
from structlearn.formats.text import display_name
from structlearn.formats.treebank import (
    read_treebank,
    render_tree,
    treebank_batches,
    trees_of,
    words_of,
)
from structlearn.metrics.parsing import AttachmentScores, attachment_scores
from structlearn.model import Model
from structlearn.objective.arcs import arc_probabilities

_SENTENCES_AT_ONCE = 5000


@dataclasses.dataclass
class Parsing(Task):
    name = "parse"
    structure = "tree"

    reading: Reading

    def __post_init__(self) -> None:
        if self.reading.word_column is not None or self.reading.label_column is not None:
            raise InputError(
                "--word-column and --label-column do not apply to parsing, which reads CoNLL-U's "
                "own fields"
            )

    @classmethod
    def for_training(cls, reading: Reading, template: str | None) -> Self:
        if template is not None:
            raise InputError("--template does not apply to parsing, which has built-in features")
        return cls(reading)

    @classmethod
    def for_model(cls, reading: Reading, model: Model) -> Self:
        return cls(reading)

    def estimator(self) -> Any:
        return structlearn.DependencyParser()

    def notes(self) -> dict[str, Any]:
        return {}

    def describe(self, y: Any) -> str:
        n_relations = len({relation for tree in y for _, relation in tree})
        counts = (len(y), sum(map(len, y)), n_relations)
        return ", ".join(map(counted, counts, ("sentence", "word", "relation")))

    def read(self, path: str) -> tuple[list[Any], list[Any]]:
        return read_treebank(path, encoding=self.reading.encoding)

    def stream(self, path: str) -> Iterator[tuple[Any, Any, None]]:
        return ((X, y, None) for X, y in treebank_batches(path, self.reading.encoding))

    def annotate(self, model: Model, path: str, n_jobs: int | None) -> Iterator[str]:
        with open_corpus(path, encoding=self.reading.encoding, file_format="conllu") as corpus:
            corpus.check_labels(map(str, model.labels))
            while batch := list(itertools.islice(corpus, _SENTENCES_AT_ONCE)):
                X = [words_of(sentence, corpus.name) for sentence in batch]
                trees = _predict(model, Sentences(X, corpus.name), n_jobs)
                yield "".join(map(render_tree, batch, trees))

    def batches(self, model: Model, path: str, size: int, *, labelled: bool) -> Iterator[Batch]:
        with open_corpus(path, encoding=self.reading.encoding, file_format="conllu") as corpus:
            rest = (sentence for sentence in corpus if sentence.rows)
            while sentences := list(itertools.islice(rest, size)):
                X = [words_of(sentence, corpus.name) for sentence in sentences]
                records = [
                    {"line": sentence.line, "tokens": [word["form"] for word in words]}
                    for sentence, words in zip(sentences, X, strict=True)
                ]
                given = (X, trees_of(sentences, corpus.name)) if labelled else None
                data = model.dataset(Sentences(X, corpus.name))
                yield Batch(model, data, records, lambda tree, _: tree, given)

    def confidences(self, batch: Batch, codes: Ints, n_jobs: int | None) -> dict[str, list[Any]]:
        chances = arc_probabilities(batch.data, batch.model.weights, n_jobs, codes)[1]
        return {"confidence": [own.tolist() for own in chances]}

    def evaluate(self, model: Model, path: str, n_jobs: int | None) -> AttachmentScores:
        gold, predicted = [], []
        for X, y, _ in self.stream(path):
            gold += y
            predicted += _predict(model, Sentences(X, display_name(path)), n_jobs)
        return attachment_scores(gold, predicted)


def _predict(model: Model, sentences: Sentences, n_jobs: int | None) -> list[Any]:
    as_text = dataclasses.replace(model, labels=list(map(str, model.labels)))
    return as_text.predict(sentences, n_jobs)
