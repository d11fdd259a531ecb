"""The n best trees, and random ones. Both bar arcs and ask again, so they suit any kind of tree."""

import math

from structlearn._arrays import Floats, Ints
from structlearn._kernels.compiling import inlined
from structlearn._kernels.random import Random, draw
from structlearn.structures.base import first_peak
from structlearn.structures.tree.parts import (
    best_relation,
    code_of,
    head_and_label,
    relation_score,
    relation_shares,
    rows_of,
    score_by_best_relation,
)
from structlearn.structures.tree.unlabelled import Heads

NOTES_PER_OUTPUT = 2
"""The output that it departs from, and the first word at which it does."""


@inlined
def nbest(
    kind: Heads, n: int, stride: int, theta: Floats, outputs: Ints, scores: Floats, work: Floats
) -> int:
    """Lawler's (1972) partition, given the best output: one search for each word of each output.

    A candidate agrees with an earlier output up to some word, and differs at that word.
    """
    wanted, arcs, heads, labels = len(scores), work[: n * n], work[n * n :], work[n * n + n :]
    row, notes = work[n * n + 2 * n :][:stride], work[n * n + 2 * n + stride :]
    rest = notes[NOTES_PER_OUTPUT * wanted :]
    for rank in range(1, wanted):
        scores[rank] = -math.inf
    notes[0], notes[1] = -1, 0
    for rank in range(wanted):
        if scores[rank] == -math.inf:
            return rank
        if rank == wanted - 1:
            break
        score_by_best_relation(n, stride, theta, arcs)
        for word in range(n):
            if word >= notes[NOTES_PER_OUTPUT * rank + 1]:
                for head in range(n):
                    _allowed_relations(n, theta, word, head, outputs, notes, rank, row)
                    labels[head] = first_peak(row)
                    arcs[word * n + head] = theta[word * n + head] + row[int(labels[head])]
                score = kind.best(n, arcs, heads, rest)
                if score > scores[wanted - 1]:
                    output = outputs[n * _make_room(n, outputs, scores, notes, score, rank, word) :]
                    for other in range(n):
                        head = int(heads[other])
                        label = best_relation(theta, rows_of(n, stride, other, head), stride)
                        code = code_of(other, head, int(labels[head]) if other == word else label)
                        output[other] = outputs[rank * n + other] if other < word else code
            head, label = head_and_label(word, outputs[rank * n + word])
            relation = relation_score(theta, rows_of(n, stride, word, head), label)
            _keep_only(arcs[word * n : (word + 1) * n], head, theta[word * n + head] + relation)
    return wanted


@inlined
def _allowed_relations(
    n: int,
    theta: Floats,
    word: int,
    head: int,
    outputs: Ints,
    notes: Floats,
    rank: int,
    row: Floats,
) -> None:
    """Their scores, barring this output's choice and all that were barred when it was found."""
    for label in range(len(row)):
        row[label] = relation_score(theta, rows_of(n, len(row), word, head), label)
    while rank >= 0:
        taken, label = head_and_label(word, outputs[rank * n + word])
        if taken == head:
            row[label] = -math.inf
        note = notes[NOTES_PER_OUTPUT * rank :]
        rank = int(note[0]) if note[1] == word else -1


@inlined
def _make_room(
    n: int, outputs: Ints, scores: Floats, notes: Floats, score: float, parent: int, word: int
) -> int:
    """Note a candidate at its rank, which is returned. The worst one drops out."""
    rank = len(scores) - 1
    while rank > parent + 1 and scores[rank - 1] < score:
        if scores[rank - 1] > -math.inf:
            scores[rank] = scores[rank - 1]
            for at in range(NOTES_PER_OUTPUT * rank, NOTES_PER_OUTPUT * (rank + 1)):
                notes[at] = notes[at - NOTES_PER_OUTPUT]
            for at in range(n * rank, n * (rank + 1)):
                outputs[at] = outputs[at - n]
        rank -= 1
    note = notes[NOTES_PER_OUTPUT * rank :]
    scores[rank], note[0], note[1] = score, parent, word
    return rank


@inlined
def _keep_only(row: Floats, head: int, score: float) -> None:
    for other in range(len(row)):
        row[other] = score if other == head else -math.inf


@inlined
def sample(
    kind: Heads, n: int, stride: int, theta: Floats, random: Random, outputs: Ints, work: Floats
) -> float:
    """Fill `outputs` with draws: each word's head, given those before it. Returns log Z."""
    scores, arcs, chances = work[: n * n], work[n * n : 2 * n * n], work[2 * n * n : 3 * n * n]
    shares, rest = work[3 * n * n :][:stride], work[3 * n * n + stride :]
    for arc in range(n * n):
        rows = rows_of(n, stride, arc // n, arc % n)
        scores[arc] = theta[arc] + relation_shares(theta, rows, shares)
    log_partition = kind.marginals(n, scores, chances, rest)
    for first in range(0, len(outputs), n):
        for arc in range(n * n):
            arcs[arc] = scores[arc]
        stale = first > 0
        for word in range(n):
            if stale:
                kind.marginals(n, arcs, chances, rest)
            head = draw(random, chances[word * n : (word + 1) * n])
            stale = chances[word * n + head] < 1
            _keep_only(arcs[word * n : (word + 1) * n], head, 0.0)
            relation_shares(theta, rows_of(n, stride, word, head), shares)
            outputs[first + word] = code_of(word, head, draw(random, shares))
    return log_partition
