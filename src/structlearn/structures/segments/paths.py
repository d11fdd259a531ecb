"""Whole segmentations, read from right to left off the tables of the recursion.

A *choice* is the length and the label of the segment before a stop, as its place among the options.
"""

import math

from structlearn._arrays import Floats, Ints
from structlearn._kernels.compiling import inlined, kernel
from structlearn._kernels.pauses import EXP, pause
from structlearn._kernels.random import Random, draw
from structlearn._kernels.rows import exponentiate
from structlearn.data.codes import LABEL_MASK
from structlearn.structures.base import first_peak
from structlearn.structures.candidates import is_empty, offer, reset, take
from structlearn.structures.segments.forward import forward, span_options, split_work
from structlearn.structures.segments.parts import OPENS, SegmentParts, opening_row


@inlined
def _score_choices(
    segments: SegmentParts, theta: Floats, output: Ints, stop: int, work: Floats
) -> int:
    following = output[stop] & LABEL_MASK if stop < len(output) else 0
    return score_choices(segments, len(output), theta, stop, following, work)


@kernel
def score_choices(
    segments: SegmentParts, n_tokens: int, theta: Floats, stop: int, following: int, work: Floats
) -> int:
    """Score each choice before `stop` up to its join with the label after it; return how many."""
    stride = segments.stride
    opened, _, options, _ = split_work(segments, n_tokens, work)
    size = span_options(segments, n_tokens, theta, opened, stop, options)
    for label in range(segments.n_labels):
        if stop == n_tokens:
            onward = theta[opening_row(segments) + stride + label]
        else:
            onward = theta[label * stride + following]
        for choice in range(label, size, stride):
            options[choice] += onward
    return size


@inlined
def _take(segments: SegmentParts, choice: int, stop: int, output: Ints) -> int:
    """Write the chosen segment, and return its start."""
    start = stop - 1 - choice // segments.stride
    for token in range(start, stop):
        output[token] = choice % segments.stride
    output[start] |= OPENS
    return start


@kernel
def trace_back(
    segments: SegmentParts, theta: Floats, output: Ints, stop: int, work: Floats
) -> float:
    """Write the best segments before `stop`. From the output's end, returns the best score."""
    options, score = split_work(segments, len(output), work)[2], -math.inf
    while stop > 0:
        best = first_peak(options[: _score_choices(segments, theta, output, stop, work)])
        if stop == len(output):
            score = options[best]
        stop = _take(segments, best, stop, output)
    return score


@inlined
def draw_back(
    segments: SegmentParts, theta: Floats, random: Random, output: Ints, work: Floats
) -> None:
    """Write a draw from p(y), given the tables of sums."""
    options, stop = split_work(segments, len(output), work)[2], len(output)
    while stop > 0:
        masses = options[: _score_choices(segments, theta, output, stop, work)]
        exponentiate(masses, masses)
        stop = _take(segments, draw(random, masses), stop, output)


@inlined
def nbest(
    segments: SegmentParts,
    n_tokens: int,
    theta: Floats,
    outputs: Ints,
    scores: Floats,
    work: Floats,
) -> int:
    """Lawler's (1972) partition, as for a chain, with a choice where that has a label."""
    heap = split_work(segments, n_tokens, work)[3]
    forward(segments, n_tokens, theta, False, work)
    scores[0] = trace_back(segments, theta, outputs[:n_tokens], n_tokens, work)
    if scores[0] == -math.inf:
        return 0
    reset(heap, len(scores) - 1)
    free = n_tokens
    for rank in range(len(scores)):
        pause(rank, EXP * n_tokens * min(n_tokens, segments.max_length) * segments.stride)
        output = outputs[rank * n_tokens : (rank + 1) * n_tokens]
        if rank:
            if is_empty(heap):
                return rank
            scores[rank], parent, stop, choice = take(heap)
            for token in range(stop, n_tokens):
                output[token] = outputs[parent * n_tokens + token]
            free = _take(segments, choice, stop, output)
            trace_back(segments, theta, output, free, work)
        if rank + 1 < len(scores):
            _note_departures(segments, theta, output, free, rank, scores, work)
    return len(scores)


@inlined
def _note_departures(
    segments: SegmentParts,
    theta: Floats,
    output: Ints,
    stop: int,
    rank: int,
    scores: Floats,
    work: Floats,
) -> None:
    """List the outputs that leave this one at one of its segments before `stop`."""
    _, _, options, heap = split_work(segments, len(output), work)
    while stop > 0:
        start = stop - 1
        while not output[start] & OPENS:
            start -= 1
        taken = (stop - 1 - start) * segments.stride + (output[start] & LABEL_MASK)
        for choice in range(_score_choices(segments, theta, output, stop, work)):
            if choice != taken:
                score = scores[rank] - (options[taken] - options[choice])
                offer(heap, score, rank, stop, choice)
        stop = start
