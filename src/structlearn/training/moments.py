"""The mean and spread of each column of features, in a form that adds up over batches."""

import dataclasses
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from structlearn._arrays import Floats
from structlearn.features.base import Encoder
from structlearn.linear.rows import Rows, SparseRows
from structlearn.model import table_name
from structlearn.structures.base import LABELS

Mask = NDArray[np.bool_]
_WEIGHT, _NON_ZERO, _MEAN, _SQUARES, _LOW, _HIGH = range(6)
_LARGEST_COUNT = 2.0
"""Sparse values up to about this size are counts or weights of words, and have no other unit."""
_NEARLY_ALL, _MOST_IN_A_TABLE = 0.9, 200
"""A column measures something if nearly all rows have a value, or if it is one of a few dense
ones. Others are like the words of a text, whose sizes are in proportion, and must stay so."""
_SHORT = 0.5
"""The length of a row below which all its columns are in a small unit."""
_ROUNDING = 1e-14
"""Values that differ by a smaller share of their size are one constant, worked out in two ways."""
_ROWS_AT_ONCE = 2048


@dataclass(frozen=True)
class Moments:
    """Of the values that each column has. A sparse one has none in some rows."""

    is_dense: bool
    total: float
    """The weight of all the rows."""
    table: NDArray[np.float64]
    """[statistic, column]: the weight of the values and of those that are not 0, their mean, their
    squared distances from it, the lowest and the highest."""
    lengths: float = 0.0
    """The weighted sum of the squared lengths of sparse rows, or of dense columns left out."""

    @classmethod
    def of_dense(cls, matrix: NDArray[np.float64], weights: Floats) -> "Moments":
        table, total = _blank(matrix.shape[1]), weights.sum()
        if total:
            table[_WEIGHT], table[_MEAN] = total, np.einsum("i,ij->j", weights, matrix) / total
        for at in range(0, len(matrix), _ROWS_AT_ONCE):  # A block stays in the cache.
            some, block = weights[at : at + _ROWS_AT_ONCE], matrix[at : at + _ROWS_AT_ONCE]
            block, some = (block, some) if some.all() else (block[some > 0], some[some > 0])
            table[_LOW] = np.minimum(table[_LOW], block.min(axis=0, initial=np.inf))
            table[_HIGH] = np.maximum(table[_HIGH], block.max(axis=0, initial=-np.inf))
            table[_NON_ZERO] += np.einsum("i,ij->j", some, block != 0)
            table[_SQUARES] += np.einsum("i,ij->j", some, (block - table[_MEAN]) ** 2)
        return cls(True, float(total), table)

    @classmethod
    def of_sparse(
        cls, rows: SparseRows, weights: Floats, earlier: "Moments | None" = None
    ) -> "Moments":
        """Columns that are only ever 1, as most are, count as having no values."""
        valued = np.zeros(rows.n_columns, bool)
        valued[rows.columns[: len(rows.values)][rows.values != 1]] = True
        if earlier is not None:
            valued[np.flatnonzero(earlier.table[_WEIGHT])] = True
        total, lengths = float(weights.sum()), float((weights * rows.squared_norms()).sum())
        if not valued.any():  # However few a row has, ones are in no small unit.
            return cls(False, total, _blank(0), max(lengths, total))
        table, by_entry = _blank(rows.n_columns), np.repeat(weights, np.diff(rows.starts))
        chosen = valued[rows.columns] & (by_entry > 0)
        columns, by_entry = rows.columns[chosen], by_entry[chosen]
        values = rows.values[chosen] if len(rows.values) else np.ones(len(columns))
        table[_WEIGHT] = table[_NON_ZERO] = np.bincount(columns, by_entry, rows.n_columns)
        table[_MEAN] = np.bincount(columns, by_entry * values, rows.n_columns)
        table[_MEAN] = _ratio(table[_MEAN], table[_WEIGHT])
        distances = values - table[_MEAN][columns]
        table[_SQUARES] = np.bincount(columns, by_entry * distances**2, rows.n_columns)
        np.minimum.at(table[_LOW], columns, values)
        np.maximum.at(table[_HIGH], columns, values)
        return cls(False, total, table, lengths)

    def __add__(self, other: "Moments") -> "Moments":
        width = max(self.table.shape[1], other.table.shape[1])
        first, second = self.widened(width).table, other.widened(width).table
        weight, step = first[_WEIGHT] + second[_WEIGHT], second[_MEAN] - first[_MEAN]
        share = _ratio(second[_WEIGHT], weight)
        table = (
            weight,
            first[_NON_ZERO] + second[_NON_ZERO],
            first[_MEAN] + share * step,
            first[_SQUARES] + second[_SQUARES] + first[_WEIGHT] * share * step**2,
            np.minimum(first[_LOW], second[_LOW]),
            np.maximum(first[_HIGH], second[_HIGH]),
        )
        total, lengths = self.total + other.total, self.lengths + other.lengths
        return Moments(self.is_dense, total, np.array(table), lengths)

    def leaving(self, columns: Sequence[int]) -> "Moments":
        """As if those had no values, so that nothing moves or scales them.

        A vector's last principal components are small on purpose, and may be rounding alone.
        """
        table = self.table.copy()
        table[:, list(columns)] = _blank(1)
        return dataclasses.replace(self, table=table, lengths=self.total * bool(columns))

    def widened(self, width: int) -> "Moments":
        table = np.hstack((self.table, _blank(width - self.table.shape[1])))
        return dataclasses.replace(self, table=table)

    @property
    def centres(self) -> Floats:
        """The mean of a column that every row has, and 0 for another."""
        return np.where(self.is_everywhere, self.table[_MEAN], 0.0)

    def is_off_centre(self, deviations: float) -> bool:
        """Whether any column but an indicator has its mean further than that from 0."""
        is_far = self.centres**2 > deviations**2 * self._variances
        is_indicator = self._has_two_values & np.isin(self.table[_LOW:], (0, 1)).all(axis=0)
        return bool((is_far & ~is_indicator).any())

    def are_narrower(self, width: float) -> Mask:
        """For each column, whether it varies, but by less than that."""
        widths = self.table[_HIGH] - self.table[_LOW]
        return self.are_measures & self._varies & (widths < width)

    def sizes(self, *, centred: bool) -> Floats:
        """The typical size of each column's values, or of their distances from `centres`.

        A column of two values has the whole step between them, or a rare one would be huge.
        """
        low, high = np.where(self.table[_WEIGHT] > 0, self.table[_LOW:], 0.0)
        plain = np.sqrt(self._variances + self.table[_MEAN] ** 2)
        sizes = np.where(self._has_two_values, np.maximum(high, -low), plain)
        if centred:
            spreads = np.where(self._has_two_values, high - low, np.sqrt(self._variances))
            sizes = np.where(self.is_everywhere & self._varies, spreads, sizes)
        where_used = plain * np.sqrt(_ratio(self.table[_WEIGHT], self.table[_NON_ZERO]))
        sizes = np.where(self.are_measures, sizes, np.maximum(where_used / _LARGEST_COUNT, 1))
        return np.where(sizes > 1e-100, sizes, 1.0)

    def common_unit(self, *, centred: bool) -> float:
        """The length of a typical row if that is short, and otherwise 1."""
        square = self.lengths / (self.total or 1)
        if self.is_dense:
            square += (self._variances + (0 if centred else self.table[_MEAN] ** 2)).sum()
        return math.sqrt(square) if 1e-200 < square < _SHORT**2 else 1.0

    @property
    def are_measures(self) -> Mask:
        is_common = self.table[_NON_ZERO] > _NEARLY_ALL * self.total
        if self.is_dense:
            counted = self.is_everywhere
            return is_common | (counted & (counted.sum() <= _MOST_IN_A_TABLE))
        return is_common & self._varies

    @property
    def is_everywhere(self) -> Mask:
        if self.is_dense:  # Even one that joined a stream late is in all the rows from then on.
            return self.table[_WEIGHT] > 0
        return (self.table[_WEIGHT] > self.total * (1 - 1e-9)) & self._varies

    @property
    def _varies(self) -> Mask:
        return self.table[_HIGH] - self.table[_LOW] > _ROUNDING * np.abs(self.table[_MEAN])

    @property
    def _variances(self) -> Floats:
        return _ratio(self.table[_SQUARES], self.table[_WEIGHT]) * self._varies

    @property
    def _has_two_values(self) -> Mask:
        """Only they have the largest variance that a mean and a range allow."""
        low, high = np.where(self.table[_WEIGHT] > 0, self.table[_LOW:], 0.0)
        largest = (high - self.table[_MEAN]) * (self.table[_MEAN] - low)
        return (self._variances >= largest * (1 - 1e-6)) | ~self._varies

    def to_note(self, encoder: Encoder) -> dict[str, Any]:
        """Plain values for the columns that have a unit. Saving may renumber sparse ones."""
        is_common = self.is_everywhere | (self.table[_WEIGHT] > _NEARLY_ALL * self.total)
        has_unit = is_common | (self.sizes(centred=False) > 1)
        columns = np.flatnonzero(has_unit).tolist()
        names = None if self.is_dense else encoder.names_at("sparse", columns) if columns else []
        note = {"columns": columns, "names": names, "table": self.table[:, columns].tolist()}
        return note | {"total": self.total, "lengths": self.lengths}

    @classmethod
    def from_note(cls, note: dict[str, Any], encoder: Encoder) -> "Moments":
        columns, names = np.array(note["columns"], int), note["names"]
        values = np.array(note["table"], float).reshape(_HIGH + 1, -1)
        if names and not _has_names(encoder, note["columns"], names):
            numbers = {name: at for at, name in enumerate(encoder.column_names("sparse"))}
            columns = np.array([numbers.get(name, -1) for name in names])
        table = _blank(columns.max(initial=-1) + 1)
        table[:, columns[columns >= 0]] = values[:, columns >= 0]
        return cls(names is None, float(note["total"]), table, float(note["lengths"]))


class FeatureMoments(dict[str, Moments]):
    """The moments of all the features, by the name of their table of weights."""

    @classmethod
    def of(
        cls, rows: Rows, sample_weight: Floats, earlier: "FeatureMoments | None" = None
    ) -> "FeatureMoments":
        columns = cls()
        for group, grouped in ({LABELS: rows} | rows.others).items():
            if grouped.dense is not None or grouped.sparse is not None:
                weights = np.repeat(sample_weight, grouped.lengths)
            if grouped.dense is not None and not grouped.is_standard:
                dense = Moments.of_dense(grouped.dense, weights)
                columns[table_name(group, "dense")] = dense.leaving(grouped.standard_columns)
            if grouped.sparse is not None:
                name = table_name(group, "sparse")
                columns[name] = Moments.of_sparse(
                    grouped.sparse, weights, earlier.get(name) if earlier else None
                )
        return columns

    def __add__(self, other: "FeatureMoments") -> "FeatureMoments":
        shared = {name: each + other[name] for name, each in self.items() if name in other}
        return FeatureMoments(self | other | shared)

    @classmethod
    def from_notes(cls, notes: Mapping[str, Any], encoder: Encoder) -> "FeatureMoments":
        return cls({name: Moments.from_note(note, encoder) for name, note in notes.items()})

    def to_notes(self, encoder: Encoder) -> dict[str, Any]:
        return {name: each.to_note(encoder) for name, each in self.items()}

    def kinds(self) -> list[list[int]]:
        """Which columns are treated how. While that stays, their units change only slowly."""
        masks = (mask for each in self.values() for mask in (each.are_measures, each.is_everywhere))
        return [np.flatnonzero(mask).tolist() for mask in masks]


def _has_names(encoder: Encoder, columns: list[int], names: list[str]) -> bool:
    fits = max(columns) < encoder.widths()["sparse"]
    return fits and encoder.names_at("sparse", columns) == names


def _blank(width: int) -> NDArray[np.float64]:
    return np.repeat([[0], [0], [0], [0], [np.inf], [-np.inf]], width, axis=1)


def _ratio(amounts: Floats, weights: Floats) -> Floats:
    return amounts / np.where(weights > 0, weights, 1.0)
