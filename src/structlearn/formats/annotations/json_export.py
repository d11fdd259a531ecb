"""What the formats in JSON share, and the plainest of them: a text with its "entities"."""

import json
import re
import reprlib
from collections.abc import Iterable, Iterator
from typing import Any, ClassVar

from structlearn.data.documents import Document
from structlearn.errors import InputError
from structlearn.formats.annotations.base import Export, Writer
from structlearn.formats.annotations.source import Source
from structlearn.formats.annotations.spans import Marked
from structlearn.formats.json_lines import write_json

TEXT, ENTITIES = "text", "entities"
_TEXT_KEYS = (TEXT, "data", "content", "sentence", "body")
_SPAN_KEYS = ("label", "labels", ENTITIES, "ents", "spans", "annotations")
"""Readers look for spans under these, so a writer must not carry them over."""
_SURROGATE = re.compile("[\ud800-\udfff]")


def objects(items: Any) -> list[dict[str, Any]]:
    return [item for item in items if isinstance(item, dict)] if isinstance(items, list) else []


def are_spans(items: Any) -> bool:
    """Whether it is a list that is empty or starts with something like a span."""
    if not isinstance(items, list) or not items:
        return items == []
    if isinstance(items[0], dict):
        return "start" in items[0] or "start_offset" in items[0]
    return isinstance(items[0], list) and [*map(type, items[0][:3])] == [int, int, str]


class JsonExport(Export):
    name = ENTITIES
    has_keys = True
    span_keys: ClassVar[tuple[str, ...]] = (ENTITIES,)
    own_keys: ClassVar[tuple[str, ...]] = ()
    """The tool's bookkeeping, which means nothing in another format."""
    other_annotations: ClassVar[tuple[str, ...]] = ("relations", "cats")

    @classmethod
    def recognises(cls, source: Source) -> bool:
        keys = [source.spans_key] if source.spans_key else cls.span_keys
        return any(are_spans(x.get(key)) for x in objects(source.head) for key in keys)

    def read(self, *, labelled: bool) -> Iterator[Document]:
        for line, record in self.records():
            where = f"line {line}"
            if not isinstance(record, dict):
                raise self.error(where, f"{reprlib.repr(record)} is not an object with a text.")
            document = Document(line, [], [], record, text=self._text(record, where))
            if not labelled:
                yield document
            elif (items := self.items(record, where)) is not None:
                if not isinstance(items, list):
                    raise self.error(where, f"the spans must be a list, not {reprlib.repr(items)}.")
                self._count_others(record, where)
                yield from self.annotated(document, [self._marked(x, where) for x in items], where)

    def records(self) -> Iterable[tuple[int, Any]]:
        return self.source.records()

    def fields(self, record: dict[str, Any]) -> dict[str, Any]:
        """The object that holds the text."""
        return record

    def items(self, record: dict[str, Any], where: str) -> Any:
        """A record's spans as it has them. None, once counted, leaves the record out."""
        keys = [self.source.spans_key] if self.source.spans_key else self.span_keys
        found = [record[key] for key in keys if record.get(key) is not None]
        if not found:
            self.tally.add(f"left out texts without the key {keys[0]!r}", where)
            return None
        return max(found, key=lambda items: (are_spans(items), bool(items)))

    def extras(self, document: Document) -> dict[str, Any]:
        own = {self.text_key, self.source.spans_key, *self.span_keys, *self.own_keys}
        own.update(self.other_annotations)
        return {key: x for key, x in self.fields(document.source).items() if key not in own}

    def likely_text_keys(self, keys: list[str]) -> list[str]:
        """Of those that hold strings."""
        usual = (self.source.trained_key, *_TEXT_KEYS)
        return [key for name in usual for key in keys if name in (key, key.lower())][:1] or keys

    def _text(self, record: dict[str, Any], where: str) -> str:
        fields = self.fields(record)
        self.text_key = self.text_key or self.source.text_key or self._only_text_key(fields)
        text = fields.get(self.text_key)
        if not isinstance(text, str):
            found = reprlib.repr(text) if self.text_key in fields else "missing"
            problem = f"the key {self.text_key!r} must hold a text, but is {found}."
            raise self.error(where, f"{problem} `word_column=` names another.")
        if _SURROGATE.search(text):
            raise self.error(where, "the text holds half of a surrogate pair, which is not text.")
        return text

    def _only_text_key(self, fields: dict[str, Any]) -> str:
        keys = [key for key, x in fields.items() if isinstance(x, str) and key not in self.own_keys]
        if TEXT in fields and TEXT not in keys:
            return TEXT  # It is wrong, and an id must not stand in for it.
        if len(likely := self.likely_text_keys(keys)) != 1:
            raise InputError(
                f"Cannot tell which key of {self.source.name} holds the text. Name it with "
                f"`word_column=`: {reprlib.repr(likely or list(fields))}."
            )
        return likely[0]

    def _count_others(self, record: dict[str, Any], where: str) -> None:
        for key in self.other_annotations:
            if isinstance(record.get(key), list | dict):
                self.tally.add(f"left out {key!r}, which are no spans", where, len(record[key]))

    def _marked(self, item: Any, where: str) -> Marked:
        start = stop = label = quote = None
        if isinstance(item, list) and len(item) >= 3:
            start, stop, label = item[:3]
        elif isinstance(item, dict):
            start = _first(item, "start", "start_offset")
            stop = _first(item, "end", "end_offset", "stop")
            label, quote = _first(item, "label_name", "label", "type"), item.get(TEXT)
        if not (_is_whole(start) and _is_whole(stop) and type(label) in (str, int) and label != ""):
            raise self.error(
                where,
                f"{json.dumps(item)[:80]} is no span. One has a start and an end, which are whole "
                "numbers, and a label.",
            )
        self.tally.add("took numbers for the names of labels", where, isinstance(label, int))
        ends: Any = start, stop
        return Marked(int(ends[0]), int(ends[1]), str(label), quote if type(quote) is str else None)


def _first(item: dict[str, Any], *keys: str) -> Any:
    return next((item[key] for key in keys if key in item), None)


def _is_whole(value: Any) -> bool:
    return type(value) is int or (type(value) is float and value.is_integer())


class JsonWriter(Writer):
    """A line for each text. Predictions keep every key of their input."""

    name = ENTITIES
    suffixes: ClassVar[tuple[str, ...]] = (".jsonl", ".ndjson", ".json")
    holds_keys = True

    def text(self, document: Document) -> str:
        return write_json(self.record(document))

    def record(self, document: Document) -> Any:
        entities = {ENTITIES: self.objects(document)}
        if not self.are_predictions:
            return self.with_extras(document) | entities
        record = dict(document.source)
        if ENTITIES in record:
            record["given_entities"] = record.pop(ENTITIES)
            self.note("moved the input's key 'entities' to 'given_entities'")
        return record | ({} if self.origin.text_key in record else {TEXT: document.text}) | entities

    def with_extras(self, document: Document) -> dict[str, Any]:
        extras = self.origin.extras(document)
        for key in (taken := [key for key in extras if key in (TEXT, "answer", *_SPAN_KEYS)]):
            self.note(f"left out the key {key!r}")
        return {TEXT: document.text} | {key: x for key, x in extras.items() if key not in taken}

    def objects(self, document: Document, score: str = "confidence") -> list[dict[str, Any]]:
        return [
            {"start": start, "end": stop, "label": label, TEXT: document.text[start:stop]}
            | ({score: round(rest[0], 4)} if rest else {})
            for start, stop, label, *rest in document.spans
        ]
