"""Tables with named columns: numbers are dense features, and anything else is a category."""

import itertools
import numbers
import reprlib
import warnings
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from structlearn._kernels.arrays import Floats, Ints
from structlearn.errors import InputError
from structlearn.features.base import Encoder
from structlearn.features.inputs import Inputs, Items, describe
from structlearn.features.values import VALID_VALUES, first_invalid
from structlearn.linear.rows import Rows, SparseRows


class TableEncoder(Encoder):
    kind = "table"

    def __init__(
        self,
        numeric: Sequence[str],
        categorical: Sequence[str],
        pairs: Sequence[Sequence[str]] = (),
    ) -> None:
        self.numeric, self.categorical = list(map(str, numeric)), list(map(str, categorical))
        self.pairs = {(str(name), str(value)): at for at, (name, value) in enumerate(pairs)}
        """The sparse column of each categorical column's each value."""
        if len(self.pairs) != len(pairs) or dict(list(self.pairs)).keys() - {*self.categorical}:
            raise ValueError("a category is listed twice, or has no column")

    @classmethod
    def for_columns(cls, columns: Mapping[str, Any]) -> "TableEncoder":
        numeric = [name for name, values in columns.items() if _holds_numbers(values)]
        categorical = [name for name in columns if name not in numeric]
        for name in categorical:
            if doubt := _doubt(list(itertools.islice(columns[name], 1000))):
                warnings.warn(f"Column {name!r} is read as categories, but {doubt}.", stacklevel=2)
        return cls(numeric, categorical)

    @property
    def categories(self) -> dict[str, list[str]]:
        categories: dict[str, list[str]] = {name: [] for name in self.categorical}
        for name, value in self.pairs:
            categories[name].append(value)
        return categories

    @property
    def reads_tables(self) -> bool:
        return True

    def state(self) -> dict[str, Any]:
        return {"numeric": self.numeric, "categorical": self.categorical, "pairs": list(self.pairs)}

    def widths(self) -> dict[str, int]:
        widths = {"sparse": len(self.pairs), "dense": len(self.numeric)}
        return {half: width for half, width in widths.items() if width}

    def column_names(self, half: str) -> list[str]:
        return (
            self.numeric if half == "dense" else [f"{name}:{value}" for name, value in self.pairs]
        )

    def encode(self, inputs: Inputs, *, learn: bool = False) -> Rows:
        columns = self._columns(inputs)
        if learn and (new := columns.keys() - {*self.numeric, *self.categorical}):
            raise InputError(
                f"a table's columns stay fixed, and the model does not have {min(new)!r}"
            )
        dense = entries = None
        if self.numeric:
            dense = np.column_stack([_numbers(columns[name], name) for name in self.numeric])
        if self.categorical:
            found = [self._categories(columns[name], name, learn) for name in self.categorical]
            starts = inputs.starts * len(found)
            entries = SparseRows(
                starts, np.column_stack(found).ravel(), np.zeros(0), len(self.pairs)
            )
        return Rows(inputs.starts, entries, dense)

    def _columns(self, inputs: Inputs) -> Mapping[str, Any]:
        columns = inputs.examples if isinstance(inputs, Items) else None
        wanted = self.numeric + self.categorical
        if not isinstance(columns, Mapping):
            raise InputError(
                f"the model was trained on a table, with the columns {reprlib.repr(wanted)}"
            )
        if missing := [name for name in wanted if name not in columns]:
            raise InputError(f"{inputs.name} lacks the model's column {missing[0]!r}")
        return columns

    def _categories(self, values: Any, name: str, learn: bool) -> Ints:
        values = values.tolist() if hasattr(values, "tolist") else values
        kinds = {
            kind
            for kind in set(map(type, values))
            if not issubclass(kind, str | numbers.Real | np.bool_)
        }
        if kinds:
            raise _no_category(
                values, next(i for i, v in enumerate(values) if type(v) in kinds), name
            )
        distinct = dict.fromkeys(values, -1)
        for value in distinct:
            if not isinstance(value, str | int) and not np.isfinite(value):
                raise _no_category(values, values.index(value), name)
            # 1, 1.0 and True are one category, since an array's type decides which a user gets.
            pair = (
                name,
                value
                if isinstance(value, str)
                else str(int(value) if value == int(value) else value),
            )
            distinct[value] = (
                self.pairs.setdefault(pair, len(self.pairs)) if learn else self.pairs.get(pair, -1)
            )
        return np.fromiter(map(distinct.__getitem__, values), np.int32, len(values))


def _doubt(values: list[Any]) -> str | None:
    texts = [value for value in values if isinstance(value, str)]
    if texts and any(
        isinstance(value, float) and not value.is_integer() and value == value for value in values
    ):
        return f"it mixes numbers with strings such as {texts[0]!r}"
    if (
        len(texts) >= 10
        and len(set(texts)) == len(texts)
        and sum(text.count(" ") for text in texts) > 2 * len(texts)
    ):
        return "it looks like free text. To learn from its words, give X as a list of texts"
    return None


def _no_category(values: Any, row: int, name: str) -> InputError:
    return InputError(
        f"example {row}, column {name!r}: {describe(values[row])} is no category. Give a "
        "string or a "
        "number, not NaN, inf or None; a missing value can be a category such as '?'."
    )


def _holds_numbers(values: Any) -> bool:
    kind = getattr(getattr(values, "dtype", None), "kind", "O")
    if kind != "O" or str(getattr(values, "dtype", "")) == "category":
        return kind in "biuf"
    return all(issubclass(kind, numbers.Real | np.bool_ | None) for kind in set(map(type, values)))


def _numbers(values: Any, name: str) -> Floats:
    try:
        column = np.asarray(values, np.float64)
    except (TypeError, ValueError, OverflowError) as error:
        raise InputError(
            f"column {name!r} must hold numbers, as it did in training: {error}"
        ) from None
    if (row := first_invalid(column)) is not None:
        raise InputError(
            f"example {row}, column {name!r}: the value is {column[row]}, and {VALID_VALUES}"
        )
    return column
