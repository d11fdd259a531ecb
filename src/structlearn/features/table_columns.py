"""A table's columns, from whatever holds it, and the kind of each."""

import functools
import itertools
import numbers
import operator
import reprlib
import warnings
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from structlearn._importing import sparse
from structlearn.data.cells import Complaint, Percentage, is_number
from structlearn.data.column_kinds import Category, Kind, Text, are_bare_codes, column_kind
from structlearn.data.frames import Categories, Frame, in_order, require_columns
from structlearn.data.inputs import Inputs
from structlearn.errors import InputError

_NUMBER = numbers.Real | np.bool_ | None


def columns_of(inputs: Inputs, order: list[str], wanted: list[str] | None = None) -> dict[str, Any]:
    """The cells of all the rows, by column. Rows without names have their cells in `order`.

    Without `wanted`, as in training, the table must have just the columns of `order`.
    """
    parts = [_columns(block, where, order, wanted) for where, block in inputs.blocks()]
    if len(parts) == 1:
        return parts[0]
    return {name: _joined([part[name] for part in parts]) for name in wanted or order}


def _columns(block: Any, where: str, order: list[str], wanted: list[str] | None) -> dict[str, Any]:
    names, exact = wanted or order, wanted is None
    if isinstance(block, Mapping) and not sparse.issparse(block):
        require_columns(block, names, where, exact=exact)
        return dict(block)
    if isinstance(block, list | tuple) and all(isinstance(row, Mapping) for row in block):
        return _columns_of_dicts(block, names, where, exact)
    if isinstance(block, Frame):
        return dict(zip(names, in_order(block, names, where, exact=exact).T, strict=True))
    cells = np.array(block, object)
    cells = cells[:, None] if cells.ndim == 1 else cells
    if cells.shape[1:] != (len(order),):
        raise InputError(
            f"{where}: the model was trained on a table, with the columns {reprlib.repr(order)}"
        )
    return dict(zip(order, cells.T, strict=True))


def _columns_of_dicts(
    rows: Sequence[Any], names: Sequence[str], where: str, exact: bool
) -> dict[str, list[Any]]:
    for keys in dict.fromkeys(map(tuple, rows)):
        if not set(names) <= set(keys) or (exact and len(keys) > len(names)):
            row = list(map(tuple, rows)).index(keys)
            require_columns(list(map(str, keys)), names, f"row {row} of {where}", exact=exact)
    return {name: list(map(operator.itemgetter(name), rows)) for name in names}


def _joined(parts: list[Any]) -> list[Any]:
    return list(itertools.chain.from_iterable(map(listed, parts)))


def listed(values: Any) -> list[Any]:
    return values.tolist() if hasattr(values, "tolist") else list(values)


def rows_as_columns(rows: Any) -> dict[str, list[Any]] | None:
    """None unless they are dicts with the same keys, and with single values, some strings."""
    if not (isinstance(rows, list | tuple) and rows and isinstance(first := rows[0], Mapping)):
        return None
    if not (
        all(isinstance(key, str) for key in first)
        and has_strings(first.values())
        and all(isinstance(row, Mapping) and row.keys() == first.keys() for row in rows)
    ):
        return None
    columns = {name: list(map(operator.itemgetter(name), rows)) for name in first}
    types = set(map(type, itertools.chain.from_iterable(columns.values())))
    return columns if all(issubclass(held, str | _NUMBER) for held in types) else None


def columns_of_frames(inputs: Inputs, first: Frame) -> dict[str, Any]:
    """Enough to tell the columns' kinds."""
    columns = columns_of(inputs, first.names)
    return columns | {name: Categories(columns[name]) for name in first.categorical}


def kinds_of(columns: Mapping[str, Any], inputs: Inputs | None) -> dict[str, Kind]:
    """Beside true numbers, codes were left as strings on purpose."""
    kinds = {n: kind_of(cells, n, complaint(cells, n, inputs)) for n, cells in columns.items()}
    if set(kinds.values()) == {Kind.IDS}:
        return dict.fromkeys(kinds, Kind.CATEGORIES)
    numeric = [name for name in kinds if kinds[name] is Kind.NUMBERS]
    spelt = [name for name in numeric if _is_spelt(columns[name])]
    if len(spelt) < len(numeric):
        kinds |= {n: Kind.CATEGORIES for n in spelt if are_bare_codes(as_cells(columns[n]))}
    for name, kind in kinds.items():
        if kind is Kind.IDS and all(map(is_number, as_cells(columns[name]))):
            warnings.warn(
                f"Column {name!r} is read as ids, which are no features. Remove it or, to learn "
                "from its numbers, rename it.",
                stacklevel=2,
            )
    return kinds


def _is_spelt(values: Any) -> bool:
    return isinstance(next(iter(values), None), str)


def kind_of(values: Any, name: str, complain: Complaint) -> Kind:
    """Numbers and declared categories are what they are. Strings are read as a file's cells."""
    dtype = getattr(values, "dtype", None)
    if isinstance(values, Categories) or getattr(dtype, "name", "") == "category":
        return Kind.CATEGORIES
    if (code := getattr(dtype, "kind", "O")) not in "OUT":
        return Kind.NUMBERS if code in "biuf" else Kind.CATEGORIES
    values = listed(values)
    types = set(map(type, values))
    if Category in types or Text in types:
        return Kind.TEXTS if Text in types else Kind.CATEGORIES
    if all(issubclass(held, _NUMBER) for held in types):
        return Kind.NUMBERS
    return column_kind(name, as_cells(values), complain)


def has_strings(values: Any) -> bool:
    return any(issubclass(held, str) for held in set(map(type, values)))


def has_percentages(values: Any) -> bool:
    if _is_spelt(values):
        return "%" in "".join(as_cells(values))
    return isinstance(next(iter(values), None), Percentage)


def as_cells(values: Any) -> list[str]:
    return list(map(str.strip, map(str, listed(values))))


def complaint(values: Any, name: str, inputs: Inputs | None = None) -> Complaint:
    return functools.partial(_cell_error, values, name, inputs)


def _cell_error(
    values: Any, name: str, inputs: Inputs | None, cell: str, problem: str
) -> InputError:
    row = as_cells(values).index(cell)
    content = f"holds {reprlib.repr(cell)}" if cell else "is empty"
    where = f"example {row}" if inputs is None else inputs.locate(row)
    return InputError(f"{where}, column {name!r} {content}, {problem}")
