"""Opens any file as texts with spans: an export, plain text, or tokens with tags."""

import contextlib
import itertools
from collections.abc import Iterator

from structlearn.data.documents import Document
from structlearn.errors import InputError
from structlearn.files.base import Reading
from structlearn.files.labels import require_known
from structlearn.files.tokens import TokenFiles
from structlearn.formats.annotations.base import Export
from structlearn.formats.annotations.registry import is_export, open_export
from structlearn.formats.annotations.source import Source
from structlearn.formats.annotations.spans import in_order
from structlearn.formats.annotations.token_columns import text_of
from structlearn.schemes.recognition import spelling_of
from structlearn.schemes.spelling import Spelling


def has_texts(path: object, reading: Reading) -> bool:
    """Whether the file is an annotation tool's export."""
    return is_export(str(path), reading.file_format, reading.encoding, reading.label_column)


@contextlib.contextmanager
def open_texts(
    files: TokenFiles,
    path: str,
    *,
    labelled: bool,
    trained_key: str | None = None,
    is_one_text: bool = False,
) -> Iterator[Export]:
    reading = files.reading
    with Source(path, reading.encoding, reading.word_column, reading.label_column) as source:
        source.trained_key, source.is_one_text = trained_key, is_one_text
        if (file := open_export(source, reading.file_format, labelled=labelled)) is None:
            if reading.file_format in ("auto", "jsonl") and not source.can_reopen:
                raise InputError(
                    f"{source.name} is no export in JSON. For tokens from a pipe, give "
                    "`file_format='columns'` or conllu; for XML, xml."
                )
            file = _TaggedTokens(path, files)
        elif reading.label_names is not None:
            raise InputError(f"`label_names=` applies to tags, but {source.name} has spans")
        yield file


class _TaggedTokens(Export):
    """Each sentence is a text."""

    name = "tokens"

    def __init__(self, path: str, files: TokenFiles) -> None:
        super().__init__(Source(path))
        self._path, self._files = path, files
        files.request.reads_text = True

    def read(self, *, labelled: bool) -> Iterator[Document]:
        if not labelled:
            with self._files.open(self._path, labelled=False) as file:
                sentences = (x for x in file.read(labelled=False) if x.tokens)
                yield from (self._as_text(sentence, None) for sentence in sentences)
            return
        # Only all the labels together show how they are spelt.
        labelled_ones = list(self._files.labelled(self._path))
        for x in labelled_ones:
            require_known(x.labels, self.source.name, x.line, "spans need every label")
        spelling = self._spelling({*itertools.chain.from_iterable(x.labels for x in labelled_ones)})
        yield from (self._as_text(sentence, spelling) for sentence in labelled_ones)

    def _spelling(self, labels: set[str]) -> Spelling:
        if all(label.isdecimal() for label in labels):
            raise InputError(
                f"the labels of {self.source.name} are numbers, which do not say where spans start "
                "and stop. Name them in order, as in `label_names='O,B-PER,I-PER'`."
            )
        spelling = spelling_of(labels)
        if not spelling.marked and labels != {spelling.outside}:
            what = "took each run of one label for a span, since they are no tags such as B-PER"
            self.tally.add(f"{what}; `label_column=` chooses others", "line 1")
        return spelling

    def _as_text(self, sentence: Document, spelling: Spelling | None) -> Document:
        if not all(isinstance(token, str) for token in sentence.tokens):
            raise self.error(f"line {sentence.line}", "the tokens must be words, not features.")
        text, places = text_of(sentence)
        spans = spelling.spans(sentence.labels) if spelling else []
        found = {(places[a][0], places[b - 1][1], str(label)) for a, b, label in spans}
        n_wider = sum(
            0 < at < len(places) and places[at - 1] == places[at] for x in spans for at in x[:2]
        )
        what = "moved ends of spans to the edge of a multiword token"
        self.tally.add(what, f"line {sentence.line}", n_wider)
        keys = {"line": sentence.line}
        return Document(sentence.line, [], [], keys, text=text, spans=in_order(found))

    def extras(self, document: Document) -> dict[str, object]:
        return {}
