"""Tag schemes, such as IOB2 and BMES, which mark spans with one tag a token, in any spelling."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any

from structlearn.errors import InputError
from structlearn.schemes.recognition import MixedLabelsError, closest_spelling, spelling_of
from structlearn.schemes.spelling import CLOSING, OPENING, Spelling, Tag
from structlearn.schemes.spelling import OUTSIDE as OUTSIDE
from structlearn.schemes.spelling import SCHEMES as SCHEMES
from structlearn.schemes.spelling import Span as Span

__all__ = ["detect_scheme", "spans_to_tags", "tags_to_spans"]

_OTHER_NAMES = {
    "BIO": "IOB2",
    "IOBES": "BIOES",
    "BIES": "BIOES",
    "BILUO": "BILOU",
    "BMEOS": "BMES",
    "BMESO": "BMES",
    "BMOES": "BMES",
    "BMEOW": "BMEWO",
}

_GRAMMARS = {
    "IOB2": ("I", "BI", "", ""),
    "IOB1": ("B", "BI", "", ""),
    "BIOES": ("IE", "BI", "BI", "IE"),
    "BILOU": ("IL", "BI", "BI", "IL"),
    "IOE2": ("", "", "I", "IE"),
    "IOE1": ("", "", "E", "IE"),
    "BMES": ("ME", "BM", "BM", "ME"),
    "BMEWO": ("ME", "BM", "BM", "ME"),
}
"""For each scheme: the marks that depend on the previous tag and the marks that it may have,
then the marks that depend on the next tag and the marks that it may have."""


def scheme_named(name: object) -> str | None:
    """The key of `SCHEMES` that a user means, in either case or by another common name."""
    key = name.upper() if isinstance(name, str) else ""
    return key if key in SCHEMES else _OTHER_NAMES.get(key)


def require_scheme(name: object, argument: str = "scheme") -> str:
    if (scheme := scheme_named(name)) is None:
        raise InputError(f"{argument} must be one of {', '.join(SCHEMES)}, not {name!r}")
    return scheme


def is_span_scheme(labels: Iterable[object]) -> bool:
    """Whether all the labels are span tags of one spelling, unlike `NOUN`, `S_1` or integers."""
    try:
        return spelling_of(labels).marked
    except MixedLabelsError:
        return False


def tags_to_spans(tags: Iterable[str]) -> list[Span]:
    """The spans that the tags mark, in order.

    One rule reads every scheme, and repairs ill-formed sequences as conlleval does: a token
    continues the open span if it has the same type and its mark does not open a new one.
    """
    tags = list(tags)
    return closest_spelling(tags).spans(tags)


def spans_to_tags(
    spans: Iterable[tuple[int, int, object]],
    n_tokens: int,
    scheme: str = "IOB2",
    *,
    like: Iterable[str] = (),
) -> list[str]:
    """The tags that mark the spans, which may come in any order but must not overlap.

    They are spelt as `B-PER` and `O` are, or as the tags in `like`.
    """
    return closest_spelling(like).tags(spans, n_tokens, require_scheme(scheme, "the scheme"))


def detect_scheme(sequences: Iterable[Sequence[str]]) -> str:
    """The scheme that would write the most of these tags as they are, so a few may be wrong."""
    sequences = list(sequences)
    return likeliest_schemes(sequences, closest_spelling(set().union(*sequences)))[0]


def likeliest_schemes(sequences: Iterable[Sequence[str]], spelling: Spelling) -> list[str]:
    """The schemes that fit the tags best, the commonest first."""
    tags = [spelling.outside]
    for sequence in sequences:
        tags += (*sequence, spelling.outside)
    # In every scheme, a tag follows from the spans that it and its two neighbours mark.
    agreement = dict.fromkeys(SCHEMES, 0)
    for window, count in Counter(zip(tags, tags[1:], tags[2:], strict=False)).items():
        spans = spelling.spans(window)
        for scheme in SCHEMES:
            agreement[scheme] += count * (spelling.tags(spans, 3, scheme)[1] == window[1])
    return [scheme for scheme in SCHEMES if agreement[scheme] == max(agreement.values())]


def roles(labels: Sequence[Any]) -> list[tuple[Any, bool, bool]]:
    """For each label, the type of its spans or None, and whether it opens and closes one.

    Plain labels make a span of each run. A mix of tags and other labels is an error.
    """
    tags = map(spelling_of(labels).read, labels)
    return [(kind, mark in OPENING, mark in CLOSING) for mark, kind in tags]


def ill_formed_pairs(labels: Sequence[Any], scheme: str) -> list[tuple[Any, Any]]:
    """The neighbours that a scheme never has. None is the start or the end of a sequence."""
    dependents, supports, leaders, followers = _GRAMMARS[scheme]
    spelling, tags = closest_spelling(labels), {None: Tag(OUTSIDE, None)}
    for label in labels:
        if not spelling.has(label, scheme):
            raise InputError(f"the label {label!r} is not a tag of the scheme {scheme}")
        tags[label] = spelling.read(label)
    return [
        (previous, label)
        for previous, (before, kind_before) in tags.items()
        for label, (mark, kind) in tags.items()
        if (mark in dependents and not (before in supports and kind == kind_before))
        or (before in leaders and not (mark in followers and kind == kind_before))
    ]


def runs_to_spans(labels: Iterable[str]) -> list[Span]:
    """For plain labels: a span for each run of equal labels other than O."""
    return Spelling(marked=False).spans(labels)
