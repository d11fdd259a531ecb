"""Write the examples of one file in another format, and count what does not fit."""

import itertools
from collections import Counter
from typing import Any

from structlearn.errors import InputError
from structlearn.formats.columns import is_cell
from structlearn.formats.conllu import FIELDS
from structlearn.formats.crfsuite_text import WEIGHT, write_crfsuite
from structlearn.formats.examples import Example, SequenceFile
from structlearn.formats.json_lines import LABELS, TOKENS, JsonLines, write_json
from structlearn.formats.numbering import Numbering
from structlearn.formats.svm_hmm import write_svm_hmm

_UNSPECIFIED = "_"


class Writer:
    needs_values = False
    """Whether each token must be a dict from features' names to numbers."""
    holds_weights = False
    holds_columns = False

    def __init__(self, source: SequenceFile) -> None:
        self.source = source
        self.lost: Counter[str] = Counter()
        self.keeps_cells = True
        """False where templates have read the source's columns, and stand for them."""

    def write(self, example: Example) -> str:
        self.lost += self.source.remarks(example)
        if not example.tokens:
            self.lost += Counter({"empty sequences": isinstance(self.source, JsonLines)})
            return ""
        if example.weight != 1 and not self.holds_weights:
            self.lost["weights"] += 1
        columns = self.source.other_columns(example) if self.keeps_cells else {}
        if not self.holds_columns:
            filled = (name for name, cells in columns.items() if set(cells) != {_UNSPECIFIED})
            self.lost.update(filled)
        return self._text(example, columns)

    def _text(self, example: Example, columns: dict[str, list[str]]) -> str:
        raise NotImplementedError


class Relabelling(Writer):
    """The source's own format, which loses nothing."""

    def write(self, example: Example) -> str:
        return self.source.relabel(example, example.labels)


class ColumnWriter(Writer):
    """Tab-separated: the word, the source's other columns, and the label."""

    holds_columns = True

    def _text(self, example: Example, columns: dict[str, list[str]]) -> str:
        others = [*columns.values(), *filter(None, [example.labels])]
        rows = [
            [*self._cells(token), *map(str, rest)]
            for token, *rest in zip(example.tokens, *others, strict=True)
        ]
        for row in rows:
            if row[0] == "-DOCSTART-" or (len(row) == 1 and row[0].startswith("# ")):
                raise InputError(f"the token {row[0][:80]!r} would not be one in a column file.")
        return _table(rows)

    def _cells(self, token: Any) -> list[str]:
        if isinstance(token, str):
            return [token]
        if isinstance(self.source, JsonLines) and len(self.source.token_keys) > 1:
            return list(token)
        raise InputError("columns hold words, not features. Use --to crfsuite, svm-hmm or jsonl.")


class ConlluWriter(Writer):
    """Words go in form and labels in upos, where the commands look for them."""

    def _text(self, example: Example, columns: dict[str, list[str]]) -> str:
        if not isinstance(example.tokens[0], str):
            raise InputError("CoNLL-U holds words. Use --to crfsuite, svm-hmm or jsonl.")
        rows: list[list[str]] = []
        for word, label in itertools.zip_longest(
            example.tokens, example.labels, fillvalue=_UNSPECIFIED
        ):
            fields = {"id": str(len(rows) + 1), "form": word, "upos": str(label)}
            rows.append([fields.get(name, _UNSPECIFIED) for name in FIELDS])
        return _table(rows)


class CrfsuiteWriter(Writer):
    needs_values = holds_weights = True

    def _text(self, example: Example, columns: dict[str, list[str]]) -> str:
        labels = list(map(str, example.labels)) or [_UNSPECIFIED] * len(example.tokens)
        return write_crfsuite(example.tokens, labels, example.weight)


class SvmHmmWriter(Writer):
    needs_values = True

    def __init__(self, source: SequenceFile, numbering: Numbering | None = None) -> None:
        super().__init__(source)
        self._number = (numbering or Numbering(None)).number
        self._qids = itertools.count(1)

    def _text(self, example: Example, columns: dict[str, list[str]]) -> str:
        tags = [self._number("labels", str(label)) for label in example.labels]
        tokens = [
            {self._number("features", name): value for name, value in token.items()}
            for token in example.tokens
        ]
        return write_svm_hmm(tokens, tags or [1] * len(tokens), next(self._qids))


class JsonWriter(Writer):
    holds_weights = holds_columns = True

    def _text(self, example: Example, columns: dict[str, list[str]]) -> str:
        record: dict[str, Any] = {TOKENS: example.tokens, **columns}
        if example.labels:
            record[LABELS] = example.labels
        if example.weight != 1:
            record[WEIGHT] = example.weight
        return write_json(record)


WRITERS: dict[str, type[Writer]] = {
    "columns": ColumnWriter,
    "conllu": ConlluWriter,
    "crfsuite": CrfsuiteWriter,
    "svm-hmm": SvmHmmWriter,
    "jsonl": JsonWriter,
}


def _table(rows: list[list[str]]) -> str:
    for cell in itertools.filterfalse(is_cell, itertools.chain.from_iterable(rows)):
        raise InputError(
            f"cannot write {cell[:80]!r}: a cell cannot be empty, start or end with a space, or "
            "hold a tab, line break or NUL. JSON Lines can hold it."
        )
    return "".join("\t".join(row) + "\n" for row in rows) + "\n"
