"""Tables with named columns: numbers are dense features, and categories and words sparse ones."""

import contextlib
import functools
import itertools
import numbers
from collections.abc import Callable, Mapping, Sequence
from typing import Any, Self

import numpy as np

from structlearn._arrays import Floats, Ints, starts_of
from structlearn.data.cells import decimal_mark, require_unit, values_of
from structlearn.data.column_kinds import Kind
from structlearn.data.inputs import Inputs, describe
from structlearn.data.words import words_of
from structlearn.errors import InputError
from structlearn.features.base import Encoder
from structlearn.features.table_columns import (
    as_cells,
    columns_of,
    complaint,
    has_percentages,
    has_strings,
    kinds_of,
    listed,
)
from structlearn.features.values import VALID_VALUES, first_invalid, scale_counts
from structlearn.limits import MAX_VALUE
from structlearn.linear.rows import Rows, SparseRows

_LENGTH_BESIDE_OTHERS = 5.0
"""Under the default l2 of 0.5, that is the 0.02 which suits a text of length 1."""


class TableEncoder(Encoder):
    kind = "table"
    saved = ("numeric", "categorical", "texts", "text_length", "columns", "percentages")
    reads_tables = True

    def __init__(
        self,
        numeric: Sequence[str],
        categorical: Sequence[str],
        pairs: Sequence[Sequence[str]] = (),
        texts: Sequence[str] = (),
        text_length: float = 0.0,
        columns: Sequence[str] = (),
        marks: Sequence[Sequence[str]] = (),
        percentages: Sequence[str] = (),
    ) -> None:
        self.numeric, self.categorical = list(map(str, numeric)), list(map(str, categorical))
        self.texts, self.text_length = list(map(str, texts)), float(text_length)
        """A text gives 1 + log(count) for each word, scaled to this length. At 0, plain counts."""
        self.columns = list(map(str, columns)) or self._used
        """In the order of training, with those of ids, which give no features."""
        self.marks = {str(name): mark for name, mark in marks}
        """The decimal mark that a column of strings showed in training."""
        self.percentages = list(map(str, percentages))
        """The numeric columns that were written with %."""
        self.pairs = {(str(name), str(value)): at for at, (name, value) in enumerate(pairs)}
        """The sparse feature of each column's each category or word."""
        if len(self.pairs) != len(pairs) or {*self.sparse_sources()} - {*categorical, *texts}:
            raise ValueError("a category is listed twice, or has no column")
        if len({*self._used} & {*self.columns}) < len(self._used):
            raise ValueError("a column has two kinds, or no place")
        if {*self.marks.values()} - {".", ","} or not 0 <= self.text_length <= MAX_VALUE:
            raise ValueError("a decimal mark is unknown, or the length of texts is out of range")

    @classmethod
    def for_columns(
        cls, columns: Mapping[str, Any], inputs: Inputs | None = None
    ) -> "TableEncoder":
        """`inputs`, which the columns came from, locates a wrong cell."""
        names: dict[Kind, list[str]] = {kind: [] for kind in Kind}
        for name, kind in kinds_of(columns, inputs).items():
            names[kind].append(name)
        numeric, categorical = names[Kind.NUMBERS], names[Kind.CATEGORIES]
        percentages = [name for name in numeric if has_percentages(columns[name])]
        texts = names[Kind.TEXTS]
        return cls(numeric, categorical, texts=texts, columns=[*columns], percentages=percentages)

    @property
    def _used(self) -> list[str]:
        return self.numeric + self.categorical + self.texts

    @property
    def categories(self) -> dict[str, list[str]]:
        categories: dict[str, list[str]] = {name: [] for name in self.categorical}
        for name, value in self.pairs:
            categories.get(name, []).append(value)
        return categories

    @property
    def has_only_texts(self) -> bool:
        return self._used == self.texts

    def scale_texts(self) -> None:
        """For a penalised model. Beside other columns, a text is longer, since its many rare words
        need a lighter penalty than those columns do."""
        self.text_length = 1.0 if self.has_only_texts else _LENGTH_BESIDE_OTHERS

    def sparse_sources(self) -> list[str]:
        """The table's column that each sparse feature comes from."""
        return [name for name, _ in self.pairs]

    def merge(self, other: Self) -> None:
        for pair in other.pairs:
            self.pairs.setdefault(pair, len(self.pairs))
        self.marks = other.marks | self.marks

    def state(self) -> dict[str, Any]:
        return super().state() | {"pairs": list(self.pairs), "marks": list(self.marks.items())}

    def __setstate__(self, state: dict[str, Any]) -> None:
        """A pickle may lack what a file may lack."""
        vars(self).update(vars(TableEncoder(state["numeric"], state["categorical"])) | state)

    def widths(self) -> dict[str, int]:
        widths = {"sparse": len(self.pairs)} if self.categorical or self.texts else {}
        return widths | ({"dense": len(self.numeric)} if self.numeric else {})

    def names_at(self, half: str, columns: list[int]) -> list[str]:
        names = self.numeric if half == "dense" else list(map(":".join, self.pairs))
        return [names[at] for at in columns]

    def encode(self, inputs: Inputs, *, learn: bool = False) -> Rows:
        columns = columns_of(inputs, self.columns, None if learn else self._used)
        dense = entries = None
        if self.numeric:
            in_percent = set(self.percentages)
            dense = np.column_stack(
                [self._numbers(columns[n], n, inputs, learn, n in in_percent) for n in self.numeric]
            )
        if self.categorical:
            folded = functools.cache(self._folded_pairs)
            found = [
                self._categories(columns[n], n, inputs, learn, folded) for n in self.categorical
            ]
            starts = np.arange(inputs.starts[-1] + 1) * len(found)
            entries = SparseRows(
                starts, np.column_stack(found).ravel(), np.zeros(0), len(self.pairs)
            )
        if self.texts:
            parts = [self._words(columns[name], name, inputs, learn) for name in self.texts]
            parts += [] if entries is None else [entries.to_matrix()]
            for part in parts:
                part.resize(inputs.starts[-1], len(self.pairs))
            entries = SparseRows.from_matrix(sum(parts[1:], parts[0]))
        return Rows(inputs.starts, entries, dense)

    def _numbers(
        self, values: Any, name: str, inputs: Inputs, learn: bool, in_percent: bool
    ) -> Floats:
        column = None
        if not ((in_percent or self.marks.get(name) == ",") and has_strings(values)):
            with contextlib.suppress(TypeError, ValueError, OverflowError):
                column = np.asarray(values, np.float64)
        if column is None or column.ndim != 1:
            cells, complain = as_cells(values), complaint(values, name, inputs)
            mark = decimal_mark(dict.fromkeys(cells), complain) or self.marks.get(name)
            require_unit(cells, in_percent, complain)
            if learn and mark:
                self.marks.setdefault(name, mark)
            column = np.array(values_of(cells, mark, complain))
        if (row := first_invalid(column)) is not None:
            raise InputError(
                f"{inputs.locate(row)}, column {name!r}: the value is {column[row]}, and "
                f"{VALID_VALUES}"
            )
        return column

    def _folded_pairs(self) -> dict[tuple[str, str], int]:
        names = set(self.categorical)
        return {(n, _folded(seen)): at for (n, seen), at in self.pairs.items() if n in names}

    def _categories(
        self, values: Any, name: str, inputs: Inputs, learn: bool, folded: Callable[[], Any]
    ) -> Ints:
        values = listed(values)
        _require(values, str | numbers.Real | np.bool_, name, inputs, _NO_CATEGORY)
        spelt = dict.fromkeys(values, "")
        for value in spelt:
            if not isinstance(value, str | int) and not np.isfinite(value):
                raise _wrong_cell(values, values.index(value), name, inputs, _NO_CATEGORY)
            # 1, 1.0 and True are one category, since an array's type decides which a user gets.
            is_whole = not isinstance(value, str) and value == int(value)
            spelt[value] = str(int(value) if is_whole else value)
        features = self._features(list(spelt.values()), name, learn)
        if features.min(initial=0) < 0:
            alike = [folded().get((name, _folded(value)), -1) for value in spelt.values()]
            features = np.where(features < 0, alike, features)
        by_value = dict(zip(spelt, features.tolist(), strict=True))
        return np.fromiter(map(by_value.__getitem__, values), np.int32, len(values))

    def _words(self, values: Any, name: str, inputs: Inputs, learn: bool) -> Any:
        values = listed(values)
        _require(values, str, name, inputs, "is no text. A missing one can be ''.")
        words = words_of(values)
        features = self._features(list(itertools.chain.from_iterable(words)), name, learn)
        starts = starts_of(list(map(len, words)))
        counts = SparseRows(starts, features, np.zeros(0), len(self.pairs)).to_matrix()
        if self.text_length:
            scale_counts(counts, self.text_length)
        return counts

    def _features(self, values: list[str], name: str, learn: bool) -> Ints:
        pairs, distinct = self.pairs, dict.fromkeys(values, -1)
        for value in distinct:
            pair = name, value
            distinct[value] = pairs.setdefault(pair, len(pairs)) if learn else pairs.get(pair, -1)
        return np.fromiter(map(distinct.__getitem__, values), np.int32, len(values))


_NO_CATEGORY = (
    "is no category. Give a string or a number, not NaN, inf or None; a missing value can be a "
    "category such as '?'."
)


def _folded(category: str) -> str:
    """Single letters, as in codes and handwriting, often differ in case on purpose."""
    category = category.strip()
    if category.isdecimal():  # Spreadsheets and pandas turn 02134 into 2134.
        return category.lstrip("0") or "0"
    return category.casefold() if len(category) > 1 else category


def _require(values: list[Any], valid: Any, name: str, inputs: Inputs, problem: str) -> None:
    if not all(issubclass(kind, valid) for kind in set(map(type, values))):
        row = next(row for row, value in enumerate(values) if not isinstance(value, valid))
        raise _wrong_cell(values, row, name, inputs, problem)


def _wrong_cell(values: Any, row: int, name: str, inputs: Inputs, problem: str) -> InputError:
    return InputError(f"{inputs.locate(row)}, column {name!r}: {describe(values[row])} {problem}")
