"""Reweighted sum-product in log space (Wainwright, Jaakkola and Willsky, 2005), and its gradient.

An edge has a share r of 1 or less. A node's belief is its scores plus r times each message, and

    message(there) = log sum over here of exp(belief(here) - reply(here) + pair score / r).

On a forest every share is 1, and one round is exact. A round costs O(edges * labels^2).
"""

import math

from structlearn._arrays import LANES, Floats, Ints
from structlearn._kernels.compiling import inlined, kernel
from structlearn._kernels.lanes import exp, load, maximum, splat, store, where_greater
from structlearn._kernels.pauses import EXP, pause
from structlearn._kernels.rows import LOG_FLOOR, add_scaled, copy, dot, fill, log_sum_exp
from structlearn.structures.base import first_peak
from structlearn.structures.graph.parts import PairParts, first_label_part, pair_part
from structlearn.structures.graph.shares import UNROLLED, write_shares
from structlearn.structures.graph.topology import IS_FOREST, N_EDGES, split_shape

ROUNDS, _MOST_DAMPING = 4, 0.7
"""Of unrolled inference. They are part of the model format, since weights are fitted to them."""
_LIMITS = ((100, 1e-9), (500, 1e-4), (ROUNDS, 0.0))
"""For each scheme, the most rounds, and the change in any message below which they have settled.
The error in log Z is about its square."""
_N_ROWS = 5


class SumProduct(PairParts):
    scheme: int

    def work_size(self, n_sites: int, n_best: int = 2, n_links: int = 0) -> int:
        tape = ROUNDS * 2 * n_links * self.n_labels * (self.scheme == UNROLLED)
        return (_N_ROWS + self.n_labels + 4 * n_links) * self.stride + n_links + 3 * n_sites + tape

    def has_fitted_marginals(self) -> bool:
        return self.scheme == UNROLLED

    @kernel
    def marginals(self, shape: Ints, theta: Floats, mu: Floats, work: Floats) -> float:
        """With the reweighted free energy for log Z."""
        self.propagate(shape, theta, False, work)
        node_at, starts, ends, _, _ = split_shape(shape)
        belief, cavity, peaks, masses, _, table = _rows(self, work)
        messages, _, shares, _ = _stores(self, shape, work)
        stride, labels, log_partition = self.stride, mu[first_label_part(self, shape) :], 0.0
        fill(mu, 0.0)
        for node in range(shape[0]):
            self.believe(shape, theta, node, work)
            log_mass, count = log_sum_exp(belief), 1.0
            if log_mass == -math.inf:
                return log_mass
            for at in range(starts[node], starts[node + 1]):
                count -= shares[ends[at] >> 1]
            log_partition += count * log_mass
            for label in range(self.n_labels):
                labels[node * stride + label] = math.exp(belief[label] - log_mass)
        for end in range(0, len(node_at), 2):
            self.believe(shape, theta, node_at[end], work)
            self.weigh_pairs(shape, theta, end, work)
            self.believe(shape, theta, node_at[end + 1], work)
            _leave_out(belief, messages[(end + 1) * stride :], cavity)
            for there in range(self.n_labels):
                belief[there] = cavity[there] + peaks[there] + math.log(masses[there])
            log_mass = log_sum_exp(belief)
            log_partition += shares[end >> 1] * log_mass
            for there in range(self.n_labels):
                scale = math.exp(cavity[there] + peaks[there] - log_mass)
                for here in range(self.n_labels):
                    part = pair_part(self, end, here, there)
                    if part >= 0:
                        mu[part] += scale * table[here * stride + there]
        return log_partition

    @kernel
    def likeliest_labels(self, shape: Ints, theta: Floats, output: Ints, work: Floats) -> None:
        self.propagate(shape, theta, False, work)
        for node in range(shape[0]):
            self.believe(shape, theta, node, work)
            output[node] = first_peak(work[: self.n_labels])

    @kernel
    def site_scores(self, shape: Ints, theta: Floats, scores: Floats, work: Floats) -> None:
        self.propagate(shape, theta, True, work)
        for node in range(shape[0]):
            self.believe(shape, theta, node, work)
            copy(work[: self.stride], scores[node * self.stride :])

    @kernel
    def through_site_scores(
        self, shape: Ints, theta: Floats, gradient: Floats, work: Floats
    ) -> None:
        """Runs the rounds of `site_scores` in reverse (Domke, 2013). They must be unrolled."""
        node_at, stride = split_shape(shape)[0], self.stride
        _, slopes, shares, _ = _stores(self, shape, work)
        fill(gradient[: first_label_part(self, shape)], 0.0)
        fill(slopes, 0.0)
        for end in range(len(node_at)):
            first = first_label_part(self, shape) + node_at[end] * stride
            add_scaled(gradient[first : first + stride], shares[end >> 1], slopes[end * stride :])
        for turn in range((2 if shape[IS_FOREST] else 2 * ROUNDS) - 1, -1, -1):
            pause(turn, EXP * len(slopes) * stride)
            self.undo_sums(shape, theta, turn, gradient, work)

    @kernel
    def propagate(self, shape: Ints, theta: Floats, taping: bool, work: Floats) -> None:
        messages, _, shares, _ = _stores(self, shape, work)
        fill(messages, 0.0)
        write_shares(shape, self.scheme, shares)
        taping, (n_rounds, settled) = taping and self.scheme == UNROLLED, _LIMITS[self.scheme]
        for turn in range(0, 2 if shape[IS_FOREST] else 2 * n_rounds, 2):
            pause(turn >> 1, EXP * len(messages) * self.stride)
            change = self.send_sums(shape, theta, turn, taping, work)
            if max(change, self.send_sums(shape, theta, turn + 1, taping, work)) < settled:
                break

    @kernel
    def send_sums(self, shape: Ints, theta: Floats, turn: int, taping: bool, work: Floats) -> float:
        """Even turns send every message towards the first node, and odd ones away from it.

        Returns the largest change.
        """
        node_at, starts, ends, order, ranks = split_shape(shape)
        _, _, peaks, masses, _, _ = _rows(self, work)
        messages, _, shares, tape = _stores(self, shape, work)
        n_labels, change = self.n_labels, 0.0
        for step in range(len(order)):
            node = order[step if turn & 1 else len(order) - 1 - step]
            self.believe(shape, theta, node, work)
            for end in ends[starts[node] : starts[node + 1]]:
                if (ranks[node_at[end ^ 1]] > ranks[node]) != (turn & 1 == 1):
                    continue
                self.weigh_pairs(shape, theta, end, work)
                message, top = messages[(end ^ 1) * self.stride :], -1e300
                for there in range(n_labels):
                    peaks[there] += math.log(masses[there])
                    top = max(top, peaks[there])
                for there in range(n_labels if taping else 0):
                    tape[((turn >> 1) * len(ends) + end) * n_labels + there] = message[there]
                kept = _damping(self, shares[end >> 1])
                for there in range(n_labels):
                    value = peaks[there] - top
                    if kept:
                        value = kept * message[there] + (1 - kept) * value
                    if value != message[there]:
                        change = max(change, abs(value - message[there]))
                    message[there] = value
        return change

    @kernel
    def undo_sums(
        self, shape: Ints, theta: Floats, turn: int, gradient: Floats, work: Floats
    ) -> None:
        """Put back the messages of before that turn, and pass their gradients on."""
        node_at, starts, ends, order, ranks = split_shape(shape)
        _, _, _, masses, of_belief, table = _rows(self, work)
        messages, slopes, shares, tape = _stores(self, shape, work)
        n_labels, stride, parts = self.n_labels, self.stride, self.pair_parts
        for step in range(len(order)):
            node = order[len(order) - 1 - step if turn & 1 else step]
            self.believe(shape, theta, node, work)
            fill(of_belief, 0.0)
            for end in ends[starts[node] : starts[node + 1]]:
                if (ranks[node_at[end ^ 1]] > ranks[node]) != (turn & 1 == 1):
                    continue
                self.weigh_pairs(shape, theta, end, work)
                sent, before = slopes[(end ^ 1) * stride :][:stride], (turn >> 1) * len(ends) + end
                # A message's level has no effect, so its gradient sums to 0 but for rounding,
                # which loops would multiply.
                level, sharpness, kept = 0.0, 1 / shares[end >> 1], _damping(self, shares[end >> 1])
                for there in range(n_labels):
                    level += sent[there] / n_labels
                for there in range(n_labels):
                    messages[(end ^ 1) * stride + there] = tape[before * n_labels + there]
                    sent[there] = (1 - kept) * (sent[there] - level) / masses[there]
                down, across = (1, n_labels) if end & 1 else (n_labels, 1)
                of_pairs = gradient[(end >> 1) * self.pair_stride :]
                for here in range(n_labels):
                    weights = table[here * stride : (here + 1) * stride]
                    amount = dot(weights, sent)
                    of_belief[here] += amount
                    slopes[end * stride + here] -= amount
                    for there in range(n_labels):
                        part = parts[here * down + there * across]
                        if part >= 0:
                            of_pairs[part] += weights[there] * sent[there] * sharpness
                for there in range(n_labels):
                    sent[there] *= masses[there] * kept / (1 - kept)
            add_scaled(of_belief, 1.0, gradient[first_label_part(self, shape) + node * stride :])
            for end in ends[starts[node] : starts[node + 1]]:
                add_scaled(of_belief, shares[end >> 1], slopes[end * stride :])

    @kernel
    def believe(self, shape: Ints, theta: Floats, node: int, work: Floats) -> None:
        """Write the node's belief in the first row."""
        _, starts, ends, _, _ = split_shape(shape)
        messages, _, shares, _ = _stores(self, shape, work)
        stride, first = self.stride, first_label_part(self, shape) + node * self.stride
        copy(theta[first : first + stride], work)
        for end in ends[starts[node] : starts[node + 1]]:
            add_scaled(messages[end * stride : (end + 1) * stride], shares[end >> 1], work)

    @kernel
    def weigh_pairs(self, shape: Ints, theta: Floats, end: int, work: Floats) -> None:
        """From the belief at this end: the terms [here, there] of its message, as a table of
        exp(term - the peak of its column), with the columns' peaks and masses."""
        belief, cavity, peaks, masses, _, table = _rows(self, work)
        messages, _, shares, _ = _stores(self, shape, work)
        n_labels, stride, sharpness = self.n_labels, self.stride, 1 / shares[end >> 1]
        pause(end >> 1, EXP * n_labels * stride)
        _leave_out(belief, messages[end * stride :], cavity)
        scores, barred = theta[(end >> 1) * self.pair_stride :], splat(-math.inf)
        parts, (down, across) = self.pair_parts, (1, n_labels) if end & 1 else (n_labels, 1)
        for here in range(n_labels):
            store(table, (here + 1) * stride - LANES, barred)
            for there in range(n_labels):
                part = parts[here * down + there * across]
                score = scores[part] * sharpness if part >= 0 else 0.0
                table[here * stride + there] = cavity[here] + score
        for column in range(0, stride, LANES):
            peak, mass = splat(-1e300), splat(0.0)
            for at in range(column, len(table), stride):
                peak = maximum(peak, load(table, at))
            for at in range(column, len(table), stride):
                weights = exp(maximum(load(table, at) - peak, splat(LOG_FLOOR)))
                weights = where_greater(load(table, at), barred, weights, splat(0.0))
                store(table, at, weights)
                mass += weights
            store(peaks, column, peak)
            store(masses, column, mass)


@inlined
def _damping(graph: SumProduct, share: float) -> float:
    """How much of the last message stays. Among many neighbours, whole steps overshoot."""
    return min(max(1 - 2 * share, 0.0), _MOST_DAMPING) if graph.scheme == UNROLLED else 0.0


@inlined
def _rows(graph: PairParts, work: Floats) -> tuple[Floats, Floats, Floats, Floats, Floats, Floats]:
    """A belief, its cavity, a table's peaks and masses, a belief's gradient, and that table."""
    n = graph.stride
    table = work[_N_ROWS * n : (_N_ROWS + graph.n_labels) * n]
    return (
        work[:n],
        work[n : 2 * n],
        work[2 * n : 3 * n],
        work[3 * n : 4 * n],
        work[4 * n : 5 * n],
        table,
    )


@inlined
def _stores(graph: PairParts, shape: Ints, work: Floats) -> tuple[Floats, Floats, Floats, Floats]:
    """The messages [end, label] that arrive at each end, their gradients, the edges' shares, and
    a tape [round, sending end, label] of the messages that were overwritten."""
    first, size = (_N_ROWS + graph.n_labels) * graph.stride, 2 * shape[N_EDGES] * graph.stride
    rest = work[first + 2 * size :]
    return (
        work[first : first + size],
        work[first + size : first + 2 * size],
        rest,
        rest[shape[N_EDGES] + 3 * shape[0] :],
    )


@inlined
def _leave_out(belief: Floats, message: Floats, cavity: Floats) -> None:
    # A label that this very message rules out may stay ruled out: no belief depends on it.
    barred = splat(-math.inf)
    for at in range(0, len(belief), LANES):
        whole = load(belief, at)
        store(cavity, at, where_greater(whole, barred, whole - load(message, at), barred))
