"""From a whole set of labels to its spelling: tags, plain labels, or a mix that is an error."""

import contextlib
import re
from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace
from functools import lru_cache
from typing import Any

from structlearn.errors import InputError
from structlearn.schemes.spelling import OUTSIDE, SCHEMES, UNTYPED, Spelling, Tag, marks_of

_DASHES = "-\u2010\u2011\u2012\u2013\u2014\u2015\u2212\ufe63\uff0d"
SEPARATORS = (*_DASHES, *"_:./")
OUTSIDES = (OUTSIDE, "o", "0")

_SURELY_A_TAG = re.compile(r"[BI]-[A-Z]+")
_LETTERS_OF_AN_ALPHABET = 10
_MOST_LABELS_SHOWN = 5


class MixedLabelsError(InputError):
    """Most labels are span tags of one spelling, and `odd` are the rest."""

    odd: Sequence[Any] = ()


def spelling_of(labels: Iterable[Any], related: Iterable[Any] = ()) -> Spelling:
    """The spelling of the labels, judged together with `related` ones, such as a model's."""
    distinct = frozenset(labels)
    if (wider := distinct.union(related)) != distinct:
        with contextlib.suppress(MixedLabelsError):
            return spelling_of(wider)
    spelling = closest_spelling(distinct)
    if odd := sorted((label for label in distinct if not spelling.has(label)), key=str):
        if _are_meant_as_tags(distinct):
            raise _mixed(odd, spelling)
    elif _are_conclusive(distinct, spelling):
        return spelling
    return Spelling(outside=_plain_outside(distinct), marked=False)


def closest_spelling(labels: Iterable[Any]) -> Spelling:
    """The spelling that fits most labels, for when the user has said that they are tags."""
    return _closest_spelling(frozenset(labels))


@lru_cache(maxsize=256)
def _closest_spelling(labels: frozenset[Any]) -> Spelling:
    def fit(spelling: Spelling) -> tuple[int, bool]:
        tags = list(filter(None, map(spelling.split, labels)))
        # On a tie, prefer a reading with a whole span: L-B and L-I have the type L. The types
        # B and I do not count, since B-B and B-I make a span when read from either end.
        return len(tags), _has_whole_span([tag for tag in tags if tag.kind not in ("B", "I")])

    return max(_candidates(labels), key=fit)


def _candidates(labels: Collection[Any]) -> list[Spelling]:
    """The spellings that these labels might have, the commonest first."""
    outside = next((label for label in OUTSIDES if label in labels), OUTSIDE)
    texts = [label for label in labels if isinstance(label, str)]
    used = {"-"}.union(*((text[1:2], text[-2:-1]) for text in texts))
    return [
        Spelling(separator, type_first, lower_case, outside)
        for lower_case in (False, True)
        for type_first in (False, True)
        for separator in SEPARATORS
        if separator in used
    ]


def _has_whole_span(tags: Collection[Tag]) -> bool:
    """Whether one type has a first and an inner mark, which chance seldom gives."""
    known = set(tags)
    return any(
        ("I", kind) in known or {("M", kind), ("E", kind)} <= known
        for mark, kind in known
        if mark == "B"
    )


def _are_conclusive(labels: Collection[Any], spelling: Spelling) -> bool:
    """Whether labels that all parse as tags are tags, and not sizes (S, M) or states (S_1)."""
    tags = [spelling.read(label) for label in labels if label != spelling.outside]
    marks, kinds = {tag.mark for tag in tags}, {tag.kind for tag in tags}
    has_outside = spelling.outside in labels
    if not tags:
        return has_outside and spelling.outside != "0"
    if _has_whole_span(tags):
        return True
    if kinds == {UNTYPED}:
        return not spelling.lower_case and _are_bare_tags(marks, has_outside)
    is_usual = replace(spelling, outside=OUTSIDE) == Spelling()
    are_named = not all(map(str.isdigit, kinds))
    if marks & {"B", "I"}:
        return has_outside or ((is_usual or are_named) and marks != {"B", "M"})
    is_compound = marks == {"E"} and not any(map(str.isupper, kinds))  # E-mail
    return (has_outside or is_usual) and are_named and _fit_one_scheme(marks) and not is_compound


def _are_bare_tags(marks: set[str], has_outside: bool) -> bool:
    """Whether single letters are tags. B with M, S or E may be classes, as in buy and sell."""
    if "M" in marks or not (marks & {"B", "I"} and _fit_one_scheme(marks)):
        return False
    return has_outside or marks in ({"B"}, {"I"}, {"I", "E"}, {"B", "E", "S"}, {"B", "L", "U"})


def _fit_one_scheme(marks: set[str]) -> bool:
    return any(marks.issubset(marks_of(scheme)) for scheme in SCHEMES)


def _are_meant_as_tags(labels: frozenset[Any]) -> bool:
    """True for tags with a stray label such as `MISC`, false for classes that include `B-cell`."""
    if any(core <= labels and len(labels) < 2 * len(core) for core in map(set, ("BIO", "BMES"))):
        return True
    typed = {
        label: tag
        for spelling in reversed(_candidates(labels))
        for label in labels
        if (tag := spelling.split(label)) and tag.kind not in (None, UNTYPED)
    }
    has_outside = not labels.isdisjoint(OUTSIDES)
    n_others = len(labels.difference(typed, OUTSIDES))
    if _has_whole_span(typed.values()):
        return has_outside or len(typed) >= n_others
    if not any(mark in "BI" and not kind.isdigit() for mark, kind in typed.values()):
        return False
    is_likelier = len(typed) + any(map(_SURELY_A_TAG.fullmatch, typed)) > n_others
    return is_likelier and (has_outside or not n_others)


def _plain_outside(labels: frozenset[Any]) -> str | None:
    """The plain label that means outside, if any: not O among letters, nor 0 among numbers."""
    texts = list(map(str, labels))
    if OUTSIDE in labels:
        n_letters = sum(len(text) == 1 and text.isalpha() for text in texts)
        return OUTSIDE if n_letters < _LETTERS_OF_AN_ALPHABET else None
    match [text for text in texts if len(text) < 2 or not text[0].isalpha()]:
        case ["o" | "0" as only] if only in labels and len(labels) > 1:
            return only
    return None


def _mixed(odd: list[Any], spelling: Spelling) -> MixedLabelsError:
    shown = ", ".join(map(_shown, odd[:_MOST_LABELS_SHOWN]))
    more = f" and {len(odd) - _MOST_LABELS_SHOWN:,} more" if odd[_MOST_LABELS_SHOWN:] else ""
    error = MixedLabelsError(
        f"the labels form no tag scheme, as they mix span tags such as {spelling.examples()} "
        f"with {shown}{more}. Correct the odd ones."
    )
    error.odd = odd
    return error


def _shown(label: Any) -> str:
    """Adds an escaped form if it is not ASCII, since a minus sign looks like a hyphen."""
    if not isinstance(label, str):
        return str(label)
    return repr(str(label)) if label.isascii() else f"{str(label)!r} ({str(label)!a})"
