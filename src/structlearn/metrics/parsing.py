"""Attachment scores, as the scorer of the CoNLL 2018 shared task defines them on gold words."""

import reprlib
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from numbers import Integral
from typing import Any

from structlearn.errors import InputError
from structlearn.metrics._inputs import (
    Label,
    as_list,
    check_label_types,
    is_ordered_collection,
    plain_label,
    sequence_weights,
)
from structlearn.metrics.counts import Counts, ratio

Trees = Iterable[Iterable[tuple[int, Label]]]
_EXPECTED = (
    "a list of trees, each a list of (head, relation), such as [[(2, 'nsubj'), (0, 'root')]]"
)


@dataclass(frozen=True)
class AttachmentScores:
    uas: float
    """The share of words with the right head. Punctuation counts."""
    las: float
    """The share with the right head and relation, where all after a colon is ignored."""
    by_relation: dict[Label, Counts]
    """A word is correct if it has the right head and relation. These counts are not weighted."""
    n_words: int
    n_sentences: int


def attachment_scores(
    y_true: Trees, y_pred: Trees, sample_weight: Iterable[float] | None = None
) -> AttachmentScores:
    """UAS and LAS, as fractions. `sample_weight` has one weight for each sentence."""
    gold, predicted = _trees(y_true, "y_true"), _trees(y_pred, "y_pred")
    if len(gold) != len(predicted):
        raise InputError(f"y_true has {len(gold)} trees but y_pred has {len(predicted)}.")
    check_label_types(*([[pair[1] for pair in tree] for tree in y] for y in (gold, predicted)))
    right, found, expected = Counter[Label](), Counter[Label](), Counter[Label]()
    heads = arcs = words = 0.0
    for position, weight in enumerate(sequence_weights(sample_weight, len(gold))):
        wanted, given = (
            [(head, _universal(relation)) for head, relation in y[position]]
            for y in (gold, predicted)
        )
        if len(wanted) != len(given):
            raise InputError(
                f"Example {position} has {len(wanted)} words in y_true but {len(given)} in y_pred."
            )
        pairs = list(zip(wanted, given, strict=True))
        matches = [arc[1] for arc, guess in pairs if arc == guess]
        right.update(matches)
        expected.update(relation for _, relation in wanted)
        found.update(relation for _, relation in given)
        heads += weight * sum(arc[0] == guess[0] for arc, guess in pairs)
        arcs, words = arcs + weight * len(matches), words + weight * len(wanted)
    by_relation = {
        name: Counts(right[name], found[name], expected[name])
        for name in sorted(expected | found, key=str)
    }
    return AttachmentScores(
        ratio(heads, words), ratio(arcs, words), by_relation, expected.total(), len(gold)
    )


def _universal(relation: Any) -> Label:
    return relation.partition(":")[0] if isinstance(relation, str) else plain_label(relation)


def _trees(trees: Any, name: str) -> list[list[Any]]:
    if not is_ordered_collection(trees):
        raise InputError(f"{name} must be {_EXPECTED}, not {reprlib.repr(trees)}.")
    lists = []
    for position, tree in enumerate(trees):
        lists.append(as_list(tree) if is_ordered_collection(tree) else [None])
        if not all(map(_is_pair, lists[-1])):
            raise InputError(
                f"{name} must be {_EXPECTED}, but example {position} is {reprlib.repr(tree)}."
            )
    return lists


def _is_pair(pair: Any) -> bool:
    return isinstance(pair, tuple | list) and len(pair) == 2 and isinstance(pair[0], int | Integral)
