"""Data frames and series, of any library that Narwhals knows. Their columns go by name."""

import reprlib
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from structlearn.errors import InputError


def wrapped(value: Any, where: str = "a data frame") -> Any:
    """Narwhals's view of a data frame or a series, and None for anything else."""
    if not any(hasattr(type(value), sign) for sign in ("columns", "to_list", "to_pylist")):
        return None
    view = _view(value, where)
    return view.collect() if hasattr(view, "collect") else view


def _view(value: Any, where: str) -> Any:
    import narwhals as nw  # Those who give no frame need not wait for it.

    try:
        view = nw.from_native(value, allow_series=True, pass_through=True)
    except nw.exceptions.DuplicateError:
        raise InputError(f"{where} has two columns of the same name") from None
    return view if isinstance(view, nw.DataFrame | nw.LazyFrame | nw.Series) else None


def is_frame(value: Any, where: str = "a data frame") -> bool:
    return hasattr(type(value), "columns") and _view(value, where) is not None


def unwrapped(values: Any) -> Any:
    """A series as a list of Python's objects. Anything else is given back as it is."""
    return values if is_frame(values) or (view := wrapped(values)) is None else view.to_list()


def rows_at(values: Any, rows: NDArray[np.intp]) -> Any:
    """By position, from an array, a sparse matrix, a frame or a series."""
    return values[rows] if (view := wrapped(values)) is None else view[rows].to_native()


class Categories(list[Any]):
    """The cells of a column whose type declares them to be categories."""


def as_columns(table: Any, where: str = "X") -> dict[str, Any]:
    """A frame or a dict of columns, with each series as an array of numbers or a list."""
    if (frame := wrapped(table, where)) is None:
        return {
            str(name): column if (series := wrapped(column)) is None else _cells(series)
            for name, column in table.items()
        }
    return dict(zip(_names(frame, where), map(_cells, frame.iter_columns()), strict=True))


def _names(frame: Any, where: str) -> list[str]:
    names = list(map(str, frame.columns))
    if len(set(names)) < len(names):
        raise InputError(f"{where} has two columns of the same name")
    return names


def _cells(series: Any) -> Any:
    import narwhals as nw

    if series.dtype in (nw.Categorical, nw.Enum):
        return Categories(series.to_list())
    if not _is_numeric(series.dtype):
        return series.to_list()
    cells = series.to_numpy()
    if cells.dtype == object:  # Decimals, or truth values with gaps.
        cells = np.where(series.is_null().to_numpy(), np.nan, cells).astype(np.float64)
    return cells


def _is_numeric(dtype: Any) -> bool:
    import narwhals as nw

    return bool(dtype.is_numeric() or dtype == nw.Boolean)


def _has_numpy_numbers(table: Any) -> bool:
    """A shortcut past Narwhals's schema, which takes milliseconds for each wide frame of pandas."""
    types = set(getattr(table, "dtypes", [None]))
    return all(isinstance(kind, np.dtype) and kind.kind in "biuf" for kind in types)


class Frame:
    """A data frame with a row for each token or node, as a sequence of rows."""

    def __init__(self, table: Any, where: str) -> None:
        frame = wrapped(table, where)
        self.names = _names(frame, where)
        self.categorical: set[str] = set()
        if _has_numpy_numbers(table) or all(map(_is_numeric, frame.schema.dtypes())):
            self.cells: NDArray[Any] = np.asarray(frame.to_native())
            if self.cells.dtype == object:  # Truth values beside numbers, or nullable ones.
                self.cells = np.column_stack(list(map(_cells, frame.iter_columns())))
            return
        self.cells = np.empty(frame.shape, object)
        for at, column in enumerate(map(_cells, frame.iter_columns())):
            self.cells[:, at] = np.fromiter(column, object) if type(column) is list else column
            if isinstance(column, Categories):
                self.categorical.add(self.names[at])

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


def column_names(table: Any) -> list[str]:
    """Empty for anything but a data frame."""
    if isinstance(table, Frame):
        return table.names
    return list(map(str, wrapped(table).columns)) if is_frame(table) else []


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
