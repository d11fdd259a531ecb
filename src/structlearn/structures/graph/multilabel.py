"""A set of labels: one two-valued node for each, on a graph that all examples share."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from structlearn._arrays import Floats, Ints, Longs
from structlearn._kernels.compiling import kernel
from structlearn._kernels.rows import fill, log_sum_exp
from structlearn.limits import MAX_LABELS
from structlearn.structures.axes import Axis, Fixed, Group, PartName
from structlearn.structures.base import LABELS, Links, first_peak
from structlearn.structures.graph import Pairwise
from structlearn.structures.graph.parts import PAIRS

MOST_LISTED = 8


class _NodeValues(Fixed):
    """The two values of each node, padded to `stride`. Their labels read like "3=1"."""

    def __init__(self, n_nodes: int, stride: int) -> None:
        super().__init__((n_nodes - 1) * stride + 2)
        self._stride = stride

    def places(self) -> Longs:
        return np.flatnonzero(np.arange(self.size) % self._stride < 2)

    def describe(self, index: int, name: PartName, labels: Sequence[Any]) -> PartName:
        return name._replace(labels=("{}={}".format(*divmod(index, self._stride)),))


class _NodePairs(Fixed):
    """The edges that all examples share."""

    def __init__(self, edges: Ints) -> None:
        super().__init__(len(edges))
        self._edges = edges

    def describe(self, index: int, name: PartName, labels: Sequence[Any]) -> PartName:
        return PartName("(pair)", tuple(map("{}={}".format, self._edges[index], name.labels)))


class Multilabel(Pairwise):
    """An example has one row of features, which scores all its nodes."""

    name = "multilabel"

    def __init__(
        self, n_labels: int, n_nodes: int, edges: Sequence[Sequence[int]], scheme: str = "bethe"
    ) -> None:
        # Whole sets are scored, so the best one is wanted even where the bound's marginals are.
        super().__init__(
            n_labels, "directed", "auto" if scheme == "bethe" else "max_product", scheme
        )
        self.sites_per_row, self.edges = int(n_nodes), np.array(edges, np.int32).reshape(-1, 2)
        in_range = (self.edges >= 0).all() and (self.edges < n_nodes).all()
        if (
            n_labels != 2
            or not 0 < n_nodes <= MAX_LABELS
            or not in_range
            or (self.edges[:, 0] == self.edges[:, 1]).any()
        ):
            raise ValueError("the pairs do not fit the labels")

    def arguments(self) -> dict[str, Any]:
        graph = {"n_labels": 2, "n_nodes": self.sites_per_row, "edges": self.edges.tolist()}
        return graph | {"scheme": super().arguments()["scheme"]}

    def groups(self) -> dict[str, Group]:
        return {
            PAIRS: Group(_NodePairs(self.edges), self.label_pairs()),
            LABELS: Group(Axis(), _NodeValues(self.sites_per_row, self.stride)),
        }

    def shapes(self, n_sites: Longs, links: Links | None) -> tuple[Ints, Longs]:
        starts = np.arange(len(n_sites) + 1, dtype=np.int64) * len(self.edges)
        return super().shapes(n_sites, Links(np.tile(self.edges.ravel(), len(n_sites)), starts))

    def work_size(self, n_sites: int, n_best: int = 2, n_links: int = 0) -> int:
        return super().work_size(n_sites, n_best, len(self.edges))


class ListedSets(Multilabel):
    """So few labels that every set of them is scored, which is exact whatever the pairs."""

    name = "listed multilabel"

    def __init__(
        self, n_labels: int, n_nodes: int, edges: Sequence[Sequence[int]], scheme: str
    ) -> None:
        super().__init__(n_labels, n_nodes, edges, scheme)
        if n_nodes > MOST_LISTED:
            raise ValueError("there are too many sets to list")

    def work_size(self, n_sites: int, n_best: int = 2, n_links: int = 0) -> int:
        return 2**MOST_LISTED + MOST_LISTED

    def is_exact(self, operation: str, shapes: Ints, shape_starts: Longs) -> bool:
        return True

    @kernel
    def argmax(self, shape: Ints, theta: Floats, output: Ints, work: Floats) -> float:
        self.score_sets(shape, theta, output, work)
        best = first_peak(work[: 1 << shape[0]])
        for node in range(shape[0]):
            output[node] = best >> node & 1
        return work[best]

    @kernel
    def marginals(self, shape: Ints, theta: Floats, mu: Floats, work: Floats) -> float:
        output = work[1 << MOST_LISTED :].view(np.int32)
        self.score_sets(shape, theta, output, work)
        log_partition = log_sum_exp(work[: 1 << shape[0]])
        fill(mu, 0.0)
        for number in range(1 << shape[0]):
            for node in range(shape[0]):
                output[node] = number >> node & 1
            self.add_parts(shape, output, theta, math.exp(work[number] - log_partition), mu)
        return log_partition

    @kernel
    def score_sets(self, shape: Ints, theta: Floats, output: Ints, scores: Floats) -> None:
        """A set's number has a bit for each label."""
        for number in range(1 << shape[0]):
            for node in range(shape[0]):
                output[node] = number >> node & 1
            scores[number] = self.add_parts(shape, output, theta, 0.0, theta)
