"""The parts of a pairwise graph: a row for each edge, then a row for each node."""

import numpy as np

from structlearn._arrays import Floats, Ints, padded
from structlearn._kernels.compiling import inlined, kernel
from structlearn.structures.axes import Axis, Labels
from structlearn.structures.base import Structure
from structlearn.structures.graph.topology import N_EDGES, split_shape

PAIRS = "pairs"


class Edges(Axis):
    """A row for each edge."""

    def sites(self, index: int, edges: Ints | None) -> tuple[int, ...]:
        assert edges is not None
        return tuple(edges[2 * index : 2 * index + 2].tolist())


class PairParts(Structure):
    """`sharing` says which pairs of labels have a part: each ordered pair, each unordered pair,
    or each label with itself."""

    pair_stride: int
    pair_parts: Ints
    """[label at an edge's first end, label at its second]: the part in the edge's row, or -1."""

    def __init__(self, n_labels: int, sharing: str) -> None:
        super().__init__(n_labels)
        first, second = np.indices((n_labels, n_labels))
        low, high = np.minimum(first, second), np.maximum(first, second)
        parts = {
            "directed": first * n_labels + second,
            "symmetric": high * (high + 1) // 2 + low,
            "associative": np.where(first == second, first, -1),
        }[sharing]
        self.sharing, self.n_pair_parts = sharing, int(parts.max()) + 1
        self.pair_parts, self.pair_stride = (
            parts.astype(np.int32).ravel(),
            padded(self.n_pair_parts),
        )

    def label_pairs(self) -> Labels:
        """The columns of an edge's row."""
        pairs = np.argwhere(self.pair_parts.reshape(self.n_labels, -1) >= 0)
        return Labels(pairs, self.pair_parts[self.pair_parts >= 0].astype(np.int64))

    @kernel
    def add_parts(
        self, shape: Ints, output: Ints, theta: Floats, scale: float, mu: Floats
    ) -> float:
        node_at, score = split_shape(shape)[0], 0.0
        for edge in range(shape[N_EDGES]):
            part = pair_part(
                self, 2 * edge, output[node_at[2 * edge]], output[node_at[2 * edge + 1]]
            )
            if part >= 0:
                score += theta[part]
                if scale:
                    mu[part] += scale
        for node in range(shape[0]):
            part = first_label_part(self, shape) + node * self.stride + output[node]
            score += theta[part]
            if scale:
                mu[part] += scale
        return score


@inlined
def first_label_part(graph: PairParts, shape: Ints) -> int:
    return shape[N_EDGES] * graph.pair_stride


@inlined
def pair_part(graph: PairParts, end: int, here: int, there: int) -> int:
    """The part in theta for the label `here` at this end and `there` at the other, or -1."""
    part = graph.pair_parts[
        there * graph.n_labels + here if end & 1 else here * graph.n_labels + there
    ]
    return (end >> 1) * graph.pair_stride + part if part >= 0 else -1


@inlined
def pair_score(graph: PairParts, theta: Floats, end: int, here: int, there: int) -> float:
    part = pair_part(graph, end, here, there)
    return theta[part] if part >= 0 else 0.0
