"""Takes a short sequence's features straight into the term that an earlier one has left.

These are the steps of `encode` and `bind`, with no Python between them. They give up on anything
unusual, or too large for their buffers, and Python then takes those steps one by one.
"""

import numpy as np

from structlearn._arrays import Floats, Ints, Longs
from structlearn._kernels import cpython as py
from structlearn._kernels.compiling import kernel_with_gil
from structlearn._kernels.records import Record
from structlearn.features.base import SHORT
from structlearn.features.expander import Expander, replace_by
from structlearn.features.names import WORD, Names
from structlearn.features.vocabulary import Vocabulary
from structlearn.features.walker import Walker
from structlearn.linear.sparse import SparseTerm

_BYTES = 1 << 18


class Refiller(Record):
    vocabulary: Vocabulary
    names: Names
    starts: Longs
    lengths: Longs
    numbers: Ints

    def __init__(self, vocabulary: Vocabulary) -> None:
        super().__init__(
            vocabulary=vocabulary,
            names=Names(_BYTES),
            starts=np.zeros(SHORT + 1, np.int64),
            lengths=np.empty(_BYTES // WORD, np.int64),
            numbers=np.empty(_BYTES // WORD, np.int32),
        )


class NameRefiller(Refiller):
    walker: Walker

    def __init__(self, vocabulary: Vocabulary) -> None:
        super().__init__(vocabulary)
        self.walker = Walker([None] * SHORT)
        self.walker.prefix = np.empty(_BYTES, np.uint8)

    @kernel_with_gil
    def refill(self, tokens: int, term: SparseTerm) -> bool:
        walker, names, starts, n_tokens = self.walker, self.names, self.starts, py.list_size(tokens)
        walker.tokens_address, names.count = tokens, 0
        n_read = walker.read_tokens(0, names, self.lengths[:n_tokens])
        if n_read < n_tokens or py.list_size(walker.vectors_address):
            return False
        for token in range(n_tokens):
            starts[token + 1] = starts[token] + self.lengths[token]
        has_values = self.vocabulary.look_up(names, False, self.numbers)
        values = names.values[: names.count * has_values]
        return term.arrange(starts, self.numbers[: names.count], values)


class TemplateRefiller(Refiller):
    expander: Expander
    sequence: Longs
    columns: Ints
    values: Floats

    def __init__(self, vocabulary: Vocabulary, expander: Expander) -> None:
        super().__init__(vocabulary)
        size = SHORT * (len(expander.piece_starts) - 1)
        self.expander, self.sequence = expander, np.zeros(2, np.int64)
        self.columns, self.values = (
            np.empty(size, np.int32),
            np.empty(size * bool(len(expander.values))),
        )

    @kernel_with_gil
    def refill(self, words: int, n_tokens: int, term: SparseTerm) -> bool:
        """`words` is a list for the expander to read, or 0 if it has read its columns."""
        expander, names, starts = self.expander, self.names, self.starts[: n_tokens + 1]
        if words and not expander.read_words(words):
            return False
        self.sequence[1], names.count = n_tokens, 0
        chosen = (0, len(expander.piece_starts) - 1, 0)
        count = expander.plan(chosen, self.sequence, starts, self.columns, self.values)
        if count > len(self.lengths) or expander.spell(0, names, self.lengths[:count]) < count:
            return False
        self.vocabulary.look_up(names, False, self.numbers)
        columns = self.columns[: starts[n_tokens]]
        replace_by(self.numbers, columns)
        return term.arrange(starts, columns, self.values)
