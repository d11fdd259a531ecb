"""A structure that the library does not know: a chain that also scores triples of labels."""

import math

from structlearn._arrays import Floats, Ints
from structlearn._kernels.compiling import inlined, kernel
from structlearn._kernels.rows import fill
from structlearn.structures import Chain
from structlearn.structures.axes import Group, Labels
from structlearn.structures.base import first_peak

TRIPLES = "triples"


class SecondOrderChain(Chain):
    """`work` holds a row of options, then tables [token, previous label, label]."""

    name = "second order"

    def groups(self):
        triples = Group(Labels.every(self.n_labels, 2), Labels.every(self.n_labels))
        return {TRIPLES: triples} | super().groups()

    def work_size(self, n_sites, n_best=2, n_links=0):
        return self.n_labels + 2 * n_sites * self.n_labels**2

    @kernel
    def add_parts(
        self, shape: Ints, output: Ints, theta: Floats, scale: float, mu: Floats
    ) -> float:
        score = 0.0
        for token in range(shape[0]):
            a, b, c = output[max(token - 2, 0)], output[max(token - 1, 0)], output[token]
            score += _visit(self, shape[0], token, a, b, c, theta, scale, mu)
        return score

    @kernel
    def argmax(self, shape: Ints, theta: Floats, output: Ints, work: Floats) -> float:
        n, last = self.n_labels, self.forward(shape[0], theta, False, work)
        pair = first_peak(work[last : last + n * n])
        score, b, c = work[last + pair], pair // n, pair % n
        for token in range(shape[0] - 1, -1, -1):
            output[token] = c
            self.write_options(shape[0], token, b, c, theta, work)
            b, c = first_peak(work[:n]), b
        return score

    @kernel
    def marginals(self, shape: Ints, theta: Floats, mu: Floats, work: Floats) -> float:
        n, last = self.n_labels, self.forward(shape[0], theta, True, work)
        chances = work[last + n * n :][: shape[0] * n * n]
        fill(mu, 0.0)
        for at in range(len(chances)):
            chances[at] = work[n + at] if n + at >= last else 0.0
        log_partition = _softmax(chances[(shape[0] - 1) * n * n :])
        for at in range(len(chances) - 1, -1, -1):
            token, b, c = at // (n * n), at // n % n, at % n
            self.write_options(shape[0], token, b, c, theta, work)
            _softmax(work[:n])
            for a in range(n):
                _visit(self, shape[0], token, a, b, c, theta, chances[at] * work[a], mu)
                if token:
                    chances[((token - 1) * n + a) * n + b] += chances[at] * work[a]
        return log_partition

    @kernel
    def forward(self, n_tokens: int, theta: Floats, summing: bool, work: Floats) -> int:
        """Fill the first table, and return where its last token starts."""
        n = self.n_labels
        for at in range(n_tokens * n * n):
            self.write_options(n_tokens, at // (n * n), at // n % n, at % n, theta, work)
            work[n + at] = _softmax(work[:n]) if summing else work[first_peak(work[:n])]
        return n + (n_tokens - 1) * n * n

    @kernel
    def write_options(
        self, n_tokens: int, token: int, b: int, c: int, theta: Floats, work: Floats
    ) -> None:
        """For each a, the score of prefixes that end with a, b, c. Before the start all is 0."""
        n = self.n_labels
        for a in range(n):
            before = 0.0 if a == b == 0 else -math.inf
            if token:
                before = work[n + ((token - 1) * n + a) * n + b]
            work[a] = before + _visit(self, n_tokens, token, a, b, c, theta, 0.0, theta)


@inlined
def _visit(
    chain: SecondOrderChain,
    n_tokens: int,
    token: int,
    a: int,
    b: int,
    c: int,
    theta: Floats,
    scale: float,
    mu: Floats,
) -> float:
    """Like `add_parts`, for the parts that label c adds at this token, after a and b."""
    n, score = chain.n_labels, 0.0
    starts = n * n + n
    for row in (
        a * n + b if token > 1 else -1,
        n * n + b if token else starts,
        starts + 1 if token == n_tokens - 1 else -1,
        starts + 2 + token,
    ):
        if row >= 0:
            score += theta[row * chain.stride + c]
            mu[row * chain.stride + c] += scale
    return score


@inlined
def _softmax(scores: Floats) -> float:
    """In place. Returns the log of the sum."""
    peak, mass = scores[first_peak(scores)], 0.0
    for at in range(len(scores)):
        scores[at] = math.exp(scores[at] - peak) if peak > -math.inf else 0.0
        mass += scores[at]
    for at in range(len(scores)):
        scores[at] /= max(mass, 1.0)
    return peak + math.log(mass)
