"""`Lexicon`: features of the tokens that lie in known words and phrases."""

import dataclasses
import hashlib
import itertools
import re
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from structlearn._arrays import Longs, starts_of
from structlearn._importing import sparse
from structlearn.data.inputs import Inputs, Items
from structlearn.data.words import UNSPACED
from structlearn.errors import InputError
from structlearn.features.base import Automatic, Encoder, Specification
from structlearn.features.cells import TextColumn, check_column
from structlearn.features.phrases import Text, fold, named_lists, read_lexicon, warn_of_idle_list
from structlearn.features.vocabulary import Vocabulary
from structlearn.linear.rows import Rows, SparseRows

_PLACES = ("whole", "first", "inside", "last", "before", "after")
_NAMES = [*_PLACES, *(f"{place}|capital" for place in _PLACES)]
"""A token's place by a listed phrase, and that again if the phrase starts with a capital."""
_TOKEN = rf"[{UNSPACED}]|[^\W{UNSPACED}]+|\S"


@dataclasses.dataclass
class Lexicon(Specification):
    """Lists of known words and phrases, for a list in the argument `features`.

    A token gets its place in or beside a listed phrase. A classifier's text gets a feature for
    each list that it has a phrase of. The lists are saved in the model.

    Parameters
    ----------
    lists : list of str, or dict of such lists
        Phrases are matched without regard to case or spaces. Each list has its own weights.
    column : int, str or None, default=None
        As for `Words`.
    """

    name, usage, joins = "lexicon", "Lexicon(lists)", True

    lists: Any
    column: int | str | None = None

    def check(self) -> None:
        check_column("a Lexicon", self.column)
        if not named_lists(self.lists):
            raise InputError("a Lexicon needs a list of phrases, or a dict of such lists")

    def origin(self) -> list[Any]:
        lists = read_lexicon(self.lists)
        return [
            self.column,
            *((name, hashlib.sha256(texts.data).digest()) for name, texts in lists),
        ]

    def new_encoder(self, inputs: Inputs, hash_bits: int | None, automatic: Automatic) -> Encoder:
        column = TextColumn.chosen(self.column, inputs)
        encoder = LexiconEncoder(read_lexicon(self.lists), column, isinstance(inputs, Items))
        rows = encoder.encode(inputs).sparse
        assert rows is not None
        for name, counts in zip(
            encoder.lists, np.split(rows.counts, len(encoder.lists)), strict=True
        ):
            if not counts.any():
                warn_of_idle_list(name)
        return encoder


class LexiconEncoder(Encoder):
    kind = "lexicon"
    saved = ("column", "of_texts")
    reads_in_parts = True

    def __init__(self, lists: Sequence[Sequence[Any]], column: Any, of_texts: bool) -> None:
        self.lists = {str(name): Vocabulary(texts) for name, texts in lists}
        self.column, self.of_texts = TextColumn.restored(column), bool(of_texts)
        self._longest = [int(np.diff(x.starts).max(initial=0)) for x in self.lists.values()]
        places = ["inside"] if of_texts else _NAMES
        self._names = [f"list[{name}]={place}" for name in self.lists for place in places]

    def state(self) -> dict[str, Any]:
        return super().state() | {"lists": [(name, x.packed()) for name, x in self.lists.items()]}

    def widths(self) -> dict[str, int]:
        return {"sparse": len(self._names)}

    def names_at(self, half: str, columns: list[int]) -> list[str]:
        return [self._names[at] for at in columns]

    @property
    def token_columns(self) -> list[int]:
        return self.column.as_token_columns()

    @property
    def token_text(self) -> Callable[[Inputs], list[str]] | None:
        return None if self.of_texts else self.column.texts

    def encode(self, inputs: Inputs, *, learn: bool = False) -> Rows:
        tokens, starts = self.column.texts(inputs), inputs.starts
        if self.of_texts:
            pieces = list(map(re.compile(_TOKEN).findall, tokens))
            tokens = list(itertools.chain.from_iterable(pieces))
            starts = starts_of(list(map(len, pieces)))
        text, blocks = Text(tokens, fold), []
        ends = np.repeat(starts[1:], np.diff(starts))
        capitals = np.fromiter(map(str.__ne__, tokens, map(str.lower, tokens)), bool, len(tokens))
        for texts, longest in zip(self.lists.values(), self._longest, strict=True):
            firsts, stops = text.matches(texts, longest, ends)
            if self.of_texts:
                blocks.append(np.diff(np.sort(firsts).searchsorted(starts)) > 0)
            else:
                chosen = capitals[firsts]
                blocks += _places(firsts, stops, ends) + _places(
                    firsts[chosen], stops[chosen], ends
                )
        entries = SparseRows.from_matrix(sparse.csr_array(np.column_stack(blocks)))
        return Rows(inputs.starts, dataclasses.replace(entries, values=np.zeros(0)))


def _places(firsts: Longs, stops: Longs, ends: Longs) -> list[NDArray[np.bool_]]:
    """For each of `_PLACES`, whether each token has it. `ends` are those of tokens' sequences."""
    n, is_long = len(ends), stops - firsts > 1
    opened = np.bincount(firsts[is_long] + 1, minlength=n + 1)
    closed = np.bincount(stops[is_long] - 1, minlength=n + 1)
    places = (
        firsts[~is_long],
        firsts[is_long],
        np.flatnonzero(np.cumsum(opened - closed)),
        stops[is_long] - 1,
        firsts[(firsts > 0) & (ends[firsts - 1] > firsts)] - 1,
        stops[stops < ends[firsts]],
    )
    return [np.bincount(tokens, minlength=n) > 0 for tokens in places]
