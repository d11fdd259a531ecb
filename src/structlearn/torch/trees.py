"""Scores of dependency trees."""

from typing import Any

import numpy as np
import torch

from structlearn._arrays import LANES
from structlearn.data.codes import LABEL_BITS
from structlearn.data.trees import first_fault, too_long
from structlearn.errors import InputError
from structlearn.limits import MAX_LABELS, MAX_SENTENCE_WORDS
from structlearn.objective.given import GivenScores
from structlearn.structures.tree import Tree
from structlearn.structures.tree.gold import made_projective
from structlearn.structures.tree.parts import N_ROLES
from structlearn.torch.scores import Gold, Scores, eager, integers, read_lengths, shape_of


class TreeScores(Scores):
    """Dependency trees with one root. Heads count from 1, and 0 is the root.

    Gold outputs are heads (batch, length) or, with relations, pairs of a head and a relation's
    number (batch, length, 2). Decoded ones are lists of the same.

    Parameters
    ----------
    arcs : tensor (batch, length, length + 1) or (batch, length, length + 1, relations)
        `arcs[b, word, head]`, with words counted from 0.
    lengths : integers (batch,) or None, default=None
    projective : bool, default=False
        Whether arcs must not cross. Gold arcs that do are then lifted until they do not.
    """

    @eager
    def __init__(
        self, arcs: torch.Tensor, lengths: Any = None, *, projective: bool = False
    ) -> None:
        relations = ["relations"] if getattr(arcs, "ndim", 0) > 3 else []
        n_examples, length, *_ = shape_of("arcs", arcs, "batch", "length", "length + 1", *relations)
        shape_of("arcs", arcs, n_examples, length, length + 1, *relations)
        n_labels, n = arcs.shape[3] if relations else 1, read_lengths(lengths, n_examples, length)
        if n.max(initial=0) > MAX_SENTENCE_WORDS:
            raise InputError(too_long(n.max()))
        if not 0 < n_labels <= MAX_LABELS:
            raise InputError(f"there must be from 1 to {MAX_LABELS:,} relations")
        self.tensors, self.labels, tree = [arcs], list(range(n_labels)), Tree(n_labels, projective)
        self._projective, self._is_word = projective, np.arange(length) < n[:, None]
        heads = np.where(np.eye(length, dtype=bool), 0, np.arange(1, length + 1))
        rows = np.arange(n_examples * length).reshape(n_examples, length, 1) * (length + 1) + heads
        rows = rows[self._is_word[:, :, None] & self._is_word[:, None]]
        zeros = -(-n * n // LANES) * LANES + (1 + N_ROLES * n) * tree.stride
        self.data = GivenScores(tree, n, 0, rows, n * n, (zeros, 0))

    def gold(self, gold: Any) -> tuple[Scores, Gold]:
        pair = [2] if self.tensors[0].ndim > 3 else []
        gold = integers("gold", gold, *self._is_word.shape, *pair)[self._is_word]
        (heads, labels), starts = gold.T if pair else (gold, 0 * gold), self.data.site_starts
        fault = first_fault(heads, starts)
        if len(words := np.flatnonzero((labels < 0) | (labels >= len(self.labels)))):
            fault = words[0], f"its relation is not from 0 to {len(self.labels) - 1}"
        if fault:
            example, word = np.argwhere(self._is_word)[fault[0]]
            raise InputError(f"gold, example {example}, token {word}: {fault[1]}")
        heads = heads.astype(np.int32)
        if self._projective:
            heads = made_projective(heads, starts)
        return self, (heads << LABEL_BITS | labels.astype(np.int32), None)

    def shown(self, output: Any) -> Any:
        return output if self.tensors[0].ndim > 3 else [head for head, _ in output]
