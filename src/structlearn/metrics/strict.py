"""Reading tags strictly: a span counts only if its tags are those that the scheme gives it."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Any

from structlearn.errors import InputError
from structlearn.schemes import likeliest_schemes, require_scheme
from structlearn.schemes.spelling import SCHEMES, Span, Spelling, marks_of


def well_formed_spans(tags: list[str], scheme: str, spelling: Spelling) -> list[Span]:
    """The spans that needed no repair."""
    spans = spelling.spans(tags)
    proper = spelling.tags(spans, len(tags), scheme)
    return [span for span in spans if tags[span[0] : span[1]] == proper[span[0] : span[1]]]


def check_reading(strict: object, scheme: object) -> str | None:
    """Checks both arguments, and returns the scheme's usual name."""
    if strict not in (True, False):
        raise InputError(f"strict must be True or False, not {strict!r}")
    return None if scheme is None else require_scheme(scheme)


@dataclass(frozen=True)
class Side:
    """Gold or predicted labels, with the name that error messages give them."""

    name: str
    sequences: list[list[Any]]
    lines: Sequence[int] = ()
    """In a file, where each sequence starts."""

    def first_use(self, label: Any) -> str | None:
        for example, labels in enumerate(self.sequences):
            if label in labels:
                token = labels.index(label)
                where = f"example {example}, token {token}"
                if self.lines:
                    where = f"token {token + 1} of the sentence at line {self.lines[example]}"
                return f"{self.name} has {label!r} at {where}"
        return None

    def require_tags(self, scheme: str | None, spelling: Spelling) -> None:
        """Refuse a label that the scheme does not have or, with None, that no scheme has."""
        marks = dict.fromkeys("".join(map(marks_of, [scheme] if scheme else SCHEMES)))
        for label in dict.fromkeys(chain.from_iterable(self.sequences)):
            if not spelling.has(label, scheme):
                raise InputError(
                    f"{self.first_use(label)}, but {scheme or 'span'} tags are "
                    f"{spelling.outside}, or one of {', '.join(marks)} and a type, as in "
                    f"{spelling.join('B', 'PER')}."
                )


def scheme_of(gold: list[list[str]], predicted: list[list[str]], spelling: Spelling) -> str:
    """The scheme that fits the gold tags best. The predicted tags break ties."""
    has_spans = any(map(spelling.spans, gold))
    labels = set().union(*predicted)
    return max(
        likeliest_schemes(gold if has_spans else predicted, spelling),
        key=lambda scheme: all(spelling.has(label, scheme) for label in labels),
    )
