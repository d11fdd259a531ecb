"""The probability of each span of an output: the marginal of its part."""

import numpy as np

from structlearn._arrays import Floats, Ints, Longs
from structlearn._kernels.compiling import kernel
from structlearn.data.codes import LABEL_MASK
from structlearn.data.labels import Label
from structlearn.data.nesting import sites_of
from structlearn.objective.dataset import Dataset, locate
from structlearn.objective.team import share_out
from structlearn.structures.nested import NestedSegments
from structlearn.structures.nested.codes import span_at, spans_in
from structlearn.structures.segments import Segments
from structlearn.structures.segments.parts import OPENS, segment_stop, span_row, split_parts
from structlearn.structures.workspace import Workspace


def spans_with_probabilities(
    data: Dataset, weights: Floats, labels: list[Label], outputs: Ints, n_jobs: int | None
) -> list[list[tuple[int, int, Label, float]]]:
    """For outputs that the model itself gave."""
    segments, table = data.structure, np.zeros(len(outputs))
    assert isinstance(segments, Segments)
    share_out(data, n_jobs, _write_at_first_tokens, data, segments, weights, outputs, table)
    is_first = (outputs & OPENS > 0) & (outputs & LABEL_MASK != segments.outside)
    chances = iter(table[is_first].tolist())
    return [
        [(*span, next(chances)) for span in spans]
        for spans in segments.to_outputs(outputs, data.site_starts, labels)
    ]


@kernel
def _write_at_first_tokens(
    examples: Longs,
    space: Workspace,
    data: Dataset,
    segments: Segments,
    weights: Floats,
    outputs: Ints,
    table: Floats,
) -> None:
    for example in examples:
        if space.cancelled:
            return
        size = data.linear_map.scores(example, weights, 1.0, 0.0, space.theta)
        shape, first, end = locate(data, example)
        segments.marginals(shape, space.theta[:size], space.delta[:size], space.work)
        spans, start = split_parts(segments, end - first, space.delta[:size])[0], 0
        while start < end - first:
            stop = segment_stop(outputs[first:end], start, end - first)
            part = span_row(segments, stop, stop - start) + (outputs[first + start] & LABEL_MASK)
            table[first + start] = min(spans[part], 1.0)
            start = stop


def nested_spans_with_probabilities(
    data: Dataset, weights: Floats, labels: list[Label], outputs: Ints, n_jobs: int | None
) -> list[list[tuple[int, int, Label, float]]]:
    """The same for spans that nest. A span's probability is that of having it at any depth."""
    nested, table = data.structure, np.zeros(len(outputs))
    assert isinstance(nested, NestedSegments)
    share_out(data, n_jobs, _write_at_sites, data, nested, weights, outputs, table)
    starts, stops, _ = spans_in(outputs)
    chances = iter(table[sites_of(starts, stops)].tolist())
    return [
        [(*span, next(chances)) for span in spans]
        for spans in nested.to_outputs(outputs, data.site_starts, labels)
    ]


@kernel
def _write_at_sites(
    examples: Longs,
    space: Workspace,
    data: Dataset,
    nested: NestedSegments,
    weights: Floats,
    outputs: Ints,
    table: Floats,
) -> None:
    for example in examples:
        if space.cancelled:
            return
        size = data.linear_map.scores(example, weights, 1.0, 0.0, space.theta)
        shape, first, end = locate(data, example)
        nested.marginals(shape, space.theta[:size], space.delta[:size], space.work)
        spans = split_parts(nested, (end - first) >> 1, space.delta[:size])[0]
        for site in range(end - first):
            stop, length, label = span_at(outputs[first:end], site)
            if length:
                table[first + site] = min(spans[span_row(nested, stop, length) + label], 1.0)
