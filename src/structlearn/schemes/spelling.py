"""How labels mark spans. A tag has a *mark*, such as B, and most have a type, such as PER."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, NamedTuple

from structlearn.errors import InputError

Span = tuple[int, int, str]
"""`(start, stop, type)`, where `stop` is the position after the last token."""

OUTSIDE = "O"
"""The usual label of a token in no span, and the mark of that label however it is spelt."""
UNTYPED = "_"
"""The type of a span marked with bare tags, such as `B` and `I`."""

OPENING, CLOSING = frozenset("BSUW"), frozenset("ELSUW")
MARKS = OPENING | CLOSING | frozenset("IM")
_MARKS_BY_CASE = {False: MARKS, True: frozenset(map(str.lower, MARKS))}

SCHEMES = {
    "IOB2": "BIIB",
    "IOB1": "IIII",
    "BIOES": "BIES",
    "BILOU": "BILU",
    "IOE2": "IIEE",
    "IOE1": "IIII",
    "BMES": "BMES",
    "BMEWO": "BMEW",
}
"""The marks of a span's first, inner, last and only token. The commoner schemes come first."""


def marks_of(scheme: str) -> str:
    # These two use their other mark only where spans of one type touch.
    return {"IOB1": "IB", "IOE1": "IE"}.get(scheme) or "".join(dict.fromkeys(SCHEMES[scheme]))


class Tag(NamedTuple):
    mark: str
    kind: Any


_OUTSIDE_TAG = Tag(OUTSIDE, None)


@dataclass(frozen=True)
class Spelling:
    """How one set of labels is written. The defaults give `B-PER` and `O`."""

    separator: str = "-"
    type_first: bool = False
    lower_case: bool = False
    outside: str | None = OUTSIDE
    """None if every label is a class."""
    marked: bool = True
    """If not, labels are plain, and each run of one label is a span."""

    def split(self, label: Any) -> Tag | None:
        """None for a label that is not spelt this way."""
        if label == self.outside:
            return _OUTSIDE_TAG
        if not self.marked:
            return Tag("I", label)
        if not isinstance(label, str):
            return None
        if self.type_first:
            kind, separator, mark = label[:-2], label[-2:-1], label[-1:]
        else:
            mark, separator, kind = label[:1], label[1:2], label[2:]
        fits = len(label) == 1 or (kind and separator == self.separator)
        is_mark = mark in _MARKS_BY_CASE[self.lower_case]
        return Tag(mark.upper(), kind or UNTYPED) if fits and is_mark else None

    def join(self, mark: str, kind: Any) -> Any:
        if not self.marked:
            return kind
        mark = mark.lower() if self.lower_case else mark
        if kind == UNTYPED:
            return mark
        return self.separator.join((str(kind), mark) if self.type_first else (mark, str(kind)))

    def read(self, label: Any) -> Tag:
        if (tag := self.split(label)) is None:
            raise InputError(f"{label!r} is not a span tag such as {self.examples()}.")
        return tag

    def examples(self) -> str:
        return f"{self.join('B', 'PER')}, {self.join('I', 'PER')} or {self.outside}"

    def has(self, label: Any, scheme: str | None = None) -> bool:
        """Whether the label is spelt this way, and is a tag of the scheme if one is given."""
        tag = self.split(label)
        return tag is not None and (scheme is None or tag.mark in OUTSIDE + marks_of(scheme))

    def spans(self, tags: Iterable[Any]) -> list[Span]:
        spans: list[Span] = []
        open_type = None
        for position, tag in enumerate(tags):
            if tag == self.outside:
                open_type = None
                continue
            mark, kind = self.read(tag)
            start = spans.pop()[0] if kind == open_type and mark not in OPENING else position
            spans.append((start, position + 1, kind))
            open_type = None if mark in CLOSING else kind
        return spans

    def tags(self, spans: Iterable[tuple[int, int, Any]], n_tokens: int, scheme: str) -> list[str]:
        first, inner, last, only = tuple(SCHEMES[scheme])
        tags, previous_stop, previous_kind = [self.outside or OUTSIDE] * n_tokens, 0, None
        for start, stop, kind in sorted(spans, key=lambda span: span[:2]):
            if not previous_stop <= start < stop <= n_tokens:
                raise InputError(
                    f"the span {(start, stop, kind)!r} is empty, overlaps another, or does not "
                    f"lie within {n_tokens} tokens"
                )
            marks = only if stop - start == 1 else first + inner * (stop - start - 2) + last
            tags[start:stop] = [self.join(mark, kind) for mark in marks]
            if (start, str(kind)) == (previous_stop, previous_kind):
                if scheme == "IOB1":
                    tags[start] = self.join("B", kind)
                elif scheme == "IOE1":
                    tags[start - 1] = self.join("E", kind)
            previous_stop, previous_kind = stop, str(kind)
        return tags
