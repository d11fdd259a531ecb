"""doccano's JSON Lines. Its editor counts UTF-16, but scripts that write them count characters."""

from typing import Any

from structlearn.data.documents import Document
from structlearn.formats.annotations.json_export import JsonExport, JsonWriter, are_spans, objects
from structlearn.formats.annotations.source import Source
from structlearn.formats.annotations.spans import CHARACTERS, ONE_FOR_CRLF, UTF16


class DoccanoFile(JsonExport):
    name = "doccano"
    units = (UTF16, CHARACTERS, *reversed(ONE_FOR_CRLF))
    span_keys = ("label", "labels", "entities", "annotations")
    own_keys = ("annotation_approver",)
    other_annotations = ("relations", "cats", "Comments")

    @classmethod
    def recognises(cls, source: Source) -> bool:
        return any(
            any(are_spans(record.get(key)) for key in ("label", "labels", "annotations"))
            or any("start_offset" in item for item in objects(record.get("entities")))
            or (record.get("entities") == [] and "relations" in record)
            for record in objects(source.head)
        )

    def items(self, record: dict[str, Any], where: str) -> Any:
        """Old versions list the spans of all users together."""
        items = super().items(record, where)
        users = [item.get("user") for item in objects(items)]
        if users and len(users) == len(items) and users.count(users[-1]) < len(users):
            self.tally.add("kept only the last user's spans in texts with several users", where)
            return [item for item in items if item.get("user") == users[-1]]
        return items


class DoccanoWriter(JsonWriter):
    name, suffixes = DoccanoFile.name, ()

    def record(self, document: Document) -> Any:
        offsets = UTF16.offsets(document.text).tolist()
        spans = [[offsets[span[0]], offsets[span[1]], span[2]] for span in document.spans]
        return self.with_extras(document) | {"label": spans}
