"""Tokens that are nothing but one of some symbols: integers, or strings."""

import numbers
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from structlearn._arrays import Ints
from structlearn.data.inputs import Inputs, describe
from structlearn.data.labels import Label
from structlearn.errors import InputError
from structlearn.features.base import Encoder
from structlearn.features.columns import Column
from structlearn.linear.rows import Rows, SparseRows


class SymbolEncoder(Encoder):
    """A feature for each symbol, in sorted order, and a last one for all others.

    An integer may come in a row of its own.
    """

    kind = "symbols"
    saved = ("symbols",)

    def __init__(self, symbols: Sequence[Label] = ()) -> None:
        self.symbols = list(symbols)
        if not all(isinstance(symbol, str | int) for symbol in self.symbols):
            raise ValueError("a symbol is neither a string nor an integer")

    def widths(self) -> dict[str, int]:
        return {"sparse": len(self.symbols) + 1}

    def names_at(self, half: str, columns: list[int]) -> list[str]:
        names = [*(f"symbol={symbol}" for symbol in self.symbols), "(unknown symbol)"]
        return [names[at] for at in columns]

    def encode(self, inputs: Inputs, *, learn: bool = False) -> Rows:
        distinct, codes = _distinct(inputs)
        if learn:
            self.symbols = sorted({*self.symbols, *distinct}, key=lambda s: (isinstance(s, str), s))
        known = {symbol: column for column, symbol in enumerate(self.symbols)}
        columns = np.array([known.get(symbol, len(known)) for symbol in distinct], np.int32)[codes]
        starts = np.arange(len(columns) + 1)
        return Rows(inputs.starts, SparseRows(starts, columns, np.zeros(0), len(self.symbols) + 1))


def _distinct(inputs: Inputs) -> tuple[Sequence[Label], Ints]:
    """The symbols that occur, and each token's place among them."""
    blocks = [block for _, block in inputs.blocks()]
    if blocks and all(isinstance(b, np.ndarray) and b.shape[1:] == (1,) for b in blocks):
        column = np.concatenate(blocks).ravel()
        values, codes = _numbered(column)
        return [_symbol(v, inputs, codes, at) for at, v in enumerate(values.tolist())], codes
    tokens = inputs.tokens
    if set(map(type, tokens)) - {str}:
        rows = np.arange(len(tokens), dtype=np.int32)
        tokens = [_symbol(token, inputs, rows, row) for row, token in enumerate(tokens)]
    return Column.of_cells(tokens)


def _numbered(column: NDArray[Any]) -> tuple[NDArray[Any], Ints]:
    """Small integers need no sorting."""
    if column.dtype.kind == "i" and column.min() >= 0 and column.max() < len(column):
        occurs = np.bincount(column) > 0
        return np.flatnonzero(occurs), (occurs.cumsum() - 1).astype(np.int32)[column]
    values, codes = np.unique(column, return_inverse=True)
    return values, codes.astype(np.int32)


def _symbol(token: Any, inputs: Inputs, codes: Ints, code: int) -> Label:
    value = token[0] if isinstance(token, list | tuple | np.ndarray) and len(token) == 1 else token
    if isinstance(value, str):
        return str(value)
    if isinstance(value, numbers.Real | np.bool_) and float(value).is_integer():
        return int(value)  # type: ignore[arg-type]
    where = inputs.locate(int(np.argmax(codes == code)))
    raise InputError(f"{where}: a symbol is an integer or a string, not {describe(token)}")
