"""How far a test score can be trusted. Whole examples are resampled, as their tokens are related.

Examples with equal tallies are interchangeable, so only how many of each kind are drawn is
random. That makes the cost independent of the size of the test set.

A scorer has no tallies, and each sample costs it a prediction. It gets the delete-a-group
jackknife, which needs few.
"""

import math

import numpy as np
from numpy.typing import NDArray
from scipy import special

from structlearn._arrays import Floats
from structlearn.metrics.counts import ratio
from structlearn.selection.examples import Positions
from structlearn.tasks.tallies import Tallies, score

_BATCHES, _BATCH_SIZE = 10, 1000
_ROUNDING = 1e-12
_JACKKNIFE_GROUPS = 20


def standard_error(tallies: Tallies) -> float:
    right, counted = tallies.T
    return ratio(float(np.linalg.norm(right - score(tallies) * counted)), float(counted.sum()))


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
    as_large = np.count_nonzero(gaps >= gap(np.zeros((1, 2))) - _ROUNDING)
    # The observed assignment counts as one, so the estimate is never 0.
    return (int(as_large) + 1) / (len(gaps) + 1)


def _scores(totals: Tallies) -> NDArray[np.float64]:
    return totals[:, 0] / np.where(totals[:, 1] > 0, totals[:, 1], 1)


def jackknife_samples(n_examples: int, rng: np.random.Generator) -> list[Positions]:
    """Each lacks one of some random groups of equal size."""
    groups = rng.permutation(n_examples) % _JACKKNIFE_GROUPS
    return [np.flatnonzero(groups != group) for group in np.unique(groups) if n_examples > 1]


def jackknife_interval(whole: float, samples: Floats) -> tuple[float, float]:
    """The 95% interval of a score, from its values on `jackknife_samples`."""
    reach = float(special.stdtrit(len(samples) - 1, 0.975)) * _jackknife_error(samples)
    return whole - reach, whole + reach


def jackknife_p_value(whole: float, samples: Floats) -> float:
    """A two-sided t-test of the difference of two scores."""
    if not (error := _jackknife_error(samples)):
        return float(whole == 0)
    return float(2 * special.stdtr(len(samples) - 1, -abs(whole) / error))


def _jackknife_error(samples: Floats) -> float:
    return math.sqrt((len(samples) - 1) * samples.var()) if len(samples) else math.nan
