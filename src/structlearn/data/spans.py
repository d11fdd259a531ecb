"""Spans as users give them, checked, and seen as a label for each token."""

import functools
import numbers
from collections.abc import Iterable, Mapping, Set
from typing import Any

import numpy as np

from structlearn._arrays import Longs
from structlearn.data.frames import is_frame, unwrapped
from structlearn.data.inputs import Inputs, Sequences, describe
from structlearn.data.labels import distinct_labels
from structlearn.data.nesting import sites_of
from structlearn.errors import InputError
from structlearn.schemes import OUTSIDE

_EXAMPLE = 'such as [[(0, 2, "PER"), (3, 4, "LOC")], []]'


class Triples(Sequences):
    """Each example's spans as a sequence, whose tokens are their labels."""

    def __init__(self, examples: Any, name: str) -> None:
        examples = unwrapped(examples)
        try:
            listed = isinstance(examples, Iterable) and not isinstance(
                examples, str | Mapping | Set
            )
            if listed and not is_frame(examples):
                examples = [list(spans) if isinstance(spans, Set) else spans for spans in examples]
            super().__init__(examples, name)
        except InputError:
            raise InputError(
                f"{name} must have a list of (start, stop, label) for each sequence, {_EXAMPLE}, "
                f"not {describe(examples)}"
            ) from None
        spans = self.tokens
        if not (set(map(type, spans)) <= {tuple, list} and set(map(len, spans)) <= {3}):
            self._check_each(spans)
        starts, stops, labels = zip(*spans, strict=True) if spans else ((), (), ())
        if not all(map(_is_position, set(map(type, starts + stops)))):
            self._check_each(spans)
        # What is clipped is out of range anyway, and might not fit 64 bits.
        self.ends = np.clip(np.array([starts, stops], object), -1, 2**53).astype(np.int64)
        self.spans, self.tokens = spans, list(labels)
        distinct_labels(self)

    def _check_each(self, spans: list[Any]) -> None:
        for row, span in enumerate(spans):
            is_triple = isinstance(span, tuple | list | np.ndarray) and np.shape(
                np.array(span, object)
            ) == (3,)
            if not (is_triple and _is_position(type(span[0])) and _is_position(type(span[1]))):
                raise InputError(
                    f"{self.locate(row)}: a span is (start, stop, label) with integer positions, "
                    f"not {describe(span)}. Give a list of spans for each sequence, {_EXAMPLE}; "
                    "structlearn.schemes.tags_to_spans makes them from tags."
                )

    def locate(self, row: int) -> str:
        return super().locate(row).replace(", token", f" of {self.name}, span")


def _is_position(kind: type) -> bool:
    return kind is not bool and issubclass(kind, numbers.Integral)


class Spans(Inputs):
    """The spans of all examples, in order, with positions counted over all the tokens."""

    def __init__(self, examples: Any, inputs: Inputs, name: str = "y") -> None:
        self.name, self.starts, self._given = name, inputs.starts, Triples(examples, name)
        given = self._given
        if len(given) != len(inputs):
            raise InputError(
                f"{inputs.name} has {len(inputs)} examples, but {name} has {len(given)}"
            )
        owners = np.repeat(np.arange(len(given)), np.diff(given.starts))
        (firsts, stops), n_tokens = given.ends, np.diff(self.starts)[owners]
        if len(rows := np.flatnonzero((firsts < 0) | (np.maximum(firsts, stops) > n_tokens))):
            row = rows[0]
            raise self._error(row, f"is out of range for a sequence of length {n_tokens[row]}")
        if len(rows := np.flatnonzero(stops <= firsts)):
            row = rows[0]
            problem = "empty" if stops[row] == firsts[row] else "reversed"
            raise self._error(row, f"is {problem}; stop is the position after the last token")
        firsts, stops = given.ends + self.starts[owners]
        order = self._checked_order(firsts, stops)
        labels = np.array(given.tokens, object)
        self._rows = rows = order[labels[order] != OUTSIDE]
        self.owners, self.labels = owners[rows], labels[rows]
        self.firsts: Longs = firsts[rows]
        self.stops: Longs = stops[rows]
        self.longest = int((self.stops - self.firsts).max(initial=1))

    def _checked_order(self, firsts: Longs, stops: Longs) -> Longs:
        order = firsts.argsort(kind="stable")
        if len(overlaps := np.flatnonzero(firsts[order][1:] < stops[order][:-1])):
            other, row = order[overlaps[0] : overlaps[0] + 2]
            nests = (firsts[row] - firsts[other]) * (stops[row] - stops[other]) <= 0
            is_same = (firsts[row], stops[row]) == (firsts[other], stops[other])
            advice = ". Spans within spans need `nested=True`." if nests and not is_same else ""
            raise self._error(row, f"overlaps {tuple(self._given.spans[other])!r}{advice}")
        return order

    def _error(self, row: int, problem: str) -> InputError:
        return InputError(f"{self._given.locate(row)}: {tuple(self._given.spans[row])!r} {problem}")

    def refuse_longer_than(self, max_length: int) -> None:
        if len(rows := self._rows[self.stops - self.firsts > max_length]):
            row = rows[0]
            raise self._error(
                row,
                f"is longer than max_length={max_length}. The longest has {self.longest} tokens; "
                "raise the maximum, or leave it to be learnt.",
            )

    def to_lists(self) -> list[list[tuple[int, int, Any]]]:
        lists: list[list[Any]] = [[] for _ in range(len(self))]
        for owner, row in zip(self.owners.tolist(), self._rows.tolist(), strict=True):
            lists[owner].append(tuple(self._given.spans[row]))
        return lists

    @functools.cached_property
    def covering(self) -> Longs:
        """For each token, the number of its span, or -1."""
        tokens = np.arange(self.starts[-1])
        latest = self.firsts.searchsorted(tokens, "right") - 1
        return np.where(tokens < np.append(self.stops, 0)[latest], latest, -1)

    @functools.cached_property
    def tokens(self) -> list[Any]:
        return np.append(self.labels, np.array(OUTSIDE, object))[self.covering].tolist()

    @property
    def opens(self) -> Any:
        """For each token, whether it is outside or the first of its span."""
        return (self.covering < 0) | (np.diff(self.covering, prepend=-1) != 0)


class NestedSpans(Spans):
    """Spans that may lie within others, outer ones first. Each has one of its ends' two sites."""

    def __init__(self, examples: Any, inputs: Inputs, name: str = "y") -> None:
        super().__init__(examples, inputs, name)
        self.starts = 2 * inputs.starts
        self.sites = sites_of(self.firsts, self.stops)

    def _checked_order(self, firsts: Longs, stops: Longs) -> Longs:
        order, around = np.lexsort((-stops, firsts)), [(-1, 2**62, -1)]
        for span in zip(firsts[order].tolist(), stops[order].tolist(), order.tolist(), strict=True):
            while around[-1][1] <= span[0]:
                around.pop()
            if span[1] > around[-1][1] or span[:2] == around[-1][:2]:
                fault = "crosses" if span[1] > around[-1][1] else "has the same ends as"
                other = tuple(self._given.spans[around[-1][2]])
                raise self._error(span[2], f"{fault} {other!r}, and spans may only nest")
            around.append(span)
        return order

    @functools.cached_property
    def covering(self) -> Longs:
        """For each site, the number of its span, or -1."""
        numbers = np.full(self.starts[-1], -1)
        numbers[self.sites] = np.arange(len(self.sites))
        return numbers


class Segmented(Sequences):
    """Sequences that carry their spans, from which an encoder learns lengths and texts."""

    def __init__(self, X: Any, y: Any, suffix: str = "", kind: type[Spans] = Spans) -> None:
        super().__init__(X, f"X{suffix}")
        self.spans = kind(y, self, f"y{suffix}")
