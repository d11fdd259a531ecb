"""Turns templates into numbered features, building as few names as it can."""

from collections.abc import Sequence

import numpy as np

from structlearn._arrays import Floats, Ints, Longs, starts_of
from structlearn._kernels import cpython as py
from structlearn._kernels.compiling import inlined, kernel, kernel_with_gil
from structlearn._kernels.memory import load_word, store_word
from structlearn._kernels.records import Record
from structlearn.features import wapiti
from structlearn.features.columns import Column
from structlearn.features.names import WORD, Names, finish_name, has_room
from structlearn.features.templates import Cell, Template, columns_of
from structlearn.features.views import VIEW_SIZE, VIEWS, Strings, packed_views
from structlearn.features.vocabulary import Vocabulary
from structlearn.linear.rows import SparseRows

_REACH = 8
_PADDING = [f"_B{offset:+}" for offset in range(-_REACH, _REACH + 1)]
"""What a cell before or after the sequence reads as. Further ones read as the last of these."""
_N_PADDING = len(_PADDING)
_LITERAL, _RELATIVE, _ABSOLUTE = range(3)
_PIECE, _SOURCE = 6, 4
_BLOCK = 64
_MEMORY_PER_TOKEN = 6
"""A template remembers its names if its cells combine in no more ways than this for each token."""
_AS_THEY_ARE = packed_views(["text"])


class Expander(Record):
    """Joins strings from a table, which has the views of each distinct cell.

    Most features repeat an earlier one, which the numbers of their cells show. Only the others
    are spelt out and looked up. A *source* is a column with the views that are made together.
    """

    strings: Strings
    n_constant: int
    end_of_constant: int
    """Its first strings, and their bytes, are the same for every input."""
    word_views: Longs
    """Those of the first column, if there is no other source."""
    pieces: Longs
    """For each: its kind, its string or those of its padding, its offset, source and view, and
    whether that may give nothing."""
    piece_starts: Longs
    values: Floats
    """Each template's, unless all are 1."""
    sources: Longs
    """For each: its first string, its numbers of views and of cells, and its start in `cells`."""
    cells: Ints
    """For each column in turn, which of its distinct cells each token has."""
    positions: Ints
    """For each token, how many tokens of its sequence come before it and after it."""
    memory: Ints
    memory_starts: Longs
    """Each template's stretch, with a slot for each combination of its cells, if it has any."""
    keys: Longs
    """[template, token of the current block]."""
    to_spell: Ints
    """Pairs of a token and a template."""

    def __init__(
        self, templates: list[Template], values: Sequence[float], is_wapiti: bool, max_tokens: int
    ) -> None:
        self.columns, self._max_tokens = columns_of(templates), max_tokens
        views: dict[tuple[int, str], list[str]] = {}
        for cell in (piece for own in templates for piece in own if isinstance(piece, Cell)):
            if cell.view not in (own := views.setdefault(_source_of(cell), [])):
                own.append(cell.view)
        self._sources = [
            (
                column,
                wapiti.view(name) if name else None,
                _AS_THEY_ARE if name else packed_views(own),
            )
            for (column, name), own in views.items()
        ]
        strings, pieces = Strings(), []
        for piece in (piece for own in templates for piece in own):
            first = strings.count
            if isinstance(piece, str):
                strings.add([piece], _AS_THEY_ARE)
                pieces += [_LITERAL, first, 0, 0, 0, 0]
                continue
            source = list(views).index(_source_of(piece))
            see, padding = self._sources[source][1], wapiti.PADDING if is_wapiti else _PADDING
            strings.add(list(map(see, padding)) if is_wapiti and see else padding, _AS_THEY_ARE)
            view = views[_source_of(piece)].index(piece.view)
            kind, may_lack = (
                _ABSOLUTE if piece.absolute else _RELATIVE,
                not see and VIEWS[piece.view].fewest,
            )
            pieces += [kind, first, piece.offset, source, view, may_lack]
        n_features, of_words = max_tokens * len(templates), list(views) == [(0, "")]
        super().__init__(
            strings=strings,
            n_constant=strings.count,
            end_of_constant=strings.end,
            word_views=self._sources[0][2] if of_words else _AS_THEY_ARE[:0],
            pieces=np.array(pieces, np.int64),
            piece_starts=_PIECE * starts_of(list(map(len, templates))),
            values=np.array(values, float),
            sources=np.zeros(_SOURCE * max(len(views), 1), np.int64),
            cells=np.empty(max_tokens * len(self.columns), np.int32),
            positions=np.empty(2 * max_tokens, np.int32),
            memory=np.empty(2 * n_features, np.int32),
            memory_starts=np.zeros(len(templates) + 1, np.int64),
            keys=np.empty(len(templates) * _BLOCK, np.int64),
            to_spell=np.empty(2 * n_features, np.int32),
        )

    def read(self, columns: dict[int, Column]) -> None:
        strings, fields = self.strings, []
        strings.count = count = self.n_constant
        strings.end = self.end_of_constant
        for column, see, views in self._sources:
            distinct, numbers = columns[column]
            strings.add(list(map(see, distinct)) if see else distinct, views)
            start, n_views = self.columns.index(column) * self._max_tokens, len(views) // VIEW_SIZE
            self.cells[start : start + len(numbers)] = numbers
            fields += [count, n_views, len(distinct), start]
            count += n_views * len(distinct)
        self.sources[: len(fields)] = fields

    @kernel_with_gil
    def read_words(self, words: int) -> bool:
        """Like `read`, for a short list, if it is of strings and the buffers have room for it."""
        strings, sources, n_words = self.strings, self.sources, py.list_size(words)
        for at in range(n_words):
            self.cells[at] = at
            if not py.type_flags(py.type_of(py.list_item(words, at))) & py.IS_STR:
                return False
        strings.count, strings.end = self.n_constant, self.end_of_constant
        sources[0], sources[1] = strings.count, len(self.word_views) // VIEW_SIZE
        sources[2], sources[3] = n_words, 0
        return strings.append(words, 0, self.word_views) == n_words

    def encode(
        self, vocabulary: Vocabulary, sequences: Longs, chosen: range, grow: bool, first: int = 0
    ) -> SparseRows:
        """A row for each token read. Those before `first` in their sequence get no features."""
        n_tokens = sequences.item(-1)
        starts = np.zeros(n_tokens + 1, np.int64)
        columns = np.empty(n_tokens * len(chosen), np.int32)
        values = np.empty(len(columns) if len(self.values) else 0)
        count = self.plan((chosen.start, chosen.stop, first), sequences, starts, columns, values)
        numbers, _ = vocabulary.number_all(self.spell, np.empty(count, np.int64), grow)
        columns = columns[: starts[-1]]
        replace_by(numbers, columns)
        return SparseRows(starts, columns, values[: len(columns)], vocabulary.size)

    @kernel
    def plan(
        self,
        chosen: tuple[int, int, int],
        sequences: Longs,
        starts: Longs,
        columns: Ints,
        values: Floats,
    ) -> int:
        """List the names to spell, and which of them each feature is. Returns their number."""
        (first_template, end, first), keys, memory_starts = chosen, self.keys, self.memory_starts
        to_spell, memory, positions = self.to_spell, self.memory, self.positions
        n_tokens, count, n_features = len(starts) - 1, 0, 0
        for sequence in range(len(sequences) - 1):
            for token in range(sequences[sequence], sequences[sequence + 1]):
                positions[2 * token] = token - sequences[sequence]
                positions[2 * token + 1] = sequences[sequence + 1] - token - 1
        for template in range(first_template, end):
            _allot_memory(self, template, n_tokens)
        for token in range(n_tokens):
            rank = token % _BLOCK
            for template in range(first_template, end if rank == 0 else 0):
                block = keys[template * _BLOCK :][: min(_BLOCK, n_tokens - token)]
                _write_keys(self, template, token, block)
            for template in range(first_template, end if positions[2 * token] >= first else 0):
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
                columns[n_features] = known - 1
                if len(values):
                    values[n_features] = self.values[template]
                n_features += 1
            starts[token + 1] = n_features
        return count

    @kernel
    def spell(self, first: int, names: Names, lengths: Longs) -> int:
        pieces, piece_starts, strings = self.pieces, self.piece_starts, self.strings
        for index in range(first, len(lengths)):
            token, template = self.to_spell[2 * index], self.to_spell[2 * index + 1]
            end = names.starts[names.count]
            for piece in range(piece_starts[template], piece_starts[template + 1], _PIECE):
                string = pieces[piece + 1]
                if pieces[piece] != _LITERAL:
                    string = _choose(_place_of(self, piece), self.cells, self.positions, token)[1]
                start, length = strings.starts[string], strings.lengths[string]
                if not has_room(names, end + length):
                    return index
                for at in range(0, length, WORD):
                    store_word(names.text, end + at, load_word(strings.text, start + at))
                end += length
            finish_name(names, end, 1.0)
        return len(lengths)


def _source_of(cell: Cell) -> tuple[int, str]:
    """Python makes each of Wapiti's views by itself."""
    return cell.column, "" if cell.view in VIEWS else cell.view


@inlined
def _allot_memory(expander: Expander, template: int, n_tokens: int) -> None:
    pieces, starts, start = expander.pieces, expander.piece_starts, expander.memory_starts[template]
    ways, most = 1, min(_MEMORY_PER_TOKEN * n_tokens, len(expander.memory) - start)
    for piece in range(starts[template], starts[template + 1], _PIECE):
        if pieces[piece] != _LITERAL and ways <= most:
            ways *= _N_PADDING + expander.sources[_SOURCE * pieces[piece + 3] + 2]
    expander.memory_starts[template + 1] = start + (ways if ways <= most else 0)
    for slot in range(start, expander.memory_starts[template + 1]):
        expander.memory[slot] = 0


@inlined
def _write_keys(expander: Expander, template: int, first: int, keys: Longs) -> None:
    """For some tokens, a number for their combination of cells, or -1 if a view gives nothing."""
    pieces, starts, memory_starts = expander.pieces, expander.piece_starts, expander.memory_starts
    lengths, remembers = (
        expander.strings.lengths,
        memory_starts[template] < memory_starts[template + 1],
    )
    cells, positions = expander.cells, expander.positions
    for rank in range(len(keys)):
        keys[rank] = 0
    for piece in range(starts[template], starts[template + 1], _PIECE):
        radix = (_N_PADDING + expander.sources[_SOURCE * pieces[piece + 3] + 2]) * remembers
        place, may_lack = _place_of(expander, piece), pieces[piece + 5]
        for rank in range(len(keys) if place[0] != _LITERAL and (remembers or may_lack) else 0):
            choice, string = _choose(place, cells, positions, first + rank)
            exists = (keys[rank] | (lengths[string] if may_lack else 0)) >= 0
            keys[rank] = keys[rank] * radix + choice if exists else -1


Place = tuple[int, int, int, int, int, int]
"""A piece's kind, padding and offset, its first string, the step to the next, and its cells."""


@inlined
def _place_of(expander: Expander, piece: int) -> Place:
    fields, source = (
        expander.pieces[piece:],
        expander.sources[_SOURCE * expander.pieces[piece + 3] :],
    )
    return fields[0], fields[1], fields[2], source[0] + fields[4], source[1], source[3]


@inlined
def _choose(place: Place, cells: Ints, positions: Ints, token: int) -> tuple[int, int]:
    """Which padding or distinct cell a token sees through a piece, and as which string."""
    kind, first_padding, offset, first_string, step, first_cell = place
    before, after = positions[2 * token], positions[2 * token + 1]
    if kind == _ABSOLUTE:
        offset += after + 1 if offset < 0 else -before - 1
    within = min(max(offset, -before), after)
    cell, padding = (
        cells[first_cell + token + within],
        _REACH + min(max(offset - within, -_REACH), _REACH),
    )
    if within == offset:
        return _N_PADDING + cell, first_string + cell * step
    return padding, first_padding + padding


@kernel
def replace_by(numbers: Ints, indices: Ints) -> None:
    """In place, where NumPy would first make a wider copy of the indices."""
    for at in range(len(indices)):
        indices[at] = numbers[indices[at]]
