"""Labelled spans that may nest but not cross."""

import itertools
import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from structlearn._arrays import LANES, Floats, Ints, Longs, padded, starts_of
from structlearn._kernels.compiling import inlined, kernel
from structlearn._kernels.pauses import EXP, pause
from structlearn._kernels.random import Random
from structlearn._kernels.rows import add_combination, add_scaled
from structlearn.structures.axes import Group, Labels, Sites
from structlearn.structures.base import LABELS, Links, Structure, keep_only_bars
from structlearn.structures.nested.chart import (
    NestedParts,
    add_inner_marginals,
    fill_chart,
    split_chart,
)
from structlearn.structures.nested.codes import span_at, spans_in
from structlearn.structures.nested.masses import add_inner_masses, fill_masses
from structlearn.structures.nested.paths import QUESTIONS_PER_TOKEN, draw_output, nbest, trace
from structlearn.structures.segments import Segments
from structlearn.structures.segments.forward import forward, marginals, split_work, sum_prefixes
from structlearn.structures.segments.parts import (
    FIRST,
    SPANS,
    check_room,
    opening_row,
    span_row,
    spans_ending_at,
    split_parts,
)


class _Tokens(Sites):
    """A row for each token, which has two sites."""

    def allowed_codes(self, codes: Ints, heads: Longs | None, starts: Longs) -> tuple[Ints, Longs]:
        return codes, starts // 2


class NestedSegments(NestedParts):
    """The outermost spans are `Segments`, with all their parts. Others may lie within them.

    An inner span's parts are its span, its first token and its last. No two spans have the same
    ends. Inference is exact. A cost is a sum over stretches, whose label is `outside` if they are
    no span: so matrix[label, outside] is the cost of missing a span.
    """

    name = "nested segments"

    def __init__(self, n_labels: int, max_length: int = 1, outside: int = 0) -> None:
        super().__init__(n_labels)
        self._flat = flat = Segments(n_labels, max_length, outside)
        if outside < 0:
            raise ValueError("nested spans need an outside label")
        self.max_length, self.outside, self.longer = flat.max_length, flat.outside, flat.longer
        self.sites_per_row = 2

    def arguments(self) -> dict[str, Any]:
        return self._flat.arguments()

    def groups(self) -> dict[str, Group]:
        return self._flat.groups() | {LABELS: Group(_Tokens(), Labels.every(self.n_labels))}

    def gold_columns(self, group: str, gold: Ints, site_starts: Longs) -> Ints:
        """Spans with different labels may share an end. The outer one's is then given."""
        starts, stops, labels = spans_in(gold)
        outside = np.where(gold[::2] < 0, -1, self.outside).astype(np.int32)
        if group == LABELS:
            return outermost_labels(gold, outside)
        if group == SPANS:
            rows = starts_of(spans_ending_at(site_starts // 2, self.max_length))
            columns = np.full(rows[-1], -1, np.int32)
            columns[rows[:-1]] = np.where(outermost_labels(gold, outside) == outside, outside, -1)
            columns[rows[stops - 1] + stops - 1 - starts] = labels
            return columns
        columns = np.full_like(outside, -1)
        tokens, outer = np.unique(starts if group == FIRST else stops - 1, return_index=True)
        columns[tokens] = labels[outer]
        return columns

    def to_outputs(self, codes: Ints, site_starts: Longs, labels: Sequence[Any]) -> list[Any]:
        starts, stops, numbers = spans_in(codes)
        cuts = starts.searchsorted(site_starts // 2)
        offsets = np.repeat(site_starts[:-1] // 2, np.diff(cuts))
        columns = (starts - offsets, stops - offsets, np.array(labels, object)[numbers])
        spans = list(zip(*(column.tolist() for column in columns), strict=True))
        return [spans[start:end] for start, end in itertools.pairwise(cuts.tolist())]

    def shapes(self, n_sites: Longs, links: Links | None) -> tuple[Ints, Longs]:
        if len(n_sites):
            check_room(self, int(n_sites.argmax()), int(n_sites.max()) // 2)
        return Structure.shapes(self, n_sites, links)

    def work_size(self, n_sites: int, n_best: int = 2, n_links: int = 0) -> int:
        n_tokens = (n_sites + 1) // 2
        longest = min(self.max_length, n_tokens)
        n_spans = n_tokens * longest - longest * (longest - 1) // 2
        n_parts = (self.n_labels + 2 + n_spans + 3 * n_tokens) * self.stride
        chart = (3 * n_tokens + 2) * (padded(longest) + LANES) + self.stride
        lists = QUESTIONS_PER_TOKEN * n_tokens + 3 * n_best
        return n_parts + chart + self._flat.work_size(n_tokens, n_best) + lists

    def operations(self, n_sites: Longs) -> Longs:
        n_tokens = n_sites // 2
        longest = np.minimum(n_tokens, self.max_length)
        return self._flat.operations(n_tokens) + n_tokens * longest * (longest + 8 * self.stride)

    @kernel
    def n_site_parts(self, shape: Ints) -> int:
        """An inner span shows only in its first and last tokens."""
        return 3 * (shape[0] >> 1) * self.stride

    @kernel
    def add_parts(
        self, shape: Ints, output: Ints, theta: Floats, scale: float, mu: Floats
    ) -> float:
        """An output with too long a span scores minus infinity."""
        n_tokens, stride, score = shape[0] >> 1, self.stride, 0.0
        for site in range(shape[0]):
            stop, length, label = span_at(output, site)
            if length > self.max_length:
                return -math.inf
            if length:
                score += _add_span(self, n_tokens, stop, length, label, theta, scale, mu)
        start, arrival, labels = 0, opening_row(self), len(theta) - n_tokens * stride
        while start < n_tokens:
            stop, length, label = span_at(output, 2 * start)
            if not length:
                stop += 1
                score += _add_span(self, n_tokens, stop, 1, label, theta, scale, mu)
            score += _add(arrival + label, theta, scale, mu)
            for token in range(start, stop):
                score += _add(labels + token * stride + label, theta, scale, mu)
            start, arrival = stop, label * stride
        return score + _add(opening_row(self) + stride + arrival // stride, theta, scale, mu)

    @kernel
    def argmax(self, shape: Ints, theta: Floats, output: Ints, work: Floats) -> float:
        _find_maxima(self, shape[0] >> 1, theta, work)
        return trace(self, theta, output[: shape[0]], work)

    @kernel
    def nbest(self, shape: Ints, theta: Floats, outputs: Ints, scores: Floats, work: Floats) -> int:
        _find_maxima(self, shape[0] >> 1, theta, work)
        return nbest(self, shape[0] >> 1, theta, outputs, scores, work)

    @kernel
    def marginals(self, shape: Ints, theta: Floats, mu: Floats, work: Floats) -> float:
        n_tokens = shape[0] >> 1
        is_plain = fill_masses(self, n_tokens, theta, work)
        if not is_plain:
            fill_chart(self, n_tokens, theta, True, work)
        lifted, _, _, flat = split_chart(self, n_tokens, len(theta), work)
        log_partition = marginals(self, n_tokens, lifted, mu, flat)
        if is_plain:
            add_inner_masses(self, n_tokens, theta, mu, work)
        else:
            add_inner_marginals(self, n_tokens, theta, mu, work)
        return log_partition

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
        n_tokens = shape[0] >> 1
        fill_chart(self, n_tokens, theta, True, work)
        lifted, _, _, flat = split_chart(self, n_tokens, len(theta), work)
        final = split_work(self, n_tokens, flat)[3][: self.stride]
        log_partition = sum_prefixes(self, n_tokens, lifted, final, flat)
        for index in range(len(scores)):
            pause(index, EXP * n_tokens * min(n_tokens, self.max_length) * self.stride)
            output = outputs[index * shape[0] : (index + 1) * shape[0]]
            draw_output(self, theta, random, output, work)
            scores[index] = self.add_parts(shape, output, theta, 0.0, theta)
        return log_partition

    @kernel
    def add_cost(
        self, shape: Ints, gold: Ints, matrix: Floats, scale: float, theta: Floats
    ) -> None:
        """Every output is charged for missing all gold spans, and repaid for those that it has."""
        stride, outside, missed = self.stride, self.outside, 0.0
        spans, _, _, labels = split_parts(self, shape[0] >> 1, theta)
        spurious = matrix[outside * stride : (outside + 1) * stride]
        for row in range(0, len(spans), stride):
            add_scaled(spurious, scale, spans[row:])
        for site in range(shape[0]):
            stop, length, label = span_at(gold, site)
            costs = matrix[label * stride :]
            missed += costs[outside] if length else 0.0
            for other in range(self.n_labels if 0 < length <= self.max_length else 0):
                change = costs[other] - costs[outside] - spurious[other]
                spans[span_row(self, stop, length) + other] += scale * change
        for label in range(self.n_labels):  # The first token has exactly one of them.
            labels[label] += scale * missed

    @kernel
    def score_by_expected_cost(
        self, shape: Ints, mu: Floats, matrix: Floats, theta: Floats
    ) -> None:
        """Each span scores what it saves against leaving that stretch out."""
        keep_only_bars(theta)
        stride, outside = self.stride, self.outside
        spans = split_parts(self, shape[0] >> 1, theta)[0]
        chances = split_parts(self, shape[0] >> 1, mu)[0]
        for at in range(0, len(spans), stride):
            row, absent, missed = spans[at : at + stride], 1.0, 0.0
            for label in range(self.n_labels):
                absent -= chances[at + label]
                missed += chances[at + label] * matrix[label * stride + outside]
            add_combination(chances[at:], 1, self.n_labels, matrix, -1.0, row)
            add_scaled(matrix[outside * stride : (outside + 1) * stride], -absent, row)
            for label in range(self.n_labels):
                row[label] += missed

    @kernel
    def restrict(self, shape: Ints, known: Ints, theta: Floats) -> None:
        """A site's span depends on those around it, so no output is partly known."""
        raise NotImplementedError


def outermost_labels(codes: Ints, outside: Ints) -> Ints:
    """For each token. One in no span keeps its entry of `outside`."""
    starts, stops, labels = spans_in(codes)
    reach = np.maximum.accumulate(np.append(0, stops))
    is_outermost, tokens = stops > reach[:-1], np.arange(len(outside))
    latest = starts[is_outermost].searchsorted(tokens, "right") - 1
    is_covered = tokens < np.append(stops[is_outermost], 0)[latest]
    return np.where(is_covered, np.append(labels[is_outermost], 0)[latest], outside).astype(
        np.int32
    )


@inlined
def _find_maxima(nested: NestedParts, n_tokens: int, theta: Floats, work: Floats) -> None:
    fill_chart(nested, n_tokens, theta, False, work)
    lifted, _, _, flat = split_chart(nested, n_tokens, len(theta), work)
    forward(nested, n_tokens, lifted, False, flat)


@inlined
def _add(part: int, theta: Floats, scale: float, mu: Floats) -> float:
    score = theta[part]
    mu[part] += scale
    return score


@inlined
def _add_span(
    nested: NestedParts,
    n_tokens: int,
    stop: int,
    length: int,
    label: int,
    theta: Floats,
    scale: float,
    mu: Floats,
) -> float:
    stride = nested.stride
    span = opening_row(nested) + 2 * stride + span_row(nested, stop, length) + label
    last = len(theta) - (3 * n_tokens - stop + 1) * stride + label
    first = last + (n_tokens - length + 1) * stride
    return (
        _add(span, theta, scale, mu) + _add(last, theta, scale, mu) + _add(first, theta, scale, mu)
    )
