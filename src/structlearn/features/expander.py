"""Turns templates into numbered features, building as few names as it can."""

import itertools
import math
import operator
from collections.abc import Callable

import numpy as np

from structlearn._arrays import Bytes, Ints, Longs, starts_of
from structlearn._kernels.compiling import inlined, kernel
from structlearn._kernels.memory import load_word, store_word
from structlearn._kernels.records import Record
from structlearn.features import wapiti
from structlearn.features.columns import Column
from structlearn.features.names import WORD, Names, finish_name, has_room
from structlearn.features.templates import Template
from structlearn.features.vocabulary import Vocabulary
from structlearn.features.words import VIEWS
from structlearn.linear.rows import SparseRows

_REACH = 8
_PADDING = [f"_B{offset:+}" for offset in range(-_REACH, _REACH + 1)]
"""What a cell before or after the sequence reads as. Further ones read as the last of these."""
_N_PADDING = len(_PADDING)
_LITERAL, _RELATIVE, _ABSOLUTE = range(3)
_PIECE = 5
_BLOCK = 64
_MEMORY_PER_TOKEN = 6
"""A template remembers its names if its cells combine in no more ways than this for each token."""


def view_named(name: str) -> Callable[[str], str | None]:
    return VIEWS.get(name) or wapiti.view(name)


class Expander(Record):
    """Joins strings from a table. Python makes the table, once for each distinct cell.

    Most features repeat an earlier one, which the numbers of their cells show. Only the others
    are spelt out and looked up.
    """

    text: Bytes
    string_starts: Longs
    string_lengths: Longs
    """-1 where a view gave None."""
    cells: Ints
    """For each column in turn, which of its distinct cells each token has."""
    positions: Longs
    """For each token, how many tokens of its sequence come before it and after it."""
    pieces: Longs
    """For each: its kind, first string, column's start in `cells`, offset and number of strings."""
    piece_starts: Longs
    memory_starts: Longs
    """Each template's stretch of a table with a slot for each combination of its cells, if any."""
    keys: Longs
    """[template, token of the current block]."""
    to_spell: Ints
    """Pairs of a token and a template."""

    def __init__(
        self, templates: list[Template], columns: dict[int, Column], starts: Longs, is_wapiti: bool
    ) -> None:
        n_tokens = int(starts[-1])
        strings, pieces = _tabulate(templates, columns, n_tokens, is_wapiti)
        encoded = [(string or "").encode("utf-8", "surrogatepass") for string in strings]
        lengths = np.fromiter(map(len, encoded), np.int64, len(encoded))
        absent = np.fromiter(map(operator.is_, strings, itertools.repeat(None)), bool, len(strings))
        before = np.arange(n_tokens) - np.repeat(starts[:-1], np.diff(starts))
        after = np.repeat(starts[1:], np.diff(starts)) - np.arange(n_tokens) - 1
        ways = [math.prod(fields[_PIECE - 1 :: _PIECE]) for fields in pieces]
        super().__init__(
            text=np.frombuffer(b"".join(encoded) + bytes(WORD), np.uint8),
            string_starts=starts_of(lengths),
            string_lengths=lengths - absent,
            cells=np.concatenate([np.zeros(0, np.int32), *(c.numbers for c in columns.values())]),
            positions=np.column_stack((before, after)).ravel(),
            pieces=np.array([number for fields in pieces for number in fields], np.int64),
            keys=np.empty(len(templates) * _BLOCK, np.int64),
            piece_starts=starts_of(list(map(len, pieces))),
            memory_starts=starts_of([n if n <= _MEMORY_PER_TOKEN * n_tokens else 0 for n in ways]),
        )

    def encode(
        self, vocabulary: Vocabulary, templates: range, *, grow: bool, first_token: int = 0
    ) -> SparseRows:
        """A row for each token. Those before `first_token` in their sequence get no features."""
        n_tokens = len(self.positions) // 2
        starts = np.zeros(n_tokens + 1, np.int64)
        sources = np.empty(n_tokens * len(templates), np.int32)
        self.to_spell = np.empty(2 * len(sources), np.int32)
        memory = np.zeros(self.memory_starts[-1], np.int32)
        count = self.plan((templates.start, templates.stop), first_token, memory, starts, sources)
        names = vocabulary.encode(self.spell, count, grow=grow)
        _replace_by(names.columns, sources[: starts[-1]])
        return SparseRows(starts, sources[: starts[-1]], names.values, names.n_columns)

    @kernel
    def plan(
        self,
        templates: tuple[int, int],
        first_token: int,
        memory: Ints,
        starts: Longs,
        sources: Ints,
    ) -> int:
        """List the names to spell, and which of them each feature is. Returns their number."""
        (first_template, end), keys, memory_starts = templates, self.keys, self.memory_starts
        to_spell, n_tokens = self.to_spell, len(starts) - 1
        count = n_features = 0
        for token in range(n_tokens):
            rank = token % _BLOCK
            for template in range(first_template, end if rank == 0 else 0):
                block = keys[template * _BLOCK :][: min(_BLOCK, n_tokens - token)]
                _write_keys(self, template, token, block)
            is_wanted = self.positions[2 * token] >= first_token
            for template in range(first_template, end if is_wanted else 0):
                key = keys[template * _BLOCK + rank]
                if key < 0:
                    continue
                slot = memory_starts[template] + key
                remembers = slot < memory_starts[template + 1]
                known = memory[slot] if remembers else 0
                if not known:
                    to_spell[2 * count], to_spell[2 * count + 1] = token, template
                    known = count = count + 1
                    if remembers:
                        memory[slot] = known
                sources[n_features] = known - 1
                n_features += 1
            starts[token + 1] = n_features
        return count

    @kernel
    def spell(self, first: int, names: Names, lengths: Longs) -> int:
        pieces, piece_starts = self.pieces, self.piece_starts
        for index in range(first, len(lengths)):
            token, template = self.to_spell[2 * index], self.to_spell[2 * index + 1]
            end = names.starts[names.count]
            for piece in range(piece_starts[template], piece_starts[template + 1], _PIECE):
                kind, string, offset = pieces[piece], pieces[piece + 1], pieces[piece + 3]
                if kind != _LITERAL:
                    cells = self.cells[pieces[piece + 2] :]
                    string += _choose_string(kind, offset, cells, self.positions, token)
                start, length = self.string_starts[string], self.string_lengths[string]
                if not has_room(names, end + length):
                    return index
                for at in range(0, length, WORD):
                    store_word(names.text, end + at, load_word(self.text, start + at))
                end += length
            finish_name(names, end, 1.0)
            lengths[index] = 1
        return len(lengths)


@inlined
def _write_keys(expander: Expander, template: int, first: int, keys: Longs) -> None:
    """For some tokens, a number for their combination of cells, or -1 if a view gave None."""
    pieces, starts, memory_starts = expander.pieces, expander.piece_starts, expander.memory_starts
    positions, remembers = expander.positions, memory_starts[template] < memory_starts[template + 1]
    for rank in range(len(keys)):
        keys[rank] = 0
    for piece in range(starts[template], starts[template + 1], _PIECE):
        kind, offset, radix = pieces[piece], pieces[piece + 3], pieces[piece + 4] * remembers
        lengths, cells = (
            expander.string_lengths[pieces[piece + 1] :],
            expander.cells[pieces[piece + 2] :],
        )
        for rank in range(len(keys) if kind != _LITERAL else 0):
            choice = _choose_string(kind, offset, cells, positions, first + rank)
            exists = (keys[rank] | lengths[choice]) >= 0
            keys[rank] = keys[rank] * radix + choice if exists else -1


@inlined
def _choose_string(kind: int, offset: int, cells: Ints, positions: Longs, token: int) -> int:
    """Which of a cell's strings this token sees."""
    before, after = positions[2 * token], positions[2 * token + 1]
    if kind == _ABSOLUTE:
        offset += after + 1 if offset < 0 else -before - 1
    within = min(max(offset, -before), after)
    cell, padding = cells[token + within], _REACH + min(max(offset - within, -_REACH), _REACH)
    return _N_PADDING + cell if within == offset else padding


@kernel
def _replace_by(numbers: Ints, indices: Ints) -> None:
    """In place, where NumPy would first make a wider copy of the indices."""
    for at in range(len(indices)):
        indices[at] = numbers[indices[at]]


def _tabulate(
    templates: list[Template], columns: dict[int, Column], n_tokens: int, is_wapiti: bool
) -> tuple[list[str | None], list[list[int]]]:
    """All the strings, and each template's pieces."""
    strings: list[str | None] = []
    first_string: dict[tuple[int, str], int] = {}
    pieces: list[list[int]] = [[] for _ in templates]
    for template, fields in zip(templates, pieces, strict=True):
        for piece in template:
            if isinstance(piece, str):
                fields += [_LITERAL, len(strings), 0, 0, 1]
                strings.append(piece)
                continue
            distinct = columns[piece.column].distinct
            if (key := (piece.column, piece.view)) not in first_string:
                first_string[key], view = len(strings), view_named(piece.view)
                strings += map(view, wapiti.PADDING) if is_wapiti else _PADDING
                strings += map(view, distinct)
            kind = _ABSOLUTE if piece.absolute else _RELATIVE
            column_start = list(columns).index(piece.column) * n_tokens
            fields += [
                kind,
                first_string[key],
                column_start,
                piece.offset,
                _N_PADDING + len(distinct),
            ]
    return strings, pieces
