"""The task "parse": a head and a relation for each word of CoNLL-U."""

import functools
import itertools
from collections.abc import Iterator
from typing import Any

from structlearn._text import counted
from structlearn.data.inputs import Inputs
from structlearn.errors import InputError
from structlearn.files.base import Examples, Reading, Stretch, TaskFiles, refuse_format
from structlearn.formats import treebank
from structlearn.formats.column_layout import Sentence
from structlearn.formats.conllu import ConlluFile
from structlearn.formats.text import display_name
from structlearn.metrics.parsing import AttachmentScores, attachment_scores
from structlearn.tasks.parsing import Parsing


class TreeFiles(TaskFiles):
    name = "parse"
    task_class = Parsing
    takes = ("projective", "lexicon")

    def __init__(self, reading: Reading, template: str | None = None) -> None:
        super().__init__(reading)
        refuse_format(self, ConlluFile.name)
        if reading.word_column is not None or reading.label_column is not None:
            raise InputError(
                "`word_column=` and `label_column=` do not apply to parsing, which reads "
                "CoNLL-U's own fields"
            )

    def describe(self, y: Any) -> str:
        n_relations = len({relation for tree in y for _, relation in tree})
        counts = (len(y), sum(map(len, y)), n_relations)
        return ", ".join(map(counted, counts, ("sentence", "word", "relation")))

    def _read(self, path: str) -> Examples:
        return *treebank.read_treebank(path, encoding=self.reading.encoding), None

    def _stream(self, path: str) -> Iterator[Examples]:
        return ((X, y, None) for X, y in treebank.treebank_batches(path, self.reading.encoding))

    def _in_python(self, y: list[Any]) -> list[Any]:
        if not self.has_integers:
            return y
        return [[(head, self.label(relation)) for head, relation in tree] for tree in y]

    def inputs(self, path: str, X: Any) -> Inputs:
        """Under the file's name, for the message that its words lack a field."""
        return self.task.inputs(X, display_name(path))

    def stretches(
        self, path: str, size: int, *, as_json: bool = False, labelled: bool = False
    ) -> Iterator[Stretch]:
        with treebank.open_treebank(path, self.reading.encoding) as corpus:
            if not as_json:
                corpus.check_labels(map(str, self.model.labels))
            rest = (sentence for sentence in corpus if sentence.rows or not as_json)
            while sentences := list(itertools.islice(rest, size)):
                yield Stretch(
                    [treebank.words_of(sentence, corpus.name) for sentence in sentences],
                    functools.partial(_annotated, sentences),
                    [sentence.line for sentence in sentences],
                    y=treebank.trees_of(sentences, corpus.name) if labelled else None,
                    records=list(map(_record, sentences)) if as_json else (),
                )

    def evaluate(self, path: str, n_jobs: int | None) -> AttachmentScores:
        gold, predicted = [], []
        for X, y, _ in self._stream(path):
            gold += y
            predicted += self.predict(path, X, n_jobs)
        return attachment_scores(gold, predicted)


def _annotated(sentences: list[Sentence], trees: list[Any]) -> str:
    return "".join(map(treebank.render_tree, sentences, trees))


def _record(sentence: Sentence) -> dict[str, Any]:
    return {"line": sentence.line, "tokens": [form for _, form, *_ in sentence.rows]}
