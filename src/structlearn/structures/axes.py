"""Groups of parts, and what their rows and columns stand for.

Explanations name a part, and training carries its weight to a new model, by these axes alone.
"""

import functools
from collections import defaultdict
from collections.abc import Sequence
from typing import Any, NamedTuple, Self

import numpy as np

from structlearn._arrays import Floats, Ints, Longs, padded


class PartName(NamedTuple):
    feature: Any
    """Stands in for a feature where a weight scores the part directly, as "(start)" does."""
    labels: tuple[Any, ...]


class Axis:
    """The rows or the columns of a group. A plain `Axis` points to no site and no label."""

    def describe(self, index: int, name: PartName, labels: Sequence[Any]) -> PartName:
        """Add what this entry says about a part to its name so far."""
        return name

    def sites(self, index: int, edges: Ints | None) -> tuple[int, ...]:
        """The sites that a row is about, in an example with these edges."""
        return ()

    def allowed_codes(self, codes: Ints, heads: Longs | None, starts: Longs) -> tuple[Ints, Longs]:
        """From `PartlyKnown`, a code for each row of the last group, and where examples start."""
        return codes, starts


class Sites(Axis):
    """A row for each window of `length` neighbouring sites."""

    def __init__(self, length: int = 1) -> None:
        self.length = length

    def sites(self, index: int, edges: Ints | None) -> tuple[int, ...]:
        return tuple(range(index, index + self.length))


class Fixed(Axis):
    """The same entries in every example. Columns always are, and so are a tied group's rows."""

    def __init__(self, size: int) -> None:
        self.size = size

    def places(self) -> Longs:
        """The indices that are not padding."""
        return np.arange(self.size)

    def places_in(self, later: Self, new_numbers: Ints) -> Longs:
        """Where each of `places` is in a later model, given the new number of each label."""
        return self.places()

    def divisors(self) -> Floats:
        """What each entry's counts are divided by, from the user's units to the model's."""
        return np.ones(self.size)


class Named(Fixed):
    def __init__(self, *names: str) -> None:
        super().__init__(len(names))
        self._names = names

    def describe(self, index: int, name: PartName, labels: Sequence[Any]) -> PartName:
        return name._replace(feature=self._names[index])


class Labels(Fixed):
    """An entry for each run of labels' numbers, such as (2,) or (0, 2). Lengths may differ.

    `places` gives each run's index, if there are gaps or if runs share one. A run may be listed
    several times, as when a label has several states.
    """

    def __init__(self, runs: Any, places: Longs | None = None) -> None:
        super().__init__(len(runs) if places is None else int(places.max()) + 1)
        self._runs, self._places = runs, np.arange(self.size) if places is None else places

    @classmethod
    def every(cls, n_labels: int, length: int = 1, places: Longs | None = None) -> Self:
        """All runs of that length, in lexical order."""
        return cls(np.indices((n_labels,) * length).reshape(length, -1).T, places)

    def places(self) -> Longs:
        return self._places

    def places_in(self, later: Self, new_numbers: Ints) -> Longs:
        places = defaultdict(list)
        for run, place in zip(later._runs, later._places, strict=True):
            places[tuple(run)].append(place)
        return np.array([places[tuple(new_numbers[list(run)])].pop(0) for run in self._runs])

    def describe(self, index: int, name: PartName, labels: Sequence[Any]) -> PartName:
        return name._replace(labels=(*(labels[n] for n in self._run_at[index]), *name.labels))

    @functools.cached_property
    def _run_at(self) -> dict[int, Any]:
        """Runs that share a place are named after the first."""
        return dict(zip(self._places[::-1].tolist(), self._runs[::-1], strict=True))


class Group:
    """Parts of one kind, such as transitions: in theta, a matrix with padded rows."""

    def __init__(self, rows: Axis, columns: Fixed, bars: Floats | None = None) -> None:
        self.rows, self.columns, self.width = rows, columns, columns.size
        self.bars = bars
        """Minus infinity for the parts that constraints bar, and 0 elsewhere. It repeats."""
        self.tied_rows = rows.size if isinstance(rows, Fixed) else None
        """The number of rows if all examples have the same and share their weights directly."""
        self.blank = np.full(padded(self.width), -np.inf)
        """A row before any weight is added: 0 for a part, minus infinity for padding."""
        self.blank[columns.places()] = 0.0

    def name(self, row: int, column: int, labels: Sequence[Any]) -> PartName:
        """The row matters only in a tied group."""
        name = PartName("(intercept)" if self.tied_rows is None else "(transition)", ())
        return self.rows.describe(row, self.columns.describe(column, name, labels), labels)


class View(Group):
    """The parts of the group `of` again, in other rows, for features that have such rows."""

    def __init__(self, of: str, rows: Axis, columns: Fixed) -> None:
        super().__init__(rows, columns)
        self.of = of
