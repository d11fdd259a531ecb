"""From labelled arcs to one score for each arc, and from heads back to relations."""

import math

from structlearn._arrays import LANES, Floats
from structlearn._kernels.compiling import inlined
from structlearn._kernels.lanes import exp, load, maximum, splat, store, total, where_greater
from structlearn._kernels.rows import LOG_FLOOR, add_scaled
from structlearn.structures.tree.parts import best_relation_score, relation_lanes, rows_of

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
def spread_over_relations(n: int, stride: int, mu: Floats) -> None:
    """From each arc's probability and its relations' shares to all the other marginals."""
    for at in range(n * n, rows_of(n, stride, 0, 0)[0]):
        mu[at] = 0.0
    for word in range(n):
        for head in range(n):
            own, as_dependent, as_head = rows_of(n, stride, word, head)
            if mu[word * n + head] < _NEGLIGIBLE:
                mu[word * n + head] = 0.0
            row, chance = mu[own : own + stride], splat(mu[word * n + head])
            for column in range(0, stride, LANES):
                store(row, column, load(row, column) * chance)
            add_scaled(row, 1.0, mu[as_dependent:])
            add_scaled(row, 1.0, mu[as_head:])
