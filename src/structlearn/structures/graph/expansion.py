"""Alpha-expansion (Boykov, Veksler and Zabih, 2001): one minimum cut for each label in turn."""

import math

import numpy as np

from structlearn._arrays import Floats, Ints
from structlearn._kernels.compiling import inlined
from structlearn._kernels.pauses import EXP, pause
from structlearn.structures.graph.max_flow import INTS_PER_NODE, SINK, TREE, minimum_cut
from structlearn.structures.graph.parts import PairParts, first_label_part, pair_score
from structlearn.structures.graph.topology import N_EDGES, split_shape

WORK_PER_NODE = 1 + INTS_PER_NODE // 2
_BARRED = -1e100
_ROUNDING = 1e-12


@inlined
def expand(graph: PairParts, shape: Ints, theta: Floats, output: Ints, work: Floats) -> float:
    """Improve `output` until no label can, and return its score.

    If agreeing never scores less than disagreeing, each move is the best of its kind, and with
    two labels the end is the best output of all.
    """
    n_nodes, n_ends = shape[0], 2 * shape[N_EDGES]
    supply, capacity = work[:n_nodes], work[n_nodes : n_nodes + n_ends]
    state = work[n_nodes + n_ends :].view(np.int32)
    n_moves, n_left = 0, graph.n_labels
    while n_left:
        pause(n_moves, 4 * EXP * (n_nodes + n_ends))
        label = n_moves % graph.n_labels
        _build_network(graph, shape, theta, output, label, supply, capacity)
        minimum_cut(shape, supply, capacity, state)
        if _gain(graph, shape, theta, output, label, state) > _ROUNDING:
            n_left = graph.n_labels
            for node in range(n_nodes):
                if state[node * INTS_PER_NODE + TREE] == SINK:
                    output[node] = label
        n_moves, n_left = n_moves + 1, n_left - 1
    return graph.add_parts(shape, output, theta, 0.0, theta)


@inlined
def _gain(
    graph: PairParts, shape: Ints, theta: Floats, output: Ints, label: int, state: Ints
) -> float:
    """What the cut's move adds to the score, relative to the scores that it changes."""
    node_at, starts, ends, _, _ = split_shape(shape)
    gain, size = 0.0, 1e-300
    for node in range(shape[0]):
        if state[node * INTS_PER_NODE + TREE] != SINK or output[node] == label:
            continue
        scores = theta[first_label_part(graph, shape) + node * graph.stride :]
        change = max(scores[label], _BARRED) - max(scores[output[node]], _BARRED)
        gain, size = gain + change, size + abs(change)
        for at in range(starts[node], starts[node + 1]):
            other = node_at[ends[at] ^ 1]
            moves = state[other * INTS_PER_NODE + TREE] == SINK and output[other] != label
            if not moves or other > node:
                after = pair_score(graph, theta, ends[at], label, label if moves else output[other])
                before = pair_score(graph, theta, ends[at], output[node], output[other])
                change = max(after, _BARRED) - max(before, _BARRED)
                gain, size = gain + change, size + abs(change)
    return gain / size


@inlined
def _build_network(
    graph: PairParts,
    shape: Ints,
    theta: Floats,
    output: Ints,
    label: int,
    supply: Floats,
    capacity: Floats,
) -> None:
    """A cut's weight is the score lost by giving `label` to the nodes on the sink's side."""
    node_at = split_shape(shape)[0]
    for node in range(len(supply)):
        scores = theta[first_label_part(graph, shape) + node * graph.stride :]
        supply[node] = max(scores[output[node]], _BARRED) - max(scores[label], _BARRED)
    for end in range(0, len(capacity), 2):
        first, second = node_at[end], node_at[end + 1]
        if output[first] == label and output[second] == label:
            capacity[end] = capacity[end + 1] = 0.0
            continue
        neither = max(pair_score(graph, theta, end, output[first], output[second]), _BARRED)
        only_first = max(pair_score(graph, theta, end, label, output[second]), _BARRED)
        only_second = max(pair_score(graph, theta, end, output[first], label), _BARRED)
        both = max(pair_score(graph, theta, end, label, label), _BARRED)
        # A cut cannot reward moving one end alone, so such a reward is left out.
        capacity[end] = capacity[end + 1] = max(neither + both - only_first - only_second, 0.0) / 2
        supply[first] += (neither - only_first + only_second - both) / 2
        supply[second] += (neither - only_second + only_first - both) / 2


@inlined
def attracts(graph: PairParts, shape: Ints, theta: Floats) -> bool:
    """With two labels: whether every edge favours agreement, so that a cut is exact."""
    for end in range(0, 2 * shape[N_EDGES], 2):
        agreeing = pair_score(graph, theta, end, 0, 0) + pair_score(graph, theta, end, 1, 1)
        differing = pair_score(graph, theta, end, 0, 1) + pair_score(graph, theta, end, 1, 0)
        if not -math.inf < differing <= agreeing:
            return False
    return True
