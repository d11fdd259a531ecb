"""CRFsuite's text data: a label and its token's attributes on each line, separated by tabs."""

import re
import warnings
from collections import Counter
from collections.abc import Generator, Iterable, Iterator, Sequence

from structlearn.data.documents import Document
from structlearn.errors import InputError
from structlearn.formats.base import UNSPECIFIED, Format, Request, most
from structlearn.formats.column_layout import BLANKS, check_label, split_on_tabs
from structlearn.formats.svmlight import NUMBER
from structlearn.formats.text import line_error
from structlearn.limits import MAX_VALUE
from structlearn.schemes import is_span_scheme

WEIGHT = "@weight"

_VALUE = re.compile(rf" *({NUMBER}|[-+]?(?:nan|inf(?:inity)?)\b)", re.IGNORECASE)
# No line holds a NUL or a line break, so these can stand for escaped characters as it is split.
_BACKSLASH, _COLON = "\0", "\n"
_DECIMAL_COMMA = re.compile(r" *[-+]?[0-9]+,[0-9]+ *")
_UNWRITABLE = re.compile("[\t\n\r\0]")
_ATTRIBUTE = re.compile(r"[^\W\d][^=:]*[=:].|\w+:[-+]?\.?[0-9]")
_ONLY_IN_CRFSUITE = re.compile(r"\t(__[BE]OS__(\t|$)|\w+\[-?[0-9]+\]=|\w+\\:)")


class CrfsuiteFile(Format):
    """A token is a list of names or, if any attribute has a value, a dict."""

    name = "crfsuite"
    output_suffixes = (".crfsuite", ".crfsuite.txt")
    holds_words, holds_features, holds_weights = False, True, True

    def __init__(self, file_name: str, head: list[str], rest: Generator[str, None, None]) -> None:
        super().__init__(file_name, head, rest)
        self._warned_of: set[str] = set()

    @classmethod
    def recognises(cls, file_name: str, lines: list[str], request: Request) -> bool:
        """Where the lines could also be a column file's, the request decides, if it can."""
        if any(line.startswith(f"{WEIGHT}:") and len(line.split()) == 1 for line in lines):
            return True
        if not most("\t" in line for line in lines):
            return False
        rows = list(map(split_on_tabs, lines))
        if _is_crfsuite(lines, rows):
            return True
        if request.reads_text is False:
            if request.notes.get("format") == cls.name:
                return True
        elif request.reads_text or request.word_column or request.label_column:
            return False
        if _may_be_crfsuite(rows):
            raise InputError(
                f"{file_name} could be CRFsuite's data, with the label first, or a column file, as "
                f"in {lines[0][:80]!r}. Give `file_format='crfsuite'`, or `file_format='columns'` "
                "(with `word_column=` and `label_column=`, unless words come first and labels "
                "last)."
            )
        return False

    def read(self, *, labelled: bool) -> Iterator[Document]:
        document = None
        for number, line in enumerate(self.lines, start=1):
            if not line.strip(BLANKS):
                # A weight that stands alone belongs to the sequence after it.
                if document is not None and document.tokens:
                    yield document
                    document = None
                continue
            if document is None:
                document = Document(number, [], [], [])
            document.source.append(line)
            if line[0] == "@":
                document.weight = self._weight(number, line)
                continue
            label, _, attributes = _hide_escapes(line).partition("\t")
            last = attributes.rpartition("\t")[2] if attributes.endswith(" ") else ""
            if last and self._attribute(number, last)[1] is None:
                problem = "the space at its end is part of a feature's name, as in CRFsuite."
                self._warn_once("space", number, problem)
            document.tokens.append(self._token(number, attributes))
            if labelled:
                document.labels.append(self._label(number, label, "\t" in line))
        if document is not None:
            yield document

    def check_labels(self, labels: Iterable[str]) -> None:
        for label in labels:
            _label_field(label)

    def relabel(self, document: Document, labels: Sequence[str]) -> str:
        fields = map(_label_field, labels)
        lines = (
            line if line[0] == "@" else next(fields) + "".join(line.partition("\t")[1:])
            for line in document.source
        )
        return "\n".join(lines) + "\n\n"

    @classmethod
    def write(cls, document: Document, number: int) -> str:
        labels = list(map(str, document.labels)) or [UNSPECIFIED] * len(document.tokens)
        lines = [] if document.weight == 1 else [f"{WEIGHT}:{document.weight!r}"]
        for token, label in zip(document.tokens, labels, strict=True):
            if "" in token or _UNWRITABLE.search("".join(token)):
                name = next(name for name in token if not name or _UNWRITABLE.search(name))
                raise InputError(
                    f"CRFsuite's text data cannot hold the feature {name[:80]!r}: a name cannot be "
                    "empty, or hold a tab, line break or NUL."
                )
            fields = (
                _escaped(name) if value == 1 and name[-1] != " " else f"{_escaped(name)}:{value!r}"
                for name, value in token.items()
            )
            # The tab after a lone label shows that its spaces are not separators.
            lines.append(_label_field(label) + "\t" + "\t".join(fields))
        return "\n".join(lines) + "\n\n"

    def _weight(self, number: int, line: str) -> float:
        key, _, value = line.rstrip(BLANKS).partition(":")
        if key != WEIGHT or not _VALUE.fullmatch(value) or not 0 <= float(value) <= MAX_VALUE:
            raise line_error(
                self.file_name,
                number,
                f"a line that starts with @ gives its sequence a weight of 0 or more, as in "
                f"@weight:2.5, not {line[:80]!r}.",
            )
        return float(value)

    def _label(self, number: int, field: str, has_tab: bool) -> str:
        label = field.strip(" ")
        if not label:
            problem = "the first field must be a label, and it is empty."
        elif not has_tab and len(label.split()) > 1:
            problem = f"only tabs separate a label and attributes, and {label[:80]!r} has none."
        elif ":" in label:
            problem = f"write \\: for the colon in the label {_unescaped(label)[:80]!r}."
        else:
            return _unescaped(label)
        raise line_error(self.file_name, number, problem)

    def _token(self, number: int, attributes: str) -> list[str] | dict[str, float]:
        if ":" not in attributes:
            return list(filter(None, _unescaped(attributes).split("\t")))
        pairs = [self._attribute(number, field) for field in attributes.split("\t") if field]
        if all(value is None for _, value in pairs):
            return [name for name, _ in pairs]
        token: dict[str, float] = {}
        for name, value in pairs:
            token[name] = token.get(name, 0.0) + (1.0 if value is None else value)
        return token

    def _attribute(self, number: int, field: str) -> tuple[str, float | None]:
        """A colon that no number follows is part of the name, as in url=http://a."""
        name, colon, text = field.rpartition(":")
        if colon and not text.strip(" "):
            return _unescaped(name), 1.0
        if colon and _VALUE.fullmatch(text.rstrip(" ")):
            if abs(value := float(text)) <= MAX_VALUE:
                return _unescaped(name), value
            problem = f"must be finite and within ±{MAX_VALUE:g}."
        elif colon and "=" not in name and _DECIMAL_COMMA.fullmatch(text):
            problem = f"is {text[:40]}. Write a point for decimals, or \\: for a colon in a name."
        else:
            return _unescaped(field), None
        raise line_error(
            self.file_name, number, f"the value of {_unescaped(name)[:80]!r} {problem}"
        )

    def _warn_once(self, kind: str, number: int, problem: str) -> None:
        if kind not in self._warned_of:
            self._warned_of.add(kind)
            message = f"{self.file_name}, line {number}: {problem} Later lines may have more."
            warnings.warn(message, stacklevel=2)


def _is_crfsuite(lines: Sequence[str], rows: Sequence[list[str]]) -> bool:
    if most(map(_ONLY_IN_CRFSUITE.search, lines)) or "__BOS__" in rows[0][1:]:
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


def _label_field(label: str) -> str:
    check_label(label)
    if label[0] == "@":
        raise InputError(
            f"Cannot write the label {label!r}: in CRFsuite's data, @ starts a weight."
        )
    return _escaped(label)


def _escaped(name: str) -> str:
    return name.replace("\\", "\\\\").replace(":", "\\:")


def _hide_escapes(line: str) -> str:
    return line.replace("\\\\", _BACKSLASH).replace("\\:", _COLON)


def _unescaped(text: str) -> str:
    return text.replace(_BACKSLASH, "\\").replace(_COLON, ":")
