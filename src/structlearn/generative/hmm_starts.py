"""Where Baum-Welch starts when no label is known.

Labels drawn at random would give all states nearly the same emissions, which is a plateau. So the
starts take turns between states of tokens that are alike, and of tokens that are neighbours.
"""

import dataclasses
import functools
import itertools
from collections.abc import Iterator
from typing import Any

import numpy as np

from structlearn._arrays import Floats, Ints, Longs
from structlearn.generative import counting
from structlearn.generative.counting import Matrix
from structlearn.generative.emissions import Emissions
from structlearn.generative.hmm_estimates import Estimates, Tables, count_labels

_SAMPLE = 3000
"""Tokens that are clustered."""
_BACKGROUND = 0.1
"""Of a state's counts of features, the share that comes from all tokens."""


def from_labels(estimates: Estimates, gold: Ints, site_weights: Floats, n_states: int) -> Tables:
    counts = count_labels(estimates.emissions, gold, site_weights, n_states)
    # Baum-Welch never revives a probability of zero, so it must not begin with one.
    alpha = estimates.alpha if (gold >= 0).all() else max(estimates.alpha, 0.01)
    totals = np.bincount(gold[gold >= 0], site_weights[gold >= 0], n_states).astype(float)
    return dataclasses.replace(estimates, alpha=alpha).weights(counts, totals)


def all_alike(estimates: Estimates, site_weights: Floats, n_states: int) -> Tables:
    """For given means or emissions to tell apart."""
    rows = estimates.emissions.rows
    counts = counting.count_features(rows, site_weights[:, None]).repeat(n_states, axis=1)
    moves = np.full((n_states, n_states), site_weights.sum() / n_states)
    return estimates.weights(Tables(counts, moves, np.full((2, n_states), len(rows.lengths))))


def guesses(
    estimates: Estimates, site_weights: Floats, n_states: int, rng: np.random.Generator
) -> Iterator[Tables]:
    """An endless supply of weights."""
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
    """A window of tokens for each state. Their length varies, as that of a stay is not known."""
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
        if by_rank:  # Which tells 0 from 5, although others are near 2,000.
            points = np.column_stack(
                [np.sort(own).searchsorted(own) for own in points.T] or [chosen]
            )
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
