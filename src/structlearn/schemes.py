"""Tag schemes, which mark spans with one tag a token: IOB1, IOB2, IOE1, IOE2, BIOES and BILOU."""

import itertools
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import Any

from structlearn.errors import InputError

__all__ = ["detect_scheme", "spans_to_tags", "tags_to_spans"]

Span = tuple[int, int, str]
"""`(start, stop, type)`, where `stop` is the position after the last token."""

OUTSIDE = "O"
UNTYPED = "_"
"""The type of a span marked with bare tags, such as `B` and `I`."""

SCHEMES = {
    "IOB2": "BIIB",
    "IOB1": "IIII",
    "BIOES": "BIES",
    "BILOU": "BILU",
    "IOE2": "IIEE",
    "IOE1": "IIII",
}
"""The prefixes of a span's first, inner, last and only token. The commoner schemes come first."""

_OTHER_NAMES = {"BIO": "IOB2", "IOBES": "BIOES", "BILUO": "BILOU"}

_GRAMMARS = {
    "IOB2": ("I", "BI", "", ""),
    "IOB1": ("B", "BI", "", ""),
    "BIOES": ("IE", "BI", "BI", "IE"),
    "BILOU": ("IL", "BI", "BI", "IL"),
    "IOE2": ("", "", "I", "IE"),
    "IOE1": ("", "", "E", "IE"),
}
"""Prefixes that need a certain one before them, and which; then the same for after them."""

_SPAN_TAG = re.compile(r"[BIESLU](-.+)?", re.DOTALL)
_OPENING_PREFIXES = "BSU"
_CLOSING_PREFIXES = "ELSU"
# With no B, I or type beside them, these letters are more likely classes: small, large, east.
_INCONCLUSIVE_TAGS = frozenset(_CLOSING_PREFIXES)


def scheme_named(name: object) -> str | None:
    """The key of `SCHEMES` that a user means, in either case or by another common name."""
    key = name.upper() if isinstance(name, str) else ""
    return key if key in SCHEMES else _OTHER_NAMES.get(key)


def require_scheme(name: object, argument: str = "scheme") -> str:
    if (scheme := scheme_named(name)) is None:
        raise InputError(f"{argument} must be one of {', '.join(SCHEMES)}, not {name!r}")
    return scheme


def is_tag_of(label: object, scheme: str) -> bool:
    _, supports, _, followers = _GRAMMARS[scheme]
    prefixes = supports + followers + SCHEMES[scheme]
    return label == OUTSIDE or (_is_span_tag(label) and str(label)[0] in prefixes)


def is_span_scheme(labels: Iterable[object]) -> bool:
    """Whether the labels mark spans, unlike `NOUN`, `INTJ`, `-LRB-` or integers."""
    distinct = set(labels)
    span_tags = distinct - {OUTSIDE}
    if not span_tags:
        return bool(distinct)
    return all(map(_is_span_tag, span_tags)) and not span_tags <= _INCONCLUSIVE_TAGS


def stray_labels(labels: Iterable[object]) -> list[object]:
    """The few labels, such as a `0` typed for `O`, without which the rest would mark spans."""
    counts = Counter(labels)
    stray = [label for label in counts if label != OUTSIDE and not _is_span_tag(label)]
    typed = sum(
        count for label, count in counts.items() if _is_span_tag(label) and "-" in str(label)
    )
    return stray if sum(map(counts.__getitem__, stray)) < typed else []


def tags_to_spans(tags: Iterable[str]) -> list[Span]:
    """The spans that the tags mark, in order.

    One rule reads every scheme, and repairs ill-formed sequences as conlleval does: a token
    continues the open span if it has the same type and its prefix does not open a new one.
    """
    spans: list[Span] = []
    open_type = None
    for position, tag in enumerate(tags):
        if tag == OUTSIDE:
            open_type = None
            continue
        prefix, span_type = _split_tag(tag)
        continues = span_type == open_type and prefix not in _OPENING_PREFIXES
        start = spans.pop()[0] if continues else position
        spans.append((start, position + 1, span_type))
        open_type = None if prefix in _CLOSING_PREFIXES else span_type
    return spans


def spans_to_tags(
    spans: Iterable[tuple[int, int, object]], n_tokens: int, scheme: str = "IOB2"
) -> list[str]:
    """The tags that mark the spans, which may come in any order but must not overlap."""
    scheme = require_scheme(scheme, "the scheme")
    first, inner, last, only = tuple(SCHEMES[scheme])
    tags, previous_stop, previous_suffix = [OUTSIDE] * n_tokens, 0, None
    for start, stop, span_type in sorted(spans, key=lambda span: span[:2]):
        if not previous_stop <= start < stop <= n_tokens:
            raise InputError(
                f"the span {(start, stop, span_type)!r} is empty, overlaps another, or does not "
                f"lie within {n_tokens} tokens"
            )
        suffix = "" if span_type == UNTYPED else f"-{span_type}"
        prefixes = only if stop - start == 1 else first + inner * (stop - start - 2) + last
        tags[start:stop] = [prefix + suffix for prefix in prefixes]
        if (start, suffix) == (previous_stop, previous_suffix):
            if scheme == "IOB1":
                tags[start] = f"B{suffix}"
            elif scheme == "IOE1":
                tags[start - 1] = f"E{suffix}"
        previous_stop, previous_suffix = stop, suffix
    return tags


def detect_scheme(sequences: Iterable[Sequence[str]]) -> str:
    """The scheme that would write the most of these tags as they are, so a few may be wrong."""
    tags = [OUTSIDE]
    for sequence in sequences:
        tags += (*sequence, OUTSIDE)
    # In every scheme, a tag follows from the spans that it and its two neighbours mark.
    agreement = dict.fromkeys(SCHEMES, 0)
    for window, count in Counter(zip(tags, tags[1:], tags[2:], strict=False)).items():
        spans = tags_to_spans(window)
        for scheme in SCHEMES:
            agreement[scheme] += count * (spans_to_tags(spans, 3, scheme)[1] == window[1])
    return max(agreement, key=agreement.__getitem__)


def roles(labels: Sequence[Any]) -> list[tuple[Any, bool, bool]]:
    """For each label, the type of its spans or None, and whether it opens and closes one.

    Labels that form no scheme make a span of each run, as in `runs_to_spans`.
    """
    if not is_span_scheme(labels):
        return [(None if label == OUTSIDE else label, False, False) for label in labels]
    parts = [("O", None) if label == OUTSIDE else _split_tag(label) for label in labels]
    return [(kind, mark in _OPENING_PREFIXES, mark in _CLOSING_PREFIXES) for mark, kind in parts]


def ill_formed_pairs(labels: Sequence[Any], scheme: str) -> list[tuple[Any, Any]]:
    """The neighbours that a scheme never has. None is the start or the end of a sequence."""
    dependents, supports, leaders, followers = _GRAMMARS[scheme]
    parts: dict[Any, tuple[str, str | None]] = {None: (OUTSIDE, None)}
    for label in labels:
        if not is_tag_of(label, scheme):
            raise InputError(f"the label {label!r} is not a tag of the scheme {scheme}")
        parts[label] = parts[None] if label == OUTSIDE else _split_tag(label)
    return [
        (previous, label)
        for previous, (before, kind_before) in parts.items()
        for label, (mark, kind) in parts.items()
        if (mark in dependents and not (before in supports and kind == kind_before))
        or (before in leaders and not (mark in followers and kind == kind_before))
    ]


def runs_to_spans(labels: Iterable[str]) -> list[Span]:
    """For labels with no prefixes: a span for each run of equal labels other than O."""
    spans, stop = [], 0
    for label, run in itertools.groupby(labels):
        start, stop = stop, stop + len(list(run))
        if label != OUTSIDE:
            spans.append((start, stop, label))
    return spans


def _is_span_tag(label: object) -> bool:
    return isinstance(label, str) and _SPAN_TAG.fullmatch(label) is not None


@lru_cache(maxsize=4096)
def _split_tag(tag: str) -> tuple[str, str]:
    if not _is_span_tag(tag):
        raise InputError(
            f"{tag!r} is not a span tag. Expected O, or one of B, I, E, S, L and U, "
            "alone or with a hyphen and a type, as in B-PER."
        )
    return tag[0], tag[2:] or UNTYPED
