"""Checks a user's structure against enumeration of its outputs."""

import copy
import functools
import itertools
import pprint
from collections.abc import Callable, Iterable
from typing import Any, NoReturn

import numpy as np
from scipy import sparse, stats
from scipy.special import logsumexp, softmax

from structlearn import arguments
from structlearn._arrays import Floats, starts_of
from structlearn.errors import InputError
from structlearn.features.custom import Objects
from structlearn.limits import MAX_LISTED_OUTPUTS
from structlearn.structures.custom.columns import Columns, Vector
from structlearn.structures.custom.examples import identity
from structlearn.structures.custom.operations import SIGNATURES, Operations, has, is_exact, require

__all__ = ["check_structure"]

_SPREADS = (1.0, 3.0, 0.3, 0.0, 10.0, 1000.0)
"""Of the outputs' scores, trial by trial. 0 makes them all tie, and 1000 overflows exp."""
_COST_SCALES = (1.0, -0.5, 0.0)
_TOLERANCE = 1e-7
_N_DRAWS = 1000
_FALSE_ALARM = 1e-9
"""The chance that a right sampler fails one trial."""


def check_structure(
    structure: Any,
    X: Any,
    outputs: Callable[[Any], Iterable[Any]],
    *,
    n_trials: int = 18,
    random_state: Any = 0,
) -> list[str]:
    """Verify each operation that `structure` has, and return their names.

    `outputs(x)` lists all the outputs of x, so the inputs in `X` must be small. Each is tried
    under `n_trials` random weights. A fault raises an `AssertionError` that gives the operation,
    the input and the weights. An exception in the structure's own code keeps its traceback.

    Notes
    -----
    The weights, which `random_state` seeds, include ties and scores large enough to overflow
    ``exp``. An input may have at most 100,000 outputs. A structure with ``exact = False`` is not
    asked for the best output.
    """
    require(structure, ["features", "argmax"], "check_structure")
    for name in ("argmax_with_cost", "marginals_with_cost"):
        require(structure, ["cost"] if has(structure, name) else [], name)
    inputs, rng = Objects(X).items, arguments.generator(random_state)
    n_trials = arguments.count("n_trials", n_trials)
    if not inputs or not callable(outputs):
        raise InputError("X must list some inputs, and outputs be a function that lists an x's")
    columns, present = Columns(), [name for name in SIGNATURES if has(structure, name)]
    cases = [_Case(structure, columns, x, at, outputs, rng) for at, x in enumerate(inputs)]
    for case in cases:
        for trial in range(n_trials):
            case.draw_weights(_SPREADS[trial % len(_SPREADS)])
            # A sampler is slow to check, and shows its faults at the first, moderate spreads.
            for name in present:
                if name != "sample" or trial < 2:
                    case.run(name, getattr(case, f"check_{name}"))
    return present


class _Case:
    """One input with all its outputs, and the weights and gold output of the current trial."""

    def __init__(
        self, structure: Any, columns: Columns, x: Any, position: int, outputs: Any, rng: Any
    ) -> None:
        self.operations = Operations(structure, columns, x, f"X[{position}]", learn=True)
        self.columns, self.rng, self.exact = columns, rng, is_exact(structure)
        self.x, self.given = copy.deepcopy(x), dict[str, Any]()
        listed = itertools.islice(outputs(x), MAX_LISTED_OUTPUTS + 1)
        self.outputs = [copy.deepcopy(output) for output in listed]
        if not 0 < len(self.outputs) <= MAX_LISTED_OUTPUTS:
            count = f"more than {MAX_LISTED_OUTPUTS:,}" if self.outputs else "no"
            raise InputError(f"X[{position}] has {count} outputs; check with another, small input")
        self.positions: dict[Any, int] = {}
        self.last_given: dict[str, tuple[Any, int]] = {}
        for at, output in enumerate(self.outputs):
            if self.positions.setdefault(identity(output), at) != at:
                raise InputError(f"outputs lists {output!r} twice for X[{position}]")
        self.run("features", self._list_features)

    def _list_features(self) -> None:
        self.vectors = list(map(self.operations.features, copy.deepcopy(self.outputs)))

    @functools.cached_property
    def features(self) -> Any:
        """[output, feature], once every input's features have their columns."""
        columns, values = map(np.concatenate, zip(*self.vectors, strict=True))
        starts = starts_of([len(vector.columns) for vector in self.vectors])
        return sparse.csr_array((values, columns, starts), (len(self.vectors), len(self.columns)))

    def draw_weights(self, spread: float) -> None:
        sizes = abs(self.features).max(axis=0).toarray().ravel()
        weights = self.rng.normal(size=len(sizes)) / np.where(sizes > 0, sizes, 1.0)
        weights *= spread / (np.std(self.features @ weights).round(12) or 1.0)
        # Short numbers, so that a message can be typed in again.
        self.weights = np.array([float(f"{weight:.3g}") for weight in weights]) + 0.0
        self.scores = self.features @ self.weights
        self.gold = self.outputs[self.rng.integers(len(self.outputs))]

    def run(self, name: str, check: Callable[[], None]) -> None:
        self.name, self.given = name, {}
        if SIGNATURES[name].startswith("x, w"):
            weights = self.columns.for_user(self.weights)
            self.given["w"] = weights.tolist() if self.columns.numbers is None else dict(weights)
        if "gold" in SIGNATURES[name]:
            self.given["gold"] = copy.deepcopy(self.gold)
        try:
            check()
        except InputError as error:
            self.fail(str(error).removeprefix(f"{self.operations.where}: "))
        except Exception as error:
            if not isinstance(error, _Fault):
                error.add_note(self._arguments())
            raise
        # An x that equals only itself, such as a lock or a bare object, cannot be compared.
        if identity(self.operations.x) != identity(self.x) == identity(copy.deepcopy(self.x)):
            self.fail(f"it changed x, to {self.operations.x!r}")
        if "gold" in self.given and identity(self.gold) != identity(self.given["gold"]):
            self.fail(f"it changed gold, to {self.gold!r}")

    def fail(self, problem: str) -> NoReturn:
        where = self.operations.where
        raise _Fault(f"{self.name} is wrong on {where}: {problem}\n{self._arguments()}") from None

    def _arguments(self) -> str:
        return "\n".join(
            f"{name} = {pprint.pformat(value, width=100, compact=True, sort_dicts=False)}"
            for name, value in ({"x": self.x} | self.given).items()
        )

    def check_features(self) -> None:
        at = int(self.rng.integers(len(self.outputs)))
        self.given["y"], y = self.outputs[at], copy.deepcopy(self.outputs[at])
        self._compare(self.operations.features(y), self._dense(self.vectors[at]), "an earlier call")
        if identity(y) != identity(self.outputs[at]):
            self.fail(f"it changed y, to {y!r}")

    def check_cost(self) -> None:
        self.costs = np.array([self.operations.cost(self.gold, y) for y in self.outputs])
        if cost := self.operations.cost(self.gold, self.gold):
            self.fail(f"the gold output itself costs {cost}, not 0")

    def check_argmax(self) -> None:
        self._check_best(self.operations.argmax(self.weights), self.scores, "score")

    def check_argmax_with_cost(self) -> None:
        found = self.operations.argmax(self.weights, self.gold)
        self._check_best(found, self.scores + self.costs, "score plus cost")

    def check_marginals(self) -> None:
        self._check_sums(self.operations.marginals(self.weights), self.scores)

    def check_marginals_with_cost(self) -> None:
        for scale in _COST_SCALES:
            self.given["scale"] = scale
            found = self.operations.marginals(self.weights, self.gold, scale)
            self._check_sums(found, self.scores + scale * self.costs)

    def check_nbest(self) -> None:
        best = np.sort(self.scores)[::-1]
        for n in (1, 2, min(len(best) + 1, 50)):
            self.given["n"] = n
            found = list(map(self._position, self.operations.nbest(self.weights, n)))
            if len(set(found)) < len(found):
                self.fail(f"it gave {self.outputs[max(found, key=found.count)]!r} more than once")
            if self.exact and len(found) < min(n, len(best)):
                self.fail(f"it gave {len(found)} outputs, but {len(best)} exist")
            scores = self.scores[found]
            due = best[: len(found)] if self.exact else np.sort(scores)[::-1]
            if (wrong := abs(scores - due) > _slack(self.scores)).any():
                rank = wrong.argmax()
                self.fail(
                    f"at index {rank} it gave {self.outputs[found[rank]]!r}, whose score is "
                    f"{scores[rank]:.9g}, where one of {due[rank]:.9g} belongs"
                )

    def check_sample(self) -> None:
        """Exact binomial tests: of each output, and of all the outputs up to each score."""
        draws, again = (self._draws(n) for n in (_N_DRAWS, 20))
        if draws[: len(again)] != again:
            self.fail("the same seed gave other draws; take all random numbers from rng")
        order = np.argsort(self.scores)
        counts = np.bincount(draws, minlength=len(order))[order]
        chances = softmax(self.scores)[order]
        tests = {
            "": (counts, chances),
            " or one of lower score": (counts.cumsum(), chances.cumsum()),
        }
        for others, (seen, chance) in tests.items() if self.exact else ():
            law = stats.binom(_N_DRAWS, np.minimum(chance, 1.0))
            tails = np.minimum(law.cdf(seen), law.sf(seen - 1))
            if tails[at := tails.argmin()] < _FALSE_ALARM / (4 * len(order)):
                self.fail(
                    f"it drew {self.outputs[order[at]]!r}{others} {seen[at]} times in {_N_DRAWS}, "
                    f"where about {_N_DRAWS * chance[at]:.1f} are due"
                )

    def _draws(self, n: int) -> list[int]:
        rng = np.random.default_rng(self.weights.view(np.uint32).tolist())
        return [self._position(self.operations.sample(self.weights, rng)) for _ in range(n)]

    def _position(self, output: Any) -> int:
        if (position := self.positions.get(identity(output))) is None:
            self.fail(f"it gave {output!r}, which is not among the listed outputs")
        earlier, place = self.last_given.get(self.name, (output, position))
        if self.positions.get(identity(earlier)) != place:
            self.fail("it changed an output that it gave before; make a new one at each call")
        self.last_given[self.name] = output, position
        return position

    def _check_best(self, found: Any, scores: Floats, measure: str) -> None:
        score, best = scores[self._position(found)], scores.argmax()
        if self.exact and score < scores[best] - _slack(scores):
            self.fail(
                f"it gave {found!r}, whose {measure} is {score:.9g}, but {self.outputs[best]!r} "
                f"has {scores[best]:.9g}"
            )

    def _check_sums(self, found: tuple[float, Vector], scores: Floats) -> None:
        if not self.exact:
            return
        if abs(found[0] - logsumexp(scores)) > _slack(scores):
            self.fail(f"log Z is {found[0]:.9g}, but enumeration gives {logsumexp(scores):.9g}")
        self._compare(found[1], softmax(scores) @ self.features, "enumeration")

    def _compare(self, found: Vector, due: Floats, source: str) -> None:
        values = self._dense(found)
        due = np.pad(due, (0, len(values) - len(due)))
        if (wrong := abs(values - due) > _slack(self.features.data)).any():
            at = int(wrong.argmax())
            self.fail(
                f"the feature {self.columns.name(at)!r} is {values[at]:.9g}, but {source} gives "
                f"{due[at]:.9g}"
            )

    def _dense(self, vector: Vector) -> Floats:
        return np.bincount(vector.columns, vector.values, len(self.columns)).astype(float)


class _Fault(AssertionError):
    pass


def _slack(values: Floats) -> float:
    return _TOLERANCE * max(float(abs(values).max(initial=0)), 1.0)
