"""Max-product. On a forest one sweep each way is exact."""

import math

from structlearn._arrays import Floats, Ints
from structlearn._kernels.compiling import inlined
from structlearn._kernels.pauses import pause
from structlearn.structures.graph.parts import PairParts, first_label_part, pair_score
from structlearn.structures.graph.topology import IS_FOREST, N_EDGES, split_shape


@inlined
def split_work(
    graph: PairParts, shape: Ints, work: Floats
) -> tuple[Floats, Floats, Floats, Floats]:
    """Three rows, and the messages [end, label] that arrive at each end."""
    n_labels, stride = graph.n_labels, graph.stride
    messages = work[3 * stride : (3 + 2 * shape[N_EDGES]) * stride]
    return (
        work[:n_labels],
        work[stride : stride + n_labels],
        work[2 * stride : 2 * stride + n_labels],
        messages,
    )


@inlined
def sweep(graph: PairParts, shape: Ints, theta: Floats, backward: bool, work: Floats) -> float:
    """Send every message that points one way in the order of nodes. Returns the largest change.

    On loops, it weights each belief as in sequential tree-reweighted message passing
    (Kolmogorov, 2006), which settles where plain max-product oscillates.
    """
    node_at, starts, ends, order, ranks = split_shape(shape)
    belief, cavity, sent, messages = split_work(graph, shape, work)
    change = 0.0
    for step in range(len(order)):
        node = order[len(order) - 1 - step if backward else step]
        _believe(graph, shape, theta, node, messages, belief)
        share = 1.0
        if not shape[IS_FOREST]:
            n_earlier = 0
            for at in range(starts[node], starts[node + 1]):
                n_earlier += ranks[node_at[ends[at] ^ 1]] < ranks[node]
            share /= max(n_earlier, starts[node + 1] - starts[node] - n_earlier, 1)
        for at in range(starts[node], starts[node + 1]):
            pause(at, 4 * graph.n_labels * graph.stride)
            end = ends[at]
            if (ranks[node_at[end ^ 1]] < ranks[node]) != backward:
                continue
            _leave_out(belief, share, messages[end * graph.stride :], cavity)
            top = -math.inf
            for there in range(len(sent)):
                sent[there] = -math.inf
                for here in range(len(cavity)):
                    score = cavity[here] + pair_score(graph, theta, end, here, there)
                    sent[there] = max(sent[there], score)
                top = max(top, sent[there])
            message = messages[(end ^ 1) * graph.stride :]
            for there in range(len(sent)):
                value = sent[there] - top if top > -math.inf else top
                if value != message[there]:
                    change = max(change, abs(value - message[there]))
                message[there] = value
    return change


@inlined
def _believe(
    graph: PairParts, shape: Ints, theta: Floats, node: int, messages: Floats, belief: Floats
) -> None:
    _, starts, ends, _, _ = split_shape(shape)
    for label in range(len(belief)):
        total = theta[first_label_part(graph, shape) + node * graph.stride + label]
        for at in range(starts[node], starts[node + 1]):
            total += messages[ends[at] * graph.stride + label]
        belief[label] = total


@inlined
def _leave_out(belief: Floats, share: float, message: Floats, cavity: Floats) -> None:
    # A label that this very message rules out may stay ruled out: no belief depends on it.
    for label in range(len(belief)):
        cavity[label] = (
            share * belief[label] - message[label] if belief[label] > -math.inf else -math.inf
        )


@inlined
def choose_labels(
    graph: PairParts, shape: Ints, theta: Floats, settled: bool, output: Ints, messages: Floats
) -> int:
    """Give each node in turn its best label, and return how many changed.

    A node sees the labels of its earlier neighbours. Of later ones it sees the messages or, if
    `settled`, their labels too, which makes this one round of iterated conditional modes.
    """
    node_at, starts, ends, order, ranks = split_shape(shape)
    n_changed = 0
    for node in order:
        winner, top = 0, -math.inf
        for label in range(graph.n_labels):
            score = theta[first_label_part(graph, shape) + node * graph.stride + label]
            for at in range(starts[node], starts[node + 1]):
                end, other = ends[at], node_at[ends[at] ^ 1]
                if settled or ranks[other] < ranks[node]:
                    score += pair_score(graph, theta, end, label, output[other])
                else:
                    score += messages[end * graph.stride + label]
            if score > top:
                winner, top = label, score
        n_changed += winner != output[node]
        output[node] = winner
    return n_changed
