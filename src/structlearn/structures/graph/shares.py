"""How much each edge counts in sum-product. On loops, evidence would otherwise count again on
every lap."""

from structlearn._arrays import Floats, Ints
from structlearn._kernels.compiling import inlined
from structlearn.structures.graph.topology import IS_FOREST, N_EDGES, split_shape

SCHEMES = ("bethe", "bound", "unrolled")
BETHE, BOUND, UNROLLED = range(3)
"""Every share is 1, which gives Bethe's estimate of log Z; or an edge's share is that of the
chains through it, in a cover by chains that follow the order of nodes, which gives a convex upper
bound that sweeps can only lower (Meltzer, Globerson and Weiss, 2009); or each node divides 1
among its edges, which is nearer the truth, and serves a fixed number of rounds."""


@inlined
def write_shares(shape: Ints, scheme: int, shares: Floats) -> None:
    """One for each edge, followed by room for three numbers a node."""
    node_at, _, _, _, ranks = split_shape(shape)
    n_nodes, n_edges = shape[0], shape[N_EDGES]
    for at in range(n_edges + 3 * n_nodes):
        shares[at] = at < n_edges
    if scheme == BETHE or shape[IS_FOREST]:
        return
    degrees, sides = shares[n_edges:], shares[n_edges + n_nodes :]
    _count_looped_edges(shape, degrees)
    for end in range(2 * n_edges):
        node, other = node_at[end], node_at[end ^ 1]
        sides[2 * node + (ranks[other] > ranks[node])] += degrees[other] > 0
    for edge in range(n_edges):
        early, late = node_at[2 * edge], node_at[2 * edge + 1]
        if ranks[early] > ranks[late]:
            early, late = late, early
        if degrees[early] and degrees[late]:
            chains = max(sides[2 * early + 1], sides[2 * late])
            shares[edge] = 1 / chains if scheme == BOUND else 1 / degrees[early] + 1 / degrees[late]


@inlined
def _count_looped_edges(shape: Ints, degrees: Floats) -> None:
    """Each node's edges once the trees that hang from loops are cut off. Those stay exact."""
    node_at, starts, ends, _, _ = split_shape(shape)
    for node in range(shape[0]):
        degrees[node] = starts[node + 1] - starts[node]
    for node in range(shape[0]):
        leaf = node
        while degrees[leaf] == 1:
            degrees[leaf], at = 0, starts[leaf]
            while not degrees[node_at[ends[at] ^ 1]]:
                at += 1
            leaf = node_at[ends[at] ^ 1]
            degrees[leaf] -= 1
