"""With some labels known, Baum-Welch may drift to states that are likelier but are not the labels.

That is usual for words (Merialdo, 1994). A trial that predicts known labels as it goes shows it.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from structlearn._arrays import Ints
from structlearn.linear.rows import Rows
from structlearn.model import Model
from structlearn.objective.dataset import Dataset
from structlearn.solvers.expectation import Climb

_CHECKS = (0, 1, 2, 4, 8, 16, 32, 64)
_CLEAR_SURPRISE = 10.0


class Misfit(NamedTuple):
    """How badly a model predicts the known labels from the tokens alone."""

    errors: int
    surprise: float
    """Minus the sum of their log-probabilities."""

    @classmethod
    def of(cls, model: Model, rows: Rows, judged: Ints) -> "Misfit":
        data, known = Dataset(model.structure, model.layout, rows), np.flatnonzero(judged >= 0)
        table = model.label_table(data, 1, marginals=True)
        errors = np.count_nonzero(table[known].argmax(axis=1) != judged[known])
        return cls(int(errors), -np.log(table[known, judged[known]] + 1e-300).sum())

    def is_clearly_below(self, other: "Misfit") -> bool:
        return self.errors <= other.errors and self.surprise + _CLEAR_SURPRISE < other.surprise


def tokens_to_hide(gold: Ints) -> NDArray[np.bool_]:
    """The last third of each label's, so that few have a known neighbour."""
    hidden = np.zeros(len(gold), bool)
    for label in range(gold.max() + 1):
        own = np.flatnonzero(gold == label)
        hidden[own[len(own) - len(own) // 3 :]] = True
    return hidden


def helpful_iterations(climb: Climb, model: Model, rows: Rows, judged: Ints) -> int | None:
    """After how many the labels in `judged` were predicted best. None unless more do clear harm."""
    data, right = Dataset(model.structure, model.layout, rows), {}
    for n_iterations in _CHECKS:
        climb.run(n_iterations)
        model.weights = climb.parameters.as_vector(model)
        right[n_iterations] = (model.decode(data, 1) == judged)[judged >= 0]
    best, last = max(right, key=lambda n: right[n].sum()), right[_CHECKS[-1]]
    # McNemar's test, at two standard deviations.
    is_clear = right[best].sum() - last.sum() > 2 * math.sqrt((right[best] != last).sum())
    return best if is_clear else None
