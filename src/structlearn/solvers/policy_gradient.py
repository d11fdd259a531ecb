"""REINFORCE (Williams, 1992) with a learnt baseline, and the step sizes of AdaGrad."""

import math

import numpy as np

from structlearn._arrays import LANES, Floats, Ints, aligned_zeros
from structlearn._kernels.compiling import inlined, kernel
from structlearn._kernels.records import Record
from structlearn.linear.gradient import SparseGradient
from structlearn.objective.dataset import Dataset, locate
from structlearn.structures.workspace import Workspace

_N_CLUES = 3
"""The baseline is a linear fit of the cost to 1, the number of sites and the policy's entropy."""
_PRIOR = 0.1
"""Added to squared gradients, so that a tiny first gradient does not make a full step."""
_WARM_UP = 100
"""Rounds over which the rate rises from zero, while the baseline is still poor."""
_MEMORY = 1000
"""The rounds over which the baseline and the spread about it are averaged."""


class PolicyGradient(Record):
    """Moves the weights towards a sampled output that cost less than expected, or away from it.

    Surprises are measured in their own running spread, so the unit of the cost does not matter.
    Steps are divided by the size of a row of features, so `rate` is about a change in a score.
    """

    weights: Floats
    squares: Floats
    """The sum of each weight's squared gradients."""
    gradient: SparseGradient
    rate: float
    exploration: float
    clues: Floats
    moments: Floats
    """Mean products of the clues with each other, and in a last column with the cost."""
    coefficients: Floats
    variance: float
    reach: float
    """Roughly the mean sum of the absolute values of a part's features."""
    n_rounds: int

    def __init__(self, rate: float, exploration: float) -> None:
        super().__init__(
            rate=rate,
            exploration=exploration,
            clues=np.ones(_N_CLUES + 1),
            moments=np.zeros(_N_CLUES * (_N_CLUES + 1)),
            coefficients=np.zeros(_N_CLUES),
        )

    def take(self, weights: Floats, squares: Floats | None = None) -> None:
        """Go on with these weights, which are changed in place."""
        self.weights, self.gradient = weights, SparseGradient(len(weights))
        self.squares = aligned_zeros(len(weights)) if squares is None else squares

    @kernel
    def update(
        self, data: Dataset, example: int, output: Ints, cost: float, space: Workspace
    ) -> None:
        size = data.linear_map.scores(example, self.weights, 1.0, 0.0, space.theta)
        theta, delta = space.theta[:size], space.delta[:size]
        shape = locate(data, example)[0]
        log_partition = data.structure.marginals(shape, theta, delta, space.work)
        mean_score = 0.0
        for part in range(size):
            mean_score += theta[part] * delta[part] if delta[part] else 0.0
        lead = data.structure.add_parts(shape, output, theta, -1.0, delta) - mean_score
        self.clues[1], self.clues[2], self.clues[3] = shape[0], log_partition - mean_score, cost
        # The second term is the gradient of the entropy, as far as this one output shows it.
        surprise = _surprise(self) + self.exploration * lead / math.sqrt(shape[0])
        data.linear_map.gather(example, delta, self.gradient)
        in_parts = _absolute_sum(delta)
        if in_parts > 1e-9:
            reach = _absolute_sum(self.gradient.values[: self.gradient.n_blocks * LANES]) / in_parts
            self.reach += (
                (reach - self.reach) / min(self.n_rounds, _MEMORY) if self.reach else reach
            )
        rate = self.rate * min(self.n_rounds / _WARM_UP, 1.0) / self.reach if self.reach else 0.0
        for block in range(self.gradient.n_blocks):
            for lane in range(LANES):
                at = self.gradient.places[block] + lane
                change = surprise * self.gradient.values[block * LANES + lane]
                self.squares[at] += change * change
                self.weights[at] += rate * change / math.sqrt(_PRIOR + self.squares[at])


@inlined
def _absolute_sum(values: Floats) -> float:
    total = 0.0
    for index in range(len(values)):
        total += abs(values[index])
    return total


@inlined
def _surprise(policy: PolicyGradient) -> float:
    """How far the cost was above the baseline, in standard deviations. Then refits both."""
    clues, moments, coefficients = policy.clues, policy.moments, policy.coefficients
    error = clues[_N_CLUES]
    for i in range(_N_CLUES):
        error -= coefficients[i] * clues[i]
    policy.n_rounds += 1
    share = 1 / min(policy.n_rounds, _MEMORY)
    for i in range(_N_CLUES):  # One sweep of Gauss-Seidel on the normal equations.
        row = moments[i * (_N_CLUES + 1) :]
        for j in range(_N_CLUES + 1):
            row[j] += share * (clues[i] * clues[j] - row[j])
        rest = row[_N_CLUES]
        for j in range(_N_CLUES):
            rest -= row[j] * coefficients[j]
        coefficients[i] += rest / (row[i] + 1e-9)
    if policy.n_rounds == 1:  # There was no baseline yet.
        return 0.0
    policy.variance += (error * error - policy.variance) / min(policy.n_rounds - 1, _MEMORY)
    noise = 1e-6 * abs(clues[_N_CLUES]) + 1e-300
    return error / (math.sqrt(policy.variance) + noise) if abs(error) > noise else 0.0
