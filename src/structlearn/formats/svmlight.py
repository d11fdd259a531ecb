"""SVM-light files: one example a line, as in `-1 qid:7 2:1 15:0.25 # comment`."""

import itertools
import math
import re
import reprlib
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from structlearn.errors import InputError
from structlearn.formats.text import line_error
from structlearn.limits import MAX_VALUE

NUMBER = r"[-+]?(?:[0-9]+(?:\.[0-9]*)?|\.[0-9]+)(?:[eE][-+]?[0-9]+)?"
_TARGET = re.compile(NUMBER)
_PAIR = re.compile(rf"([0-9]+):({NUMBER})")
_IGNORED = re.compile(rf"(?:qid|cost|sid):{NUMBER}")
_HAS_PAIR = re.compile(r"(?:[^\s,;]+\s+|[0-9,]+\s+)?(?:[0-9]+|qid|cost|sid):")
_FIRST_FIELD = re.compile(r"(\s*)([^\s#]+)")
_LINES_TO_SAMPLE = 50


def looks_like_svmlight(lines: Sequence[str]) -> bool:
    """The first line must fit too, since times such as 12:30 below a header look like pairs."""
    contents = itertools.islice(filter(None, map(content_of, lines)), _LINES_TO_SAMPLE)
    sample = [text for text in contents if not _TARGET.fullmatch(text)]
    fits = [bool(_HAS_PAIR.match(text)) for text in sample]
    if not fits or not (fits[0] or _TARGET.fullmatch(sample[0].split()[0])):
        return False
    return 2 * sum(fits) >= len(fits)


@dataclass(frozen=True)
class SvmlightFile:
    name: str
    lines: Sequence[str]
    first: int = 1
    """The number of the first of these lines."""

    def further(self, lines: Sequence[str], first: int) -> "SvmlightFile":
        return SvmlightFile(self.name, lines, first)

    def features(self) -> list[dict[str, float]]:
        """Feature numbers are names here, so that a huge one costs no memory."""
        return [read_pairs(self.name, number, fields) for number, fields in self._examples()]

    def labels(self) -> list[str]:
        """Targets in one spelling, so that +1, 1 and 1.0 are the same."""
        return [self._label(number, fields[0]) for number, fields in self._examples()]

    def weights(self) -> list[float] | None:
        """Each example's `cost:`, or 1. None if there are none."""
        if not any("cost:" in content_of(line) for line in self.lines if "cost:" in line):
            return None
        return [self._cost(number, fields) for number, fields in self._examples()]

    def _cost(self, number: int, fields: list[str]) -> float:
        text = next((field[5:] for field in fields if field.startswith("cost:")), "1")
        if not (_TARGET.fullmatch(text) and 0 <= float(text) <= MAX_VALUE):
            problem = f"cost: gives an example a weight of 0 or more, not {reprlib.repr(text)}."
            raise line_error(self.name, number, problem)
        return float(text)

    def has_only_targets(self) -> bool:
        """Examples whose features are all 0 have no pairs to show the format."""
        return all(_TARGET.fullmatch(" ".join(fields)) for _, fields in self._examples())

    def render(self, labels: Sequence[str]) -> Iterator[str]:
        """The lines again, with one label an example in place of its target."""
        for label in set(labels):
            if label.split() != [label] or "#" in label or ":" in label:
                raise InputError(f"The label {label!r} cannot be written in an SVM-light file.")
        yield from with_targets(self.lines, labels)

    def _examples(self) -> Iterator[tuple[int, list[str]]]:
        for number, line in enumerate(self.lines, self.first):
            if fields := content_of(line).split():
                yield number, fields

    def _label(self, number: int, target: str) -> str:
        if not _TARGET.fullmatch(target) or not math.isfinite(value := float(target)):
            problem = f"a line must start with one number, its label, not {reprlib.repr(target)}."
            raise line_error(self.name, number, problem)
        if target.lstrip("+-").isdigit():
            # Past 2**53, distinct integers would become the same float.
            return "-" * (value < 0) + (target.lstrip("+-0") or "0")
        return str(int(value)) if value.is_integer() else repr(value)


def read_pairs(name: str, number: int, fields: list[str]) -> dict[str, float]:
    features = {}
    previous = ""
    for field in fields if ":" in fields[0] else fields[1:]:
        pair = _PAIR.fullmatch(field)
        if pair is None and _IGNORED.fullmatch(field):
            continue
        if pair is None or abs(value := float(pair[2])) > MAX_VALUE:
            raise line_error(name, number, _bad_pair(field))
        index = pair[1].lstrip("0") or "0"
        if (len(index), index) <= (len(previous), previous):
            problem = f"feature {index} follows {previous}, but feature numbers must increase."
            raise line_error(name, number, problem)
        features[index], previous = value, index
    return features


def with_targets(lines: Iterable[str], labels: Iterable[str]) -> Iterator[str]:
    remaining = iter(labels)
    for line in lines:
        if first := _FIRST_FIELD.match(line):
            rest = f" {line.lstrip()}" if ":" in first[2] else line[first.end() :]
            line = f"{first[1]}{next(remaining)}{rest}"
        yield f"{line}\n"


def content_of(line: str) -> str:
    return line.partition("#")[0].strip()


def _bad_pair(field: str) -> str:
    index, colon, _ = field.partition(":")
    if colon and index.isascii() and index.isdigit():
        return (
            f"the value in {reprlib.repr(field)} must be a finite number within ±{MAX_VALUE:g}, "
            "such as 0.25."
        )
    return f"expected a feature number and a value, such as 15:0.25, not {reprlib.repr(field)}."
