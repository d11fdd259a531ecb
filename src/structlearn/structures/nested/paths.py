"""Whole outputs, read off the tables by answering a stack of questions, outer spans first.

A question is (kind, start, stop). One about the outermost segment before a stop has the label
that follows in place of a start. `stack[0]` is where the top question lies, or 0.
"""

import math

from structlearn._arrays import Floats, Ints
from structlearn._kernels.compiling import inlined, kernel
from structlearn._kernels.pauses import EXP, pause
from structlearn._kernels.random import Random, draw
from structlearn._kernels.rows import exponentiate, fill
from structlearn.structures.base import first_peak
from structlearn.structures.candidates import is_empty, offer, reset, take
from structlearn.structures.nested.chart import (
    NestedParts,
    label_options,
    row_size,
    split_chart,
    split_options,
)
from structlearn.structures.nested.codes import write_span
from structlearn.structures.segments.forward import split_work
from structlearn.structures.segments.paths import score_choices

_OUTERMOST, _SPLIT, _LABEL, _LABEL_OR_NONE = range(4)
QUESTIONS_PER_TOKEN = 8
"""A multiple of the lanes. An output answers fewer than four for each token."""


@inlined
def _views(
    nested: NestedParts, n_tokens: int, n_parts: int, work: Floats
) -> tuple[Floats, Floats, Floats]:
    """Of the stack, the options of its top question, and the rest."""
    _, _, stack, flat = split_chart(nested, n_tokens, n_parts, work)
    _, _, options, rest = split_work(nested, n_tokens, flat)
    return stack, options, rest


@inlined
def _ask(stack: Floats, kind: int, start: int, stop: int) -> None:
    stack[0] += 3
    at = int(stack[0])
    stack[at], stack[at + 1], stack[at + 2] = kind, start, stop


@inlined
def _top(stack: Floats) -> tuple[int, int, int]:
    at = int(stack[0])
    return int(stack[at]), int(stack[at + 1]), int(stack[at + 2])


@inlined
def _begin(nested: NestedParts, stack: Floats, output: Ints) -> None:
    for site in range(len(output)):
        output[site] = nested.outside
    stack[0] = 0
    _ask(stack, _OUTERMOST, 0, len(output) >> 1)


@kernel
def _score_answers(nested: NestedParts, n_tokens: int, theta: Floats, work: Floats) -> int:
    """Write the options of the top question, and return how many there are."""
    lifted, chart, _, flat = split_chart(nested, n_tokens, len(theta), work)
    stack, options, _ = _views(nested, n_tokens, len(theta), work)
    kind, start, stop = _top(stack)
    if kind == _OUTERMOST:
        return score_choices(nested, n_tokens, lifted, stop, start, flat)
    if kind == _SPLIT:
        return split_options(chart, row_size(nested, n_tokens), start, stop, options)
    label_options(nested, n_tokens, theta, start, stop, options)
    if kind == _LABEL_OR_NONE:
        options[nested.outside] = 0.0
    return nested.stride


@kernel
def _answer(nested: NestedParts, stack: Floats, choice: int, output: Ints) -> None:
    """Replace the top question by those that follow from this choice."""
    kind, start, stop = _top(stack)
    stack[0] -= 3
    if kind == _SPLIT:
        middle = start + 1 + choice
        _ask(stack, _LABEL_OR_NONE, start, middle)
        _ask(stack, _LABEL if stop - middle > 1 else _LABEL_OR_NONE, middle, stop)
        return
    label = choice % nested.stride
    if kind == _OUTERMOST:
        start = stop - 1 - choice // nested.stride
        if start:
            _ask(stack, _OUTERMOST, label, start)
    if label != nested.outside:
        write_span(output, start, stop, label)
    if stop - start > 1:
        _ask(stack, _SPLIT, start, stop)


@kernel
def trace(nested: NestedParts, theta: Floats, output: Ints, work: Floats) -> float:
    """Write the best output and return its score, given the tables of maxima."""
    n_tokens = len(output) >> 1
    stack, options, _ = _views(nested, n_tokens, len(theta), work)
    _begin(nested, stack, output)
    score = options[first_peak(options[: _score_answers(nested, n_tokens, theta, work)])]
    while stack[0]:
        size = _score_answers(nested, n_tokens, theta, work)
        _answer(nested, stack, first_peak(options[:size]), output)
    return score


@inlined
def draw_output(
    nested: NestedParts, theta: Floats, random: Random, output: Ints, work: Floats
) -> None:
    """Write a draw from p(y), given the tables of sums."""
    n_tokens = len(output) >> 1
    stack, options, _ = _views(nested, n_tokens, len(theta), work)
    _begin(nested, stack, output)
    while stack[0]:
        masses = options[: _score_answers(nested, n_tokens, theta, work)]
        exponentiate(masses, masses)
        _answer(nested, stack, draw(random, masses), output)


@inlined
def nbest(
    nested: NestedParts, n_tokens: int, theta: Floats, outputs: Ints, scores: Floats, work: Floats
) -> int:
    """Lawler's (1972) partition, given the tables of maxima.

    An output takes the best answer at each step, but where it or an ancestor departs from that.
    """
    stack, options, rest = _views(nested, n_tokens, len(theta), work)
    forced, rest = rest[: QUESTIONS_PER_TOKEN * n_tokens], rest[QUESTIONS_PER_TOKEN * n_tokens :]
    departures, heap = rest[: 3 * len(scores)], rest[3 * len(scores) :]
    scores[0] = trace(nested, theta, outputs[: 2 * n_tokens], work)
    if scores[0] == -math.inf:
        return 0
    reset(heap, len(scores) - 1)
    for rank in range(len(scores)):
        pause(rank, EXP * n_tokens * min(n_tokens, nested.max_length) * nested.stride)
        place = -1
        if rank:
            if is_empty(heap):
                return rank
            scores[rank], parent, place, choice = take(heap)
            departures[3 * rank], departures[3 * rank + 1] = parent, place
            departures[3 * rank + 2] = choice
        fill(forced, -1.0)
        ancestor = rank
        while ancestor:
            forced[int(departures[3 * ancestor + 1])] = departures[3 * ancestor + 2]
            ancestor = int(departures[3 * ancestor])
        output, step = outputs[2 * n_tokens * rank : 2 * n_tokens * (rank + 1)], 0
        _begin(nested, stack, output)
        while stack[0]:
            size = _score_answers(nested, n_tokens, theta, work)
            taken = int(forced[step]) if forced[step] >= 0 else first_peak(options[:size])
            for other in range(size if step > place else 0):
                if other != taken:
                    offer(heap, scores[rank] - (options[taken] - options[other]), rank, step, other)
            _answer(nested, stack, taken, output)
            step += 1
    return len(scores)
