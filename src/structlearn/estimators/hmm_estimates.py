"""The closed form of an HMM's weights."""

from typing import Any

import numpy as np

from structlearn._kernels.arrays import Floats, Ints
from structlearn.estimators import counting
from structlearn.estimators.back_off import BackOff
from structlearn.features.expansion import TemplateEncoder
from structlearn.features.rescaled import RescaledEncoder
from structlearn.linear.rows import Rows
from structlearn.model import Model
from structlearn.structures.chain import BOUNDARIES, TRANSITIONS


class Estimates:
    """The weights that follow from counts of emissions, transitions, and first and last labels."""

    def __init__(self, model: Model, rows: Rows, alpha: float) -> None:
        self._model, self._rows, self._alpha = model, rows, alpha
        self._back_off = None
        if isinstance(model.encoder, TemplateEncoder) and model.encoder.words_only:
            assert rows.sparse is not None
            self._back_off = BackOff(rows.sparse)

    def first(self, gold: Ints, site_weights: Floats, rng: np.random.Generator) -> Floats:
        """From the known labels or, if there are none, from random ones."""
        n_labels, starts = len(self._model.labels), self._rows.example_starts
        guessed = (
            gold if (gold >= 0).any() else rng.integers(n_labels, size=len(gold), dtype=np.int32)
        )
        shares = counting.one_hot(guessed, site_weights, n_labels)
        firsts, lasts = starts[:-1][self._rows.lengths > 0], starts[1:][self._rows.lengths > 0] - 1
        goes_on = np.ones(len(gold))
        goes_on[lasts] = 0
        transitions = (counting.one_hot(guessed, goes_on, n_labels)[:-1].T @ shares[1:]).toarray()
        boundaries = np.array([shares[firsts].sum(axis=0), shares[lasts].sum(axis=0)])
        # Baum-Welch never revives a probability of zero, so it must not begin with one.
        alpha = self._alpha if (gold >= 0).all() else max(self._alpha, 0.01)
        emissions = counting.count_features(self._rows, shares)
        return self._weights(emissions, shares.sum(axis=0), transitions, boundaries, alpha)

    def from_gradient(self, gradient: Floats) -> Floats:
        counts = self._model.layout.to_matrices(gradient)
        halves = [counts[half] for half in self._model.encoder.widths()]
        emissions = np.vstack(
            [half if isinstance(half, np.ndarray) else half.toarray() for half in halves]
        )
        totals = counts[TRANSITIONS].sum(axis=0) + counts[BOUNDARIES][0]
        return self._weights(
            emissions, totals, counts[TRANSITIONS], counts[BOUNDARIES], self._alpha
        )

    def _weights(
        self, emissions: Any, totals: Any, transitions: Any, boundaries: Any, alpha: float
    ) -> Floats:
        encoder, on_arrival = self._model.encoder, np.zeros_like(totals)
        if self._back_off is not None:
            emitted = self._back_off.weights(emissions, alpha)
        elif isinstance(encoder, RescaledEncoder):
            emitted, on_arrival = counting.bernoulli(emissions, totals, alpha)
        else:
            emitted = counting.smoothed(emissions, alpha)
        # Ending is one more state to go to.
        leaving = counting.smoothed(np.column_stack((transitions, boundaries[1])), alpha, axis=1)
        starting = counting.smoothed(boundaries[0], alpha) + on_arrival
        tied = {
            TRANSITIONS: leaving[:, :-1] + on_arrival,
            BOUNDARIES: np.array([starting, leaving[:, -1]]),
        }
        return self._model.layout.from_matrices(counting.as_tables(emitted, encoder) | tied)
