"""A model's cost, estimated from a log of another's outputs (Swaminathan and Joachims, 2015)."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import softmax

from structlearn._arrays import Floats, aligned_copy
from structlearn.objective.objective import Objective


@dataclass(frozen=True)
class Log:
    log_propensities: Floats
    costs: Floats
    caution: float


class LoggedObjective(Objective):
    """n * R - caution * sum(log p(output)) + the penalty, in terms of the move from `origin`.

    R is the mean of the logged costs, each weighted by p(output) / propensity. Alone, it is least
    for a model that favours one cheap record and makes all the logged outputs unlikely. The second
    term, which is the divergence from the logging policy but for a constant, prevents that.

    The logged outputs stand in for gold ones under the log loss, so the gradient is that of a
    weighted sum of log losses.
    """

    _bundled = None  # Each record has a weight of its own, which changes.

    def __init__(self, log: Log, origin: Floats, *arguments: Any) -> None:
        super().__init__(*arguments)
        self.log, self.origin = log, origin

    def shares(self, weights: Floats) -> Floats:
        """Each record's weight in R. They sum to 1."""
        return softmax(self.log_probabilities(weights) - self.log.log_propensities)

    def value(self, weights: Floats) -> float:
        return self._estimate(weights)[0] + self.penalty(weights)

    def losses_and_gradient(self, weights: Floats, gradient: Floats) -> float:
        value, slopes = self._estimate(weights)
        ones, self.sample_weight = self.sample_weight, -slopes
        try:
            super().losses_and_gradient(self._moved(weights), gradient)
        finally:
            self.sample_weight = ones
        return value

    def _moved(self, weights: Floats) -> Floats:
        return aligned_copy(self.origin + weights)

    def log_probabilities(self, weights: Floats) -> Floats:
        values = np.zeros(len(self.log.costs))
        self.team.share_out(self.data.log_probability, self._moved(weights), self.gold, values)
        return values

    def _estimate(self, weights: Floats) -> tuple[float, Floats]:
        """The value without the penalty, and its derivative in each record's log-probability."""
        log, values = self.log, self.log_probabilities(weights)
        shares, n = softmax(values - log.log_propensities), len(values)
        mean = float((shares * log.costs).sum())
        return n * mean - log.caution * values.sum(), n * shares * (log.costs - mean) - log.caution
