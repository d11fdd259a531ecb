"""CRFsuite's text data: a label and its token's attributes on each line, separated by tabs."""

import re
import reprlib
import warnings
from collections.abc import Iterable, Iterator, Mapping, Sequence

from structlearn.errors import InputError
from structlearn.formats.columns import BLANKS, check_label
from structlearn.formats.examples import Example, SequenceFile
from structlearn.formats.svmlight import NUMBER
from structlearn.formats.text import line_error
from structlearn.limits import MAX_VALUE

WEIGHT = "@weight"

_VALUE = re.compile(rf" *({NUMBER}|[-+]?(?:nan|inf(?:inity)?)\b)", re.IGNORECASE)
# No line holds a NUL or a line break, so these can stand for escaped characters as it is split.
_BACKSLASH, _COLON = "\0", "\n"
_UNWRITABLE = re.compile("[\t\n\r\0]")


class CrfsuiteText(SequenceFile):
    """A token is a list of names or, if any attribute has a value, a dict."""

    file_format = "crfsuite"
    has_features = True

    def __init__(self, name: str, lines: Iterable[str]) -> None:
        self.name, self._lines = name, lines
        self._warned_of: set[str] = set()

    def examples(self, *, labelled: bool) -> Iterator[Example]:
        example = None
        for number, line in enumerate(self._lines, start=1):
            if not line.strip(BLANKS):
                # A weight that stands alone belongs to the sequence after it.
                if example is not None and example.tokens:
                    yield example
                    example = None
                continue
            if example is None:
                example = Example(number, [], [], [])
            example.source.append(line)
            if line[0] == "@":
                example.weight = self._weight(number, line)
                continue
            label, _, attributes = _hide_escapes(line).partition("\t")
            if attributes.endswith(" ") and ":" not in attributes.rpartition("\t")[2]:
                problem = "the space at its end is part of a feature's name, as in CRFsuite."
                self._warn_once("space", number, problem)
            example.tokens.append(self._token(number, attributes))
            if labelled:
                example.labels.append(self._label(number, label, "\t" in line))
        if example is not None:
            yield example

    def check_labels(self, labels: Iterable[str]) -> None:
        for label in labels:
            _label_field(label)

    def relabel(self, example: Example, labels: Sequence[str]) -> str:
        fields = map(_label_field, labels)
        lines = (
            line if line[0] == "@" else next(fields) + "".join(line.partition("\t")[1:])
            for line in example.source
        )
        return "\n".join(lines) + "\n\n"

    def _weight(self, number: int, line: str) -> float:
        key, _, value = line.rstrip(BLANKS).partition(":")
        if key != WEIGHT or not _VALUE.fullmatch(value) or not 0 <= float(value) <= MAX_VALUE:
            raise line_error(
                self.name,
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
        raise line_error(self.name, number, problem)

    def _token(self, number: int, attributes: str) -> list[str] | dict[str, float]:
        if ":" not in attributes:
            return list(filter(None, _unescaped(attributes).split("\t")))
        token: dict[str, float] = {}
        for field in filter(None, attributes.split("\t")):
            name, _, text = field.partition(":")
            name = _unescaped(name)
            token[name] = token.get(name, 0.0) + (self._value(number, name, text) if text else 1.0)
        return token

    def _value(self, number: int, name: str, text: str) -> float:
        """As C's atof reads it, so that CRFsuite's models see what they saw in training."""
        found = _VALUE.match(text)
        value = float(found[1]) if found else 0.0
        if not abs(value) <= MAX_VALUE:
            problem = f"the value of {name[:80]!r} must be finite and within ±{MAX_VALUE:g}."
            raise line_error(self.name, number, problem)
        if not (found and found.end() == len(text.rstrip(" "))):
            self._warn_once(
                "value",
                number,
                f"the value {reprlib.repr(_unescaped(text))} of {name[:80]!r} is not a number, so "
                f"it counts as {value:g}, as in CRFsuite. Write \\: for a colon in a name, and a "
                "point for decimals.",
            )
        return value

    def _warn_once(self, kind: str, number: int, problem: str) -> None:
        if kind not in self._warned_of:
            self._warned_of.add(kind)
            message = f"{self.name}, line {number}: {problem} Later lines may have more."
            warnings.warn(message, stacklevel=2)


def write_crfsuite(
    tokens: Sequence[Mapping[str, float]], labels: Sequence[str], weight: float
) -> str:
    """One sequence, and the blank line after it."""
    lines = [] if weight == 1 else [f"{WEIGHT}:{weight!r}"]
    for token, label in zip(tokens, labels, strict=True):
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
