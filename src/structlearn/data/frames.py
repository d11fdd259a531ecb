"""Data frames with a row for each token, node or edge. Their columns go by name."""

import reprlib
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from structlearn.errors import InputError


class Frame:
    """The cells of a data frame as a sequence of rows, with the names of its columns."""

    def __init__(self, frame: Any, where: str) -> None:
        self.names = column_names(frame)
        if len(set(self.names)) < len(self.names):
            raise InputError(f"{where} has two columns of the same name")
        types = list(getattr(frame, "dtypes", ()))
        self.categorical = {
            name for name, kind in zip(self.names, types, strict=False) if is_categorical(kind)
        }
        numeric = types and all(getattr(kind, "kind", "O") in "biuf" for kind in types)
        self.cells: NDArray[Any] = np.asarray(frame)
        if numeric and self.cells.dtype == object:  # Truth values beside numbers, or nullable ones.
            self.cells = frame.to_numpy(np.float64, na_value=np.nan)

    @property
    def holds_only_numbers(self) -> bool:
        return self.cells.dtype.kind in "biuf" and not self.categorical

    def as_dicts(self) -> list[dict[str, Any]]:
        return [dict(zip(self.names, row, strict=True)) for row in self]

    def __len__(self) -> int:
        return len(self.cells)

    def __getitem__(self, rows: Any) -> Any:
        return self.cells[rows].tolist()

    def __iter__(self) -> Iterator[Any]:
        return iter(self.cells.tolist())

    def __array__(self, dtype: Any = None, copy: Any = None) -> NDArray[Any]:
        return np.asarray(self.cells, dtype)


def is_categorical(dtype: Any) -> bool:
    return not isinstance(dtype, np.dtype) and str(dtype) == "category"


def column_names(table: Any) -> list[str]:
    """Empty for anything but a data frame."""
    return (
        table.names if isinstance(table, Frame) else list(map(str, getattr(table, "columns", ())))
    )


def in_order(table: Any, names: Sequence[str], where: str, *, exact: bool = False) -> Any:
    """A frame's columns of those names, as an array. Anything else is given back as it is."""
    if not isinstance(table, Frame):
        return table
    return table.cells[:, column_order(table.names, names, where, exact=exact)]


def column_order(
    found: Sequence[str], wanted: Sequence[str], where: str, *, exact: bool = False
) -> list[int] | slice:
    """The index that picks the wanted columns. Where either side has no names, it picks all.

    With `exact`, as in training, there may be no other columns.
    """
    if not (found and wanted) or found == wanted:
        return slice(None)
    require_columns(found, wanted, where, exact=exact)
    places = {name: place for place, name in enumerate(found)}
    return list(map(places.__getitem__, wanted))


def require_columns(
    found: Iterable[str], wanted: Sequence[str], where: str, *, exact: bool = False
) -> None:
    present = set(found)
    if missing := [name for name in wanted if name not in present]:
        raise InputError(
            f"{where} lacks the model's column {missing[0]!r}. It has {reprlib.repr(list(found))}."
        )
    if exact and (new := present.difference(wanted)):
        raise InputError(
            f"a table's columns stay fixed, and the model does not have {min(new)!r} of {where}"
        )
