"""One column of the tokens, as its distinct cells and the number of each token's cell."""

import functools
import itertools
from typing import Any, NamedTuple

import numpy as np

from structlearn._arrays import Ints, Longs
from structlearn._kernels import cpython as py
from structlearn._kernels.compiling import kernel_with_gil
from structlearn._kernels.memory import copy_in
from structlearn.features.names import Names, finish_name, has_room
from structlearn.features.vocabulary import Vocabulary


class Column(NamedTuple):
    distinct: list[str]
    numbers: Ints

    @classmethod
    def of_cells(cls, cells: list[str]) -> "Column":
        numbers = dict(zip(dict.fromkeys(cells), itertools.count()))
        return cls(list(numbers), np.fromiter(map(numbers.get, cells), np.int32, len(cells)))

    @classmethod
    def of_tokens(cls, tokens: list[Any], column: int, words_only: bool) -> "Column | None":
        """The same at compiled speed. None unless all tokens are of the usual types."""
        fill = functools.partial(_read_cells, id(tokens), column, words_only)
        numbers = Vocabulary().encode(fill, len(tokens), grow=True).columns
        if len(numbers) < len(tokens):
            return None
        firsts = np.flatnonzero(np.diff(np.maximum.accumulate(numbers), prepend=-1))
        chosen = list(map(tokens.__getitem__, firsts.tolist()))
        if words_only:
            return cls(chosen, numbers)
        return cls(
            [token if isinstance(token, str) else token[column] for token in chosen], numbers
        )


@kernel_with_gil
def _read_cells(
    tokens: int, column: int, words_only: bool, first: int, names: Names, lengths: Longs
) -> int:
    """At a token that it cannot read, it skips to the end."""
    for index in range(first, len(lengths)):
        token = py.list_item(tokens, index)
        flags = 0 if words_only else py.type_flags(py.type_of(token))
        token = py.steady_list(token, column + 1) if flags & py.IS_LIST else token
        if token == 0:
            py.clear_error()
            break
        cell = 0 if column else token
        if flags & py.IS_LIST and column < py.list_size(token):
            cell = py.list_item(token, column)
        elif flags & py.IS_TUPLE and column < py.tuple_size(token):
            cell = py.tuple_item(token, column)
        text, length = py.utf8(cell) if cell else (cell, cell)
        start = names.starts[names.count]
        fits = text != 0 and has_room(names, start + length)
        if fits:
            copy_in(text, length, names.text, start)
            finish_name(names, start + length, 1.0)
            lengths[index] = 1
        if flags & py.IS_LIST:
            py.release(token)
        if text == 0:
            py.clear_error()
            break
        if not fits:
            return index
    return len(lengths)
