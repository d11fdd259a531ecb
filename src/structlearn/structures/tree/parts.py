"""Where a labelled arc's parts are in theta, and the choice of its relation.

Words count from 0 here, and a word that is its own head hangs from the root. An output's code for a
word is its relation, with the head above that, counted from 1 and with 0 for the root.
"""

import math

import numpy as np

from structlearn._arrays import LANES, Floats, Ints, Longs, starts_of
from structlearn._kernels.compiling import inlined
from structlearn._kernels.lanes import (
    Lanes,
    exp,
    highest,
    load,
    maximum,
    splat,
    store,
    total,
    where_greater,
)
from structlearn._kernels.rows import LOG_FLOOR, add_scaled
from structlearn.data.codes import LABEL_BITS, LABEL_MASK
from structlearn.structures.axes import Axis

ARCS = "arcs"
"""One score for each [dependent, head], end to end in rows of eight."""
ROOT = "root"
"""One row of relations for the arc from the root. It has bars, and no weights."""
ROLES = "roles"
"""A row of relations for each word as a dependent, then as a head, of an arc to either side."""
RELATIONS = "relations"
"""A row of relations for each [dependent, head]."""
N_ROLES = 4
WORDS = "words"
"""A view of the roles, with one row for all of a word's."""
WORD_PAIRS = "word pairs"
"""A view of the arcs, for features that are given word by word."""


class Arcs(Axis):
    """A row for each [dependent, head], with the root on the diagonal."""

    def allowed_codes(self, codes: Ints, heads: Longs | None, starts: Longs) -> tuple[Ints, Longs]:
        """If a word's head is given, its other arcs get -1, which allows nothing."""
        lengths = np.diff(starts)
        n_heads = np.repeat(lengths, lengths)
        by_arc = np.repeat(codes, n_heads)
        if heads is not None:
            given = heads >= 0
            by_arc[np.repeat(given, n_heads)] = -1
            by_arc[(starts_of(n_heads)[:-1] + heads)[given]] = codes[given]
        return by_arc, starts_of(lengths**2)


@inlined
def code_of(word: int, head: int, label: int) -> int:
    return (0 if head == word else head + 1) << LABEL_BITS | label


@inlined
def head_and_label(word: int, code: int) -> tuple[int, int]:
    return (code >> LABEL_BITS) - 1 if code >> LABEL_BITS else word, code & LABEL_MASK


@inlined
def rows_of(n: int, stride: int, word: int, head: int) -> tuple[int, int, int]:
    """Where the arc's own row starts, its dependent's, and its head's or the root's."""
    root, side = (n * n + LANES - 1) & -LANES, int(head > word)
    roles = root + stride
    return (
        roles + (N_ROLES * n + word * n + head) * stride,
        roles + (N_ROLES * word + side) * stride,
        roles + (N_ROLES * head + 2 + side) * stride if head != word else root,
    )


@inlined
def relation_lanes(theta: Floats, rows: tuple[int, int, int], column: int) -> Lanes:
    arc, as_dependent, as_head = rows[0] + column, rows[1] + column, rows[2] + column
    return load(theta, arc) + load(theta, as_dependent) + load(theta, as_head)


@inlined
def relation_score(theta: Floats, rows: tuple[int, int, int], label: int) -> float:
    return theta[rows[0] + label] + theta[rows[1] + label] + theta[rows[2] + label]


@inlined
def best_relation_score(theta: Floats, rows: tuple[int, int, int], stride: int) -> float:
    peaks = splat(-math.inf)
    for column in range(0, stride, LANES):
        peaks = maximum(peaks, relation_lanes(theta, rows, column))
    return highest(peaks)


@inlined
def best_relation(theta: Floats, rows: tuple[int, int, int], n_labels: int) -> int:
    best = 0
    for label in range(1, n_labels):
        if relation_score(theta, rows, label) > relation_score(theta, rows, best):
            best = label
    return best


_NEGLIGIBLE = 1e-20
"""An arc less likely than this gets 0, which spares its features and avoids subnormal numbers."""


@inlined
def score_by_best_relation(n: int, stride: int, theta: Floats, scores: Floats) -> None:
    for word in range(n):
        for head in range(n):
            best = best_relation_score(theta, rows_of(n, stride, word, head), stride)
            scores[word * n + head] = theta[word * n + head] + best


@inlined
def relation_shares(theta: Floats, rows: tuple[int, int, int], shares: Floats) -> float:
    """Write the probabilities of an arc's relations, and return the log of their summed weights."""
    peak, barred, sums = best_relation_score(theta, rows, len(shares)), splat(-math.inf), splat(0.0)
    for column in range(0, len(shares), LANES):
        score = relation_lanes(theta, rows, column)
        factor = exp(maximum(score - splat(peak), splat(LOG_FLOOR)))
        store(shares, column, where_greater(score, barred, factor, splat(0.0)))
        sums += load(shares, column)
    weight = max(total(sums), 1.0)
    for column in range(0, len(shares), LANES):
        store(shares, column, load(shares, column) * splat(1 / weight))
    return peak + math.log(weight)


@inlined
def score_by_all_relations(n: int, stride: int, theta: Floats, scores: Floats, row: Floats) -> None:
    for arc in range(n * n):
        scores[arc] = theta[arc] + relation_shares(
            theta, rows_of(n, stride, arc // n, arc % n), row
        )


@inlined
def spread_over_relations(n: int, stride: int, mu: Floats) -> None:
    """From each arc's probability and its relations' shares to all the other marginals."""
    for at in range(n * n, rows_of(n, stride, 0, 0)[0]):
        mu[at] = 0.0
    for word in range(n):
        for head in range(n):
            arc, as_dependent, as_head = rows_of(n, stride, word, head)
            if mu[word * n + head] < _NEGLIGIBLE:
                mu[word * n + head] = 0.0
            row, chance = mu[arc : arc + stride], splat(mu[word * n + head])
            for column in range(0, stride, LANES):
                store(row, column, load(row, column) * chance)
            add_scaled(row, 1.0, mu[as_dependent:])
            add_scaled(row, 1.0, mu[as_head:])
