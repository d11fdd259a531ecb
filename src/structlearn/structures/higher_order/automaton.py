"""The states of a chain that scores runs of labels: the beginnings of those runs.

After each token, the state is the longest beginning that the labels so far end with (Aho and
Corasick, 1975). The first states are the single labels, and the others follow by length.
"""

from collections import defaultdict

import numpy as np

from structlearn._arrays import LANES, Floats, Ints, Longs, starts_of
from structlearn._kernels.compiling import inlined
from structlearn._kernels.rows import add_scaled, copy
from structlearn.structures.chain import Chain

Run = tuple[int, ...]


class Automaton(Chain):
    """In theta, a row with a score for each run comes before the parts of a first-order chain."""

    n_states: int
    run_size: int
    last_labels: Ints
    shorter: Ints
    """For each state, the longest other one that it ends with."""
    run_starts: Longs
    run_labels: Ints
    """For each state, the runs that it begins, and the label that completes each."""
    contexts: Ints
    successors: Ints
    """[context, label]. States share a context, a row of this, if their successors are the same."""
    to_singles: Floats
    """Laid out alike: 1 where the successor is a single label."""
    links: Ints
    """The places at which it is not."""

    def connect(self, runs: list[Run]) -> None:
        """They must be sorted by length, and then by their labels."""
        n_labels, stride = self.n_labels, self.stride
        longer = {run[:end] for run in runs for end in range(2, len(run))}
        states = [(label,) for label in range(n_labels)] + sorted(longer, key=lambda x: (len(x), x))
        numbers = {state: at for at, state in enumerate(states)}
        children: dict[Run, dict[int, int]] = defaultdict(dict)
        for state in states[n_labels:]:
            children[state[:-1]][state[-1]] = numbers[state]
        shorter = []
        contexts: list[int] = []
        rows: list[Longs] = []
        for state in states:
            ends = (numbers[state[at:]] for at in range(1, len(state)) if state[at:] in numbers)
            shorter.append(end := next(ends, -1))
            if end >= 0 and state not in children:
                contexts.append(contexts[end])
                continue
            contexts.append(len(rows))
            rows.append(rows[contexts[end]].copy() if end >= 0 else np.arange(stride) % n_labels)
            rows[-1][list(children[state])] = list(children[state].values())
        self.n_states, self.successors = len(states), np.concatenate(rows, dtype=np.int32)
        self.last_labels = np.array([state[-1] for state in states], np.int32)
        self.shorter, self.contexts = np.array(shorter, np.int32), np.array(contexts, np.int32)
        self.run_labels = np.array([run[-1] for run in runs], np.int32)
        self.run_starts = starts_of(np.bincount([numbers[x[:-1]] for x in runs], None, len(states)))
        self.to_singles = (self.successors < n_labels).astype(float)
        self.links = np.flatnonzero(self.successors >= n_labels).astype(np.int32)


@inlined
def successor(chain: Automaton, state: int, label: int) -> int:
    return chain.successors[chain.contexts[state] * chain.stride + label]


@inlined
def write_steps(chain: Automaton, theta: Floats, steps: Floats) -> None:
    """[state, label]: the score of the transition, and of all the runs that the label completes."""
    stride = chain.stride
    copy(theta[chain.run_size :][: chain.n_labels * stride], steps)
    for state in range(chain.n_labels, chain.n_states):
        copy(steps[chain.shorter[state] * stride :][:stride], steps[state * stride :])
        for run in range(chain.run_starts[state], chain.run_starts[state + 1]):
            steps[state * stride + chain.run_labels[run]] += theta[run]


@inlined
def count_steps(chain: Automaton, steps: Floats, mu: Floats) -> None:
    """The transpose: from the counts of steps, which it spoils, to those of the parts."""
    stride = chain.stride
    for state in range(chain.n_states - 1, chain.n_labels - 1, -1):
        for run in range(chain.run_starts[state], chain.run_starts[state + 1]):
            mu[run] = steps[state * stride + chain.run_labels[run]]
        add_scaled(steps[state * stride :][:stride], 1.0, steps[chain.shorter[state] * stride :])
    copy(steps[: chain.n_labels * stride], mu[chain.run_size :])


@inlined
def split_work(chain: Automaton, n_tokens: int, work: Floats) -> tuple[Floats, Floats, Floats]:
    """The steps, a table [token, state], and the rest, which starts on a cache line."""
    size, strip = chain.n_states * chain.stride, (n_tokens * chain.n_states + LANES - 1) & -LANES
    return work[:size], work[size : size + strip], work[size + strip :]
