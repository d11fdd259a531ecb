"""The n best labellings of a chain."""

import math

from structlearn._arrays import Floats, Ints
from structlearn._kernels.compiling import inlined
from structlearn.structures.chain.parts import ChainParts, into, split_parts
from structlearn.structures.chain.viterbi import best_prefixes, trace_back

NOTES_PER_OUTPUT = 3
"""A candidate is noted as the output it departs from, the token where it does, and its label."""


@inlined
def nbest(
    chain: ChainParts, n_tokens: int, theta: Floats, outputs: Ints, scores: Floats, work: Floats
) -> int:
    """Lawler's (1972) partition, in O(tokens * labels * (labels + n)) and a short sorted list.

    Each further output shares a suffix with an earlier one, departs from it at one token, and
    takes the best way from there to the start, whose score Viterbi's table already holds.
    """
    stride, wanted = chain.stride, len(scores)
    transitions, _, ends, _ = split_parts(chain, n_tokens, theta)
    best, notes = work[: n_tokens * stride], work[n_tokens * stride :]
    best_prefixes(chain, n_tokens, theta, best)
    for rank in range(wanted):
        scores[rank] = -math.inf
    scores[0] = trace_back(chain, best, ends, 1, transitions, outputs[:n_tokens])
    departure = n_tokens
    for rank in range(wanted):
        if scores[rank] == -math.inf:
            return rank
        output = outputs[rank * n_tokens : (rank + 1) * n_tokens]
        if rank:
            note = notes[NOTES_PER_OUTPUT * rank :]
            parent, departure, label = int(note[0]), int(note[1]), int(note[2])
            for token in range(departure + 1, n_tokens):
                output[token] = outputs[parent * n_tokens + token]
            output[departure] = label
            onward = transitions[into(chain, departure) + label :]
            trace_back(chain, best, onward, stride, transitions, output[:departure])
        for token in range(departure if rank + 1 < wanted else 0):
            onward, step = ends, 1
            if token < n_tokens - 1:
                onward, step = transitions[into(chain, token + 1) + output[token + 1] :], stride
            own = best[token * stride + output[token]] + onward[output[token] * step]
            for label in range(chain.n_labels):
                score = scores[rank] - (own - (best[token * stride + label] + onward[label * step]))
                if label != output[token] and score > scores[wanted - 1]:
                    insert_candidate(scores, notes, score, rank, token, label)
    return wanted


@inlined
def insert_candidate(
    scores: Floats, notes: Floats, score: float, parent: int, token: int, label: int
) -> None:
    rank = len(scores) - 1
    while rank > parent + 1 and scores[rank - 1] < score:
        scores[rank] = scores[rank - 1]
        for at in range(NOTES_PER_OUTPUT * rank, NOTES_PER_OUTPUT * (rank + 1)):
            notes[at] = notes[at - NOTES_PER_OUTPUT]
        rank -= 1
    note = notes[NOTES_PER_OUTPUT * rank :]
    scores[rank], note[0], note[1], note[2] = score, parent, token, label
