"""What turns the library's solvers into CRFsuite's: its losses, and its own settings."""

import math
from typing import Any

import numpy as np

from structlearn._arrays import Floats, Ints, Longs
from structlearn._kernels.compiling import kernel
from structlearn.linear.gradient import add_gradient, squared_norm
from structlearn.losses.base import Loss
from structlearn.losses.contrast import PerceptronLoss
from structlearn.losses.cost import Cost
from structlearn.solvers.lbfgs import Lbfgs
from structlearn.solvers.mira import Mira
from structlearn.solvers.sgd import Sgd
from structlearn.structures.base import Structure
from structlearn.structures.workspace import Workspace


class Mistake(Loss):
    """Where plain Viterbi gets d labels wrong: its lead over the gold output, plus d^power.

    With `as_share` it is the share of wrong labels, which is what the perceptron reports.
    """

    name = "mistake"
    smooth = False

    perceptron: Loss
    power: float
    as_share: int

    def __init__(self, power: float = 1.0, as_share: bool = False) -> None:
        super().__init__(Cost(np.zeros((0, 0))))
        self.perceptron, self.power, self.as_share = PerceptronLoss(self.cost), power, as_share

    @kernel
    def evaluate(self, structure: Structure, shape: Ints, gold: Ints, space: Workspace) -> float:
        lead, n_wrong = self.perceptron.evaluate(structure, shape, gold, space), 0.0
        if space.flat:
            return 0.0
        for site in range(len(gold)):
            n_wrong += space.output[site] != gold[site]
        return n_wrong / len(gold) if self.as_share else lead + n_wrong**self.power


class DampedMira(Mira):
    """PA-II: `max_step` damps each step, and does not cap it."""

    @kernel
    def update(self, example: int, value: float, space: Workspace) -> None:
        violation = self.violation(example, value, space)
        step = -violation / (squared_norm(self.gradient) + 0.5 / self.max_step)
        add_gradient(self.gradient, step, self.weights)
        if self.average:
            add_gradient(self.gradient, step * self.n_visits, self.lateness)


class WatchedLbfgs(Lbfgs):
    """Notes the lengths of the steps that each iteration tries."""

    def iterate(self) -> Any:
        self.lengths: list[float] = []
        return super().iterate()

    def move(self, length: float, trial: Floats) -> float:
        self.lengths.append(length)
        return super().move(length, trial)


class CalibratedSgd(Sgd):
    """Chooses its first rate as the `calibration.*` parameters say."""

    def begin(self, start: Floats, rate: float | None, average: bool, **own: Any) -> None:
        self._params = own["calibration"]
        super().begin(start, rate, average)

    def _choose_rate(self, order: Longs) -> float:
        objective, params = self.objective, self._params
        sample = order[: math.ceil(params["samples"])]
        useless = objective.sum_losses(sample, objective.team.spaces[0], self._weights, np.zeros(0))
        outcomes: dict[float, float] = {}
        factor, first = params["rate"], params["eta"]
        for rate, step in ((first, factor), (first / factor, 1 / factor)):
            n_left = params["candidates"]
            for _ in range(params["max_trials"] - len(outcomes)):
                with np.errstate(all="ignore"):
                    losses, weights, _ = self._run(sample, rate, 0.0)
                value = losses + objective.penalty(weights) * len(sample) * self.share_per_visit
                outcomes[rate] = value if math.isfinite(value) else math.inf
                n_left -= value < useless
                if not n_left or (step == factor and not value < useless):
                    break
                rate *= step
        return min(outcomes, key=outcomes.__getitem__)
