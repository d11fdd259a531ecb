"""The values that tuning tries for one parameter, and the walk along them."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from structlearn import arguments
from structlearn.errors import InputError


class Measure(NamedTuple):
    score: float
    noise: float
    """The score's standard error, roughly."""
    converged: bool = True


@dataclass(frozen=True)
class Ladder:
    values: tuple[float, ...]
    """From the strongest regularisation to the weakest."""
    stronger: tuple[float, ...] = ()
    weaker: tuple[float, ...] = ()
    """Beyond each end, nearest first."""
    exhaustive: bool = False


PENALTY = Ladder(
    (10.0, 3.0, 1.0, 0.3, 0.1, 0.03, 0.01),
    stronger=(30.0, 100.0, 300.0, 1e3, 3e3, 1e4, 1e5, 1e6),
    weaker=(3e-3, 1e-3, 3e-4, 1e-4, 1e-5, 1e-6),
)
SPARSITY = Ladder((3.0, 1.0, 0.3, 0.1), stronger=(10.0, 30.0, 100.0, 1e3), weaker=(0.03, 0.01))
EPOCHS = Ladder((1, 2, 5, 10, 20), weaker=(50, 100))
LEAF_SIZE = Ladder((50, 20, 10, 5, 2, 1), stronger=(100, 200, 500))


def given_ladder(name: str, values: Any) -> Ladder | None:
    """The user's own values, all of which are tried. None for "auto"."""
    if isinstance(values, str) and values == "auto":
        return None
    listed: Iterable[Any] = (
        values if np.iterable(values) and not isinstance(values, str) else [values]
    )
    amounts = {arguments.amount(name, x, ', a list of them, or "auto"') for x in listed}
    if not amounts:
        raise InputError(f"{name} must hold at least one value")
    return Ladder(tuple(sorted(amounts, reverse=True)), exhaustive=True)


def walk(ladder: Ladder, measure: Callable[[float], Measure]) -> None:
    """Measure values from strong to weak, and go on past an end that holds the best."""
    seen: list[Measure] = []
    for value in ladder.values:
        seen.append(measure(value))
        if not ladder.exhaustive and _is_over(seen):
            break
    else:
        for value in ladder.weaker:
            if not _still_rising([step.score for step in seen]):
                break
            seen.append(measure(value))
    best = max(step.score for step in seen)
    if seen[0].score == best != 1:
        for value in ladder.stronger:
            score = measure(value).score
            if score <= best:
                break
            best = score


def _is_over(seen: list[Measure]) -> bool:
    """Nothing beats a perfect score; and one fall may be chance, but two in a row seldom are."""
    best, last = max(seen), seen[-1]
    if not last.converged and last.score < best.score:
        return True  # Weaker penalties would only be slower still.
    return best.score == 1 or all(step.score < best.score - best.noise for step in seen[-2:])


def _still_rising(scores: list[float]) -> bool:
    # Equal scores throughout suggest that every penalty so far has flattened the model.
    return max(scores) != 1 and (scores[-1] > max(scores[:-1]) or len(set(scores)) == 1)
