"""A structure that a user writes in Python: theta is w, and mu is the joint features g(x, y)."""

import functools
import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from structlearn._arrays import LANES, Floats, Ints, Longs, padded
from structlearn._kernels.callbacks import call_back
from structlearn._kernels.compiling import CallbackError, kernel
from structlearn._kernels.random import Random, uniform
from structlearn.limits import require_memory
from structlearn.structures.axes import Axis, Fixed, Group, Labels, PartName
from structlearn.structures.base import LABELS, Links, Structure
from structlearn.structures.custom.answers import (
    ADD_PARTS,
    ARGMAX,
    CALLBACK,
    COST,
    EXPECTATION,
    MARGINALS,
    NBEST,
    SAMPLE,
)
from structlearn.structures.custom.columns import Columns
from structlearn.structures.custom.examples import Examples
from structlearn.structures.custom.operations import is_exact

FEATURES = "features"


class _Features(Fixed):
    def __init__(self, width: int, columns: Columns) -> None:
        super().__init__(width)
        self._columns = columns

    @functools.cached_property
    def _names(self) -> list[Any]:
        return self._columns.names or []

    def describe(self, index: int, name: PartName, labels: Sequence[Any]) -> PartName:
        return PartName(self._names[index] if index < len(self._names) else f"x{index}", ())

    def divisors(self) -> Floats:
        return self._columns.divisors_at(self.places())


class Custom(Structure):
    """An example has one site, whose code is the handle of an output in `examples`.

    Each kernel notes its arguments in the record and calls back into Python.
    """

    name = "custom"
    callback: int
    own_address: int
    mu_at: int
    outputs_at: int
    scores_at: int
    count: int
    handle: int
    amount: float

    def __init__(
        self,
        n_labels: int,
        width: int,
        names: Sequence[Any] | None = None,
        divisors: Sequence[float] = (),
    ) -> None:
        """With `names`, the columns beyond theirs are spare, for names that are yet to be met."""
        if n_labels != 1 or not isinstance(width, int) or width < max(len(names or ()), 1):
            raise ValueError("the features do not fit the structure")
        require_memory(100 * width, f"A model of {width:,} features", "Use fewer features.")
        super().__init__(1)
        self.width, self.size = width, padded(width) + LANES
        self.callback, self.own_address = CALLBACK, id(self)
        self.examples = Examples(None, Columns(width if names is None else None, names, divisors))

    @classmethod
    def of(cls, width: int, examples: Examples) -> "Custom":
        structure = cls(1, width)
        structure.examples = examples
        return structure

    def __reduce__(self) -> tuple[Any, ...]:
        return Custom, tuple(self.arguments().values())

    def arguments(self) -> dict[str, Any]:
        columns = self.examples.columns
        return {
            "n_labels": 1,
            "width": self.width,
            "names": columns.names,
            "divisors": columns.divisors.tolist(),
        }

    def groups(self) -> dict[str, Group]:
        features = Group(Fixed(1), _Features(self.width, self.examples.columns))
        return {FEATURES: features, LABELS: Group(Axis(), Labels.every(1))}

    def is_exact(self, operation: str, shapes: Ints, shape_starts: Longs) -> bool:
        return is_exact(self.examples.structure)

    def to_outputs(self, codes: Ints, site_starts: Longs, labels: Sequence[Any]) -> list[Any]:
        return [self.examples.outputs[handle].value for handle in codes.tolist()]

    def shapes(self, n_sites: Longs, links: Links | None) -> tuple[Ints, Longs]:
        """One site, then the example's number."""
        shapes = np.column_stack((n_sites, np.arange(len(n_sites)))).astype(np.int32)
        return shapes.ravel(), 2 * np.arange(len(n_sites) + 1, dtype=np.int64)

    def operations(self, n_sites: Longs) -> Longs:
        """None, so that the user's code runs on the calling thread alone."""
        return np.zeros_like(n_sites)

    @kernel
    def ask(self, operation: int, shape: Ints, theta: Floats) -> float:
        value = call_back(self.callback, self.own_address, operation, shape[1], theta.ctypes.data)
        if math.isnan(value):
            raise CallbackError
        return value

    @kernel
    def add_parts(
        self, shape: Ints, output: Ints, theta: Floats, scale: float, mu: Floats
    ) -> float:
        self.handle, self.amount, self.mu_at = output[0], scale, mu.ctypes.data
        return self.ask(ADD_PARTS, shape, theta)

    @kernel
    def argmax(self, shape: Ints, theta: Floats, output: Ints, work: Floats) -> float:
        self.handle = output[0]
        score = self.ask(ARGMAX, shape, theta)
        output[0] = self.handle
        return score

    @kernel
    def marginals(self, shape: Ints, theta: Floats, mu: Floats, work: Floats) -> float:
        self.mu_at = mu.ctypes.data
        return self.ask(MARGINALS, shape, theta)

    @kernel
    def expectation(
        self,
        shape: Ints,
        theta: Floats,
        values: Floats,
        gradient: Floats,
        scratch: Floats,
        work: Floats,
    ) -> float:
        """For the cost alone: `values` must come from `add_cost`."""
        self.amount, self.mu_at = values[len(values) + COST], gradient.ctypes.data
        return self.ask(EXPECTATION, shape, theta)

    @kernel
    def nbest(self, shape: Ints, theta: Floats, outputs: Ints, scores: Floats, work: Floats) -> int:
        self.outputs_at, self.scores_at = outputs.ctypes.data, scores.ctypes.data
        self.count = len(scores)
        return int(self.ask(NBEST, shape, theta))

    @kernel
    def sample(
        self,
        shape: Ints,
        theta: Floats,
        random: Random,
        outputs: Ints,
        scores: Floats,
        work: Floats,
    ) -> float:
        self.outputs_at, self.scores_at = outputs.ctypes.data, scores.ctypes.data
        self.count, self.amount = len(scores), uniform(random)
        return self.ask(SAMPLE, shape, theta)

    @kernel
    def add_cost(
        self, shape: Ints, gold: Ints, matrix: Floats, scale: float, theta: Floats
    ) -> None:
        theta[len(theta) + COST] += scale
