"""Features that templates make from the columns of tokens."""

import dataclasses
import functools
import operator
from collections.abc import Callable, Sequence
from typing import Any, ClassVar

import numpy as np

from structlearn._arrays import starts_of
from structlearn.data.frames import column_names, in_order
from structlearn.data.inputs import Inputs, describe
from structlearn.errors import InputError
from structlearn.features import wapiti as dialect
from structlearn.features.base import SHORT, NamingEncoder
from structlearn.features.columns import Column
from structlearn.features.expander import Expander
from structlearn.features.refilling import TemplateRefiller
from structlearn.features.templates import Cell, Template, columns_of
from structlearn.features.views import VIEWS
from structlearn.limits import require_memory
from structlearn.linear.base import Term
from structlearn.linear.rows import Rows
from structlearn.linear.sparse import SparseTerm
from structlearn.structures.chain import TRANSITIONS

_BYTES_PER_FEATURE = 12
"""Each feature of each token is held as a 32-bit number, in up to three copies."""
_FEW_FEATURES, _MOST_KEPT_BYTES = 1 << 16, 1 << 22
"""An expander with room for so many is kept for the next call."""
_FEW_TOKENS = 1000
"""Python numbers the cells of this many sooner than a kernel is set up."""


class TemplateEncoder(NamingEncoder):
    kind = "templates"
    saved: ClassVar[tuple[str, ...]] = (
        "templates",
        "words_only",
        "n_pair_templates",
        "wapiti",
        "columns",
    )
    reads_in_parts = True
    columns: Sequence[str] = ()
    """The names of the columns, up to the last that is read, if training had data frames."""
    values: Sequence[float] = ()
    """Those of each template's features, unless all are 1."""

    def __init__(
        self,
        templates: Sequence[Sequence[Any]],
        words_only: bool,
        names: Any = None,
        n_pair_templates: int = 0,
        wapiti: bool = False,
        columns: Sequence[str] = (),
    ) -> None:
        super().__init__(names)
        self.columns = list(map(str, columns))
        self.templates: list[Template] = [list(map(_piece, pieces)) for pieces in templates]
        self.words_only, self.wapiti = bool(words_only), bool(wapiti)
        self.n_pair_templates = range(len(templates) + 1).index(n_pair_templates)

    @property
    def reads_plain_words(self) -> bool:
        return self.words_only

    @property
    def token_columns(self) -> list[int]:
        return [] if self.words_only else columns_of(self.templates)

    @property
    def token_text(self) -> Callable[[Inputs], list[str]]:
        return lambda inputs: self.cells(inputs, columns_of(self.templates)[0])

    def origin(self) -> list[Any]:
        return [] if self.words_only else [self.templates]

    def other_halves(self) -> dict[str, list[str]]:
        return {TRANSITIONS: ["sparse"]} if self.n_pair_templates else {}

    def encode(self, inputs: Inputs, *, learn: bool = False) -> Rows:
        inputs = self._by_name(inputs)
        return self._expanded(inputs, self._columns(inputs), learn)

    def refill(self, inputs: Inputs, term: Term) -> bool:
        if (
            self.n_pair_templates
            or type(term) is not SparseTerm
            or not self._suits_refilling(inputs)
        ):
            return False
        refiller = self._spares.pop(None, None) or TemplateRefiller(
            self.vocabulary, self._new_expander(SHORT)
        )
        expander, tokens = refiller.expander, inputs.tokens
        takes_words = type(self) is TemplateEncoder and len(expander.word_views) > 0
        if not (is_done := takes_words and refiller.refill(id(tokens), len(tokens), term)):
            expander.read(self._columns(inputs))
            is_done = refiller.refill(0, len(tokens), term)
        if len(expander.strings.text) < _MOST_KEPT_BYTES:
            self._spares[None] = refiller
        return is_done

    def _columns(self, inputs: Inputs) -> dict[int, Column]:
        return {column: self._column(inputs, column) for column in self._columns_read}

    @functools.cached_property
    def _columns_read(self) -> list[int]:
        return columns_of(self.templates)

    def _expanded(self, inputs: Inputs, columns: dict[int, Column], learn: bool) -> Rows:
        n_tokens, few = inputs.starts.item(-1), _FEW_FEATURES // max(len(self.templates), 1)
        if n_tokens > few:
            return self._expanded_by(self._new_expander(n_tokens), inputs, columns, learn)
        expander = self._spares.pop("expander", None) or self._new_expander(few)
        rows = self._expanded_by(expander, inputs, columns, learn)
        if len(expander.strings.text) < _MOST_KEPT_BYTES:
            self._spares["expander"] = expander
        return rows

    def _new_expander(self, n_tokens: int) -> Expander:
        require_memory(
            n_tokens * len(self.templates) * _BYTES_PER_FEATURE,
            f"Expanding {len(self.templates):,} templates over {n_tokens:,} tokens",
            "Use fewer templates.",
        )
        if n_tokens * len(self.templates) >= 2**31:
            raise InputError("That is over two billion features at once. Give fewer examples.")
        return Expander(self.templates, self.values, self.wapiti, n_tokens)

    def _expanded_by(
        self, expander: Expander, inputs: Inputs, columns: dict[int, Column], learn: bool
    ) -> Rows:
        expander.read(columns)
        first_of_pairs = len(self.templates) - self.n_pair_templates
        tokens = expander.encode(self.vocabulary, inputs.starts, range(first_of_pairs), learn)
        if not self.n_pair_templates:
            return Rows(inputs.starts, tokens)
        of_pairs = range(first_of_pairs, len(self.templates))
        pairs = expander.encode(self.vocabulary, inputs.starts, of_pairs, learn, first=1)
        lengths = np.diff(inputs.starts)
        pairs = dataclasses.replace(
            pairs, starts=np.delete(pairs.starts, inputs.starts[:-1][lengths > 0])
        )
        return Rows(
            inputs.starts,
            dataclasses.replace(tokens, n_columns=pairs.n_columns),
            others={TRANSITIONS: Rows(starts_of(np.maximum(lengths - 1, 0)), pairs)},
        )

    def _by_name(self, inputs: Inputs) -> Inputs:
        if inputs.first_frame is None:
            return inputs
        names = list(self.columns or column_names(inputs.first_frame))
        return inputs.with_frames_as(lambda frame, where: in_order(frame, names, where).tolist())

    def _column(self, inputs: Inputs, column: int) -> Column:
        if len(inputs.tokens) > _FEW_TOKENS and (
            found := Column.of_tokens(inputs.tokens, column, self.words_only)
        ):
            return found
        return Column.of_cells(self.cells(inputs, column))

    def cells(self, inputs: Inputs, column: int) -> list[str]:
        tokens = self._by_name(inputs).tokens
        kinds = set(map(type, tokens))
        if column == 0 and (kinds == {str} or all(issubclass(kind, str) for kind in kinds)):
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
    cell = Cell(operator.index(piece[0]), operator.index(piece[1]), *piece[2:])
    if cell.view not in VIEWS:
        dialect.view(cell.view)
    if abs(cell.offset) > 2**31 or cell.column < 0 or not isinstance(cell.absolute, bool):
        raise ValueError(f"a template has the unknown cell {piece}")
    return cell
