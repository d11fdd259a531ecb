"""Reweighted sum-product in log space (Wainwright, Jaakkola and Willsky, 2005), and its gradient.

An edge has a share r of 1 or less. A node's belief is its scores plus r times each message, and

    message(there) = log sum over here of exp(belief(here) - reply(here) + pair score / r).

On a forest every share is 1, and one round is exact. A round costs O(edges * labels^2).
"""

import math

from structlearn._kernels.arrays import LANES, Floats, Ints
from structlearn._kernels.compiling import inlined, kernel
from structlearn._kernels.lanes import exp, load, maximum, splat, store, where_greater
from structlearn._kernels.rows import LOG_FLOOR, add_scaled, copy, dot, fill, log_sum_exp
from structlearn.structures.graph.parts import PairParts, first_label_part, pair_part
from structlearn.structures.graph.shares import BETHE, UNROLLED, write_shares
from structlearn.structures.graph.topology import IS_FOREST, N_EDGES, split_shape

ROUNDS = 4
"""Of unrolled inference. It is part of the model format, since the weights are fitted to it."""
_MOST_ROUNDS, _MOST_BETHE_ROUNDS, _SETTLED = 2000, 100, 1e-9
_BELIEF, _CAVITY, _PEAKS, _MASSES, _SLOPE, _TABLE = range(6)
"""Rows of `work`. The table has one for each label."""


class SumProduct(PairParts):
    """Its `work` holds rows, messages [end, label], their gradients, shares, and then a tape of
    the messages that each round overwrote."""

    scheme: int

    def work_size(self, n_sites: int, n_best: int = 2, n_links: int = 0) -> int:
        tape = ROUNDS * 2 * n_links * self.n_labels * (self.scheme == UNROLLED)
        return (_TABLE + self.n_labels + 4 * n_links) * self.stride + n_links + 3 * n_sites + tape

    @kernel
    def marginals(self, shape: Ints, theta: Floats, mu: Floats, work: Floats) -> float:
        """With the reweighted free energy for log Z."""
        self.propagate(shape, theta, False, work)
        node_at, starts, ends, _, _ = split_shape(shape)
        belief, cavity, peaks = (
            _row(self, work, _BELIEF),
            _row(self, work, _CAVITY),
            _row(self, work, _PEAKS),
        )
        shares, log_partition = _shares(self, shape, work), 0.0
        fill(mu, 0.0)
        for node in range(shape[0]):
            self.believe(shape, theta, node, work)
            own, count = log_sum_exp(belief), 1.0
            if own == -math.inf:
                return own
            for at in range(starts[node], starts[node + 1]):
                count -= shares[ends[at] >> 1]
            log_partition += count * own
            for label in range(self.n_labels):
                part = first_label_part(self, shape) + node * self.stride + label
                mu[part] = math.exp(belief[label] - own)
        for end in range(0, len(node_at), 2):
            self.believe(shape, theta, node_at[end], work)
            self.weigh_pairs(shape, theta, end, work)
            self.believe(shape, theta, node_at[end + 1], work)
            _leave_out(belief, _message(self, work, end + 1), cavity)
            masses = _row(self, work, _MASSES)
            for there in range(self.n_labels):
                belief[there] = cavity[there] + peaks[there] + math.log(masses[there])
            own = log_sum_exp(belief)
            log_partition += shares[end >> 1] * own
            for there in range(self.n_labels):
                scale = math.exp(cavity[there] + peaks[there] - own) if masses[there] else 0.0
                for here in range(self.n_labels):
                    if (part := pair_part(self, end, here, there)) >= 0:
                        mu[part] += scale * _row(self, work, _TABLE + here)[there]
        return log_partition

    @kernel
    def likeliest_labels(self, shape: Ints, theta: Floats, output: Ints, work: Floats) -> None:
        self.propagate(shape, theta, False, work)
        belief = _row(self, work, _BELIEF)
        for node in range(shape[0]):
            self.believe(shape, theta, node, work)
            output[node] = 0
            for label in range(1, self.n_labels):
                output[node] = label if belief[label] > belief[output[node]] else output[node]

    @kernel
    def site_scores(self, shape: Ints, theta: Floats, scores: Floats, work: Floats) -> None:
        self.propagate(shape, theta, True, work)
        for node in range(shape[0]):
            self.believe(shape, theta, node, work)
            copy(_row(self, work, _BELIEF), scores[node * self.stride :])

    @kernel
    def through_site_scores(
        self, shape: Ints, theta: Floats, gradient: Floats, work: Floats
    ) -> None:
        """Runs the rounds of `site_scores` in reverse (Domke, 2013)."""
        node_at, shares = split_shape(shape)[0], _shares(self, shape, work)
        labels = gradient[first_label_part(self, shape) :]
        fill(gradient[: first_label_part(self, shape)], 0.0)
        for end in range(len(node_at)):
            slope, first = _slope(self, shape, work, end), node_at[end] * self.stride
            fill(slope, 0.0)
            add_scaled(labels[first : first + self.stride], shares[end >> 1], slope)
        for turn in range((2 if shape[IS_FOREST] else 2 * ROUNDS) - 1, -1, -1):
            self.undo_sums(shape, theta, turn, gradient, work)

    @kernel
    def propagate(self, shape: Ints, theta: Floats, taping: bool, work: Floats) -> None:
        first = (_TABLE + self.n_labels) * self.stride
        fill(work[first : first + 2 * shape[N_EDGES] * self.stride], 0.0)
        write_shares(shape, self.scheme, _shares(self, shape, work))
        n_rounds = _MOST_BETHE_ROUNDS if self.scheme == BETHE else _MOST_ROUNDS
        unrolled = self.scheme == UNROLLED
        for turn in range(0, 2 if shape[IS_FOREST] else 2 * (ROUNDS if unrolled else n_rounds), 2):
            change = self.send_sums(shape, theta, turn, taping and unrolled, work)
            change = max(change, self.send_sums(shape, theta, turn + 1, taping and unrolled, work))
            if change < _SETTLED and not unrolled:
                break

    @kernel
    def send_sums(self, shape: Ints, theta: Floats, turn: int, taping: bool, work: Floats) -> float:
        """Even turns send every message towards the first node, and odd ones away from it.

        Returns the largest change.
        """
        node_at, starts, ends, order, ranks = split_shape(shape)
        peaks, masses, change = _row(self, work, _PEAKS), _row(self, work, _MASSES), 0.0
        for step in range(len(order)):
            node = order[step if turn & 1 else len(order) - 1 - step]
            self.believe(shape, theta, node, work)
            for at in range(starts[node], starts[node + 1]):
                end = ends[at]
                if (ranks[node_at[end ^ 1]] > ranks[node]) != (turn & 1 == 1):
                    continue
                self.weigh_pairs(shape, theta, end, work)
                message, top = _message(self, work, end ^ 1), -1e300
                for there in range(self.n_labels):
                    peaks[there] += math.log(masses[there])
                    top = max(top, peaks[there])
                for there in range(self.n_labels if taping else 0):
                    _tape(self, shape, work, turn, end)[there] = message[there]
                for there in range(self.n_labels):
                    if peaks[there] - top != message[there]:
                        change = max(change, abs(peaks[there] - top - message[there]))
                    message[there] = peaks[there] - top
        return change

    @kernel
    def undo_sums(
        self, shape: Ints, theta: Floats, turn: int, gradient: Floats, work: Floats
    ) -> None:
        """Put back the messages of before that turn, and pass their gradients on."""
        node_at, starts, ends, order, ranks = split_shape(shape)
        shares, masses = _shares(self, shape, work), _row(self, work, _MASSES)
        of_belief = _row(self, work, _SLOPE)
        for step in range(len(order)):
            node = order[len(order) - 1 - step if turn & 1 else step]
            self.believe(shape, theta, node, work)
            fill(of_belief, 0.0)
            for at in range(starts[node], starts[node + 1]):
                end = ends[at]
                if (ranks[node_at[end ^ 1]] > ranks[node]) != (turn & 1 == 1):
                    continue
                self.weigh_pairs(shape, theta, end, work)
                sent, reply = _slope(self, shape, work, end ^ 1), _slope(self, shape, work, end)
                # A message's level has no effect, so its gradient sums to 0 but for rounding,
                # which loops would multiply.
                level = 0.0
                for there in range(self.n_labels):
                    level += sent[there] / self.n_labels
                for there in range(self.n_labels):
                    _message(self, work, end ^ 1)[there] = _tape(self, shape, work, turn, end)[
                        there
                    ]
                    sent[there] = (sent[there] - level) / masses[there] if masses[there] else 0.0
                for here in range(self.n_labels):
                    weights = _row(self, work, _TABLE + here)
                    amount = dot(weights, sent)
                    of_belief[here], reply[here] = of_belief[here] + amount, reply[here] - amount
                    for there in range(self.n_labels):
                        if (part := pair_part(self, end, here, there)) >= 0:
                            gradient[part] += weights[there] * sent[there] / shares[end >> 1]
                fill(sent, 0.0)
            add_scaled(
                of_belief, 1.0, gradient[first_label_part(self, shape) + node * self.stride :]
            )
            for at in range(starts[node], starts[node + 1]):
                add_scaled(of_belief, shares[ends[at] >> 1], _slope(self, shape, work, ends[at]))

    @kernel
    def believe(self, shape: Ints, theta: Floats, node: int, work: Floats) -> None:
        _, starts, ends, _, _ = split_shape(shape)
        belief, shares = _row(self, work, _BELIEF), _shares(self, shape, work)
        first = first_label_part(self, shape) + node * self.stride
        copy(theta[first : first + self.stride], belief)
        for at in range(starts[node], starts[node + 1]):
            add_scaled(_message(self, work, ends[at]), shares[ends[at] >> 1], belief)

    @kernel
    def weigh_pairs(self, shape: Ints, theta: Floats, end: int, work: Floats) -> None:
        """From the belief at this end: the terms [here, there] of its message, as a table of
        exp(term - the peak of its column), with the columns' peaks and masses."""
        n_labels, stride, cavity = self.n_labels, self.stride, _row(self, work, _CAVITY)
        _leave_out(_row(self, work, _BELIEF), _message(self, work, end), cavity)
        table, sharpness = work[_TABLE * stride :], 1 / _shares(self, shape, work)[end >> 1]
        scores, barred = theta[(end >> 1) * self.pair_stride :], splat(-math.inf)
        down, across = (1, n_labels) if end & 1 else (n_labels, 1)
        for here in range(n_labels):
            store(table, (here + 1) * stride - LANES, barred)
            for there in range(n_labels):
                part = self.pair_parts[here * down + there * across]
                score = scores[part] * sharpness if part >= 0 else 0.0
                table[here * stride + there] = cavity[here] + score
        for column in range(0, stride, LANES):
            peaks, masses = splat(-1e300), splat(0.0)
            for at in range(column, n_labels * stride, stride):
                peaks = maximum(peaks, load(table, at))
            for at in range(column, n_labels * stride, stride):
                weights = exp(maximum(load(table, at) - peaks, splat(LOG_FLOOR)))
                weights = where_greater(load(table, at), barred, weights, splat(0.0))
                store(table, at, weights)
                masses += weights
            store(work, _PEAKS * stride + column, peaks)
            store(work, _MASSES * stride + column, masses)


@inlined
def _row(graph: PairParts, work: Floats, index: int) -> Floats:
    return work[index * graph.stride : (index + 1) * graph.stride]


@inlined
def _message(graph: PairParts, work: Floats, end: int) -> Floats:
    """The one that arrives at that end."""
    return _row(graph, work, _TABLE + graph.n_labels + end)


@inlined
def _slope(graph: PairParts, shape: Ints, work: Floats, end: int) -> Floats:
    """The gradient in that message."""
    return _message(graph, work, 2 * shape[N_EDGES] + end)


@inlined
def _shares(graph: PairParts, shape: Ints, work: Floats) -> Floats:
    return work[(_TABLE + graph.n_labels + 4 * shape[N_EDGES]) * graph.stride :]


@inlined
def _tape(graph: PairParts, shape: Ints, work: Floats, turn: int, end: int) -> Floats:
    """What the message from that end was before that turn."""
    place = ((turn >> 1) * 2 * shape[N_EDGES] + end) * graph.n_labels
    return _shares(graph, shape, work)[shape[N_EDGES] + 3 * shape[0] + place :]


@inlined
def _leave_out(belief: Floats, message: Floats, cavity: Floats) -> None:
    # A label that this very message rules out may stay ruled out: no belief depends on it.
    barred = splat(-math.inf)
    for at in range(0, len(belief), LANES):
        own = load(belief, at)
        store(cavity, at, where_greater(own, barred, own - load(message, at), barred))
