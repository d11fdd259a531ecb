"""Features that templates make from the columns of tokens."""

import operator
from collections.abc import Sequence
from typing import Any

import numpy as np

from structlearn._kernels.arrays import Bytes, Ints, Longs, starts_of
from structlearn._kernels.compiling import kernel
from structlearn._kernels.memory import load_word, store_word
from structlearn._kernels.records import Record
from structlearn.errors import InputError
from structlearn.features.base import NamingEncoder
from structlearn.features.inputs import Inputs, describe
from structlearn.features.names import WORD, Names, finish_name, has_room
from structlearn.features.templates import MAX_OFFSET, Cell, Template, columns_of
from structlearn.features.words import VIEWS
from structlearn.limits import require_memory
from structlearn.linear.rows import Rows

_OUTSIDE = [f"_B{offset:+}" for offset in range(-MAX_OFFSET, MAX_OFFSET + 1)]
"""What a cell before or after the sequence reads as. These are an expander's first strings."""
_BYTES_PER_FEATURE = 12
"""Each feature of each token is held as a 32-bit number, in up to three copies."""


class TemplateEncoder(NamingEncoder):
    kind = "templates"

    def __init__(
        self, templates: Sequence[Sequence[Any]], words_only: bool, names: Any = None
    ) -> None:
        super().__init__(names)
        self.templates: list[Template] = [list(map(_piece, pieces)) for pieces in templates]
        self.words_only = words_only

    def state(self) -> dict[str, Any]:
        return super().state() | {"templates": self.templates, "words_only": self.words_only}

    def encode(self, inputs: Inputs, *, learn: bool = False) -> Rows:
        n_tokens = int(inputs.starts[-1])
        require_memory(
            n_tokens * len(self.templates) * _BYTES_PER_FEATURE,
            f"Expanding {len(self.templates):,} templates over {n_tokens:,} tokens",
            "Use fewer templates.",
        )
        columns = {column: self.cells(inputs, column) for column in columns_of(self.templates)}
        expander = _Expander(self.templates, columns, inputs.starts)
        return Rows(inputs.starts, self.vocabulary.encode(expander.expand, n_tokens, grow=learn))

    def cells(self, inputs: Inputs, column: int) -> list[str]:
        tokens, kinds = inputs.tokens, set(map(type, inputs.tokens))
        if column == 0 and all(issubclass(kind, str) for kind in kinds):
            return tokens
        if (
            not self.words_only
            and kinds <= {list, tuple}
            and min(map(len, tokens), default=0) > column
        ):
            cells = list(map(operator.itemgetter(column), tokens))
            if set(map(type, cells)) == {str}:
                return cells
        return [self._cell(token, column, inputs, row) for row, token in enumerate(tokens)]

    def _cell(self, token: Any, column: int, inputs: Inputs, row: int) -> str:
        cells = [token] if isinstance(token, str) or self.words_only else token
        if not isinstance(cells, list | tuple | np.ndarray) or len(cells) <= column:
            problem = f"the templates read column {column}, which {describe(token)} does not have"
        elif isinstance(cells[column], str):
            return cells[column]
        elif self.words_only:
            problem = f"expected a word, as the model's other tokens are, not {describe(token)}"
        else:
            problem = f"column {column} must be a string, not {describe(cells[column])}"
        raise InputError(f"{inputs.locate(row)}: {problem}")


def _piece(piece: Any) -> str | Cell:
    if isinstance(piece, str):
        return piece
    cell = Cell(operator.index(piece[0]), operator.index(piece[1]), piece[2])
    if abs(cell.offset) > MAX_OFFSET or cell.column < 0 or cell.view not in VIEWS:
        raise ValueError(f"a template has the unknown cell {piece}")
    return cell


class _Expander(Record):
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
    """For each piece: its first string; where its column starts in `cells`, or -1; its offset."""
    template_ends: Longs

    def __init__(
        self, templates: list[Template], columns: dict[int, list[str]], starts: Longs
    ) -> None:
        distinct, cells = {}, [np.zeros(0, np.int32)]
        for column, texts in columns.items():
            distinct[column] = dict.fromkeys(texts)
            numbers = dict(zip(distinct[column], range(len(distinct[column])), strict=True))
            cells.append(np.fromiter(map(numbers.__getitem__, texts), np.int32, len(texts)))

        strings: list[str | None] = list(_OUTSIDE)
        first_string: dict[tuple[int, str], int] = {}
        pieces = []
        for piece in (piece for template in templates for piece in template):
            if isinstance(piece, str):
                pieces += [len(strings), -1, 0]
                strings.append(piece)
                continue
            if piece[1:] not in first_string:
                first_string[piece[1:]] = len(strings)
                strings += map(VIEWS[piece.view], distinct[piece.column])
            column_start = list(columns).index(piece.column) * int(starts[-1])
            pieces += [first_string[piece[1:]], column_start, piece.offset]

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
            template_ends=3 * starts_of(list(map(len, templates)))[1:],
        )

    @kernel
    def expand(self, first: int, names: Names, lengths: Longs) -> int:
        text, pieces, cells, target = self.text, self.pieces, self.cells, names.text
        string_starts, string_lengths = self.string_starts, self.string_lengths
        for token in range(first, len(lengths)):
            before, after = self.positions[2 * token], self.positions[2 * token + 1]
            n_names, piece = names.count, 0
            for template_end in self.template_ends:
                end, length = names.starts[names.count], 0
                while piece < template_end and length >= 0:
                    string, column_start, offset = (
                        pieces[piece],
                        pieces[piece + 1],
                        pieces[piece + 2],
                    )
                    if offset < -before:
                        string = MAX_OFFSET + offset + before
                    elif offset > after:
                        string = MAX_OFFSET + offset - after
                    elif column_start >= 0:
                        string += cells[column_start + token + offset]
                    length = string_lengths[string]
                    if not has_room(names, end + max(length, 0)):
                        names.count = n_names
                        return token
                    for at in range(0, length, WORD):
                        store_word(target, end + at, load_word(text, string_starts[string] + at))
                    end += length
                    piece += 3
                if length >= 0:
                    finish_name(names, end, 1.0)
                piece = template_end
            lengths[token] = names.count - n_names
        return len(lengths)
