"""A graph's shape: its edges, and what inference needs to walk them.

Edge e has the two *ends* 2e and 2e + 1, so `end ^ 1` is the other end of the same edge.
"""

import numpy as np

from structlearn._arrays import Ints, Longs, starts_of
from structlearn._kernels.compiling import inlined, kernel

N_NODES, N_EDGES, IS_FOREST, _HEADER = range(4)


def graph_shapes(n_nodes: Longs, edges: Ints, edge_starts: Longs) -> tuple[Ints, Longs]:
    """The shapes of graphs whose edges, as pairs of nodes within range, lie end to end."""
    n_edges = np.diff(edge_starts)
    starts = starts_of(_HEADER + 4 * n_edges + 3 * n_nodes + 1)
    shapes = np.zeros(starts[-1], np.int32)
    shapes[starts[:-1] + N_NODES], shapes[starts[:-1] + N_EDGES] = n_nodes, n_edges
    _describe(shapes, starts, edges, edge_starts)
    return shapes, starts


@inlined
def split_shape(shape: Ints) -> tuple[Ints, Ints, Ints, Ints, Ints]:
    """The node at each end; where each node's ends start in the next; those ends; the nodes in
    breadth-first order; and each node's rank in that order."""
    n_nodes, n_ends = shape[N_NODES], 2 * shape[N_EDGES]
    starts = _HEADER + n_ends
    ends = starts + n_nodes + 1
    order = ends + n_ends
    ranks = order + n_nodes
    return (
        shape[_HEADER:starts],
        shape[starts:ends],
        shape[ends:order],
        shape[order:ranks],
        shape[ranks:],
    )


@kernel
def _describe(shapes: Ints, shape_starts: Longs, edges: Ints, edge_starts: Longs) -> None:
    for graph in range(len(shape_starts) - 1):
        shape = shapes[shape_starts[graph] : shape_starts[graph + 1]]
        node_at, starts, ends, order, ranks = split_shape(shape)
        for end in range(len(node_at)):
            node_at[end] = edges[2 * edge_starts[graph] + end]
            starts[node_at[end]] += 1
        for node in range(len(order)):
            starts[node + 1] += starts[node]
            ranks[node] = -1
        for end in range(len(node_at) - 1, -1, -1):
            starts[node_at[end]] -= 1
            ends[starts[node_at[end]]] = end

        n_ranked = n_done = n_components = 0
        for root in range(len(order)):
            if ranks[root] < 0:
                order[n_ranked], ranks[root] = root, n_ranked
                n_ranked, n_components = n_ranked + 1, n_components + 1
            while n_done < n_ranked:
                for at in range(starts[order[n_done]], starts[order[n_done] + 1]):
                    other = node_at[ends[at] ^ 1]
                    if ranks[other] < 0:
                        order[n_ranked], ranks[other] = other, n_ranked
                        n_ranked += 1
                n_done += 1
        shape[IS_FOREST] = shape[N_EDGES] == len(order) - n_components
