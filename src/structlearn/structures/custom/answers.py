"""The Python side of `Custom`'s kernels, which find their other arguments in its fields."""

import math
import warnings
from typing import TYPE_CHECKING, Any

import numpy as np

from structlearn._arrays import LANES, Floats
from structlearn._kernels.callbacks import callback_address, floats_at, ints_at
from structlearn.structures.custom.columns import Vector
from structlearn.structures.custom.examples import Example
from structlearn.structures.custom.operations import is_exact

if TYPE_CHECKING:
    from structlearn.structures.custom import Custom

ADD_PARTS, ARGMAX, MARGINALS, EXPECTATION, NBEST, SAMPLE = range(6)
_NUDGE = 1e-4
_ROUNDING = 1e-5
"""Of a score's terms. A decoder may add them up in single precision."""
COST = -LANES
"""The one part of the last group has no weight: its score is how much of the cost to add."""


class OutOfRoom(Exception):
    """Training has met this many named features, which is more than it has weights for."""


def _add_parts(custom: "Custom", example: Example, theta: Floats) -> float:
    if custom.amount:
        features = custom.examples.use(example, custom.handle).features
        floats_at(custom.mu_at, custom.size)[features.columns] += custom.amount * features.values
    return _score(custom, example, custom.handle, theta)


def _argmax(custom: "Custom", example: Example, theta: Floats) -> float:
    examples, start = custom.examples, custom.handle
    examples.begin_search(example)
    gold = [examples.gold(example)] if theta[COST] else []
    candidates = [examples.handle(example, example.operations.argmax(theta, *gold))]
    if start >= 0 and not is_exact(examples.structure):
        candidates.append(start)
    scores = [_score(custom, example, handle, theta) for handle in candidates]
    custom.handle = candidates[scores.index(max(scores))]
    if examples.doubts_decoder:
        _compare_with_gold(custom, example, max(scores), theta)
    return max(scores)


def _compare_with_gold(custom: "Custom", example: Example, best: float, theta: Floats) -> None:
    """A best output that scores below the gold one makes the loss negative, and training futile."""
    gold, found = (custom.examples.outputs[at].features for at in (example.gold, custom.handle))
    due = gold.dot(theta)
    if best < due and due - best > _ROUNDING * sum(
        np.abs(theta[columns] * values).sum() for columns, values in (gold, found)
    ):
        custom.examples.doubts_decoder = False
        warnings.warn(
            f"{example.operations.where}: the structure's "
            f"{'argmax_with_cost' if theta[COST] else 'argmax'} returned an output that scores "
            f"{best:.6g}, below the gold output's {due:.6g}. Either it is wrong, which "
            "structlearn.testing.check_structure can show, or it cannot return that gold output. "
            "If its search is approximate, give the structure the attribute exact = False.",
            stacklevel=1,
        )


def _marginals(custom: "Custom", example: Example, theta: Floats) -> float:
    log_partition, expected = _augmented(custom, example, theta, theta[COST])
    mu = floats_at(custom.mu_at, custom.size)
    mu.fill(0.0)
    mu[expected.columns] = expected.values
    return log_partition


def _expectation(custom: "Custom", example: Example, theta: Floats) -> float:
    """The expected cost is the derivative of log Z in the cost's scale: a central difference."""
    nudge = _NUDGE / custom.examples.cost_size(example)
    gradient, expected_cost = floats_at(custom.mu_at, custom.size), 0.0
    gradient.fill(0.0)
    for step in (nudge, -nudge):
        log_partition, expected = _augmented(custom, example, theta, theta[COST] + step)
        gradient[expected.columns] += expected.values * (custom.amount / (2 * step))
        expected_cost += log_partition * (custom.amount / (2 * step))
    return expected_cost


def _nbest(custom: "Custom", example: Example, theta: Floats) -> float:
    custom.examples.begin_search(example)
    return _write(custom, example, example.operations.nbest(theta, custom.count), theta)


def _sample(custom: "Custom", example: Example, theta: Floats) -> float:
    custom.examples.begin_search(example)
    rng = np.random.default_rng(int(custom.amount * 2**53))
    draws = [example.operations.sample(theta, rng) for _ in range(custom.count)]
    _write(custom, example, draws, theta)
    return _augmented(custom, example, theta, 0.0)[0]


def _write(custom: "Custom", example: Example, outputs: list[Any], theta: Floats) -> int:
    handles = [custom.examples.handle(example, output) for output in outputs]
    scores = [_score(custom, example, handle, theta) for handle in handles]
    ints_at(custom.outputs_at, len(handles))[:] = handles
    floats_at(custom.scores_at, len(scores))[:] = scores
    return len(handles)


def _score(custom: "Custom", example: Example, handle: int, theta: Floats) -> float:
    _check_room(custom)
    score = custom.examples.use(example, handle).features.dot(theta)
    if theta[COST]:
        score += theta[COST] * custom.examples.cost(example, handle)
    # Only a solver that has diverged gets NaN here, and it can tell that from infinity.
    return math.inf if math.isnan(score) else score


def _augmented(
    custom: "Custom", example: Example, theta: Floats, scale: float
) -> tuple[float, Vector]:
    gold_and_scale = (custom.examples.gold(example), float(scale)) if scale else ()
    found = example.operations.marginals(theta, *gold_and_scale)
    _check_room(custom)
    return found


def _check_room(custom: "Custom") -> None:
    if len(custom.examples.columns) > custom.width:
        raise OutOfRoom(len(custom.examples.columns))


def _answer(custom: "Custom", operation: int, example: int, theta_at: int) -> float:
    answer = (_add_parts, _argmax, _marginals, _expectation, _nbest, _sample)[operation]
    return answer(custom, custom.examples.items[example], floats_at(theta_at, custom.size))


CALLBACK = callback_address(_answer)
