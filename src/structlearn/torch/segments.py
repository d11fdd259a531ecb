"""Scores of spans, side by side or nested."""

from typing import Any

import numpy as np
import torch

from structlearn._arrays import starts_of
from structlearn.data.inputs import Inputs
from structlearn.data.spans import Triples
from structlearn.errors import InputError
from structlearn.objective.given import GivenScores
from structlearn.schemes import OUTSIDE
from structlearn.structures.nested import NestedSegments
from structlearn.structures.segments import Segments
from structlearn.tasks.segmentation import NestedSegmentation, Segmentation
from structlearn.torch.scores import Gold, Scores, chain_tensors, eager, read_lengths, shape_of


class SegmentScores(Scores):
    """Labelled spans. An output is a list of (start, stop, label's number) for each example.

    Parameters
    ----------
    spans : tensor (batch, length, longest, labels)
        `spans[b, start, k]` scores the span of k + 1 tokens from `start`.
    transitions : tensor (labels, labels) or None, default=None
        From an outermost span's label to the next one's.
    start, end : tensor (labels,) or None, default=None
    lengths : integers (batch,) or None, default=None
    outside : int or None, default=None
        The label of a token that is in no span, scored at k = 0. With None, spans cover all tokens.
    nested : bool, default=False
        Whether spans may lie within others. This needs `outside`.
    """

    @eager
    def __init__(
        self,
        spans: torch.Tensor,
        transitions: torch.Tensor | None = None,
        start: torch.Tensor | None = None,
        end: torch.Tensor | None = None,
        lengths: Any = None,
        *,
        outside: int | None = None,
        nested: bool = False,
    ) -> None:
        axes = "batch", "length", "longest", "labels"
        n_examples, length, longest, n_labels = shape_of("spans", spans, *axes)
        self.tensors, self.labels = (
            chain_tensors(spans, transitions, start, end),
            list(range(n_labels)),
        )
        if not longest or (outside not in self.labels and (nested or outside is not None)):
            raise InputError(
                f"spans need a length, and `outside=` a label from 0 to {n_labels - 1}"
                + ("" if nested else " or None")
            )
        self._outside, self._longest = -1 if outside is None else outside, longest
        self._task = NestedSegmentation() if nested else Segmentation()
        self._lengths = lengths = read_lengths(lengths, n_examples, length)
        structure = (NestedSegments if nested else Segments)(n_labels, longest, self._outside)
        lasts, further = np.nonzero(np.tri(length, longest, dtype=bool))
        exists = lasts < lengths[:, None]
        rows = (np.arange(n_examples)[:, None] * length + lasts - further) * longest + further
        n_sites, zeros = lengths * structure.sites_per_row, (0, 3 * lengths * structure.stride)
        self.data = GivenScores(
            structure, n_sites, n_labels + 2, rows[exists], exists.sum(1), zeros
        )

    def gold(self, gold: Any) -> tuple[Scores, Gold]:
        given, tokens = Triples(gold, "gold"), Inputs()
        tokens.name, tokens.starts = "the batch", starts_of(self._lengths)
        for row, (start, stop, label) in enumerate(given.spans):
            if label not in self.labels:
                problem = f"has no label from 0 to {len(self.labels) - 1}"
            elif stop - start > self._longest:
                problem = f"is longer than the {self._longest} tokens that spans have scores for"
            elif label == self._outside:
                problem = "has the outside label. List only the spans"
            else:
                continue
            raise InputError(f"{given.locate(row)}: {(start, stop, label)} {problem}")
        spans = self._task.spans_class(given.items, tokens, "gold")
        if self._outside < 0 and len(bare := np.flatnonzero(spans.covering < 0)):
            example = tokens.starts.searchsorted(bare[0], "right") - 1
            raise InputError(
                f"example {example} has a token in no span. Give `outside=`, the label for those."
            )
        names = [OUTSIDE if label == self._outside else label for label in self.labels]
        return self, (self._task.codes(spans, names), None)
