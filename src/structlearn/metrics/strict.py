"""Reading tags strictly: a span counts only if its tags are those that the scheme gives it."""

from collections.abc import Iterable
from itertools import chain

from structlearn.errors import InputError
from structlearn.schemes import (
    OUTSIDE,
    SCHEMES,
    Span,
    detect_scheme,
    require_scheme,
    spans_to_tags,
    tags_to_spans,
)


def well_formed_spans(tags: list[str], scheme: str) -> list[Span]:
    """The spans of `tags_to_spans` that needed no repair."""
    spans = tags_to_spans(tags)
    proper = spans_to_tags(spans, len(tags), scheme)
    if proper == tags:
        return spans
    return [span for span in spans if all(tags[i][0] == proper[i][0] for i in range(*span[:2]))]


def check_reading(strict: object, scheme: object) -> str | None:
    """The scheme, by its usual name."""
    if strict not in (True, False):
        raise InputError(f"strict must be True or False, not {strict!r}")
    return None if scheme is None else require_scheme(scheme)


def require_tags(sequences: list[list[str]], name: str, scheme: str | None) -> None:
    """Refuse a label that the scheme does not have or, with None, that no scheme has."""
    allowed = "".join(dict.fromkeys("".join(map(_prefixes, [scheme] if scheme else SCHEMES))))
    for label in dict.fromkeys(chain.from_iterable(sequences)):
        if label != OUTSIDE and not _has_prefix(label, allowed):
            example = next(i for i, tags in enumerate(sequences) if label in tags)
            raise InputError(
                f"{name} has {label!r} at example {example}, token "
                f"{sequences[example].index(label)}, but {scheme or 'span'} tags are O, or one of "
                f"{', '.join(allowed)} and a type, as in I-PER."
            )


def scheme_of(gold: list[list[str]], predicted: list[list[str]]) -> str:
    """That of the gold tags. The predicted ones decide only what those leave open."""
    used = _used_prefixes(gold)
    if used == {"I"}:
        return "IOE1" if "E" in _used_prefixes(predicted) else "IOB1"
    return detect_scheme(gold if used else predicted)


def _prefixes(scheme: str) -> str:
    # These two use their other prefix only where spans of one type touch.
    return {"IOB1": "IB", "IOE1": "IE"}.get(scheme, SCHEMES[scheme])


def _has_prefix(label: object, allowed: str) -> bool:
    prefix, hyphen, span_type = str(label).partition("-")
    return prefix in set(allowed) and bool(hyphen) == bool(span_type)


def _used_prefixes(sequences: Iterable[list[str]]) -> set[str]:
    return {tag[0] for tag in set(chain.from_iterable(sequences))} - {OUTSIDE}
