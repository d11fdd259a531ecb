"""Which format a file of sequences has, by its name and its first lines."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence

from structlearn.errors import InputError
from structlearn.formats.columns import may_be_row, split_on_tabs
from structlearn.formats.conllu import looks_like_conllu
from structlearn.schemes import is_span_scheme

FORMATS = ("columns", "conllu", "crfsuite", "svm-hmm", "jsonl")

_SUFFIXES = {".conllu": "conllu", ".jsonl": "jsonl", ".ndjson": "jsonl", ".json": "jsonl"}
_JSON = re.compile(r'\s*(\[\s*)?\{\s*"[^"]*"\s*:')
_QID = re.compile(r"\s*(\S+\s+)?qid:[0-9]+(\s|$)")
_ATTRIBUTE = re.compile(r"[^\W\d][^=:]*[=:].|\w+:[-+]?\.?[0-9]")
_ONLY_IN_CRFSUITE = re.compile(r"\t(__[BE]OS__(\t|$)|\w+\[-?[0-9]+\]=|\w+\\:)")


def check_format(file_format: str, option: str = "--format") -> None:
    if file_format not in ("auto", *FORMATS):
        raise InputError(f"{option} must be one of auto, {', '.join(FORMATS)}, not {file_format!r}")


def format_by_suffix(name: str, more: Mapping[str, str] | None = None) -> str | None:
    stem = name.lower().removesuffix(".gz")
    known = {**_SUFFIXES, **(more or {})}
    return next((found for suffix, found in known.items() if stem.endswith(suffix)), None)


def detect_format(name: str, head: Sequence[str], expected: str | None = None) -> str:
    """`expected` decides between columns and CRFsuite's data, where the lines could be either."""
    lines = list(filter(may_be_row, head))
    if by_suffix := format_by_suffix(name):
        return by_suffix
    if _most([bool(_JSON.match(line)) for line in lines]) or _JSON.match("".join(lines[:3])):
        return "jsonl"
    if _most([bool(_QID.match(line)) for line in lines]):
        return "svm-hmm"
    if looks_like_conllu(lines):
        return "conllu"
    if any(line.startswith("@weight:") and len(line.split()) == 1 for line in lines):
        return "crfsuite"
    rows = [split_on_tabs(line) for line in lines]
    if not _most(["\t" in line for line in lines]):
        return "columns"
    if _is_crfsuite(lines, rows):
        return "crfsuite"
    if expected in ("columns", "crfsuite"):
        return str(expected)
    if _may_be_crfsuite(rows):
        raise InputError(
            f"{name} could be CRFsuite's data, with the label first, or a column file, as in "
            f"{lines[0][:80]!r}. Give --format crfsuite, or --format columns (with --word-column "
            "and --label-column, unless words come first and labels last)."
        )
    return "columns"


def _most(votes: Sequence[bool]) -> bool:
    return 2 * sum(votes) > len(votes)


def _is_crfsuite(lines: Sequence[str], rows: Sequence[list[str]]) -> bool:
    marked = [bool(_ONLY_IN_CRFSUITE.search(line)) for line in lines]
    if _most(marked) or "__BOS__" in rows[0][1:]:
        return True
    return _has_attributes(rows) and (_is_ragged(rows) or _starts_with_tags(rows))


def _may_be_crfsuite(rows: Sequence[list[str]]) -> bool:
    # Labels such as Case=Nom look like attributes, but then the first column has the most variety.
    firsts, lasts = ({row[at] for row in rows} for at in (0, -1))
    has_attributes = _has_attributes(rows) and len(firsts) <= len(lasts)
    return has_attributes or _is_ragged(rows) or _starts_with_tags(rows)


def _has_attributes(rows: Sequence[list[str]]) -> bool:
    cells = [cell for row in rows for cell in row[1:]]
    return 3 * sum(bool(_ATTRIBUTE.match(cell)) for cell in cells) > len(cells)


def _is_ragged(rows: Sequence[list[str]]) -> bool:
    """More so than a column file with a mistake or two."""
    widths = Counter(len(row) for row in rows if len(row) > 1)
    n_odd = widths.total() - max(widths.values(), default=0)
    return n_odd > max(2, len(rows) / 10)


def _starts_with_tags(rows: Sequence[list[str]]) -> bool:
    firsts, lasts = ({row[at] for row in rows} for at in (0, -1))
    return is_span_scheme(firsts) and max(map(len, firsts)) > 1 and not is_span_scheme(lasts)
