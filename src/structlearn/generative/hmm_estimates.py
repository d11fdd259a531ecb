"""The closed form of an HMM's weights."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from structlearn._arrays import Floats, Ints
from structlearn.generative import counting
from structlearn.generative.counting import Matrix
from structlearn.generative.emissions import Emissions
from structlearn.model import Model
from structlearn.structures.chain import BOUNDARIES, TRANSITIONS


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


def count_labels(emissions: Emissions, gold: Ints, site_weights: Floats, n_states: int) -> Tables:
    """Tokens whose label is -1 are left out."""
    rows, shares = emissions.rows, counting.one_hot(gold, site_weights, n_states)
    starts, filled = rows.example_starts, rows.lengths > 0
    firsts, lasts = starts[:-1][filled], starts[1:][filled] - 1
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
    """Whether ending is one more state to go to."""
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
        barred = counting.IMPOSSIBLE * (1 - self.possible)  # Worse than what was merely not seen.
        moves = counting.log_ratio(moves, leaving[:, None]) + barred + on_arrival
        return Tables(emitted, moves[:-1], np.array([moves[-1], ending]))
