"""The task "text": a treebank to learn from, and plain text to analyse."""

import itertools
from collections.abc import Iterator
from typing import Any

from structlearn._text import counted
from structlearn.data.documents import ANALYSES, Document, of_words
from structlearn.errors import InputError
from structlearn.files.base import Examples, Reading, TaskFiles, refuse_format
from structlearn.formats import treebank
from structlearn.formats.base import Request
from structlearn.formats.batches import in_groups
from structlearn.formats.conllu import ConlluFile
from structlearn.formats.conllu_layout import FIELDS
from structlearn.formats.documents import conllu_pieces, read_documents
from structlearn.formats.registry import FORMATS, format_by_suffix, open_file
from structlearn.formats.text import display_name, read_verbatim
from structlearn.metrics.counts import Counts
from structlearn.metrics.treebank import treebank_scores
from structlearn.tasks.text_parsing import TextParsing, analyse, annotate, cut


class AnalysisFiles(TaskFiles):
    name = "text"
    task_class = TextParsing
    takes = ("projective", "lexicon")

    def __init__(self, reading: Reading, template: str | None = None) -> None:
        super().__init__(reading)
        refuse_format(self, "text", "lines", *FORMATS)
        if reading.label_column is not None:
            raise InputError("`label_column=` does not apply with `task='text'`")

    def read(self, *paths: str) -> Examples:
        refuse_format(self, ConlluFile.name)
        encoding = self.reading.encoding
        documents = [x for path in paths for x in read_documents(path, encoding=encoding)]
        return documents, None, None  # type: ignore[return-value]

    def describe(self, X: list[Document]) -> str:
        counts = sum(len(x.sentences) for x in X), sum(len(x.tokens) for x in X)
        return ", ".join(map(counted, counts, ("sentence", "word")))

    def evaluate(self, path: str, n_jobs: int | None) -> dict[str, Counts]:
        gold = self.read(path)[0]
        return treebank_scores(gold, analyse(self.model, [x.text for x in gold], False, n_jobs))

    def annotate(self, path: str, n_jobs: int | None) -> Iterator[str]:
        """As CoNLL-U. A file is plain text, unless its suffix or `file_format` says otherwise."""
        name = self.reading.file_format
        if name == "auto":
            name = getattr(format_by_suffix(display_name(path)), "name", "text")
        if name == ConlluFile.name:
            return self._filled_in(path, n_jobs)
        if name in FORMATS:
            return conllu_pieces(self._of_tokens(path, name, n_jobs), itertools.count(1))
        return conllu_pieces(self._of_text(path, name == "lines", n_jobs), itertools.count(1))

    def _of_text(self, path: str, by_line: bool, n_jobs: int | None) -> Iterator[Document]:
        chunks = read_verbatim(path, self.reading.encoding)
        first = next(chunks, "").removeprefix("\ufeff")
        if any(line.startswith("1\t") and line.count("\t") == 9 for line in first.splitlines()):
            raise InputError(f"{display_name(path)} is CoNLL-U: give `file_format='conllu'`")
        for piece in cut(self.model, itertools.chain([first], chunks), by_line, n_jobs):
            annotate(self.model.stages, [piece], n_jobs)
            yield piece

    def _of_tokens(self, path: str, name: str, n_jobs: int | None) -> Iterator[Document]:
        request = Request(self.reading.word_column, reads_text=True)
        with open_file(path, self.reading.encoding, name, request) as file:
            file.choose(request, labelled=False)
            filled = (document for document in file.read(labelled=False) if document.tokens)
            for group in in_groups(filled, lambda document: len(document.tokens)):
                for sentence in analyse(self.model, group, False, n_jobs):
                    sentence.text += " "
                    yield sentence

    def _filled_in(self, path: str, n_jobs: int | None) -> Iterator[str]:
        """Its comments, multiword tokens and other fields stay."""
        with treebank.open_treebank(path, self.reading.encoding) as corpus:
            for group in in_groups(corpus, lambda sentence: len(sentence.rows)):
                words: list[Any] = [treebank.words_of(own, corpus.name) for own in group]
                found = [of_words([" ".join(x["form"].split()) for x in own], 0) for own in words]
                annotate(self.model.stages, found, n_jobs)
                for sentence, document in zip(group, found, strict=True):
                    for name in (name for name in ANALYSES if name in document.columns):
                        for row, cell in zip(sentence.rows, document.columns[name], strict=True):
                            row[FIELDS.index(name)] = str(cell)
                yield "".join(own.join(map("\t".join, own.rows)) for own in group)
