"""A head and a relation for each word, which together make a tree with one root."""

import itertools
import math
import operator
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from structlearn._arrays import LANES, Floats, Ints, Longs
from structlearn._kernels.compiling import inlined, kernel
from structlearn._kernels.random import Random
from structlearn._kernels.rows import add_scaled, fill
from structlearn.data.codes import LABEL_BITS, LABEL_MASK
from structlearn.limits import require_memory
from structlearn.structures.axes import Axis, Fixed, Group, Labels, Named, Sites, View
from structlearn.structures.base import Links, Structure, keep_only_bars
from structlearn.structures.candidates import heap_size, split_heap
from structlearn.structures.tree.gold import crossing_words
from structlearn.structures.tree.heads import Heads
from structlearn.structures.tree.parts import (
    ARCS,
    N_ROLES,
    RELATIONS,
    ROLES,
    ROOT,
    WORD_PAIRS,
    WORDS,
    Arcs,
    best_relation,
    code_of,
    head_and_label,
    relation_score,
    relation_shares,
    rows_of,
    score_by_best_relation,
    spread_over_relations,
)
from structlearn.structures.tree.projective import NOTES_PER_OUTPUT
from structlearn.structures.tree.unlabelled import CrossingHeads, ProjectiveHeads


class Tree(Structure):
    """Labelled dependency trees, scored arc by arc. All inference is exact.

    The best tree takes O(words^2 * relations), and O(words^3) more if it must be projective.
    Marginals take both. Each further projective tree, best or drawn, takes O(words^2) at most. One
    whose arcs may cross takes up to `words` searches, or sums.

    `on_root` and `below_root` are the relations that training had in each place. The root takes
    only the former, and no other word takes one that was seen on the root alone.
    """

    name = "tree"
    has_sparse_marginals = True
    kind: Heads
    on_root: tuple[int, ...] = ()
    below_root: tuple[int, ...] = ()

    def __init__(
        self,
        n_labels: int,
        projective: bool,
        on_root: Sequence[int] = (),
        below_root: Sequence[int] = (),
    ) -> None:
        super().__init__(n_labels)
        self.projective = bool(projective)
        self.kind = ProjectiveHeads() if projective else CrossingHeads()
        self.on_root = tuple(map(operator.index, on_root))
        self.below_root = tuple(map(operator.index, below_root))
        if not all(0 <= label < n_labels for label in self.on_root + self.below_root):
            raise ValueError("a relation is out of range")

    def arguments(self) -> dict[str, Any]:
        seen = {"on_root": list(self.on_root), "below_root": list(self.below_root)}
        return super().arguments() | {"projective": self.projective} | seen

    def groups(self) -> dict[str, Group]:
        labels, (root_bars, role_bars) = Labels.every(self.n_labels), self._bars()
        return {
            ARCS: Group(Axis(), Fixed(LANES)),
            ROOT: Group(Named("(root)"), labels, root_bars),
            ROLES: Group(Axis(), labels, role_bars),
            RELATIONS: Group(Arcs(), labels),
        }

    def views(self) -> dict[str, View]:
        roles, labels = np.indices((N_ROLES, self.n_labels)).reshape(2, -1)
        return {
            WORDS: View(ROLES, Sites(), Labels(labels[:, None], roles * self.stride + labels)),
            WORD_PAIRS: View(ARCS, Sites(), Fixed(LANES)),
        }

    def gold_columns(self, group: str, gold: Ints, site_starts: Longs) -> Ints:
        """Of `WORDS`: a word's role as a dependent, and one for each kind of dependent it has."""
        words, width = np.flatnonzero(gold >= 0), N_ROLES * self.stride
        firsts = np.repeat(site_starts[:-1], np.diff(site_starts))[words]
        heads = firsts + (gold[words] >> LABEL_BITS) - 1
        columns = (heads > words) * self.stride + (gold[words] & LABEL_MASK)
        of_heads = (heads * width + 2 * self.stride + columns)[heads >= firsts]
        rows, columns = np.divmod(np.union1d(words * width + columns, of_heads), width)
        ranks = np.arange(len(rows)) - rows.searchsorted(rows)
        found = np.full((ranks.max(initial=0) + 1, len(gold)), -1, np.int32)
        found[ranks, rows] = columns
        return found

    def _bars(self) -> tuple[Floats | None, Floats | None]:
        """For the root's row, and for a word's roles. Every other arc has a word as its head."""
        if not self.on_root:
            return None, None
        root, roles = np.full(self.stride, -np.inf), np.zeros((N_ROLES, self.stride))
        root[list(self.on_root)] = 0.0
        root_only = list(set(self.on_root) - set(self.below_root))
        if len(root_only) < self.n_labels:  # Or only a sentence of one word would have a tree.
            roles[2:, root_only] = -np.inf
        return root, roles.ravel()

    def impossible_sites(self, codes: Ints, site_starts: Longs) -> NDArray[np.bool_]:
        impossible = super().impossible_sites(codes, site_starts)
        if self.projective:
            impossible |= crossing_words(codes >> LABEL_BITS, site_starts) > 0
        return impossible

    def to_outputs(self, codes: Ints, site_starts: Longs, labels: Sequence[Any]) -> list[Any]:
        relations = np.array(labels, object)[codes & LABEL_MASK].tolist()
        pairs = list(zip((codes >> LABEL_BITS).tolist(), relations, strict=True))
        return [pairs[start:end] for start, end in itertools.pairwise(site_starts.tolist())]

    def shapes(self, n_sites: Longs, links: Links | None) -> tuple[Ints, Longs]:
        longest = int(n_sites.max(initial=0))
        subject = f"A sentence of {longest:,} words with {self.n_labels:,} relations"
        require_memory(32 * longest**2 * self.stride, subject, "Split it, or use fewer relations.")
        return super().shapes(n_sites, links)

    def work_size(self, n_sites: int, n_best: int = 2, n_links: int = 0) -> int:
        size = 3 * n_sites**2 + 4 * n_sites + self.stride + NOTES_PER_OUTPUT * n_best
        return size + heap_size(n_best) + self.kind.work_size(n_sites)

    def operations(self, n_sites: Longs) -> Longs:
        return n_sites**2 * (40 * self.stride + 4 * n_sites)

    @kernel
    def n_site_parts(self, shape: Ints) -> int:
        return shape[0] * shape[0] * self.stride

    @kernel
    def add_parts(
        self, shape: Ints, output: Ints, theta: Floats, scale: float, mu: Floats
    ) -> float:
        n, score = shape[0], 0.0
        for word in range(n):
            head, label = head_and_label(word, output[word])
            rows = rows_of(n, self.stride, word, head)
            score += theta[word * n + head] + relation_score(theta, rows, label)
            mu[word * n + head] += scale
            for row in rows:
                mu[row + label] += scale
        return score

    @kernel
    def argmax(self, shape: Ints, theta: Floats, output: Ints, work: Floats) -> float:
        n, stride = shape[0], self.stride
        scores, heads = work[: n * n], work[n * n :]
        score_by_best_relation(n, stride, theta, scores)
        score = self.kind.best(n, scores, heads, heads[n:])
        for word in range(n):
            head = int(heads[word]) if score > -math.inf else 0
            label = best_relation(theta, rows_of(n, stride, word, head), self.n_labels)
            output[word] = code_of(word, head, label)
        return score

    @kernel
    def marginals(self, shape: Ints, theta: Floats, mu: Floats, work: Floats) -> float:
        n, stride = shape[0], self.stride
        for word in range(n):
            for head in range(n):
                rows = rows_of(n, stride, word, head)
                if self.n_labels > 1:
                    relations = relation_shares(theta, rows, mu[rows[0] : rows[0] + stride])
                else:
                    fill(mu[rows[0] : rows[0] + stride], 0.0)
                    relations, mu[rows[0]] = relation_score(theta, rows, 0), 1.0
                work[word * n + head] = theta[word * n + head] + relations
        log_partition = self.kind.marginals(n, work[: n * n], mu[: n * n], work[n * n :])
        spread_over_relations(n, stride, mu)
        return log_partition

    @kernel
    def nbest(self, shape: Ints, theta: Floats, outputs: Ints, scores: Floats, work: Floats) -> int:
        heap, rest = split_heap(work, len(scores))
        return self.kind.nbest(shape[0], self.stride, theta, outputs, scores, heap, rest)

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
        n = shape[0]
        draws = outputs[: n * len(scores)]
        log_partition = self.kind.sample(n, self.stride, theta, random, draws, work)
        for index in range(len(scores)):
            scores[index] = self.add_parts(shape, draws[index * n :], theta, 0.0, theta)
        return log_partition

    @kernel
    def add_cost(
        self, shape: Ints, gold: Ints, matrix: Floats, scale: float, theta: Floats
    ) -> None:
        """The matrix prices relations under the right head. For a wrong one, see `_wrong_head`."""
        n, stride = shape[0], self.stride
        for word in range(n):
            head, label = head_and_label(word, gold[word])
            costs = matrix[label * stride : (label + 1) * stride]
            add_scaled(costs, scale, theta[rows_of(n, stride, word, head)[0] :])
            missed = scale * _wrong_head(costs[: self.n_labels])
            for other in range(n):
                theta[word * n + other] += missed if other != head else 0.0

    @kernel
    def score_by_expected_cost(
        self, shape: Ints, mu: Floats, matrix: Floats, theta: Floats
    ) -> None:
        """Up to a constant for each word: what it would cost if its head were surely wrong."""
        keep_only_bars(theta)
        n, stride = shape[0], self.stride
        first = rows_of(n, stride, 0, 0)[0]
        for label in range(self.n_labels):
            costs = matrix[label * stride : (label + 1) * stride]
            missed = _wrong_head(costs[: self.n_labels])
            for arc in range(n * n):
                chance = mu[first + arc * stride + label]
                if chance > 1e-12:
                    theta[arc] += chance * missed
                    add_scaled(costs, -chance, theta[first + arc * stride :])

    @kernel
    def restrict(self, shape: Ints, known: Ints, theta: Floats) -> None:
        n = shape[0]
        for word in range(n):
            if known[word] >= 0:
                head, label = head_and_label(word, known[word])
                for other in range(n):
                    if other != head:
                        theta[word * n + other] = -math.inf
                for other in range(self.n_labels):
                    if other != label:
                        theta[rows_of(n, self.stride, word, head)[0] + other] = -math.inf


@inlined
def _wrong_head(costs: Floats) -> float:
    """As much as the gold relation's dearest mistake, or 1 if there is no other relation."""
    dearest = 0.0 if len(costs) > 1 else 1.0
    for label in range(len(costs)):
        dearest = max(dearest, costs[label])
    return dearest
