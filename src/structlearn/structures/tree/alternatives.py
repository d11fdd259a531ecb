"""The n best trees whose arcs may cross, and random ones. Both bar arcs and ask again."""

import math

from structlearn._arrays import Floats, Ints
from structlearn._kernels.compiling import inlined
from structlearn._kernels.pauses import EXP, pause
from structlearn._kernels.random import Random, draw
from structlearn.structures.base import first_peak
from structlearn.structures.candidates import is_empty, offer, reset, take
from structlearn.structures.tree.heads import Heads
from structlearn.structures.tree.parts import (
    best_relation,
    code_of,
    head_and_label,
    relation_score,
    relation_shares,
    rows_of,
    score_by_all_relations,
    score_by_best_relation,
)

_NOTES = 2
"""The output that it departs from, and the first word at which it does."""


@inlined
def crossing_nbest(
    kind: Heads,
    n: int,
    stride: int,
    theta: Floats,
    outputs: Ints,
    scores: Floats,
    heap: Floats,
    work: Floats,
) -> int:
    """Lawler's (1972) partition: one search for each word of each output.

    A candidate agrees with an earlier output up to some word, and differs at that word. Only its
    score is kept, and it is searched for again if it gets a place.
    """
    arcs, heads, labels = work[: n * n], work[n * n :], work[n * n + n :]
    row, notes = work[n * n + 2 * n :][:stride], work[n * n + 2 * n + stride :]
    rest = notes[_NOTES * len(scores) :]
    score_by_best_relation(n, stride, theta, arcs)
    reset(heap, len(scores))
    offer(heap, kind.best(n, arcs, heads, rest), -1, 0, 0)
    rank = 0
    while not is_empty(heap):
        pause(rank, EXP * n * n * (n + stride))
        scores[rank], parent, departure, _ = take(heap)
        notes[_NOTES * rank], notes[_NOTES * rank + 1] = parent, departure
        output = outputs[rank * n :]
        score_by_best_relation(n, stride, theta, arcs)
        for word in range(departure):
            output[word] = outputs[parent * n + word]
            _keep_choice(n, stride, theta, word, output[word], arcs)
        # The first turn finds this output, and the others those that depart from it.
        for turn in range(departure - 1, n if rank + 1 < len(scores) else departure):
            pause(turn + 1, EXP * n * n)
            word, excluded = max(turn, departure), parent if turn < departure else rank
            for head in range(n):
                _allowed_relations(n, theta, word, head, outputs, notes, excluded, row)
                labels[head] = first_peak(row)
                arcs[word * n + head] = theta[word * n + head] + row[int(labels[head])]
            score = kind.best(n, arcs, heads, rest)
            if turn >= departure:
                offer(heap, min(score, scores[rank]), rank, word, 0)
                _keep_choice(n, stride, theta, word, output[word], arcs)
                continue
            for other in range(word, n):
                head = int(heads[other])
                label = best_relation(theta, rows_of(n, stride, other, head), stride)
                output[other] = code_of(other, head, int(labels[head]) if other == word else label)
        rank += 1
    return rank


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
        note = notes[_NOTES * rank :]
        rank = int(note[0]) if note[1] == word else -1


@inlined
def _keep_choice(n: int, stride: int, theta: Floats, word: int, code: int, arcs: Floats) -> None:
    head, label = head_and_label(word, code)
    relation = relation_score(theta, rows_of(n, stride, word, head), label)
    _keep_only(arcs[word * n : (word + 1) * n], head, theta[word * n + head] + relation)


@inlined
def _keep_only(row: Floats, head: int, score: float) -> None:
    for other in range(len(row)):
        row[other] = score if other == head else -math.inf


@inlined
def crossing_sample(
    kind: Heads, n: int, stride: int, theta: Floats, random: Random, outputs: Ints, work: Floats
) -> float:
    """Fill `outputs` with draws: each word's head, given those before it. Returns log Z."""
    scores, arcs, chances = work[: n * n], work[n * n : 2 * n * n], work[2 * n * n : 3 * n * n]
    shares, rest = work[3 * n * n :][:stride], work[3 * n * n + stride :]
    score_by_all_relations(n, stride, theta, scores, shares)
    log_partition = kind.marginals(n, scores, chances, rest)
    for first in range(0, len(outputs), n):
        for arc in range(n * n):
            arcs[arc] = scores[arc]
        stale = first > 0
        for word in range(n):
            pause(first + word, n * n * (n + EXP))
            if stale:
                kind.marginals(n, arcs, chances, rest)
            head = draw(random, chances[word * n : (word + 1) * n])
            stale = chances[word * n + head] < 1
            _keep_only(arcs[word * n : (word + 1) * n], head, 0.0)
            relation_shares(theta, rows_of(n, stride, word, head), shares)
            outputs[first + word] = code_of(word, head, draw(random, shares))
    return log_partition
