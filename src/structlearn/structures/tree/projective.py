"""The best projective tree, the n best, and random ones. All are read off one chart."""

from structlearn._arrays import Floats, Ints
from structlearn._kernels.compiling import inlined
from structlearn._kernels.pauses import EXP, pause
from structlearn._kernels.random import Random, draw
from structlearn.structures.base import first_peak
from structlearn.structures.candidates import is_empty, offer, reset, take
from structlearn.structures.tree.chart import begin_tree, decide, fill_chart, score_options, weigh
from structlearn.structures.tree.parts import (
    code_of,
    relation_score,
    relation_shares,
    rows_of,
    score_by_all_relations,
    score_by_best_relation,
)

NOTES_PER_OUTPUT = 3
"""The output that it departs from, the decision at which it does, and its choice there."""


@inlined
def best_projective(n: int, scores: Floats, heads: Floats, chart: Floats) -> float:
    """Write each word's head, the word itself for the root, and return the tree's score."""
    best = fill_chart(n, scores, False, chart)
    for _ in range(begin_tree(n, chart)):
        decide(n, first_peak(chart[: score_options(n, scores, chart)]), heads, chart)
    return best


@inlined
def projective_nbest(
    n: int, stride: int, theta: Floats, outputs: Ints, scores: Floats, heap: Floats, work: Floats
) -> int:
    """Lawler's (1972) partition, over the chart's decisions and then each word's relation.

    An output takes the best option everywhere but where it and its ancestors departed, so each
    costs O(words^2) at most.
    """
    arcs, heads, forced = work[: n * n], work[n * n :], work[n * n + n :]
    row, notes = work[n * n + 4 * n :][:stride], work[n * n + 4 * n + stride :]
    chart = notes[NOTES_PER_OUTPUT * len(scores) :]
    score_by_best_relation(n, stride, theta, arcs)
    reset(heap, len(scores))
    offer(heap, fill_chart(n, arcs, False, chart), -1, -1, 0)
    rank = 0
    while not is_empty(heap):
        pause(rank, 4 * n * (n + stride) + 100 * EXP)
        scores[rank], parent, departure, choice = take(heap)
        note = notes[NOTES_PER_OUTPUT * rank :]
        note[0], note[1], note[2] = parent, departure, choice
        for place in range(3 * n):
            forced[place] = -1
        while note[0] >= 0:
            forced[int(note[1])] = note[2]
            note = notes[NOTES_PER_OUTPUT * int(note[0]) :]
        n_decisions = begin_tree(n, chart)
        for place in range(n_decisions + n):
            word, options = place - n_decisions, row
            if word < 0:
                options = chart[: score_options(n, arcs, chart)]
            else:
                rows = rows_of(n, stride, word, int(heads[word]))
                for label in range(stride):
                    row[label] = relation_score(theta, rows, label)
            taken = int(forced[place]) if forced[place] >= 0 else first_peak(options)
            for other in range(len(options) if place > departure and rank + 1 < len(scores) else 0):
                if other != taken:
                    offer(
                        heap, scores[rank] - (options[taken] - options[other]), rank, place, other
                    )
            if word < 0:
                decide(n, taken, heads, chart)
            else:
                outputs[rank * n + word] = code_of(word, int(heads[word]), taken)
        rank += 1
    return rank


@inlined
def projective_sample(
    n: int, stride: int, theta: Floats, random: Random, outputs: Ints, work: Floats
) -> float:
    """Fill `outputs` with draws, each in O(words^2) at most. Returns log Z."""
    arcs, heads = work[: n * n], work[n * n :]
    shares, chart = work[n * n + n :][:stride], work[n * n + n + stride :]
    score_by_all_relations(n, stride, theta, arcs, shares)
    log_partition = fill_chart(n, arcs, True, chart)
    for first in range(0, len(outputs), n):
        pause(first // n, 4 * n * (n + stride + 10 * EXP))
        for _ in range(begin_tree(n, chart)):
            count = score_options(n, arcs, chart)
            weigh(count, chart)
            decide(n, draw(random, chart[:count]), heads, chart)
        for word in range(n):
            relation_shares(theta, rows_of(n, stride, word, int(heads[word])), shares)
            outputs[first + word] = code_of(word, int(heads[word]), draw(random, shares))
    return log_partition
