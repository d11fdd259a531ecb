"""Where a labelled arc's parts are in theta, and the choice of its relation.

Words count from 0 here, and a word that is its own head hangs from the root. An output's code for a
word is its relation, with the head above that, counted from 1 and with 0 for the root.
"""

import math

from structlearn._arrays import LANES, Floats
from structlearn._kernels.compiling import inlined
from structlearn._kernels.lanes import Lanes, highest, load, maximum, splat
from structlearn.data.codes import LABEL_BITS, LABEL_MASK

ARCS = "arcs"
"""One score for each [dependent, head], end to end in rows of eight."""
ROOT = "root"
"""One row of relations for the arc from the root. It has bars, and no weights."""
ROLES = "roles"
"""A row of relations for each word as a dependent, then as a head, of an arc to either side."""
RELATIONS = "relations"
"""A row of relations for each [dependent, head]."""
N_ROLES = 4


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
    own, as_dependent, as_head = rows[0] + column, rows[1] + column, rows[2] + column
    return load(theta, own) + load(theta, as_dependent) + load(theta, as_head)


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
