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


def _add_parts(own: "Custom", example: Example, theta: Floats) -> float:
    if own.amount:
        features = own.examples.use(example, own.handle).features
        floats_at(own.mu_at, own.size)[features.columns] += own.amount * features.values
    return _score(own, example, own.handle, theta)


def _argmax(own: "Custom", example: Example, theta: Floats) -> float:
    examples, start = own.examples, own.handle
    examples.begin_search(example)
    gold = [examples.gold(example)] if theta[COST] else []
    candidates = [examples.handle(example, example.operations.argmax(theta, *gold))]
    if start >= 0 and not is_exact(examples.structure):
        candidates.append(start)
    scores = [_score(own, example, handle, theta) for handle in candidates]
    own.handle = candidates[scores.index(max(scores))]
    if examples.doubts_decoder:
        _compare_with_gold(own, example, max(scores), theta)
    return max(scores)


def _compare_with_gold(own: "Custom", example: Example, best: float, theta: Floats) -> None:
    """A best output that scores below the gold one makes the loss negative, and training futile."""
    gold, found = (own.examples.outputs[at].features for at in (example.gold, own.handle))
    due = gold.dot(theta)
    if best < due and due - best > _ROUNDING * sum(
        np.abs(theta[columns] * values).sum() for columns, values in (gold, found)
    ):
        own.examples.doubts_decoder = False
        warnings.warn(
            f"{example.operations.where}: the structure's "
            f"{'argmax_with_cost' if theta[COST] else 'argmax'} returned an output that scores "
            f"{best:.6g}, below the gold output's {due:.6g}. Either it is wrong, which "
            "structlearn.testing.check_structure can show, or it cannot return that gold output. "
            "If its search is approximate, give the structure the attribute exact = False.",
            stacklevel=1,
        )


def _marginals(own: "Custom", example: Example, theta: Floats) -> float:
    log_partition, expected = _augmented(own, example, theta, theta[COST])
    mu = floats_at(own.mu_at, own.size)
    mu.fill(0.0)
    mu[expected.columns] = expected.values
    return log_partition


def _expectation(own: "Custom", example: Example, theta: Floats) -> float:
    """The expected cost is the derivative of log Z in the cost's scale: a central difference."""
    nudge = _NUDGE / own.examples.cost_size(example)
    gradient, expected_cost = floats_at(own.mu_at, own.size), 0.0
    gradient.fill(0.0)
    for step in (nudge, -nudge):
        log_partition, expected = _augmented(own, example, theta, theta[COST] + step)
        gradient[expected.columns] += expected.values * (own.amount / (2 * step))
        expected_cost += log_partition * (own.amount / (2 * step))
    return expected_cost


def _nbest(own: "Custom", example: Example, theta: Floats) -> float:
    own.examples.begin_search(example)
    return _write(own, example, example.operations.nbest(theta, own.count), theta)


def _sample(own: "Custom", example: Example, theta: Floats) -> float:
    own.examples.begin_search(example)
    rng = np.random.default_rng(int(own.amount * 2**53))
    _write(own, example, [example.operations.sample(theta, rng) for _ in range(own.count)], theta)
    return _augmented(own, example, theta, 0.0)[0]


def _write(own: "Custom", example: Example, outputs: list[Any], theta: Floats) -> int:
    handles = [own.examples.handle(example, output) for output in outputs]
    scores = [_score(own, example, handle, theta) for handle in handles]
    ints_at(own.outputs_at, len(handles))[:] = handles
    floats_at(own.scores_at, len(scores))[:] = scores
    return len(handles)


def _score(own: "Custom", example: Example, handle: int, theta: Floats) -> float:
    _check_room(own)
    score = own.examples.use(example, handle).features.dot(theta)
    if theta[COST]:
        score += theta[COST] * own.examples.cost(example, handle)
    # Only a solver that has diverged gets NaN here, and it can tell that from infinity.
    return math.inf if math.isnan(score) else score


def _augmented(
    own: "Custom", example: Example, theta: Floats, scale: float
) -> tuple[float, Vector]:
    gold_and_scale = (own.examples.gold(example), float(scale)) if scale else ()
    found = example.operations.marginals(theta, *gold_and_scale)
    _check_room(own)
    return found


def _check_room(own: "Custom") -> None:
    if len(own.examples.columns) > own.width:
        raise OutOfRoom(len(own.examples.columns))


def _answer(own: "Custom", operation: int, example: int, theta_at: int) -> float:
    answer = (_add_parts, _argmax, _marginals, _expectation, _nbest, _sample)[operation]
    return answer(own, own.examples.items[example], floats_at(theta_at, own.size))


CALLBACK = callback_address(_answer)
