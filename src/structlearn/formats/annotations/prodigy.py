"""Prodigy's JSON Lines, which record every answer, and so may have a text several times."""

from collections.abc import Iterator
from typing import Any

from structlearn.data.documents import Document
from structlearn.formats.annotations.json_export import JsonExport, JsonWriter, are_spans, objects
from structlearn.formats.annotations.source import Source
from structlearn.formats.annotations.spans import Span, in_order

_ACCEPT = "accept"


class ProdigyFile(JsonExport):
    name = "prodigy"
    span_keys = ("spans",)
    own_keys = (
        *("tokens", "answer", "_input_hash", "_task_hash", "_session_id", "_view_id"),
        *("_annotator_id", "_timestamp", "_is_binary"),
    )
    other_annotations = ("relations", "accept")

    @classmethod
    def recognises(cls, source: Source) -> bool:
        return any(are_spans(x.get("spans")) or "_input_hash" in x for x in objects(source.head))

    def read(self, *, labelled: bool) -> Iterator[Document]:
        documents = super().read(labelled=labelled)
        return self._merged(documents) if labelled else documents

    def items(self, record: dict[str, Any], where: str) -> Any:
        if (answer := record.get("answer", _ACCEPT)) != _ACCEPT:
            self.tally.add(f"left out examples with the answer {str(answer)[:20]!r}", where)
            return None
        if record.get("_is_binary") or record.get("_view_id") == "ner":
            self.tally.add("took answers of yes or no to mark all of a text's entities", where)
        if "answer" in record and not self.source.spans_key and record.get("spans") is None:
            return []
        items = super().items(record, where)
        refused = [item for item in objects(items) if item.get("answer", _ACCEPT) != _ACCEPT]
        self.tally.add("left out spans that were not accepted", where, len(refused))
        return [item for item in items if item not in refused] if refused else items

    def _merged(self, documents: Iterator[Document]) -> Iterator[Document]:
        """Each pass over a text may mark other labels, so their spans are joined."""
        firsts: dict[object, Document] = {}
        for number, document in enumerate(documents):
            key = (
                (str(document.source["_input_hash"]), document.text)
                if _has_hash(document)
                else number
            )
            if (first := firsts.setdefault(key, document)) is not document:
                where, later = f"line {document.line}", document.spans
                kept = {x for x in first.spans if x in later or not _overlaps(x, later)}
                self.tally.add("merged repeated examples into the first", where)
                n_lost = len(first.spans) - len(kept)
                self.tally.add("left out spans that a later answer overlaps", where, n_lost)
                first.spans = in_order(kept.union(later))
        yield from firsts.values()


def _has_hash(document: Document) -> bool:
    return "_input_hash" in document.source


def _overlaps(span: Span, others: list[Span]) -> bool:
    return any(span[0] < stop and start < span[1] for start, stop, _ in others)


class ProdigyWriter(JsonWriter):
    name, suffixes = ProdigyFile.name, ()

    def record(self, document: Document) -> Any:
        answer = {} if self.are_predictions else {"answer": _ACCEPT}
        return self.with_extras(document) | {"spans": self.objects(document, "score")} | answer
