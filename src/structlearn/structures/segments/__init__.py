"""Labelled spans that do not overlap, with scores for whole spans: a semi-Markov model."""

import itertools
import math
import operator
from collections.abc import Sequence
from typing import Any

import numpy as np

from structlearn._arrays import Floats, Ints, Longs, starts_of
from structlearn._kernels.compiling import kernel
from structlearn._kernels.pauses import EXP, pause
from structlearn._kernels.random import Random
from structlearn._kernels.rows import add_combination, add_scaled
from structlearn.data.codes import LABEL_MASK
from structlearn.structures.axes import Group, Labels, Sites
from structlearn.structures.base import LABELS, Links, keep_only_bars
from structlearn.structures.candidates import heap_size
from structlearn.structures.chain.parts import BOUNDARIES, START_AND_END, TRANSITIONS
from structlearn.structures.segments.forward import forward, marginals, split_work, sum_prefixes
from structlearn.structures.segments.parts import (
    FIRST,
    LAST,
    OPENS,
    SPANS,
    SegmentParts,
    Spans,
    check_room,
    opening_row,
    segment_stop,
    span_row,
    spans_ending_at,
    split_parts,
)
from structlearn.structures.segments.paths import draw_back, nbest, trace_back


class Segments(SegmentParts):
    """Segments cover the tokens. One with the label `outside` has one token, and is no span.

    A segment's parts are its span, its first token, its last token, each of its tokens, and the
    transition to it. Inference is exact.
    """

    name = "segments"

    def __init__(self, n_labels: int, max_length: int = 1, outside: int = -1) -> None:
        super().__init__(n_labels)
        self.max_length, self.outside = operator.index(max_length), operator.index(outside)
        if max_length < 1 or not -1 <= outside < n_labels:
            raise ValueError("the greatest length or the outside label is out of range")
        self.longer = np.where(np.arange(self.stride) == outside, -np.inf, 0.0)

    def arguments(self) -> dict[str, Any]:
        return super().arguments() | {"max_length": self.max_length, "outside": self.outside}

    def groups(self) -> dict[str, Group]:
        labels = Labels.every(self.n_labels)
        return {
            TRANSITIONS: Group(labels, labels),
            BOUNDARIES: Group(START_AND_END, labels),
            SPANS: Group(Spans(self.max_length), labels),
            **dict.fromkeys((LAST, FIRST, LABELS), Group(Sites(), labels)),
        }

    def gold_columns(self, group: str, gold: Ints, site_starts: Longs) -> Ints:
        labels = super().gold_columns(group, gold, site_starts)
        if group == LABELS:
            return labels
        firsts, lasts = _ends_of_segments(gold)
        if group == SPANS:
            rows = starts_of(spans_ending_at(site_starts, self.max_length))
            columns = np.full(rows[-1], -1, np.int32)
            columns[rows[lasts] + lasts - firsts] = labels[firsts]
            return columns
        # An outside token is always first and last, so such weights would only repeat its own.
        columns, chosen = np.full_like(labels, -1), firsts if group == FIRST else lasts
        columns[chosen] = np.where(labels[chosen] == self.outside, -1, labels[chosen])
        return columns

    def to_outputs(self, codes: Ints, site_starts: Longs, labels: Sequence[Any]) -> list[Any]:
        firsts, lasts = _ends_of_segments(codes)
        inside = codes[firsts] & LABEL_MASK != self.outside
        firsts, lasts = firsts[inside], lasts[inside]
        cuts = firsts.searchsorted(site_starts)
        offsets = np.repeat(site_starts[:-1], np.diff(cuts))
        named = np.array(labels, object)[codes[firsts] & LABEL_MASK]
        columns = (firsts - offsets, lasts + 1 - offsets, named)
        spans = list(zip(*(column.tolist() for column in columns), strict=True))
        return [spans[start:end] for start, end in itertools.pairwise(cuts.tolist())]

    def shapes(self, n_sites: Longs, links: Links | None) -> tuple[Ints, Longs]:
        if len(n_sites):
            check_room(self, int(n_sites.argmax()), int(n_sites.max()))
        return super().shapes(n_sites, links)

    def work_size(self, n_sites: int, n_best: int = 2, n_links: int = 0) -> int:
        n_options = max(self.n_labels, min(self.max_length, n_sites))
        return (2 * n_sites + n_options + 3) * self.stride + heap_size(n_best)

    def operations(self, n_sites: Longs) -> Longs:
        return n_sites * (self.n_labels + np.minimum(n_sites, self.max_length)) * 4 * self.stride

    @kernel
    def n_site_parts(self, shape: Ints) -> int:
        """Labels alone would miss a boundary between equal ones."""
        return 2 * shape[0] * self.stride

    @kernel
    def add_parts(
        self, shape: Ints, output: Ints, theta: Floats, scale: float, mu: Floats
    ) -> float:
        """An output that cannot be, as with too long a span, scores minus infinity."""
        n_tokens, stride = shape[0], self.stride
        spans, labels = opening_row(self) + 2 * stride, len(theta) - n_tokens * stride
        firsts, lasts = labels - n_tokens * stride, labels - 2 * n_tokens * stride
        start, arrival, score = 0, opening_row(self), 0.0
        while start < n_tokens:
            stop, label = segment_stop(output, start, n_tokens), output[start] & LABEL_MASK
            if stop - start > self.max_length:
                return -math.inf
            span = spans + span_row(self, stop, stop - start)
            for row in (arrival, span, firsts + start * stride, lasts + (stop - 1) * stride):
                score += theta[row + label]
                mu[row + label] += scale
            for row in range(labels + start * stride, labels + stop * stride, stride):
                score += theta[row + label]
                mu[row + label] += scale
            start, arrival = stop, label * stride
        closing = opening_row(self) + stride + (output[n_tokens - 1] & LABEL_MASK)
        score += theta[closing]
        mu[closing] += scale
        return score

    @kernel
    def argmax(self, shape: Ints, theta: Floats, output: Ints, work: Floats) -> float:
        forward(self, shape[0], theta, False, work)
        return trace_back(self, theta, output[: shape[0]], shape[0], work)

    @kernel
    def nbest(self, shape: Ints, theta: Floats, outputs: Ints, scores: Floats, work: Floats) -> int:
        return nbest(self, shape[0], theta, outputs, scores, work)

    @kernel
    def marginals(self, shape: Ints, theta: Floats, mu: Floats, work: Floats) -> float:
        return marginals(self, shape[0], theta, mu, work)

    @kernel
    def sample(
        self,
        shape: Ints,
        theta: Floats,
        random: Random,
        outputs: Ints,
        scores: Floats,
        work: Floats,
    ) -> float:
        n_tokens = shape[0]
        final = split_work(self, n_tokens, work)[3][: self.stride]
        log_partition = sum_prefixes(self, n_tokens, theta, final, work)
        for index in range(len(scores)):
            pause(index, EXP * n_tokens * min(n_tokens, self.max_length) * self.stride)
            output = outputs[index * n_tokens : (index + 1) * n_tokens]
            draw_back(self, theta, random, output, work)
            scores[index] = self.add_parts(shape, output, theta, 0.0, theta)
        return log_partition

    @kernel
    def add_cost(
        self, shape: Ints, gold: Ints, matrix: Floats, scale: float, theta: Floats
    ) -> None:
        """A token with the right label still costs 1 if it wrongly opens a segment, or fails to.

        With the Hamming matrix, the sum is the number of wrong IOB2 tags.
        """
        stride = self.stride
        _, _, firsts, labels = split_parts(self, shape[0], theta)
        for token in range(shape[0]):
            label = gold[token] & LABEL_MASK
            add_scaled(
                matrix[label * stride : (label + 1) * stride], scale, labels[token * stride :]
            )
            if gold[token] & OPENS:
                labels[token * stride + label] += scale
                firsts[token * stride + label] -= scale
            else:
                firsts[token * stride + label] += scale

    @kernel
    def score_by_expected_cost(
        self, shape: Ints, mu: Floats, matrix: Floats, theta: Floats
    ) -> None:
        keep_only_bars(theta)
        stride = self.stride
        _, _, firsts, labels = split_parts(self, shape[0], theta)
        _, _, opens, has = split_parts(self, shape[0], mu)
        for at in range(0, len(labels), stride):
            add_combination(has[at:], 1, self.n_labels, matrix, -1.0, labels[at : at + stride])
        # Going on with a label costs p(it opens here), and opening it costs p(it goes on).
        add_scaled(opens, -1.0, labels)
        add_scaled(opens, 2.0, firsts)
        add_scaled(has, -1.0, firsts)

    @kernel
    def restrict(self, shape: Ints, known: Ints, theta: Floats) -> None:
        spans, _, firsts, labels = split_parts(self, shape[0], theta)
        stride, opening = self.stride, 0
        for token in range(shape[0]):
            code = known[token]
            for label in range(self.n_labels if code >= 0 else 0):
                if label != code & LABEL_MASK:
                    labels[token * stride + label] = -math.inf
                if not code & OPENS:
                    firsts[token * stride + label] = -math.inf
            if code >= 0 and code & OPENS:
                opening = token
            crossing = span_row(self, token + 1, token - opening + 2)
            for part in range(crossing, span_row(self, token + 2, 1)):
                spans[part] = -math.inf


def _ends_of_segments(codes: Ints) -> tuple[Longs, Longs]:
    """The first and the last token of each."""
    firsts = np.flatnonzero(codes & OPENS)
    return firsts, np.append(firsts, len(codes))[1:] - 1
