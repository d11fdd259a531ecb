"""Sequences whose hidden states last a while."""

import numpy as np
from scipy.optimize import linear_sum_assignment
from sklearn.metrics.cluster import contingency_matrix


def stays(rng, n_states, length):
    """A state gives way to another with chance 0.05."""
    steps = (rng.random(length) < 0.05) * rng.integers(1, n_states, length)
    return (rng.integers(n_states) + np.cumsum(steps)) % n_states


def dice(n_sequences, length):
    """The throws of a fair die and of one that shows a six half the time, and which was used."""
    rng = np.random.default_rng(0)
    y = [stays(rng, 2, length) for _ in range(n_sequences)]
    loaded = [0.1] * 5 + [0.5]
    X = [np.where(z, rng.choice(6, length, p=loaded), rng.integers(6, size=length)) + 1 for z in y]
    return X, y


def matched_accuracy(found, y):
    """Under the best way to name the states."""
    table = contingency_matrix(np.concatenate(found), np.concatenate(y))
    return table[linear_sum_assignment(-table)].sum() / table.sum()
