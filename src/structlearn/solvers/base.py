"""What every solver provides."""

from typing import ClassVar, NamedTuple

import numpy as np

from structlearn._kernels.arrays import Floats
from structlearn._kernels.records import Record
from structlearn.losses.base import Loss
from structlearn.objective.objective import Objective, Penalty


class Step(NamedTuple):
    objective: float
    """For an online solver an estimate, summed while the weights moved."""
    converged: bool = False
    failure: str | None = None
    """Why the solver cannot go on, and what the user might change."""


class Solver(Record):
    name: ClassVar[str]
    max_iter: ClassVar[int]
    default_tol: ClassVar[float] = 1e-4
    patience: ClassVar[int] = 5
    """Iterations without a better validation score, after which training stops."""
    update_rule: ClassVar[bool] = False
    """Regularised by averaging and stopping: it takes no penalty, and need not converge."""

    objective: Objective

    def __init__(
        self, objective: Objective, start: Floats, tol: float, rng: np.random.Generator
    ) -> None:
        super().__init__(objective=objective)
        self.tol, self.rng = tol, rng
        self.begin(start)

    @classmethod
    def refusal(cls, loss: type[Loss], penalty: Penalty) -> str | None:
        """Why it cannot take this problem, or None if it can."""
        raise NotImplementedError

    def begin(self, start: Floats) -> None:
        raise NotImplementedError

    def iterate(self) -> Step:
        raise NotImplementedError

    def solution(self) -> Floats:
        """A copy of the weights so far. It must be usable after an interrupted iteration."""
        raise NotImplementedError
