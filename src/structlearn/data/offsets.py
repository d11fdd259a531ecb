"""Spans of characters as users give them. They may nest, cross or repeat."""

from typing import Any

import numpy as np

from structlearn._arrays import Longs, split
from structlearn.data.inputs import Inputs
from structlearn.data.spans import Triples
from structlearn.errors import InputError
from structlearn.schemes import OUTSIDE


class Offsets(Inputs):
    """Each text's distinct spans in order, outer ones first. The tokens are their labels."""

    def __init__(self, examples: Any, texts: list[str], name: str = "y") -> None:
        given = Triples(examples, name)
        if len(given) != len(texts):
            raise InputError(f"there are {len(texts):,} texts, but {name} has {len(given):,} lists")
        owners = np.repeat(np.arange(len(texts)), np.diff(given.starts))
        (firsts, stops), lengths = given.ends, np.array(list(map(len, texts)), np.int64)[owners]
        is_named = [isinstance(label, str) and label not in ("", OUTSIDE) for label in given.tokens]
        for faults, problem in (
            ((firsts < 0) | (stops > lengths), "is out of range: positions count characters"),
            (
                stops <= firsts,
                "is empty or reversed: stop is the position after the last character",
            ),
            (np.logical_not(is_named), f'needs a string as its label, other than "{OUTSIDE}"'),
        ):
            for row in np.flatnonzero(faults)[:1].tolist():
                raise InputError(f"{given.locate(row)}: {tuple(given.spans[row])!r} {problem}")
        rows = zip(
            owners.tolist(), firsts.tolist(), (-stops).tolist(), map(str, given.tokens), strict=True
        )
        distinct = sorted(set(rows))
        table = np.array([row[:3] for row in distinct], np.int64).reshape(-1, 3)
        self.name, self.tokens = name, [row[3] for row in distinct]
        self.owners: Longs = table[:, 0]
        self.firsts: Longs = table[:, 1]
        self.stops: Longs = -table[:, 2]
        self.starts = self.owners.searchsorted(np.arange(len(texts) + 1))

    def to_lists(self) -> list[list[tuple[int, int, str]]]:
        spans = zip(self.firsts.tolist(), self.stops.tolist(), self.tokens, strict=True)
        return split(list(spans), self.starts)

    def locate(self, row: int) -> str:
        span = int(self.firsts[row]), int(self.stops[row]), self.tokens[row]
        return f"{span!r} in example {self.owners[row]}"
