"""Weights for features of arcs, which are hashed as they are needed and never stored.

A feature is a key of the head, a key of the dependent and some bits of the arc's context. A table
has a fixed number of rows, a power of two, so new words need no new weights. How a feature is
hashed is part of the model format.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import ClassVar

import numpy as np

from structlearn._arrays import LANES, Floats, Ints, Longs
from structlearn._kernels.compiling import inlined, kernel
from structlearn._kernels.lanes import load, splat, store
from structlearn._kernels.memory import prefetch, scramble
from structlearn._kernels.pauses import EXP, pause
from structlearn._kernels.rows import dot, is_zero
from structlearn.linear.base import Term, load_shrunk
from structlearn.linear.dense import PaddedTable
from structlearn.linear.gradient import SparseGradient, take_block
from structlearn.linear.rows import Rows

TEMPLATE_SIZE = 4
"""The head's column of keys, the dependent's, a mask for the context, and one of these kinds."""
SIDED, GRADED, EACH_BETWEEN = 0, 1, 2
"""An arc's feature has one weight of its own and one for the arc's side. A graded one has a third,
for the side and the length. The last kind is repeated for each bit in the context's upper half."""
SIDE_BITS, LENGTH_BITS = 2, 4
"""The lowest fields of a context: 1 to 3 for the side, then 4 to 15 for side and length."""
_SIDE_MASK, _LENGTH_MASK = 2**SIDE_BITS - 1, 2**LENGTH_BITS - 1
_READ, _ADD, _TAKE = 0, 1, 2
"""What a visit does with the weights of each feature, so that features are listed in one place."""


@dataclass(frozen=True)
class HashedRows(Rows):
    templates: Longs = field(kw_only=True)
    keys: Ints = field(kw_only=True)
    """[word, column], with a last row for the root."""
    word_starts: Longs = field(kw_only=True)
    contexts: Longs = field(kw_only=True)
    """For each example, [dependent, head]. The root is on the diagonal."""
    context_starts: Longs = field(kw_only=True)
    term: Callable[..., Term] = field(kw_only=True)
    n_rows: int = field(kw_only=True)
    """The number of rows in the table of weights."""
    norm: float = field(kw_only=True)


class HashedTerm(Term):
    templates: Longs
    keys: Ints
    n_columns: int
    word_starts: Longs
    contexts: Longs
    context_starts: Longs
    row_mask: int
    norm: float
    """About how many weights a part has."""
    no_gradient: SparseGradient
    """Stands in where a visit takes no blocks."""

    @kernel
    def estimate_norm(self, example: int, delta: Floats) -> float:
        return self.norm * dot(delta, delta)


@inlined
def _keys(term: HashedTerm, example: int, word: int, head: int) -> tuple[Ints, Ints]:
    """The keys of the head and of the dependent."""
    first, width, keys = term.word_starts[example], term.n_columns, term.keys
    at = len(keys) - width if head == word else (first + head) * width
    return keys[at:], keys[(first + word) * width :]


@inlined
def _hash(head: int, dependent: int, context: int, template: int) -> int:
    return scramble(scramble((head << 32) + dependent) + (context << 16) + template)


class ArcTerm(HashedTerm):
    """One score for each arc. The weights of a feature are neighbours, to spare cache misses."""

    @kernel
    def add_scores(
        self, example: int, weights: Floats, scale: float, shrink: float, theta: Floats
    ) -> None:
        _visit_arcs(self, _READ, example, weights, scale, shrink, theta, self.no_gradient)

    @kernel
    def add_transposed(self, example: int, delta: Floats, scale: float, target: Floats) -> None:
        _visit_arcs(self, _ADD, example, target, scale, 0.0, delta, self.no_gradient)

    @kernel
    def take_blocks(self, example: int, delta: Floats, gradient: SparseGradient) -> None:
        _visit_arcs(self, _TAKE, example, delta, 1.0, 0.0, delta, gradient)


@inlined
def _visit_arcs(
    term: HashedTerm,
    action: int,
    example: int,
    weights: Floats,
    scale: float,
    shrink: float,
    parts: Floats,
    gradient: SparseGradient,
) -> None:
    """Applies one template at a time to all of a word's heads, so that cache misses overlap."""
    first, width, keys = term.word_starts[example], term.n_columns, term.keys
    n, templates, root = term.word_starts[example + 1] - first, term.templates, len(keys) - width
    mask, offset = (term.row_mask + 1) * LANES - 1, term.first_weight
    for word in range(n):
        pause(word, EXP * n * len(templates))
        arcs, contexts = parts[word * n :], term.contexts[term.context_starts[example] + word * n :]
        low, high = (0, n) if action == _READ else _nonzero_range(arcs[:n])
        for at in range(0, len(templates) if low < high else 0, TEMPLATE_SIZE):
            column, fields, kind = templates[at], templates[at + 2], templates[at + 3]
            dependent = keys[(first + word) * width + templates[at + 1]]
            if action == _READ and at + TEMPLATE_SIZE < len(templates):
                _prefetch_arcs(term, at + TEMPLATE_SIZE, first, word, contexts[:n], weights)
            for head in range(low, high):
                amount, context, score = scale * arcs[head], contexts[head], 0.0
                if action != _READ and amount == 0:
                    continue
                key = keys[(root if head == word else (first + head) * width) + column]
                code, side = _hash(key, dependent, context & fields, at), context & _SIDE_MASK
                if kind == EACH_BETWEEN:
                    between = context >> 32
                    while between:
                        slot = scramble(code + (between & -between)) & mask
                        score += _touch(action, weights, slot, amount, shrink, gradient, offset)
                        slot ^= side
                        score += _touch(action, weights, slot, amount, shrink, gradient, offset)
                        between &= between - 1
                else:
                    slot = code & mask
                    score = _touch(action, weights, slot, amount, shrink, gradient, offset)
                    score += _touch(action, weights, slot ^ side, amount, shrink, gradient, offset)
                    if kind == GRADED:
                        slot ^= context >> SIDE_BITS & _LENGTH_MASK
                        score += _touch(action, weights, slot, amount, shrink, gradient, offset)
                if action == _READ:
                    arcs[head] += scale * score


@inlined
def _prefetch_arcs(
    term: HashedTerm, at: int, first: int, word: int, contexts: Longs, weights: Floats
) -> None:
    """Those of one template. Hashing twice takes less time than waiting for memory."""
    templates, width, mask = term.templates, term.n_columns, (term.row_mask + 1) * LANES - 1
    keys, fields = term.keys[first * width + templates[at] :], templates[at + 2]
    dependent = term.keys[(first + word) * width + templates[at + 1]]
    for head in range(len(contexts)):
        prefetch(weights, _hash(keys[head * width], dependent, contexts[head] & fields, at) & mask)


@inlined
def _nonzero_range(values: Floats) -> tuple[int, int]:
    low, high = 0, len(values)
    while low < high and values[low] == 0:
        low += 1
    while low < high and values[high - 1] == 0:
        high -= 1
    return low, high


@inlined
def _touch(
    action: int,
    weights: Floats,
    at: int,
    amount: float,
    shrink: float,
    gradient: SparseGradient,
    offset: int,
) -> float:
    if action == _READ:
        return weights[at] - min(max(weights[at], -shrink), shrink) if shrink else weights[at]
    if action == _ADD:
        weights[at] += amount
    else:
        take_block(gradient, offset + (at & -LANES))
    return 0.0


class RelationTerm(HashedTerm):
    """A row of scores for each arc or, with `n_roles`, for each role of each word."""

    n_roles: int

    @kernel
    def add_scores(
        self, example: int, weights: Floats, scale: float, shrink: float, theta: Floats
    ) -> None:
        _visit_rows(self, _READ, example, weights, scale, shrink, theta, self.no_gradient)

    @kernel
    def add_transposed(self, example: int, delta: Floats, scale: float, target: Floats) -> None:
        _visit_rows(self, _ADD, example, target, scale, 0.0, delta, self.no_gradient)

    @kernel
    def take_blocks(self, example: int, delta: Floats, gradient: SparseGradient) -> None:
        _visit_rows(self, _TAKE, example, delta, 1.0, 0.0, delta, gradient)


@inlined
def _visit_rows(
    term: RelationTerm,
    action: int,
    example: int,
    weights: Floats,
    scale: float,
    shrink: float,
    parts: Floats,
    gradient: SparseGradient,
) -> None:
    n = term.word_starts[example + 1] - term.word_starts[example]
    templates, stride, per_word = term.templates, term.stride, term.n_roles or n
    low, high, factor, mask = splat(-shrink), splat(shrink), splat(scale), term.row_mask
    for row in range(n * per_word):
        pause(row, (EXP + stride) * len(templates))
        scores = parts[row * stride : (row + 1) * stride]
        word, other = row // per_word, row % per_word
        if action != _READ and is_zero(scores):
            continue
        head, dependent = _keys(term, example, word, word if term.n_roles else other)
        context = (
            1 + (other & 1) if term.n_roles else term.contexts[term.context_starts[example] + row]
        )
        is_head = term.n_roles and other >= 2
        if is_head:
            head, dependent = dependent, head
        for at in range(0, len(templates), TEMPLATE_SIZE):
            # Column 0 is the empty key, so a role takes the templates about its own word.
            if term.n_roles and not templates[at if is_head else at + 1]:
                continue
            keys = head[templates[at]], dependent[templates[at + 1]]
            first = (_hash(keys[0], keys[1], context & templates[at + 2], at) & mask) * stride
            if action == _READ and not term.n_roles and other + 1 < n:  # The next arc's row.
                key = _keys(term, example, word, other + 1)[0][templates[at]]
                later = term.contexts[term.context_starts[example] + row + 1] & templates[at + 2]
                later = (_hash(key, keys[1], later, at) & mask) * stride
                for column in range(0, stride, LANES):
                    prefetch(weights, later + column)
            for column in range(0, stride, LANES):
                place = first + column
                if action == _READ:
                    lanes = load_shrunk(weights, place, low, high)
                    store(scores, column, load(scores, column) + factor * lanes)
                elif action == _ADD:
                    store(weights, place, load(weights, place) + factor * load(scores, column))
                else:
                    take_block(gradient, term.first_weight + place)


class HashedTable(PaddedTable):
    kind: ClassVar[str] = "hashed"

    def bind(self, rows: Rows) -> Term:
        assert isinstance(rows, HashedRows)
        return rows.term(
            stride=self.stride,
            templates=rows.templates,
            keys=rows.keys,
            n_columns=len(rows.keys) // (int(rows.word_starts[-1]) + 1),
            word_starts=rows.word_starts,
            contexts=rows.contexts,
            context_starts=rows.context_starts,
            row_mask=self.shape[0] - 1,
            norm=rows.norm,
            no_gradient=SparseGradient(0),
        )

    def statistics(self, rows: Rows, row_weights: Floats) -> tuple[Floats, Floats]:
        """Counting would take a pass over all arcs, so every weight is given the mean."""
        assert isinstance(rows, HashedRows)
        return np.full(self.size, row_weights.sum() * rows.norm / self.shape[0]), np.ones(self.size)

    def row_products(self, rows: Rows) -> tuple[Floats, float]:
        assert isinstance(rows, HashedRows)
        return np.array([rows.norm]), 0.0
