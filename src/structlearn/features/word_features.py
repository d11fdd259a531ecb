"""`Words`: the built-in features, of plain words or of tokens with further columns."""

import dataclasses
from collections.abc import Callable, Sequence
from typing import Any

from structlearn._arrays import split
from structlearn.data.inputs import Inputs, Items, Sequences
from structlearn.errors import InputError
from structlearn.features.base import Automatic, Encoder, Specification
from structlearn.features.cells import TextColumn, check_column, first_token, names_in
from structlearn.features.columns import Column
from structlearn.features.expansion import TemplateEncoder
from structlearn.features.templates import Cell, Template
from structlearn.features.words import WORD_TEMPLATES

_RUNS = [range(first, first + n) for n in (1, 2, 3) for first in range(-2, 4 - n)]
"""Of a further column: each cell within two tokens, and each two and three neighbours there."""


@dataclasses.dataclass
class Words(Specification):
    """The built-in features, for a list in the argument `features`.

    A word gives its text, affixes, shape and neighbours. A classifier's text gives its words.

    Parameters
    ----------
    column : int, str or None, default=None
        Where tokens are lists, dicts or rows of a data frame: the word's position or name.
        None is the one named "form", "word", "token" or "text", or else the first.
    others : "auto" or list of int or str, default="auto"
        Further columns, such as parts of speech. Each gives its cells within two tokens, singly
        and in runs of two and three. "auto" is all that hold strings. None or NaN is a value too.
    """

    name, usage, joins = "words", "Words()", True

    column: int | str | None = None
    others: str | Sequence[int | str] = "auto"

    def check(self) -> None:
        check_column("Words", self.column)
        if self.others != "auto" and not isinstance(self.others, list | tuple):
            raise InputError(f'others must be "auto" or a list of columns, not {self.others!r}')
        for column in () if self.others == "auto" else self.others:
            check_column("Words", column, "")

    def new_encoder(self, inputs: Inputs, hash_bits: int | None, automatic: Automatic) -> Encoder:
        if isinstance(inputs, Items) and self != Words():
            raise InputError("Words() reads all of a table's columns, so it takes no arguments")
        columns = [] if isinstance(inputs, Items) else self.columns_in(inputs)
        if not columns or (len(columns) == 1 and isinstance(first_token(inputs), str)):
            return automatic(inputs, hash_bits)
        return WordsEncoder(_templates(columns), columns).hashed(hash_bits, inputs)

    def columns_in(self, inputs: Inputs) -> list[TextColumn]:
        """The word's column comes first."""
        word, token = TextColumn.chosen(self.column, inputs), first_token(inputs)
        others: Any = self.others
        if others == "auto":
            cells = token.values() if hasattr(token, "values") else token
            cells = cells if names_in(inputs) or isinstance(token, list | tuple) else ()
            others = [
                at
                for at, cell in enumerate(cells)
                if TextColumn.chosen(at, inputs).holds_strings(inputs, cell)
            ]
        return list(dict.fromkeys([word, *(TextColumn.chosen(at, inputs) for at in others)]))

    def refuse_labels(self, inputs: Inputs, labels: Inputs) -> None:
        """Tokens often come with their labels, which "auto" would make into features."""
        for column in self.columns_in(inputs)[1:] if self.others == "auto" else ():
            if column.texts(inputs, gaps=True) == labels.tokens and len(set(labels.tokens)) > 1:
                raise InputError(
                    f"column {column.name or column.position!r} of {inputs.name} is the same as "
                    f"{labels.name}, so a model would only copy it. Leave it out, or list the "
                    "columns to use, as in Words(others=[1])."
                )

    def transform(self, X: Any) -> list[list[list[str]]]:
        """For each token of each sequence, the names of its features."""
        self.check()
        inputs = Sequences(X)
        if not inputs.starts[-1]:
            return [[] for _ in inputs.items]
        columns = self.columns_in(inputs)
        encoder = WordsEncoder(_templates(columns), columns)
        rows, names = encoder.encode(inputs, learn=True).sparse, encoder.column_names("sparse")
        assert rows is not None
        found = list(map(names.__getitem__, rows.columns.tolist()))
        return split(split(found, rows.starts), inputs.starts)


def _templates(columns: list[TextColumn]) -> list[Template]:
    templates = list(WORD_TEMPLATES)
    for number, column in enumerate(columns[1:], 1):
        for run in _RUNS:
            name = "|".join(f"{column}[{offset}]" for offset in run)
            pieces = [piece for offset in run for piece in ("|", Cell(offset, number))]
            templates.append([f"{name}=", *pieces[1:]])
    return templates


class WordsEncoder(TemplateEncoder):
    """Its templates number the columns that it reads, from the word's on."""

    kind = "words"
    saved = ("templates", "read")
    reads_plain_words = True

    def __init__(
        self, templates: Sequence[Sequence[Any]], read: Sequence[Any], names: Any = None
    ) -> None:
        super().__init__(templates, False, names)
        self.read = list(map(TextColumn.restored, read))

    @property
    def token_columns(self) -> list[int]:
        return sorted(column.position for column in self.read)

    @property
    def token_text(self) -> Callable[[Inputs], list[str]]:
        return self.read[0].texts

    def _by_name(self, inputs: Inputs) -> Inputs:
        return inputs

    def _column(self, inputs: Inputs, column: int) -> Column:
        return self.read[column].distinct(inputs, gaps=column > 0)
