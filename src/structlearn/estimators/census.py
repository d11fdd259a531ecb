"""What the parts of a corpus say about the model that it needs, in sums no larger than that."""

import dataclasses
from dataclasses import dataclass
from typing import Any

import numpy as np

from structlearn._arrays import Floats, Longs
from structlearn.data.labels import Label, sort_labels
from structlearn.features.base import Encoder
from structlearn.linear.patterns import choose_pairs
from structlearn.linear.rows import Rows, SparseRows
from structlearn.structures.base import LABELS
from structlearn.training.moments import FeatureMoments


@dataclass(frozen=True)
class Survey:
    """From the first reading."""

    encoder: Encoder
    labels: list[Label]
    partial: bool
    n_sites: int
    weight: float
    tally: Any
    """The estimator's own sums, on which its structure depends."""

    def __add__(self, other: "Survey") -> "Survey":
        # In place, to spare a copy of the vocabulary. If Dask repeats it, nothing changes.
        self.encoder.merge(other.encoder)
        return Survey(
            self.encoder,
            sort_labels(list({*self.labels, *other.labels})),
            self.partial or other.partial,
            self.n_sites + other.n_sites,
            self.weight + other.weight,
            self.tally + other.tally,
        )


@dataclass(frozen=True)
class Usage:
    """Of the sparse features of one group of parts."""

    n_rows: int
    counts: Longs
    pairs: Any
    """[attribute, column], stored where they were seen together."""

    @classmethod
    def of(cls, rows: SparseRows, seen: Any, width: int) -> "Usage":
        pairs = choose_pairs(rows, seen, np.arange(width), all_pairs=False, min_count=1)
        return cls(len(rows.starts) - 1, rows.counts, pairs)

    def __add__(self, other: "Usage") -> "Usage":
        return Usage(
            self.n_rows + other.n_rows, self.counts + other.counts, self.pairs + other.pairs
        )

    def as_rows(self, rows: Rows) -> Rows:
        """Like `rows`, but with a sparse row for each pair, and the whole corpus's counts."""
        lengths = np.diff(self.pairs.indptr)
        attributes = np.repeat(np.arange(len(lengths), dtype=np.int32), lengths)
        entries = SparseRows(np.arange(len(attributes) + 1), attributes, np.zeros(0), len(lengths))
        vars(entries)["counts"] = self.counts
        return dataclasses.replace(rows, example_starts=np.array([0, self.n_rows]), sparse=entries)


@dataclass(frozen=True)
class Census:
    """From the second reading, when features and labels have their numbers."""

    usage: dict[str, Usage]
    n_sites: int
    label_totals: Floats
    columns: FeatureMoments

    def __add__(self, other: "Census") -> "Census":
        return Census(
            {group: own + other.usage[group] for group, own in self.usage.items()},
            self.n_sites + other.n_sites,
            self.label_totals + other.label_totals,
            self.columns + other.columns,
        )

    def in_brief(self, rows: Rows) -> tuple[dict[str, Rows], dict[str, Any]]:
        """Each group's rows and seen columns, which give the model that the whole corpus would.

        `rows` are those of any part.
        """
        groups = {LABELS: rows} | rows.others
        groups |= {group: own.as_rows(groups[group]) for group, own in self.usage.items()}
        seen = {group: own.pairs.indices.astype(np.int32) for group, own in self.usage.items()}
        return groups, seen
