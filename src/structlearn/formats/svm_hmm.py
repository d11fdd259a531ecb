"""SVM-hmm's files: a token a line, as in `3 qid:7 2:1 15:0.25 # comment`."""

import re
import reprlib
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

from structlearn.data.documents import Document
from structlearn.errors import InputError
from structlearn.formats.base import Format, Request, most
from structlearn.formats.svmlight import content_of, read_pairs, with_targets
from structlearn.formats.text import line_error

_QID = re.compile(r"qid:([0-9]{1,18})")
_TAG = re.compile(r"\+?[0-9]{1,18}(?:\.0*)?")
_OPENS_WITH_QID = re.compile(r"\s*(\S+\s+)?qid:[0-9]+(\s|$)")


class SvmHmmFile(Format):
    """Lines that share a qid are a sequence. A token is a dict, with numbers as its names."""

    name = "svm-hmm"
    holds_words, holds_features, is_numbered = False, True, True

    @classmethod
    def recognises(cls, file_name: str, lines: list[str], request: Request) -> bool:
        return most(map(_OPENS_WITH_QID.match, lines))

    def read(self, *, labelled: bool) -> Iterator[Document]:
        document, last_qid = Document(1, [], [], []), -1
        for number, line in enumerate(self.lines, start=1):
            if fields := content_of(line).split():
                qid = self._qid(number, fields, last_qid)
                if qid != last_qid:
                    if document.tokens:
                        yield document
                        document = Document(number, [], [], [])
                    document.line, last_qid = number, qid
                document.tokens.append(read_pairs(self.file_name, number, fields))
                if labelled:
                    document.labels.append(self._tag(number, fields[0]))
            document.source.append(line)
        if document.source:
            yield document

    def check_labels(self, labels: Iterable[str]) -> None:
        for label in labels:
            if not _TAG.fullmatch(label):
                raise InputError(
                    f"Cannot write the label {label!r}: SVM-hmm's tags are whole numbers. "
                    "`label_names=` says which label each number stands for."
                )

    def relabel(self, document: Document, labels: Sequence[object]) -> str:
        self.check_labels(map(str, labels))
        return "".join(with_targets(document.source, map(str, labels)))

    @classmethod
    def write(cls, document: Document, number: int) -> str:
        lines, tags = [], document.labels or [1] * len(document.tokens)
        for token, tag in zip(document.tokens, tags, strict=True):
            pairs = (f" {at}:{value!r}".removesuffix(".0") for at, value in sorted(token.items()))
            lines.append(f"{tag} qid:{number}{''.join(pairs)}\n")
        return "".join(lines)

    def remarks(self, document: Document) -> Counter[str]:
        return Counter(
            kind
            for line in document.source
            for mark, kind in (("#", "comments"), ("cost:", "costs"), ("sid:", "slack ids"))
            if mark in (line if mark == "#" else content_of(line))
        )

    def _qid(self, number: int, fields: list[str], last: int) -> int:
        found = next(filter(None, map(_QID.fullmatch, fields)), None)
        if found is None:
            problem = (
                "expected a tag, a sequence's number and features, as in 3 qid:7 15:0.25, not "
                f"{' '.join(fields)[:80]!r}. A title or comment starts with #."
            )
        elif int(found[1]) < last:
            problem = f"{found[0]} follows qid:{last}, but qids must not decrease."
        else:
            return int(found[1])
        raise line_error(self.file_name, number, problem)

    def _tag(self, number: int, field: str) -> int:
        if not _TAG.fullmatch(field):
            problem = f"a line must start with its tag, a whole number, not {reprlib.repr(field)}."
            raise line_error(self.file_name, number, problem)
        return int(field.partition(".")[0])
