"""A column file or CoNLL-U as examples, once its columns are chosen."""

import operator
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from structlearn.formats.conllu import FIELDS
from structlearn.formats.corpus import Corpus, relabel
from structlearn.formats.examples import Example, SequenceFile


class ColumnExamples(SequenceFile):
    def __init__(self, corpus: Corpus) -> None:
        self.corpus, self.name, self.file_format = corpus, corpus.name, corpus.file_format
        self.word: int | None = 0
        """None if a token is its whole row, as templates want it."""
        self.label = 0
        self.label_removed = False
        """Whether rows need a cell for their label, so that later columns keep their numbers."""

    def has_labels(self) -> bool:
        return self.corpus.n_columns > 1

    def examples(self, *, labelled: bool) -> Iterator[Example]:
        for sentence in self.corpus:
            labels = list(map(operator.itemgetter(self.label), sentence.rows)) if labelled else []
            yield Example(sentence.line, self._tokens(sentence.rows), labels, sentence)

    def check_labels(self, labels: Iterable[str]) -> None:
        self.corpus.check_labels(labels)

    def annotate(self, example: Example, labels: Sequence[str]) -> str:
        return self.corpus.render(example.source, labels, self.label)

    def relabel(self, example: Example, labels: Sequence[str]) -> str:
        return relabel(self.corpus, example.source, labels, self.label)

    def other_columns(self, example: Example) -> dict[str, list[str]]:
        is_conllu = self.file_format == "conllu"
        used = {self.word, self.label, 0 if is_conllu else None}
        return {
            FIELDS[column] if is_conllu else f"column{column}": list(cells)
            for column, cells in enumerate(zip(*example.source.rows, strict=True))
            if column not in used
        }

    def remarks(self, example: Example) -> Counter[str]:
        return Counter(_kind_of(line) for _, line in example.source.other_lines)

    def _tokens(self, rows: list[list[str]]) -> list[Any]:
        if self.word is not None:
            return list(map(operator.itemgetter(self.word), rows))
        if self.label_removed:
            return [[*cells[: self.label], "", *cells[self.label :]] for cells in rows]
        return rows


def _kind_of(line: str) -> str:
    if line.startswith("#"):
        return "comments"
    return "-DOCSTART- lines" if "-DOCSTART-" in line else "multiword tokens and empty nodes"
