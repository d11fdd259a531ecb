"""Minimum cuts, by growing search trees from both terminals (Boykov and Kolmogorov, 2004)."""

from structlearn._arrays import Floats, Ints
from structlearn._kernels.compiling import inlined
from structlearn._kernels.pauses import pause
from structlearn.structures.graph.topology import split_shape

FREE, SOURCE, SINK = -1, 0, 1
"""A node's tree. `end ^ tree` is the arc along which that tree may grow from an end."""
TREE, _PARENT, _STAMP, _DEPTH, _NEXT, _ORPHANS, INTS_PER_NODE = range(7)
"""A node's state. `_PARENT` is its end of the edge to its parent, and `_NEXT` links active nodes.
`_ORPHANS` is not the node's own, but one place of a stack."""
_TERMINAL, _NONE = -2, -1
_FAR = 1 << 30
_PATH = 10_000
"""The operations of a long augmenting path, with the repair of the trees."""


@inlined
def minimum_cut(shape: Ints, supply: Floats, capacity: Floats, state: Ints) -> None:
    """Leave `state[node, TREE]` as SINK on the sink's side of a minimum cut.

    `supply` is each node's capacity from the source, or minus that to the sink, and `capacity`
    that of the arc that leaves each end. Both become residuals.
    """
    node_at, starts, ends, _, _ = split_shape(shape)
    first = last = _NONE
    for node in range(len(supply)):
        this = state[node * INTS_PER_NODE :]
        this[TREE] = SOURCE if supply[node] > 0 else SINK if supply[node] < 0 else FREE
        this[_PARENT], this[_STAMP], this[_DEPTH], this[_NEXT] = _TERMINAL, 0, 1, _NONE
        if supply[node]:
            first, last = _activate(state, node, first, last)
    time = 0
    while first != _NONE:
        node, bridge = first, _NONE
        this = state[node * INTS_PER_NODE :]
        tree = this[TREE]
        for at in range(starts[node], starts[node + 1] if tree != FREE else 0):
            if capacity[ends[at] ^ tree] > 0:
                neighbour = node_at[ends[at] ^ 1]
                other = state[neighbour * INTS_PER_NODE :]
                if other[TREE] == FREE:
                    other[TREE], other[_PARENT] = tree, ends[at] ^ 1
                    other[_STAMP], other[_DEPTH] = this[_STAMP], this[_DEPTH] + 1
                    first, last = _activate(state, neighbour, first, last)
                elif other[TREE] != tree:
                    bridge = ends[at] ^ tree
                    break
        if bridge == _NONE:
            first = _NONE if node == last else this[_NEXT]
            this[_NEXT] = _NONE
        else:
            time += 1
            pause(time, _PATH)
            n_orphans = _augment(node_at, bridge, supply, capacity, state)
            last = _adopt(shape, capacity, state, n_orphans, time, last)


@inlined
def _activate(state: Ints, node: int, first: int, last: int) -> tuple[int, int]:
    """Queue a node, unless it is queued. The last in the queue links to itself."""
    if state[node * INTS_PER_NODE + _NEXT] != _NONE:
        return first, last
    state[node * INTS_PER_NODE + _NEXT] = node
    if first == _NONE:
        return node, node
    state[last * INTS_PER_NODE + _NEXT] = node
    return first, node


@inlined
def _augment(node_at: Ints, bridge: int, supply: Floats, capacity: Floats, state: Ints) -> int:
    """Saturate the path through an arc between the trees. Returns how many nodes it orphans."""
    flow = capacity[bridge]
    for tree in range(2):
        node = node_at[bridge ^ tree]
        while state[node * INTS_PER_NODE + _PARENT] != _TERMINAL:
            parent = state[node * INTS_PER_NODE + _PARENT]
            flow, node = min(flow, capacity[parent ^ tree ^ 1]), node_at[parent ^ 1]
        flow = min(flow, abs(supply[node]))
    capacity[bridge] -= flow
    capacity[bridge ^ 1] += flow
    n_orphans = 0
    for tree in range(2):
        node, parent = node_at[bridge ^ tree], 0
        while parent != _TERMINAL:
            parent = state[node * INTS_PER_NODE + _PARENT]
            if parent == _TERMINAL:
                supply[node] += flow if tree == SINK else -flow
                left = abs(supply[node])
            else:
                capacity[parent ^ tree] += flow
                capacity[parent ^ tree ^ 1] -= flow
                left = capacity[parent ^ tree ^ 1]
            if left == 0:
                n_orphans = _orphan(state, node, n_orphans)
            if parent != _TERMINAL:
                node = node_at[parent ^ 1]
    return n_orphans


@inlined
def _orphan(state: Ints, node: int, n_orphans: int) -> int:
    state[node * INTS_PER_NODE + _PARENT] = _NONE
    state[n_orphans * INTS_PER_NODE + _ORPHANS] = node
    return n_orphans + 1


@inlined
def _adopt(shape: Ints, capacity: Floats, state: Ints, n_orphans: int, time: int, last: int) -> int:
    """Find each orphan the parent nearest its terminal, or free it. Returns the queue's end."""
    node_at, starts, ends, _, _ = split_shape(shape)
    while n_orphans:
        n_orphans -= 1
        node = state[n_orphans * INTS_PER_NODE + _ORPHANS]
        this = state[node * INTS_PER_NODE :]
        tree, parent, least = this[TREE], _NONE, _FAR
        for at in range(starts[node], starts[node + 1]):
            neighbour = node_at[ends[at] ^ 1]
            if (
                state[neighbour * INTS_PER_NODE + TREE] == tree
                and capacity[ends[at] ^ tree ^ 1] > 0
            ):
                depth = _depth(node_at, state, neighbour, time)
                if depth < least:
                    parent, least = ends[at], depth
        if parent != _NONE:
            this[_PARENT], this[_STAMP], this[_DEPTH] = parent, time, least + 1
            continue
        this[TREE] = FREE
        for at in range(starts[node], starts[node + 1]):
            neighbour = node_at[ends[at] ^ 1]
            if state[neighbour * INTS_PER_NODE + TREE] == tree:
                if capacity[ends[at] ^ tree ^ 1] > 0:
                    last = _activate(state, neighbour, last, last)[1]
                if state[neighbour * INTS_PER_NODE + _PARENT] == ends[at] ^ 1:
                    n_orphans = _orphan(state, neighbour, n_orphans)
    return last


@inlined
def _depth(node_at: Ints, state: Ints, start: int, time: int) -> int:
    """A node's distance from its terminal, noted along the way; `_FAR` behind an orphan."""
    node, depth = start, 0
    while state[node * INTS_PER_NODE + _STAMP] != time:
        this = state[node * INTS_PER_NODE :]
        if this[_PARENT] == _NONE:
            return _FAR
        if this[_PARENT] == _TERMINAL:
            this[_STAMP], this[_DEPTH] = time, 1
        else:
            node, depth = node_at[this[_PARENT] ^ 1], depth + 1
    depth += state[node * INTS_PER_NODE + _DEPTH]
    node, left = start, depth
    while state[node * INTS_PER_NODE + _STAMP] != time:
        this = state[node * INTS_PER_NODE :]
        this[_STAMP], this[_DEPTH] = time, left
        node, left = node_at[this[_PARENT] ^ 1], left - 1
    return depth
