"""Labels that are only partly known: None for any label, or a set of those that are possible."""

import numbers
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from structlearn._arrays import Floats, Ints, Longs, padded
from structlearn.data.codes import LABEL_MASK
from structlearn.data.inputs import Inputs, Items, Sequences, describe
from structlearn.data.labels import Label, distinct_labels, number_labels
from structlearn.data.trees import Sentences
from structlearn.errors import InputError

_CHOICES = (set, frozenset, type(None))


@dataclass(frozen=True)
class PartlyKnown:
    codes: Ints
    """For each site a row of `possible`: its label's number or, after those, its set's."""
    possible: NDArray[np.bool_]
    """[code, label]."""
    heads: Longs | None = None
    """In a tree, each word's given head from 0, with the word itself for the root, or else -1."""

    def masks(self, sublabels: int = 1) -> Floats:
        """`possible` in padded rows of 0 and minus infinity, after a row for -1 that bars all."""
        possible = np.repeat(self.possible, sublabels, axis=1)
        allowed = np.pad(possible, ((1, 0), (0, padded(possible.shape[1]) - possible.shape[1])))
        return np.where(allowed, 0.0, -np.inf).ravel()

    def candidates(self) -> NDArray[np.int32]:
        """[rank, site]: the labels that are named for each site, and then -1."""
        named = self.possible & self.informative[:, None]
        ranks = np.argsort(~named, axis=1, kind="stable")[:, : max(named.sum(axis=1).max(), 1)]
        table = np.where(np.take_along_axis(named, ranks, axis=1), ranks, -1)
        return np.ascontiguousarray(table[self.codes].T, np.int32)

    @property
    def informative(self) -> NDArray[np.bool_]:
        """For each code, whether it says anything. A single label always does."""
        return ~self.possible.all(axis=1) | (np.arange(len(self.possible)) < self.possible.shape[1])

    def accuracy(self, outputs: Ints, weights: Floats | None = None) -> float:
        """The share of the sites of which something is known that agree with it."""
        counted = self.informative[self.codes] * (1.0 if weights is None else weights)
        return float(counted @ self.possible[self.codes, outputs] / (counted.sum() or 1.0))


def is_partial(outputs: Inputs) -> bool:
    return not set(map(type, outputs.tokens)).isdisjoint(_CHOICES)


def named_labels(outputs: Inputs) -> list[Label]:
    """The distinct labels that stand alone or in a set."""
    return distinct_labels(_Members(outputs), allow_unknown=True)


def partly_known(outputs: Inputs, labels: Sequence[Label]) -> PartlyKnown:
    """A label beyond `labels` is possible for none of them."""
    named_labels(outputs)
    keys = [frozenset(y) if isinstance(y, set) else y for y in outputs.tokens]
    known = set(labels)
    others = [key for key in dict.fromkeys(keys) if key not in known]
    if len(labels) + len(others) > LABEL_MASK:
        raise InputError(
            f"{outputs.name} has {len(labels) + len(others):,} distinct labels and sets of "
            f"labels, and the limit is {LABEL_MASK:,}"
        )
    sets = [known if key is None else key if isinstance(key, frozenset) else () for key in others]
    rows = np.array([[label in members for label in labels] for members in sets], bool)
    possible = np.vstack((np.eye(len(labels), dtype=bool), rows.reshape(len(sets), len(labels))))
    return PartlyKnown(number_labels(keys, [*labels, *others]), possible)


def read_allowed(allowed: Any, inputs: Inputs, labels: Sequence[Label]) -> PartlyKnown:
    """For each example None, a list like y, or a dict from positions to labels or sets."""
    if isinstance(allowed, str | Mapping) or not np.iterable(allowed):
        raise InputError(f"allowed must have an entry for each example, not {describe(allowed)}")
    entries, lengths = list(allowed), np.diff(inputs.starts).tolist()
    if len(entries) != len(lengths):
        raise InputError(
            f"{inputs.name} has {len(lengths)} examples, but allowed has {len(entries)}"
        )
    lists = list(map(_as_list, entries, lengths, range(len(lengths))))
    if isinstance(inputs, Sentences):
        return _allowed_arcs(lists, labels)
    return _allowed_labels(lists, labels)


def _allowed_labels(lists: list[Any], labels: Sequence[Label]) -> PartlyKnown:
    limits = Sequences(lists, "y")
    limits.name = "allowed"
    try:
        named = named_labels(limits)
    except InputError as error:
        raise InputError(f"in allowed, {error}. Give a token None, a label or a set.") from None
    if unknown := set(named) - set(labels):
        raise InputError(f"allowed names labels that the model lacks: {sorted(unknown, key=repr)}")
    return partly_known(limits, labels)


def _allowed_arcs(lists: list[Any], labels: Sequence[Label]) -> PartlyKnown:
    pairs = [
        [_head_and_relations(entry, example, word, len(words)) for word, entry in enumerate(words)]
        for example, words in enumerate(lists)
    ]
    by_word = _allowed_labels([[relations for _, relations in words] for words in pairs], labels)
    heads = np.array([head for words in pairs for head, _ in words], np.int64)
    return PartlyKnown(by_word.codes, by_word.possible, heads)


def _head_and_relations(entry: Any, example: int, word: int, length: int) -> tuple[int, Any]:
    """The head is as in `PartlyKnown.heads`."""
    if not (isinstance(entry, tuple | list) and len(entry) == 2):
        return -1, entry
    head, relations = entry
    if head is None:
        return -1, relations
    if not isinstance(head, numbers.Integral) or not 0 <= int(head) <= length or head == word + 1:
        raise InputError(
            f"in allowed, example {example}, token {word}: the head must be None, 0 for the root, "
            f"or another word's number from 1 to {length}, not {describe(head)}"
        )
    return int(head) - 1 if head else word, relations


def _as_list(entry: Any, length: int, example: int) -> Any:
    if entry is None or isinstance(entry, Mapping):
        if beyond := (entry or {}).keys() - range(length):
            position = next(iter(beyond))
            raise InputError(f"allowed[{example}] names token {position!r}, of {length} tokens")
        return list(map((entry or {}).get, range(length)))
    if (
        isinstance(entry, str | set | frozenset)
        or not hasattr(entry, "__len__")
        or len(entry) != length
    ):
        raise InputError(
            f"allowed[{example}] must be None, a dict, or a list with an entry for each of its "
            f"{length} tokens, not {describe(entry)}"
        )
    return entry


class _Members(Items):
    """The labels of some outputs, with each set replaced by its members."""

    def __init__(self, outputs: Inputs) -> None:
        self.outputs = outputs
        sets = [y if isinstance(y, set | frozenset) else (y,) for y in outputs.tokens]
        self.ends = np.cumsum(list(map(len, sets)))
        if not all(sets):
            where = outputs.locate(list(map(len, sets)).index(0))
            raise InputError(f"{where}: the set of labels is empty; None means any")
        super().__init__([label for members in sets for label in members], outputs.name)

    def locate(self, row: int) -> str:
        return self.outputs.locate(int(np.searchsorted(self.ends, row, side="right")))
