"""CRFsuite's five algorithms on the library's solvers, with CRFsuite's rules for stopping."""

import itertools
import math
import warnings
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np

from structlearn._arrays import Floats, Ints, Longs, aligned_zeros
from structlearn._kernels.compiling import kernel
from structlearn.compat.pycrfsuite._parameters import DEFAULTS
from structlearn.linear.gradient import add_gradient, squared_norm
from structlearn.losses.base import Loss
from structlearn.losses.contrast import LogLoss, PerceptronLoss
from structlearn.losses.cost import Cost
from structlearn.objective.objective import Objective
from structlearn.solvers.base import Settings, Solver, Step
from structlearn.solvers.lbfgs import Lbfgs
from structlearn.solvers.sdca import Sdca
from structlearn.solvers.sgd import Sgd
from structlearn.solvers.update_rule import Arow, AveragedPerceptron, Mira
from structlearn.structures.base import Structure
from structlearn.structures.workspace import Workspace

Params = dict[str, Any]
_FEWEST_ITERATIONS = 20
_WEAK_SHARE = 0.04
"""Of SDCA's stiffness. With a weaker c2, a pass gains half as much."""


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

    def begin(self, start: Floats, rate: float | None, average: bool, **options: Any) -> None:
        self._params = options["calibration"]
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


class Iteration(NamedTuple):
    weights: Floats
    """The weights to keep if training stops here."""
    figures: dict[str, float]
    """The numbers to log, under their names in the log."""


def _start(
    kind: type[Solver], objective: Objective, tol: float = 0.0, start: Any = None, **options: Any
) -> Any:
    start = aligned_zeros(objective.n_weights) if start is None else start
    return kind(objective, start, Settings(tol, np.random.default_rng(0), options))


def _norm(vector: Floats) -> float:
    # Not by BLAS, whose threads would go on spinning beside the solver's.
    return math.sqrt(np.einsum("i,i", vector, vector))


def _has_stalled(values: list[float], params: Params) -> bool:
    period = params["period"]
    if not 0 < period < len(values):
        return False
    return bool(values[-1 - period] - values[-1] < params["delta"] * values[-1])


def _is_last(step: Step) -> bool:
    if step.failure:
        warnings.warn(step.failure.replace(" l2", " c2"), stacklevel=5)
    return step.converged or step.failure is not None


def _lbfgs(objective: Objective, params: Params) -> Iterator[Iteration]:
    passes = _dual_passes if _suits_dual(objective, params) else _quasi_newton_steps
    return passes(objective, params)


def _iteration(weights: Floats, value: float, slope: float, lengths: list[float]) -> Iteration:
    """`slope` is the norm of the least subgradient, and `lengths` the steps that were tried."""
    figures = {
        "Loss": value,
        "Feature norm": _norm(weights),
        "Error norm": slope,
        "Active features": int(np.count_nonzero(weights)),
        "Line search trials": len(lengths),
        "Line search step": lengths[-1] if lengths else 0.0,
    }
    return Iteration(weights, figures)


def _is_level(iteration: Iteration, params: Params) -> bool:
    figures = iteration.figures
    return bool(figures["Error norm"] <= params["epsilon"] * max(figures["Feature norm"], 1))


def _suits_dual(objective: Objective, params: Params) -> bool:
    """SDCA reaches the same optimum in far fewer passes, unless L-BFGS itself is being tuned."""
    tuning = ("num_memories", "linesearch", "max_linesearch")
    return (
        all(params[name] == DEFAULTS["lbfgs"][name] for name in tuning)
        and not 0 < params["max_iterations"] < _FEWEST_ITERATIONS
        and objective.l1 + objective.l2 > 0
        and Sdca.suits(objective)
    )


def _quasi_newton_steps(
    objective: Objective, params: Params, start: Any = None
) -> Iterator[Iteration]:
    options = {"memory": params["num_memories"], "max_trials": params["max_linesearch"]}
    solver, values = _start(WatchedLbfgs, objective, start=start, **options), []
    while True:
        step, weights = solver.iterate(), solver.solution().weights
        yield (last := _iteration(weights, step.objective, _norm(solver.steepest), solver.lengths))
        values.append(step.objective)
        if _is_level(last, params) or _has_stalled(values, params) or _is_last(step):
            return


def _dual_passes(objective: Objective, params: Params) -> Iterator[Iteration]:
    """Exact figures would double the time, so all but the last are estimates.

    CRFsuite's test of progress ends about ten times as near the optimum as `delta`.
    """
    solver = _start(Sdca, objective, params["delta"] / 10 if params["period"] else 0.0)
    n_passes = _passes_worth(params["max_iterations"] or math.inf, solver)
    least_gap = value = math.inf
    for number in itertools.count(1):
        step = solver.iterate()
        if number == 1 or step.gap <= least_gap:  # A pass may raise the objective.
            least_gap, weights = step.gap, solver.solution().weights
            # Erring high, so that it only falls. The estimate's noise goes as the gap's root.
            value = min(value, step.objective + 4 * (step.gap + math.sqrt(max(step.gap, 0))))
        last = _iteration(weights, value, math.sqrt(4 * solver.stiffness * least_gap), [])
        has_ended = step.converged or number >= n_passes
        if has_ended or _is_level(last, params):
            last = _iteration(weights, *_value_and_slope(objective, weights), [])
            has_ended = has_ended or _is_level(last, params)
        yield last
        if has_ended:
            return
        if solver.has_handed_over:
            break
    del solver
    yield from _quasi_newton_steps(objective, params, weights)


def _passes_worth(n_iterations: float, solver: Sdca) -> float:
    """Passes that end below so many iterations of CRFsuite, with some to spare on real corpora.

    A hundred iterations take 8 to 17, and fewer on more tokens, which slow only L-BFGS down.
    """
    objective = solver.objective
    if objective.l2 < _WEAK_SHARE * solver.stiffness:
        per_hundred = 40.0
    else:
        per_hundred = np.clip(20 * (40_000 * objective.l2 / len(objective.gold)) ** 0.12, 12, 20)
    return min(per_hundred * max(n_iterations / 100, 1), n_iterations)


def _value_and_slope(objective: Objective, weights: Floats) -> tuple[float, float]:
    gradient, l1 = aligned_zeros(objective.n_weights), objective.l1
    objective.for_one_pass = True
    value = objective.value_and_gradient(weights, gradient)
    gradient += np.where(weights, np.copysign(l1, weights), -np.clip(gradient, -l1, l1))
    return value, _norm(gradient)


def _l2sgd(objective: Objective, params: Params) -> Iterator[Iteration]:
    prefix = "calibration."
    settings = {key.removeprefix(prefix): value for key, value in params.items() if prefix in key}
    solver = _start(CalibratedSgd, objective, calibration=settings)
    values: list[float] = []
    best = solver.solution().weights
    while True:
        step = solver.iterate()
        if step.objective <= min(values, default=math.inf):
            best = solver.solution().weights
        values.append(step.objective)
        figures = {
            "Loss": step.objective,
            "Feature L2-norm": _norm(best),
            "Learning rate (eta)": 1 / solver.stiffness,
            "Total number of feature updates": len(values) * len(objective.examples),
        }
        yield Iteration(best, figures)
        if _is_last(step) or _has_stalled(values, params):
            return


def _epochs(solver: Solver, epsilon: float) -> Iterator[Iteration]:
    while True:
        step, weights = solver.iterate(), solver.solution().weights
        yield Iteration(weights, {"Loss": step.objective, "Feature norm": _norm(weights)})
        if step.converged or step.objective < epsilon * len(solver.objective.examples):
            return


def _ap(objective: Objective, params: Params) -> Iterator[Iteration]:
    return _epochs(_start(AveragedPerceptron, objective), params["epsilon"])


def _pa(objective: Objective, params: Params) -> Iterator[Iteration]:
    kind, limit = DampedMira if params["type"] == 2 else Mira, params["c"]
    options = {"max_step": limit if params["type"] else math.inf, "average": params["averaging"]}
    return _epochs(_start(kind, objective, **options), params["epsilon"])


def _arow(objective: Objective, params: Params) -> Iterator[Iteration]:
    solver = _start(Arow, objective, damping=params["gamma"] / params["variance"], average=False)
    return _epochs(solver, params["epsilon"])


class Algorithm(NamedTuple):
    title: str
    loss: Callable[[Params], Loss]
    iterate: Callable[[Objective, Params], Iterator[Iteration]]
    unit: str = "Iteration"


def _log_loss(params: Params) -> Loss:
    return LogLoss(Cost(None))


ALGORITHMS = {
    "lbfgs": Algorithm("L-BFGS optimization", _log_loss, _lbfgs),
    "l2sgd": Algorithm("Stochastic Gradient Descent (SGD)", _log_loss, _l2sgd, "Epoch"),
    "ap": Algorithm("Averaged perceptron", lambda _: Mistake(as_share=True), _ap),
    "pa": Algorithm("Passive Aggressive", lambda p: Mistake(p["error_sensitive"] / 2), _pa),
    "arow": Algorithm("Adaptive Regularization of Weights (AROW)", lambda _: Mistake(), _arow),
}
