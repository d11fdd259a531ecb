"""Where a source of features finds the text of each token, whatever form the tokens have."""

import itertools
import operator
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from structlearn.data.column_kinds import Kind
from structlearn.data.frames import column_names, in_order
from structlearn.data.inputs import Inputs, Items, describe
from structlearn.errors import InputError
from structlearn.features.columns import Column
from structlearn.features.table_columns import kinds_of, listed, rows_as_columns

WORD_KEYS = ("form", "word", "token", "text")
_ABSENT = object()
_FEW_TOKENS = 1000
"""Python numbers the cells of this many sooner than a kernel is set up."""


class TextColumn(NamedTuple):
    """Lists and tuples go by `position`. Dicts, data frames and tables go by `name`."""

    position: int = 0
    name: str | None = None

    @classmethod
    def chosen(cls, column: Any, inputs: Inputs) -> "TextColumn":
        """From a user's argument. None is a column named like words, or else the first."""
        names = names_in(inputs)
        if isinstance(first_token(inputs), str) and not isinstance(column, int | np.integer):
            return cls()
        if column is None:
            usual = [name for key in WORD_KEYS for name in names if name.lower() == key]
            if names and not usual and isinstance(inputs, Items):
                _, block = next(inputs.blocks())
                table = block if isinstance(block, Mapping) else rows_as_columns(block) or {}
                texts = [x for x, kind in kinds_of(table, inputs).items() if kind == Kind.TEXTS]
                usual = texts * (len(texts) == 1)
            if not usual and len(names) > 1 and inputs.first_frame is None:
                raise InputError(f"say which of {names[:20]} holds the text, with column=")
            column = usual[0] if usual else 0
        if isinstance(column, str):
            if column not in names:
                has = f"The names are {names[:20]}" if names else "Give its position, from 0"
                raise InputError(f"{inputs.name} has no column named {column!r}. {has}.")
            return cls(names.index(column), column)
        if names and column >= len(names):
            raise InputError(f"{inputs.name} has no column {column}: its columns are {names[:20]}")
        return cls(int(column), names[column] if names else None)

    @classmethod
    def restored(cls, saved: Any) -> "TextColumn":
        position, name = saved
        if operator.index(position) < 0 or not isinstance(name, str | None):
            raise ValueError("a column has no valid position or name")
        return cls(position, name)

    def __str__(self) -> str:
        return self.name or f"column{self.position}"

    def as_token_columns(self) -> list[int]:
        """The first column of a token may as well be the token itself."""
        return [self.position] if self.position else []

    def texts(self, inputs: Inputs, gaps: bool = False) -> list[str]:
        """With `gaps`, a cell that is None or NaN is an empty string."""
        tokens, position = self._tokens(inputs)
        kinds = set(map(type, tokens))
        if kinds <= {str} and self.name is None and position == 0:
            return tokens
        if kinds <= {list, tuple} or kinds == {dict}:
            try:
                cells = list(
                    map(operator.itemgetter(self.name if dict in kinds else position), tokens)
                )
            except LookupError:
                cells = [None]
            if set(map(type, cells)) <= {str}:
                return cells
        cells = [self._cell(token, position) for token in tokens]
        cells = ["" if _is_gap(cell) else cell for cell in cells] if gaps else cells
        for row, cell in enumerate(cells):
            if not isinstance(cell, str):
                raise InputError(
                    f"{inputs.locate(row)}: expected a string in column {self.name or position!r}, "
                    f"but found {describe(tokens[row])}"
                )
        return cells

    def holds_strings(self, inputs: Inputs, first: Any) -> bool:
        """By its `first` cell, or if that is a gap, by the next that is none."""
        if not _is_gap(first):
            return isinstance(first, str)
        tokens, position = self._tokens(inputs)
        cells = (self._cell(token, position) for token in tokens)
        return isinstance(next(itertools.filterfalse(_is_gap, cells), None), str)

    def distinct(self, inputs: Inputs, gaps: bool = False) -> Column:
        tokens, position = self._tokens(inputs)
        found = Column.of_tokens(tokens, position, False) if len(tokens) > _FEW_TOKENS else None
        return found or Column.of_cells(self.texts(inputs, gaps))

    def _tokens(self, inputs: Inputs) -> tuple[list[Any], int]:
        """With the position of the text in those that are lists."""
        if isinstance(inputs, Items) and isinstance(table := inputs.examples, Mapping):
            if self.name not in table:
                raise InputError(f"{inputs.name} lacks the model's column {str(self)!r}")
            return listed(table[self.name]), 0
        if self.name is not None and inputs.first_frame is not None:
            # Repeated, so that its position is the same as in the examples that are lists.
            names = [self.name] * (self.position + 1)
            inputs = inputs.with_frames_as(lambda x, where: in_order(x, names, where).tolist())
        return inputs.tokens, self.position

    def _cell(self, token: Any, position: int) -> Any:
        if isinstance(token, Mapping):
            return token.get(self.name, _ABSENT)
        if isinstance(token, list | tuple | np.ndarray):
            return token[position] if position < len(token) else _ABSENT
        return token if position == 0 else _ABSENT


def _is_gap(cell: Any) -> bool:
    return cell is None or (not isinstance(cell, str) and str(cell) in ("nan", "<NA>"))


def first_token(inputs: Inputs) -> Any:
    """Of a table, that is the dict of its columns."""
    _, block = next(inputs.blocks())
    if hasattr(block, "tocsr"):  # Not every kind of sparse matrix can give a single row.
        return block.tocsr()[:1]
    return block if isinstance(block, Mapping) else block[0]


def names_in(inputs: Inputs) -> list[str]:
    token = first_token(inputs)
    return list(map(str, token)) if isinstance(token, Mapping) else column_names(inputs.first_frame)


def check_column(owner: str, column: Any, others: str = ", or None") -> None:
    is_position = isinstance(column, int | np.integer) and column is not True and column >= 0
    if not (is_position or isinstance(column, str) or (column is None and others)):
        raise InputError(
            f"a column of {owner} must be a position from 0 or a name{others}, not {column!r}"
        )
