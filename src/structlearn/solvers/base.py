"""What every solver provides."""

from dataclasses import dataclass, field
from typing import Any, ClassVar, NamedTuple

import numpy as np

from structlearn._arrays import Floats
from structlearn._kernels.records import Record
from structlearn.losses.base import Loss
from structlearn.objective.objective import Objective, Penalty


class Step(NamedTuple):
    objective: float
    """An online solver gives an estimate, summed while the weights moved."""
    converged: bool = False
    failure: str | None = None
    """Why the solver cannot go on, and what the user might change."""
    gap: float | None = None
    """How far the objective is above a lower bound on its optimum."""


class Solution(NamedTuple):
    weights: Floats
    voters: tuple[tuple[float, Floats], ...] = ()
    """Pairs of a number of votes and weights. If there are any, their vote is the prediction."""


@dataclass(frozen=True)
class Memory:
    """What a solver carries from one batch of examples to the next, beside its solution."""

    vectors: dict[str, Floats] = field(default_factory=dict)
    """Laid out like w, with 0 as the value for a weight that is new."""
    numbers: dict[str, float] = field(default_factory=dict)


@dataclass(frozen=True)
class Settings:
    tol: float
    rng: np.random.Generator
    options: dict[str, Any]
    memory: Memory = field(default_factory=Memory)
    sizes: Floats | None = None
    """For each weight, the typical size of its feature's values, if they are not all 1."""


class Solver(Record):
    name: ClassVar[str]
    max_iter: ClassVar[int]
    default_tol: ClassVar[float] = 1e-4
    patience: ClassVar[int] = 5
    """Iterations without a better validation score, after which training stops."""
    update_rule: ClassVar[bool] = False
    """Regularised by averaging and stopping: it takes no penalty, and need not converge."""
    incremental: ClassVar[bool] = False
    """Whether it can go on with examples that it has not seen."""
    bounds_optimum: ClassVar[bool] = False
    """Whether its gap is a proof, given exact inference and a penalty on every weight."""
    needs_convexity: ClassVar[bool] = False
    units: ClassVar[str] = "centred"
    """How it wants columns: as "given"; "centred", which keeps an optimiser's optimum; "sized",
    which is centred and with `Settings.sizes`; or "standard", with a mean of 0 and a size of 1."""
    options: ClassVar[dict[str, Any]] = {}
    """The solver's options, with their defaults. Those that are numbers must be positive."""

    objective: Objective

    def __init__(self, objective: Objective, start: Floats, settings: Settings) -> None:
        super().__init__(objective=objective)
        self.settings, self.tol, self.rng = settings, settings.tol, settings.rng
        self.begin(start, **self.options | settings.options)

    @classmethod
    def refusal(cls, loss: type[Loss], penalty: Penalty) -> str | None:
        """Why it cannot take this problem, or None if it can."""
        raise NotImplementedError

    @classmethod
    def suits(cls, objective: Objective) -> bool:
        """Whether "auto" should prefer it to later solvers that also take the problem."""
        return True

    @classmethod
    def tol_for(cls, objective: Objective) -> float:
        # With unrolled loopy inference, a tighter tolerance takes far longer and gains little.
        is_unrolled = not (objective.exact or objective.loss.convex) and objective.loss.smooth
        return 2e-2 if is_unrolled else cls.default_tol

    def begin(self, start: Floats, *options: Any, **named_options: Any) -> None:
        raise NotImplementedError

    def iterate(self) -> Step:
        raise NotImplementedError

    def solution(self) -> Solution:
        """A copy of the weights so far. It must be usable after an interrupted iteration."""
        raise NotImplementedError

    def memory(self) -> Memory:
        return Memory()
