"""spaCy's pairs of a text and its "entities", `Doc.to_json`, and the NER Annotator's file."""

from collections.abc import Iterator
from typing import Any

from structlearn.data.documents import Document
from structlearn.formats.annotations.json_export import ENTITIES, TEXT, JsonExport, JsonWriter
from structlearn.formats.annotations.source import Source
from structlearn.formats.annotations.spans import CHARACTERS, UTF16


class SpacyFile(JsonExport):
    name = "spacy"
    span_keys = ("ents", ENTITIES)
    own_keys = ("tokens", "sents", "spans")
    other_annotations = ("cats", "links")

    @classmethod
    def recognises(cls, source: Source) -> bool:
        return any(_is_pair(x) or _is_doc(x) or is_annotators(x) for x in source.head)

    def records(self) -> Iterator[tuple[int, Any]]:
        for line, record in self.source.records():
            if not is_annotators(record):
                yield line, _as_object(record)
                continue
            self.units = (CHARACTERS, UTF16)  # It runs in a browser.
            for pair in record["annotations"]:
                if pair is None:
                    self.tally.add("left out texts that were skipped", f"line {line}")
                else:
                    yield line, _as_object(pair)

    def items(self, record: dict[str, Any], where: str) -> Any:
        """A document's entities, or else its groups of spans. `label_column=` may name a group."""
        groups, key = record.get("spans"), self.source.spans_key
        groups = groups if isinstance(groups, dict) else {}
        if key in groups:
            return groups[key]
        grouped = [item for items in groups.values() if isinstance(items, list) for item in items]
        if groups and not key and not any(name in record for name in self.span_keys):
            return grouped
        self.tally.add(
            "left out groups' spans, which `label_column=` can name", where, len(grouped)
        )
        return super().items(record, where)


def _is_pair(record: Any) -> bool:
    return isinstance(record, list) and list(map(type, record)) == [str, dict]


def _is_doc(record: Any) -> bool:
    return isinstance(record, dict) and ("ents" in record or isinstance(record.get("spans"), dict))


def is_annotators(record: Any) -> bool:
    pairs = record.get("annotations") if isinstance(record, dict) else None
    return isinstance(pairs, list) and any(map(_is_pair, pairs))


def _as_object(record: Any) -> Any:
    return record[1] | {TEXT: record[0]} if _is_pair(record) else record


class SpacyWriter(JsonWriter):
    """An array of pairs, as `Example.from_dict` takes them. It refuses any other key."""

    name, suffixes, holds_keys = SpacyFile.name, (), False
    opening, separator, closing = "[\n", ",", "]\n"

    def record(self, document: Document) -> Any:
        return [document.text, {ENTITIES: [span[:3] for span in document.spans]}]
