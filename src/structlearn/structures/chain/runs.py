"""The probability that a stretch of a chain is one whole entity."""

from structlearn._arrays import Floats, Ints
from structlearn._kernels.compiling import inlined
from structlearn._kernels.records import Record
from structlearn.structures.chain.log_space import softmax
from structlearn.structures.chain.parts import ChainParts, into, split_parts


class Joining(Record):
    """How labels make entities. Two of one kind join, unless one closes or the next opens."""

    kinds: Ints
    """-1 for a label outside all entities."""
    opens: Ints
    closes: Ints


@inlined
def joins(joining: Joining, previous: int, label: int) -> bool:
    same = joining.kinds[previous] == joining.kinds[label] and joining.kinds[label] >= 0
    return same and joining.closes[previous] + joining.opens[label] == 0


@inlined
def run_probability(
    chain: ChainParts,
    n_tokens: int,
    theta: Floats,
    mu: Floats,
    forward: Floats,
    joining: Joining,
    run: tuple[int, int, int],
    work: Floats,
) -> float:
    """Of the labellings in which tokens `start` to `stop` join, and neither neighbour joins them.

    Read backwards the chain is Markov too, so the marginals at `stop` are carried back to before
    `start`, losing the paths that break the run. `forward` is what `log_forward` wrote.
    """
    (start, stop, kind), n_labels, stride = run, chain.n_labels, chain.stride
    transitions, _, _, _ = split_parts(chain, n_tokens, theta)
    last = min(stop, n_tokens - 1)
    marginals = split_parts(chain, n_tokens, mu)[3][last * stride :]
    shares, mass, earlier = work[:n_labels], work[stride:], work[2 * stride :]
    for label in range(n_labels):
        mass[label] = marginals[label] if stop < n_tokens or joining.kinds[label] == kind else 0.0
    for token in range(last, max(start - 1, 0), -1):
        for previous in range(n_labels):
            earlier[previous] = 0.0
        for label in range(n_labels):
            if mass[label] == 0:
                continue
            pairs = transitions[into(chain, token) + label :]
            softmax(forward[(token - 1) * stride :], pairs, stride, shares)
            for previous in range(n_labels):
                fits = token == start or joining.kinds[previous] == kind
                if fits and joins(joining, previous, label) == (start < token < stop):
                    earlier[previous] += mass[label] * shares[previous]
        mass, earlier = earlier, mass
    probability = 0.0
    for label in range(n_labels):
        probability += mass[label]
    return min(probability, 1.0)
