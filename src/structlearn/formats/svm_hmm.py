"""SVM-hmm's files: a token a line, as in `3 qid:7 2:1 15:0.25 # comment`."""

import re
import reprlib
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence

from structlearn.errors import InputError
from structlearn.formats.examples import Example, SequenceFile
from structlearn.formats.svmlight import content_of, read_pairs, with_targets
from structlearn.formats.text import line_error

_QID = re.compile(r"qid:([0-9]{1,18})")
_TAG = re.compile(r"\+?[0-9]{1,18}(?:\.0*)?")
_COUNTING_NUMBER = re.compile(r"[1-9][0-9]{0,8}")


class SvmHmmFile(SequenceFile):
    """Lines that share a qid are a sequence. A token is a dict, with numbers as its names."""

    file_format = "svm-hmm"
    first_number = 1
    has_features = True

    def __init__(self, name: str, lines: Iterable[str]) -> None:
        self.name, self._lines = name, lines

    def examples(self, *, labelled: bool) -> Iterator[Example]:
        example, last_qid = Example(1, [], [], []), -1
        for number, line in enumerate(self._lines, start=1):
            if fields := content_of(line).split():
                qid = self._qid(number, fields, last_qid)
                if qid != last_qid:
                    if example.tokens:
                        yield example
                        example = Example(number, [], [], [])
                    example.line, last_qid = number, qid
                example.tokens.append(read_pairs(self.name, number, fields))
                if labelled:
                    example.labels.append(self._tag(number, fields[0]))
            example.source.append(line)
        if example.source:
            yield example

    def check_labels(self, labels: Iterable[str]) -> None:
        for label in labels:
            if not _TAG.fullmatch(label):
                raise InputError(
                    f"Cannot write the label {label!r}: SVM-hmm's tags are whole numbers. "
                    "--label-names says which label each number stands for."
                )

    def relabel(self, example: Example, labels: Sequence[object]) -> str:
        self.check_labels(map(str, labels))
        return "".join(with_targets(example.source, map(str, labels)))

    def remarks(self, example: Example) -> Counter[str]:
        return Counter(
            kind
            for line in example.source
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
        raise line_error(self.name, number, problem)

    def _tag(self, number: int, field: str) -> int:
        if not _TAG.fullmatch(field):
            problem = f"a line must start with its tag, a whole number, not {reprlib.repr(field)}."
            raise line_error(self.name, number, problem)
        return int(field.partition(".")[0])


def is_numbered(name: str) -> bool:
    """Whether SVM-hmm takes this as a tag or as the number of a feature."""
    return _COUNTING_NUMBER.fullmatch(name) is not None


def write_svm_hmm(tokens: Sequence[Mapping[int, float]], tags: Sequence[int], qid: int) -> str:
    lines = []
    for token, tag in zip(tokens, tags, strict=True):
        pairs = (f" {index}:{value!r}".removesuffix(".0") for index, value in sorted(token.items()))
        lines.append(f"{tag} qid:{qid}{''.join(pairs)}\n")
    return "".join(lines)
