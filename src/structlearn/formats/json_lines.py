"""JSON Lines: an object for each sequence, as in `{"tokens": ["Hi"], "labels": ["O"]}`."""

import itertools
import json
import re
import reprlib
from collections import Counter
from collections.abc import Generator, Iterable, Iterator, Mapping, Sequence
from typing import Any, ClassVar

from structlearn.data.documents import Document
from structlearn.data.notes import are_texts, require_note
from structlearn.errors import InputError
from structlearn.formats.base import Format, Request, most
from structlearn.formats.crfsuite_text import WEIGHT
from structlearn.formats.text import line_error
from structlearn.limits import MAX_VALUE

TOKENS, LABELS, PREDICTED = "tokens", "labels", "predicted"
IGNORED = -100
"""The label that PyTorch and Hugging Face give to a token that is not to be learnt from."""

_OTHER_TOKEN_KEYS = ("words", "features", "token", "word", "sentence", "text", "x")
_OTHER_LABEL_KEYS = ("tags", "tag", "label", "ner", "pos", "upos", "xpos", "y")
_OBJECT = re.compile(r'\s*(\[\s*)?\{\s*"[^"]*"\s*:')


class JsonLinesFile(Format):
    """Its first object decides the keys. Several keys of tokens make a row of cells of each.

    The tokens' key, in any letter case, is tokens, or else one of words, features, token, word,
    sentence, text and x. The labels' is labels, or else one of tag, label, ner, pos, upos, xpos, y
    and the keys that end in tags or labels.
    """

    name = "jsonl"
    suffixes: ClassVar[tuple[str, ...]] = (".jsonl", ".ndjson", ".json")
    holds_features = holds_columns = holds_weights = holds_integers = True

    def __init__(self, file_name: str, head: list[str], rest: Generator[str, None, None]) -> None:
        super().__init__(file_name, head, rest)
        records = self._parse(self.lines)
        first = list(itertools.islice(records, 1))
        self._records = itertools.chain(first, records)
        self._first: dict[str, Any] = first[0][1] if first else {TOKENS: [], LABELS: []}
        self._kinds: dict[str, type] = {}
        self.token_keys: list[str] = []
        self._label_spec: str | None = None
        self._partly_labelled = False

    @classmethod
    def recognises(cls, file_name: str, lines: list[str], request: Request) -> bool:
        return most(map(_OBJECT.match, lines)) or bool(_OBJECT.match("".join(lines[:3])))

    def choose(self, request: Request, *, labelled: bool) -> None:
        """Uses the keys that the caller named, else the training file's, else the usual ones."""
        tokens, labels, before = request.word_column, request.label_column, _noted_keys(request)
        if tokens is not None:
            specs = [tokens] if tokens in self._first else tokens.split(",")
            self.token_keys = list(map(self._key, specs))
        elif before and self._first.keys() >= set(before["tokens"]):
            self.token_keys = list(before["tokens"])
        else:
            self.token_keys = [self._only(self._usual(TOKENS, _OTHER_TOKEN_KEYS), "`word_column=`")]
        # Other labels than those of training would be scored in silence.
        is_known = before and (before["labels"] in self._first or LABELS not in self._first)
        self._label_spec = labels or (before["labels"] if before and is_known else None)
        self.has_rows, self._partly_labelled = len(self.token_keys) > 1, request.partly_labelled

    def notes(self) -> dict[str, Any]:
        return {"keys": {"tokens": self.token_keys, "labels": self.label_key}}

    @property
    def label_key(self) -> str:
        if self._label_spec not in self._first:
            self._label_spec = (
                self._only(self._usual_labels(), "`label_column=`")
                if self._label_spec is None
                else self._key(self._label_spec)
            )
        return str(self._label_spec)

    def has_labels(self) -> bool:
        return self._label_spec is not None or bool(self._usual_labels())

    def read(self, *, labelled: bool) -> Iterator[Document]:
        if labelled and self.label_key in self.token_keys:
            raise InputError(
                f"the key {self.label_key!r} of {self.file_name} holds the labels, so features "
                "cannot read it. `word_column=` and `label_column=` choose others."
            )
        for number, record in self._records:
            tokens = self._tokens(number, record)
            labels = self._labels(number, record, len(tokens)) if labelled else []
            yield Document(number, tokens, labels, record, self._weight(number, record))

    def relabel(self, document: Document, labels: Sequence[Any]) -> str:
        return write_json(document.source | {self.label_key: _with_ignored(labels)})

    def annotate(self, document: Document, labels: Sequence[Any]) -> str:
        return write_json(document.source | {PREDICTED: list(labels)})

    @classmethod
    def write(cls, document: Document, number: int) -> str:
        record: dict[str, Any] = {TOKENS: document.tokens, **document.columns}
        if document.labels:
            record[LABELS] = _with_ignored(document.labels)
        if document.weight != 1:
            record[WEIGHT] = document.weight
        return write_json(record)

    def record(self, document: Document, *, with_tokens: bool) -> dict[str, Any]:
        return document.source

    def no_labels(self) -> InputError:
        return InputError(f"{self.file_name} has no labels. Choose another with `label_column=`.")

    def remarks(self, document: Document) -> Counter[str]:
        used = (*self.token_keys, self._label_spec, WEIGHT)
        keys = Counter(f"the key {key[:40]!r}" for key in document.source if key not in used)
        return keys + Counter({"empty sequences": int(not document.tokens)})

    def _parse(self, lines: Iterable[str]) -> Iterator[tuple[int, dict[str, Any]]]:
        for number, line in enumerate(lines, start=1):
            if not line.strip():
                continue
            try:
                record = json.loads(line)
                if "\\ud" in line or "\\uD" in line:
                    write_json(record).encode()
            except UnicodeError:
                problem = "a string holds half of a surrogate pair, which is not text"
            except json.JSONDecodeError as error:
                problem = f"this is not JSON ({error.msg}: character {error.pos + 1})"
            except (ValueError, RecursionError):
                problem = "a number is too long, or the nesting too deep"
            else:
                if isinstance(record, dict):
                    yield number, record
                    continue
                problem = f"{reprlib.repr(record)} is not an object"
            example = '{"tokens": ["Hi"], "labels": ["O"]}'
            raise line_error(
                self.file_name,
                number,
                f"{problem}. Each line must be one whole object, as {example}.",
            )

    def _usual(self, first_choice: str, others: Sequence[str]) -> list[str]:
        keys = [key for key, value in self._first.items() if isinstance(value, list)]
        return [key for key in keys if key.lower() == first_choice] or [
            key for key in keys if key.lower() in others
        ]

    def _usual_labels(self) -> list[str]:
        compound = [key for key in map(str.lower, self._first) if key.endswith(("tags", "labels"))]
        return self._usual(LABELS, [*_OTHER_LABEL_KEYS, *compound])

    def _only(self, keys: list[str], option: str) -> str:
        if len(keys) == 1:
            return keys[0]
        what = "tokens" if option == "`word_column=`" else "labels"
        raise InputError(
            f"Cannot tell which key of {self.file_name} holds the list of {what}. Name it with "
            f"{option}: {_listed(keys or self._first)}."
        )

    def _key(self, spec: str) -> str:
        alike = [key for key in self._first if key.lower() == spec.strip().lower()]
        if spec in self._first or len(alike) == 1:
            return spec if spec in self._first else alike[0]
        raise InputError(
            f"{self.file_name} has no key {spec!r}, but {_listed(self._first)}. `word_column=` and "
            "`label_column=` choose among them."
        )

    def _list(self, number: int, record: dict[str, Any], key: str, length: int = -1) -> list[Any]:
        value = record.get(key)
        if key not in record:
            problem = f"the key {key!r}, which the first line has, is missing."
        elif not isinstance(value, list):
            problem = f"{key!r} must be a list, an item for each token, not {reprlib.repr(value)}."
        elif length not in (-1, len(value)):
            problem = f"{key!r} has {len(value)} items, but {self.token_keys[0]!r} has {length}."
        else:
            return value
        raise line_error(self.file_name, number, problem)

    def _tokens(self, number: int, record: dict[str, Any]) -> list[Any]:
        first_key, *other_keys = self.token_keys
        tokens = self._list(number, record, first_key)
        if not other_keys:
            self._check_kind(
                number, first_key, tokens, (str, list, dict), "words, lists or objects"
            )
            return tokens
        columns = [self._list(number, record, key, len(tokens)) for key in self.token_keys]
        for key, cells in zip(self.token_keys, columns, strict=True):
            self._check_kind(number, key, cells, (str, int), "strings or whole numbers")
        return list(map(list, zip(*(map(str, cells) for cells in columns), strict=True)))

    def _labels(self, number: int, record: dict[str, Any], n_tokens: int) -> list[Any]:
        labels = self._list(number, record, self.label_key, n_tokens)
        if float in map(type, labels):  # As pandas writes whole numbers.
            labels = [int(x) if type(x) is float and x.is_integer() else x for x in labels]
        named = labels
        if self._partly_labelled:
            lists = (x if isinstance(x, list) else [x] for x in labels if x is not None)
            named = list(itertools.chain.from_iterable(lists))
        elif not {list, type(None)}.isdisjoint(map(type, labels)):
            item = json.dumps(next(x for x in labels if isinstance(x, list | None)))
            problem = (
                f"{self.label_key!r} must hold one label for each token, but has {item[:80]}. "
                "To tag with partly known labels, give `unknown=MARK`; convert takes none."
            )
            raise line_error(self.file_name, number, problem)
        if IGNORED in named or str(IGNORED) in named:
            named = [label for label in named if str(label) != str(IGNORED)]
            labels = [None if str(label) == str(IGNORED) else label for label in labels]
        self._check_kind(number, self.label_key, named, (str, int), "strings or whole numbers")
        return labels

    def _check_kind(
        self, number: int, key: str, items: list[Any], kinds: tuple[type, ...], wanted: str
    ) -> None:
        for kind in dict.fromkeys(map(type, items)):
            # Lists of names and dicts are both features, so they may be mixed.
            family = list if kind is dict else kind
            if kind not in kinds or self._kinds.setdefault(key, family) is not family:
                item = json.dumps(next(item for item in items if type(item) is kind))
                problem = f"{key!r} must hold {wanted}, all of one kind, but has {item[:80]}."
                raise line_error(self.file_name, number, problem)

    def _weight(self, number: int, record: dict[str, Any]) -> float:
        weight = record.get(WEIGHT, 1.0)
        if type(weight) not in (int, float) or not 0 <= weight <= MAX_VALUE:
            problem = f"{WEIGHT!r} must be a number, 0 or more, not {reprlib.repr(weight)}."
            raise line_error(self.file_name, number, problem)
        return float(weight)


def write_json(record: Mapping[str, Any]) -> str:
    return json.dumps(record, ensure_ascii=False) + "\n"


def _with_ignored(labels: Sequence[Any]) -> list[Any]:
    return [IGNORED if label is None else label for label in labels]


def _noted_keys(request: Request) -> dict[str, Any] | None:
    keys = request.notes.get("keys")
    is_valid = isinstance(keys, dict) and isinstance(keys.get("labels"), str)
    require_note(keys is None or (is_valid and are_texts(keys.get("tokens"))), "keys")
    return keys


def _listed(keys: Iterable[str]) -> str:
    return ", ".join(repr(key[:40]) for key in itertools.islice(keys, 20)) or "none"
