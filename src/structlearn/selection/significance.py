"""How far a test score can be trusted. Whole examples are resampled, as their tokens are related.

Examples with equal tallies are interchangeable, so only how many of each kind are drawn is
random. That makes the cost independent of the size of the test set.
"""

import numpy as np
from numpy.typing import NDArray

from structlearn.selection.scoring import Tallies

_BATCHES, _BATCH_SIZE = 10, 1000
_ROUNDING = 1e-12


def bootstrap_interval(tallies: Tallies, rng: np.random.Generator) -> tuple[float, float]:
    """The 95% percentile interval of the score."""
    kinds, counts = np.unique(tallies, axis=0, return_counts=True)
    scores = [
        _scores(rng.multinomial(len(tallies), counts / len(tallies), _BATCH_SIZE) @ kinds)
        for _ in range(_BATCHES)
    ]
    low, high = np.quantile(scores, [0.025, 0.975])
    return float(low), float(high)


def paired_p_value(first: Tallies, second: Tallies, rng: np.random.Generator) -> float:
    """A two-sided permutation test: each example's two predictions swap with probability 1/2."""
    kinds, counts = np.unique(second - first, axis=0, return_counts=True)

    def gap(moved: Tallies) -> NDArray[np.float64]:
        return np.abs(_scores(first.sum(axis=0) + moved) - _scores(second.sum(axis=0) - moved))

    gaps = np.concatenate(
        [
            gap(rng.binomial(counts, 0.5, (_BATCH_SIZE, len(counts))) @ kinds)
            for _ in range(_BATCHES)
        ]
    )
    as_large = np.count_nonzero(gaps >= gap(np.zeros((1, 2), np.int64)) - _ROUNDING)
    # The observed assignment counts as one, so the estimate is never 0.
    return (int(as_large) + 1) / (len(gaps) + 1)


def _scores(totals: Tallies) -> NDArray[np.float64]:
    return totals[:, 0] / np.maximum(totals[:, 1], 1)
