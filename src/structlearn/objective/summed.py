"""The sum of the objectives of a corpus's parts, as solvers see it."""

import contextlib
import functools
import operator
from collections.abc import Callable
from typing import Any

import numpy as np

from structlearn._arrays import Floats, aligned_copy, aligned_zeros
from structlearn._kernels.records import Record
from structlearn.linear.layout import Layout
from structlearn.losses.base import Loss
from structlearn.objective.objective import Objective, Penalty
from structlearn.objective.stores import Store, T


class SummedObjective(Objective):
    """It has no data of its own: what needs examples goes through `over_parts` or `in_turn`.

    Only the class of its `loss` counts, since a part's cost depends on its sets of labels.
    """

    def __init__(self, store: Store, layout: Layout, loss: Loss, penalty: Penalty) -> None:
        Record.__init__(
            self,
            loss=loss,
            l1=penalty.l1,
            l2=penalty.l2,
            n_weights=layout.size,
            n_penalised=layout.n_penalised,
            n_bounded=layout.n_bounded,
        )
        self.store, self.layout = store, layout
        n_examples, n_inexact, self._counts, self._squares = store.total(_describe, add_up)
        self.exact = not n_inexact
        self.examples: Any = range(n_examples)

    def __exit__(self, *exception: object) -> None:
        pass

    def statistics(self) -> tuple[Floats, Floats]:
        return self._counts, np.sqrt(self._squares / np.maximum(self._counts, 1e-300))

    def losses(self, weights: Floats) -> float:
        return self.store.total(functools.partial(_losses, type(self.loss), weights), operator.add)

    def losses_and_gradient(self, weights: Floats, gradient: Floats) -> float:
        task = functools.partial(_losses_and_gradient, type(self.loss), weights)
        losses, gradient[:] = self.store.total(task, add_up)
        return losses


def over_parts(
    objective: Objective, task: Callable[[Objective], T], combine: Callable[[T, T], T]
) -> T:
    """An ordinary objective counts as one part."""
    if isinstance(objective, SummedObjective):
        return objective.store.total(task, combine)
    return task(objective)


def in_turn(
    objective: Objective, rng: np.random.Generator
) -> list[contextlib.AbstractContextManager[Objective]]:
    """Its parts in a random order. Each is in memory within its `with` block."""
    if not isinstance(objective, SummedObjective):
        return [contextlib.nullcontext(objective)]
    parts, loss = objective.store.parts(), type(objective.loss)

    @contextlib.contextmanager
    def opened(index: int) -> Any:
        with parts[index] as part:
            yield _under(loss, part)

    return list(map(opened, rng.permutation(len(parts))))


def add_up(first: tuple[Any, ...], second: tuple[Any, ...]) -> Any:
    return tuple(map(operator.add, first, second))


def _under(loss: type[Loss], part: Objective) -> Objective:
    if type(part.loss) is not loss:
        part.loss = loss(part.loss.cost)
    return part


def _describe(part: Objective) -> tuple[Any, ...]:
    counts, magnitudes = part.statistics()
    return len(part.examples), int(not part.exact), counts, counts * magnitudes**2


def _losses(loss: type[Loss], weights: Floats, part: Objective) -> float:
    return _under(loss, part).losses(_aligned(weights))


def _losses_and_gradient(loss: type[Loss], weights: Floats, part: Objective) -> tuple[Any, ...]:
    gradient = aligned_zeros(len(weights))
    return _under(loss, part).losses_and_gradient(_aligned(weights), gradient), gradient


def _aligned(weights: Floats) -> Floats:
    """Weights that came over a network start anywhere in a cache line."""
    return aligned_copy(weights) if weights.ctypes.data % 64 else weights
