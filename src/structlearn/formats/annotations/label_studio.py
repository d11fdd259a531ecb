"""Label Studio's JSON, with a record for each task, and JSON-MIN, with one for each annotation."""

import itertools
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Any

from structlearn.data.documents import Document
from structlearn.formats.annotations.json_export import TEXT, JsonExport, JsonWriter, objects
from structlearn.formats.annotations.source import Source

_LABELS, _PREDICTIONS = "labels", "predictions"


class LabelStudioFile(JsonExport):
    name = "label-studio"
    span_keys = other_annotations = ()
    own_keys = ("annotator", "annotation_id", "created_at", "updated_at", "lead_time", "agreement")

    @classmethod
    def recognises(cls, source: Source) -> bool:
        return any(
            _is_task(record)
            or record.keys() >= {"annotation_id", "lead_time"}
            or _minimal_results(record)
            for record in objects(source.head)
        )

    def fields(self, record: dict[str, Any]) -> dict[str, Any]:
        return record["data"] if _is_task(record) else record

    def extras(self, document: Document) -> dict[str, Any]:
        record = document.source
        controls = {result["from_name"] for result in _minimal_results(record)}
        extras = {key: x for key, x in super().extras(document).items() if key not in controls}
        return ({"id": record["id"]} if "id" in record else {}) | extras

    def likely_text_keys(self, keys: list[str]) -> list[str]:
        """A project names its own key, so it is the one that has the spans' texts."""
        votes = Counter(
            key
            for record, result in self.first_results()
            if isinstance(quote := result["value"].get(TEXT), str)
            for key in keys
            if quote in str(self.fields(record).get(key))
        )
        best = [key for key in votes if votes[key] == max(votes.values())]
        named = {str(result.get("to_name")) for _, result in self.first_results()}
        return super().likely_text_keys([key for key in best if key in named] or best or keys)

    def first_results(self) -> Iterator[tuple[dict[str, Any], dict[str, Any]]]:
        """The spans of the first records, each with its record."""
        for record in objects(self.source.head):
            results = [x for own in _annotations(record) for x in objects(own.get("result"))]
            yield from ((record, x) for x in results or _minimal_results(record) if _is_span(x))

    def read(self, *, labelled: bool) -> Iterator[Document]:
        self._labelled = labelled
        return super().read(labelled=labelled)

    def records(self) -> Iterable[tuple[int, Any]]:
        """In JSON-MIN, the annotations of one task follow each other."""
        for _, group in itertools.groupby(self.source.records(), _minimal_task):
            pairs = list(group)
            if self._labelled:
                self.tally.add(_SEVERAL, f"line {pairs[0][0]}", len(pairs) > 1)
            yield max(reversed(pairs), key=lambda pair: _rank(pair[1])) if pairs[1:] else pairs[0]

    def items(self, record: dict[str, Any], where: str) -> Any:
        results = self._results(record, where)
        if results is None:
            self.tally.add("left out tasks with no annotation", where)
            return None
        wanted = self.source.spans_key
        chosen = [result for result in results if wanted in (None, result.get("from_name"))]
        self.tally.add("left out results of other controls", where, len(results) - len(chosen))
        return [item for result in chosen for item in self._spans(result, where)]

    def _results(self, record: dict[str, Any], where: str) -> list[dict[str, Any]] | None:
        if not _is_task(record):
            results = _minimal_results(record)
            is_done = results or record.get("annotation_id") or record.get("annotator")
            return results if is_done else None
        annotations = _annotations(record)
        kept = [x for x in annotations if not (x.get("was_cancelled") or x.get("skipped"))]
        self.tally.add("left out cancelled annotations", where, len(annotations) - len(kept))
        self.tally.add(_SEVERAL, where, len(kept) > 1)
        return objects(max(reversed(kept), key=_rank).get("result")) if kept else None

    def _spans(self, result: dict[str, Any], where: str) -> list[dict[str, Any]]:
        kind = str(result.get("type"))[:40]
        if not _is_span(result):
            if kind.endswith(_LABELS):
                problem = f"a result of the type {kind!r} has no offsets into a plain text."
                raise self.error(where, problem)
            self.tally.add(f"left out results of the type {kind!r}", where)
            return []
        labels = result["value"].get(_LABELS) or []
        self.tally.add("left out spans with no label", where, not labels)
        labels = labels if isinstance(labels, list) else [labels]
        return [result["value"] | {"label": label} for label in labels]


_SEVERAL = "kept the ground truth, or else the latest annotation, of tasks with several"


def _is_task(record: dict[str, Any]) -> bool:
    return isinstance(record.get("data"), dict) and not isinstance(record.get(TEXT), str)


def _is_span(result: dict[str, Any]) -> bool:
    return result.get("type", _LABELS) == _LABELS and isinstance(result.get("value"), dict)


def _annotations(task: dict[str, Any]) -> list[dict[str, Any]]:
    return objects(task.get("annotations") or task.get("completions"))


def _rank(annotation: dict[str, Any]) -> tuple[bool, str]:
    time = annotation.get("updated_at") or annotation.get("created_at") or ""
    return bool(annotation.get("ground_truth")), str(time)


def _minimal_task(pair: tuple[int, Any]) -> object:
    record = pair[1]
    is_minimal = isinstance(record, dict) and record.keys() >= {"id", "annotation_id"}
    return record["id"] if is_minimal else object()


def _minimal_results(record: dict[str, Any]) -> list[dict[str, Any]]:
    """JSON-MIN has the values of each control under its name."""
    return [
        {"from_name": key, "type": kind, "value": value}
        for key, values in record.items()
        for value in objects(values)
        if "start" in value
        for kind in value
        if kind.endswith(_LABELS)
    ]


class LabelStudioWriter(JsonWriter):
    """Tasks to import. Predictions for an export are added to its own tasks."""

    name, suffixes = LabelStudioFile.name, ()
    opening, separator, closing = "[\n", ",", "]\n"
    _names: dict[str, Any] | None = None

    def record(self, document: Document) -> Any:
        is_own = isinstance(self.origin, LabelStudioFile)
        key = self.origin.text_key if is_own else TEXT
        task: dict[str, Any] = {"data": self.origin.extras(document) | {key: document.text}}
        results = [self._result(document, *pair) for pair in enumerate(document.spans)]
        if not self.are_predictions:
            return task | {"annotations": [{"result": results}]}
        task = document.source if is_own and _is_task(document.source) else task
        prediction: dict[str, Any] = {"model_version": "structlearn", "result": results}
        if scores := [result["score"] for result in results if "score" in result]:
            prediction["score"] = min(scores)
        # An export lists earlier predictions by their ids, which an import cannot take.
        return task | {_PREDICTIONS: [*objects(task.get(_PREDICTIONS)), prediction]}

    def _result(self, document: Document, number: int, span: Any) -> dict[str, Any]:
        start, stop, label, *rest = span
        value = {"start": start, "end": stop, TEXT: document.text[start:stop], _LABELS: [label]}
        result = {"id": f"span{number}", **self._control(), "type": _LABELS, "value": value}
        return result | ({"score": round(rest[0], 4)} if rest else {})

    def _control(self) -> dict[str, Any]:
        """The names in the input's project, or else those of the tool's template for entities."""
        if self._names is None:
            found: dict[str, Any] = {}
            if isinstance(self.origin, LabelStudioFile):
                found = next((result for _, result in self.origin.first_results()), {})
            usual = {"from_name": "label", "to_name": TEXT}
            self._names = {key: found.get(key, name) for key, name in usual.items()}
        return self._names
