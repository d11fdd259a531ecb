"""The formats of texts with spans, and how a file's is found."""

from pathlib import Path
from typing import Any

from structlearn.errors import InputError
from structlearn.formats.annotations.base import Export, Writer
from structlearn.formats.annotations.brat import BratFile, BratWriter
from structlearn.formats.annotations.doccano import DoccanoFile, DoccanoWriter
from structlearn.formats.annotations.inline_xml import XmlFile, XmlWriter
from structlearn.formats.annotations.json_export import JsonExport, JsonWriter, are_spans, objects
from structlearn.formats.annotations.label_studio import LabelStudioFile, LabelStudioWriter
from structlearn.formats.annotations.plain import LinesFile, TextFile
from structlearn.formats.annotations.prodigy import ProdigyFile, ProdigyWriter
from structlearn.formats.annotations.source import Source
from structlearn.formats.annotations.spacy import SpacyFile, SpacyWriter, is_annotators
from structlearn.formats.annotations.token_columns import ColumnWriter, ConlluWriter
from structlearn.formats.json_lines import JsonLinesFile
from structlearn.formats.registry import FORMATS, format_by_suffix

EXPORTS: dict[str, type[Export]] = {
    kind.name: kind
    for kind in (
        *(BratFile, XmlFile, LabelStudioFile, SpacyFile, ProdigyFile, DoccanoFile, JsonExport),
        *(LinesFile, TextFile),
    )
}
"""They are asked in this order whether they recognise a file."""
WRITERS: dict[str, type[Writer]] = {
    kind.name: kind
    for kind in (
        *(JsonWriter, DoccanoWriter, ProdigyWriter, SpacyWriter, LabelStudioWriter),
        *(BratWriter, XmlWriter, ColumnWriter, ConlluWriter),
    )
}
_TOKEN_KEYS = ("tokens", "words", "features", "token", "word", "sentence", "text", "x")
_TOKEN_SUFFIXES = (".conll", ".iob", ".iob2", ".bio")


def check_format(name: str) -> None:
    if name not in (names := ["auto", *FORMATS, *EXPORTS]):
        raise InputError(f"`file_format=` must be one of {', '.join(names)}, not {name!r}")


def open_export(source: Source, file_format: str, *, labelled: bool) -> Export | None:
    """None for a file of tokens. If it need not be labelled, it may be plain text."""
    check_format(file_format)
    kind = EXPORTS.get(file_format)
    if file_format in ("auto", JsonLinesFile.name):
        kind = _detected(source, file_format != "auto", labelled)
    if kind and labelled and not kind.has_spans:
        raise InputError(f"the format {kind.name} has no spans, so it serves only to predict")
    return kind(source) if kind else None


def is_export(path: str | Path, file_format: str, encoding: str, spans_key: str | None) -> bool:
    """Whether it has texts with spans. A pipe is not looked into, since it is read only once."""
    if file_format not in ("auto", JsonLinesFile.name):
        return file_format in EXPORTS
    with Source(path, encoding, None, spans_key) as source:
        try:
            return source.can_reopen and _recognised(source) is not None
        except InputError:  # Whatever reads it next says why.
            return source.has_suffix(".xml")


def writer_named(name: str) -> type[Writer]:
    if name not in (JsonLinesFile.name, *WRITERS):
        raise InputError(f"for texts, `to=` must be one of {', '.join(WRITERS)}, not {name!r}")
    return WRITERS.get(name, JsonWriter)


def writer_by_suffix(file_name: str) -> type[Writer] | None:
    stem = file_name.lower().removesuffix(".gz")
    return next((kind for kind in WRITERS.values() if stem.endswith(kind.suffixes)), None)


def _recognised(source: Source) -> type[Export] | None:
    if format_by_suffix(source.name) not in (None, JsonLinesFile):
        return None
    kinds = (kind for kind in EXPORTS.values() if not kind.has_keys or _may_have_spans(source))
    return next((kind for kind in kinds if kind.recognises(source)), None)


def _detected(source: Source, is_json: bool, labelled: bool) -> type[Export] | None:
    if kind := _recognised(source):
        return kind
    if (by_suffix := format_by_suffix(source.name)) not in (None, JsonLinesFile):
        return None
    if is_json or by_suffix or (source.starts_as_json and objects(source.head)):
        records = objects(source.head)
        has_texts = any(isinstance(x.get(source.text_key or "text"), str) for x in records)
        return None if any(map(_has_tags, records)) and (labelled or not has_texts) else JsonExport
    if labelled or source.has_suffix(*_TOKEN_SUFFIXES):
        return None
    return TextFile if source.is_one_text else LinesFile


def _may_have_spans(source: Source) -> bool:
    if not source.starts_as_json or any(map(_has_tags, objects(source.head))):
        return False
    # With only lists of tokens and labels, an empty one would pass for a text without spans.
    return not all(
        isinstance(record, dict) and all(isinstance(x, list) for x in record.values())
        for record in source.head
    ) or any(map(is_annotators, source.head))


def _has_tags(record: dict[str, Any]) -> bool:
    """Whether it has tokens, and a list that is as long and could be their labels."""
    lists = {key.lower(): x for key, x in record.items() if isinstance(x, list) and x}
    tokens = [lists.pop(key) for key in _TOKEN_KEYS if key in lists]
    return any(
        len(x) == len(own) and not (are_spans(own) or are_spans(x) or isinstance(x[0], dict))
        for own in tokens
        for x in lists.values()
    )
