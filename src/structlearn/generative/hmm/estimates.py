"""An HMM's weights in closed form from counts, and the weights that Baum-Welch starts from."""

import dataclasses
import functools
import itertools
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from structlearn._arrays import Floats, Ints, Longs
from structlearn.generative import counting
from structlearn.generative.counting import Matrix
from structlearn.generative.emissions import Emissions
from structlearn.linear.rows import Rows
from structlearn.model import Model
from structlearn.structures.chain import BOUNDARIES, TRANSITIONS

_SAMPLE = 3000
"""The most tokens that are clustered."""
_BACKGROUND = 0.1
"""The share of a guessed state's feature counts that is taken from all tokens."""


class Tables(NamedTuple):
    """An HMM's weights, or their counts."""

    emissions: Matrix
    """[feature, state], with sparse features first."""
    transitions: Matrix
    boundaries: Matrix
    """A row for the first state, and one for the last."""

    @classmethod
    def of(cls, model: Model, vector: Floats) -> "Tables":
        matrices = model.layout.to_matrices(vector)
        halves = [counting.as_array(matrices[h]) for h in ("sparse", "dense") if h in matrices]
        return cls(np.vstack(halves), matrices[TRANSITIONS], matrices[BOUNDARIES])

    def as_vector(self, model: Model) -> Floats:
        tied = {TRANSITIONS: self.transitions, BOUNDARIES: self.boundaries}
        return model.layout.from_matrices(counting.as_tables(self.emissions, model.encoder) | tied)


def first_and_last_tokens(rows: Rows) -> tuple[Longs, Longs]:
    """Their positions, for each sequence that is not empty."""
    starts, filled = rows.example_starts, rows.lengths > 0
    return starts[:-1][filled], starts[1:][filled] - 1


def count_labels(emissions: Emissions, gold: Ints, site_weights: Floats, n_states: int) -> Tables:
    """Counts emissions, transitions and boundaries, leaving out tokens whose label is -1."""
    rows, shares = emissions.rows, counting.one_hot(gold, site_weights, n_states)
    firsts, lasts = first_and_last_tokens(rows)
    goes_on = np.ones(len(gold))
    goes_on[lasts] = 0
    transitions = (counting.one_hot(gold, goes_on, n_states)[:-1].T @ shares[1:]).toarray()
    boundaries = np.array([shares[firsts].sum(axis=0), shares[lasts].sum(axis=0)])
    return Tables(counting.count_features(rows, shares), transitions, boundaries)


@dataclass(frozen=True)
class Estimates:
    """The weights that follow from counts of emissions, transitions, and first and last labels."""

    emissions: Emissions
    alpha: float
    ends: bool
    """Whether the end of the sequence competes with the next state for probability."""
    possible: Matrix | float = 1.0
    """[state or start, state]: 0 where smoothing must not make a move possible."""

    def weights(self, counts: Tables, totals: Floats | None = None) -> Tables:
        """`totals` are the states' numbers of tokens, if some of their transitions are unknown."""
        moves = np.concatenate((counts.transitions, counts.boundaries[:1]))
        totals = moves.sum(axis=0) if totals is None else totals
        emitted, on_arrival = self.emissions.weights(counts.emissions, totals, self.alpha)
        moves = (moves + self.alpha) * self.possible
        if not self.ends:  # A state that was never left must still lead somewhere.
            moves = np.where(moves.any(axis=1, keepdims=True), moves, self.possible)
        leaving, ending = moves.sum(axis=1), np.zeros(len(totals))
        if self.ends:
            leaving[:-1] += counts.boundaries[1] + self.alpha
            ending = counting.log_ratio(counts.boundaries[1] + self.alpha, leaving[:-1])
        barred = counting.IMPOSSIBLE * (1 - self.possible)  # Below the moves that were not seen.
        moves = counting.log_ratio(moves, leaving[:, None]) + barred + on_arrival
        return Tables(emitted, moves[:-1], np.array([moves[-1], ending]))


def from_labels(estimates: Estimates, gold: Ints, site_weights: Floats, n_states: int) -> Tables:
    """The weights that the known labels give."""
    counts = count_labels(estimates.emissions, gold, site_weights, n_states)
    # Baum-Welch never revives a probability of zero, so it must not begin with one.
    alpha = estimates.alpha if (gold >= 0).all() else max(estimates.alpha, 0.01)
    totals = np.bincount(gold[gold >= 0], site_weights[gold >= 0], n_states).astype(float)
    return dataclasses.replace(estimates, alpha=alpha).weights(counts, totals)


def all_alike(estimates: Estimates, site_weights: Floats, n_states: int) -> Tables:
    """The same weights for every state, which the user's means or emissions then replace."""
    rows = estimates.emissions.rows
    counts = counting.count_features(rows, site_weights[:, None]).repeat(n_states, axis=1)
    moves = np.full((n_states, n_states), site_weights.sum() / n_states)
    return estimates.weights(Tables(counts, moves, np.full((2, n_states), len(rows.lengths))))


def guesses(
    estimates: Estimates, site_weights: Floats, n_states: int, rng: np.random.Generator
) -> Iterator[Tables]:
    """Yields weights to start from, without end, when no label is known.

    Random labels would give all states nearly the same emissions, which is a plateau. So guesses
    alternate between states of similar tokens and states of neighbouring tokens.
    """
    emissions, tokens = estimates.emissions, np.flatnonzero(site_weights)
    average = counting.count_features(emissions.rows, site_weights[:, None] / site_weights.sum())
    estimates = dataclasses.replace(estimates, alpha=0.01)
    n_sequences = np.count_nonzero(emissions.rows.lengths)
    size, ranked = len(tokens) / n_states, functools.partial(_alike, by_rank=True)
    boundaries = np.full((2, n_states), n_sequences / n_states)
    kinds: list[tuple[Any, float]] = [(_alike, 0), (_neighbours, 0.9), (_alike, 0.9), (ranked, 0)]
    for choose, staying in itertools.cycle(kinds):
        chosen, labels = choose(emissions, tokens, n_states, rng)
        shares = counting.one_hot(labels, np.ones(len(labels)), n_states)
        sizes, counts = shares.sum(axis=0), counting.as_array(emissions.matrix[chosen].T @ shares)
        background = _BACKGROUND * sizes * (emissions.gaussians is None) + 1e-3
        counts = (counts + background * average) / (sizes + background) * size
        moves = size * (staying * np.eye(n_states) + (1 - staying) / n_states)
        yield estimates.weights(Tables(counts, moves, boundaries), np.full(n_states, size))


def _neighbours(
    emissions: Emissions, tokens: Longs, n_states: int, rng: np.random.Generator
) -> tuple[Longs, Ints]:
    """A window of tokens for each state, of a random length since states may last any time."""
    longest = max(len(tokens) // (2 * n_states), 1)
    length = int(np.exp(rng.uniform(np.log(min(10, longest)), np.log(longest))))
    windows = rng.integers(len(tokens) - length + 1, size=(n_states, 1)) + np.arange(length)
    return tokens[windows.ravel()], np.repeat(np.arange(n_states, dtype=np.int32), length)


def _alike(
    emissions: Emissions,
    tokens: Longs,
    n_states: int,
    rng: np.random.Generator,
    by_rank: bool = False,
) -> tuple[Longs, Ints]:
    """Clusters of dense rows. Sparse ones go to the state that a random model prefers."""
    rows = emissions.rows
    if rows.dense is None:
        scores = emissions.matrix @ rng.normal(size=(emissions.matrix.shape[1], n_states))
        noisy = scores[tokens] + rng.gumbel(size=(len(tokens), n_states))
        return tokens, noisy.argmax(axis=1).astype(np.int32)
    chosen = rng.choice(tokens, min(len(tokens), _SAMPLE), replace=False)
    points = rows.dense[chosen]
    if emissions.gaussians is not None:
        points = points[:, 1 : 1 + len(emissions.gaussians.floors)]
        if by_rank:  # Ranks tell 0 from 5 even if other values are near 2,000.
            ranks = [np.sort(column).searchsorted(column) for column in points.T]
            points = np.column_stack(ranks or [chosen])
        # An outlier would take a cluster for itself.
        points = np.clip(points, *np.quantile(points, [0.002, 0.998], axis=0))
        points = points / np.maximum(points.std(axis=0), 1e-100)
    return chosen, _k_means(points, n_states, rng)


def _k_means(points: Matrix, n_clusters: int, rng: np.random.Generator) -> Ints:
    """Lloyd's algorithm, from centres that are each the best of a few draws by squared distance."""
    centres, nearest = np.zeros((n_clusters, points.shape[1])), np.full(len(points), 1e100)
    for centre in centres:
        drawn = points[rng.choice(len(points), 4, p=nearest / nearest.sum())]
        distances = np.minimum(nearest, ((points - drawn[:, None]) ** 2).sum(axis=2) + 1e-100)
        best = distances.sum(axis=1).argmin()
        centre[:], nearest = drawn[best], distances[best]
    for _ in range(10):
        labels = (points @ centres.T - (centres**2).sum(axis=1) / 2).argmax(axis=1)
        members = labels == np.arange(n_clusters)[:, None]
        centres = (members @ points + 1e-9 * centres) / (members.sum(axis=1)[:, None] + 1e-9)
    return labels.astype(np.int32)
