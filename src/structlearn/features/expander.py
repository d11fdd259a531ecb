"""Joins the pieces of templates into feature names, as bytes."""

from collections.abc import Callable

import numpy as np

from structlearn._kernels.arrays import Bytes, Ints, Longs, starts_of
from structlearn._kernels.compiling import kernel
from structlearn._kernels.memory import load_word, store_word
from structlearn._kernels.records import Record
from structlearn.features import wapiti
from structlearn.features.names import WORD, Names, finish_name, has_room
from structlearn.features.templates import Template
from structlearn.features.words import VIEWS

_REACH = 8
_PADDING = [f"_B{offset:+}" for offset in range(-_REACH, _REACH + 1)]
"""What a cell before or after the sequence reads as. Further ones read as the last of these."""
_N_PADDING = len(_PADDING)
_LITERAL, _RELATIVE, _ABSOLUTE = range(3)
_PIECE = 4


def view_named(name: str) -> Callable[[str], str | None]:
    return VIEWS.get(name) or wapiti.view(name)


class Expander(Record):
    """Joins strings from a table. Python makes the table, once for each distinct cell."""

    text: Bytes
    string_starts: Longs
    string_lengths: Longs
    """-1 where a view gave None."""
    cells: Ints
    """For each column in turn, which of its distinct cells each token has."""
    positions: Longs
    """For each token, how many tokens of its sequence come before it and after it."""
    pieces: Longs
    """For each piece: its kind, its first string, its column's start in `cells`, its offset."""
    template_ends: Longs
    first_piece: int
    first_token: int
    """Tokens before this one in their sequence get no features."""

    def __init__(
        self,
        templates: list[Template],
        columns: dict[int, list[str]],
        starts: Longs,
        is_wapiti: bool,
    ) -> None:
        distinct, cells = {}, [np.zeros(0, np.int32)]
        for column, texts in columns.items():
            distinct[column] = dict.fromkeys(texts)
            numbers = dict(zip(distinct[column], range(len(distinct[column])), strict=True))
            cells.append(np.fromiter(map(numbers.__getitem__, texts), np.int32, len(texts)))

        strings: list[str | None] = []
        first_string: dict[tuple[int, str], int] = {}
        pieces = []
        for piece in (piece for template in templates for piece in template):
            if isinstance(piece, str):
                pieces += [_LITERAL, len(strings), 0, 0]
                strings.append(piece)
                continue
            if (key := (piece.column, piece.view)) not in first_string:
                first_string[key], view = len(strings), view_named(piece.view)
                strings += map(view, wapiti.PADDING) if is_wapiti else _PADDING
                strings += map(view, distinct[piece.column])
            column_start = list(columns).index(piece.column) * int(starts[-1])
            kind = _ABSOLUTE if piece.absolute else _RELATIVE
            pieces += [kind, first_string[key], column_start, piece.offset]

        encoded = [(string or "").encode(errors="surrogatepass") for string in strings]
        lengths = np.fromiter(map(len, encoded), np.int64, len(encoded))
        absent = np.equal(np.array(strings, object), np.array(None))
        before = np.arange(starts[-1]) - np.repeat(starts[:-1], np.diff(starts))
        after = np.repeat(starts[1:], np.diff(starts)) - np.arange(starts[-1]) - 1
        super().__init__(
            text=np.frombuffer(b"".join(encoded) + bytes(WORD), np.uint8),
            string_starts=starts_of(lengths),
            string_lengths=lengths - absent,
            cells=np.concatenate(cells),
            positions=np.column_stack((before, after)).ravel(),
            pieces=np.array(pieces, np.int64),
        )
        self._piece_starts = _PIECE * starts_of(list(map(len, templates)))

    def choose(self, first: int, end: int, first_token: int = 0) -> None:
        """The templates that `expand` is to use."""
        self.first_piece, self.first_token = int(self._piece_starts[first]), first_token
        self.template_ends = self._piece_starts[first + 1 : end + 1]

    @kernel
    def expand(self, first: int, names: Names, lengths: Longs) -> int:
        text, pieces, cells, target = self.text, self.pieces, self.cells, names.text
        string_starts, string_lengths = self.string_starts, self.string_lengths
        for token in range(first, len(lengths)):
            before, after = self.positions[2 * token], self.positions[2 * token + 1]
            if before < self.first_token:
                continue
            n_names, piece = names.count, self.first_piece
            for template_end in self.template_ends:
                end, length = names.starts[names.count], 0
                while piece < template_end and length >= 0:
                    kind, string, offset = pieces[piece], pieces[piece + 1], pieces[piece + 3]
                    if kind == _ABSOLUTE:
                        offset += after + 1 if offset < 0 else -before - 1
                    if offset < -before:
                        string += _REACH + max(offset + before, -_REACH)
                    elif offset > after:
                        string += _REACH + min(offset - after, _REACH)
                    elif kind != _LITERAL:
                        string += _N_PADDING + cells[pieces[piece + 2] + token + offset]
                    length = string_lengths[string]
                    if not has_room(names, end + max(length, 0)):
                        names.count = n_names
                        return token
                    for at in range(0, length, WORD):
                        store_word(target, end + at, load_word(text, string_starts[string] + at))
                    end += length
                    piece += _PIECE
                if length >= 0:
                    finish_name(names, end, 1.0)
                piece = template_end
            lengths[token] = names.count - n_names
        return len(lengths)
