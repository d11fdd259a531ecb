"""A user's inputs, and those of their outputs that kernels know by integer handles."""

import dataclasses
import enum
import types
from collections.abc import Hashable, Mapping, Sequence, Set
from typing import Any

import numpy as np

from structlearn._arrays import Ints
from structlearn._importing import sparse
from structlearn.structures.custom.columns import Columns, Vector
from structlearn.structures.custom.operations import Operations, is_exact

_IDLE_SEARCHES = 4
"""In training, an output is forgotten once this many searches on its input pass without its being
scored. A solver that keeps outputs, as Frank-Wolfe does, scores them all at each of its visits."""
_N_HANDLES = 2**31


@dataclasses.dataclass(slots=True)
class Output:
    value: Any
    features: Vector
    last_used: int
    cost: float | None = None


@dataclasses.dataclass(slots=True)
class Example:
    operations: Operations
    handles: dict[Hashable, int] = dataclasses.field(default_factory=dict)
    gold: int = -1
    n_searches: int = 0
    cost_size: float | None = None


class Examples:
    """Equal outputs of one input have one handle. It serves one call of fit or predict."""

    def __init__(self, structure: Any, columns: Columns) -> None:
        self.structure, self.columns = structure, columns
        self.hold([], "X", learn=False)

    def hold(self, inputs: Sequence[Any], name: str, *, learn: bool) -> None:
        """Take these inputs in place of any before."""
        self.items = [
            Example(Operations(self.structure, self.columns, x, f"example {i} of {name}", learn))
            for i, x in enumerate(inputs)
        ]
        self.outputs: dict[int, Output] = {}
        self._learn, self._next = learn, 0
        self.doubts_decoder = False

    def set_gold(self, outputs: Sequence[Any]) -> Ints:
        for example, value in zip(self.items, outputs, strict=True):
            example.gold = self.handle(example, value)
        self.doubts_decoder = self._learn and is_exact(self.structure)
        return np.array([example.gold for example in self.items], np.int32)

    def gold(self, example: Example) -> Any:
        return self.outputs[example.gold].value

    def handle(self, example: Example, value: Any) -> int:
        key = identity(value)
        if key not in example.handles:
            features = example.operations.features(value)
            # Numbers are not used again for a long time, so a stale handle fails loudly.
            while self._next in self.outputs:
                self._next = (self._next + 1) % _N_HANDLES
            self.outputs[self._next] = Output(value, features, 0)
            example.handles[key], self._next = self._next, (self._next + 1) % _N_HANDLES
        self.use(example, example.handles[key])
        return example.handles[key]

    def use(self, example: Example, handle: int) -> Output:
        output = self.outputs[handle]
        output.last_used = example.n_searches
        return output

    def cost(self, example: Example, handle: int) -> float:
        output = self.outputs[handle]
        if output.cost is None:
            output.cost = example.operations.cost(self.gold(example), output.value)
        return output.cost

    def begin_search(self, example: Example) -> None:
        if not self._learn:
            return
        example.n_searches += 1
        for key, handle in list(example.handles.items()):
            idle = example.n_searches - self.outputs[handle].last_used
            if idle > _IDLE_SEARCHES and handle != example.gold:
                del self.outputs[handle], example.handles[key]

    def cost_size(self, example: Example) -> float:
        """Between the mean cost of all outputs and the largest; 1 if they cost nothing."""
        if example.cost_size is None:
            zeros, gold = np.zeros(len(self.columns)), self.gold(example)
            high, low = (example.operations.marginals(zeros, gold, s)[0] for s in (1.0, 0.0))
            example.cost_size = high - low if high > low else 1.0
        return example.cost_size


_ATOMS = {str, bytes, int, float, bool, type(None)}


def identity(output: Any, within: tuple[int, ...] = ()) -> Hashable:
    """A snapshot that is equal for equal outputs. Lists, tuples and arrays count as one kind."""
    if type(output) in _ATOMS or isinstance(output, enum.Enum | type | types.FunctionType):
        return output
    if id(output) in within:  # Such as a tree's link to a parent.
        return _Unhashable, within[::-1].index(id(output))
    within = (*within, id(output))
    if isinstance(output, list | tuple):
        if _ATOMS.issuperset(map(type, output)):
            return tuple(output)
        return tuple([identity(item, within) for item in output])
    if sparse.issparse(output):
        matrix = output.tocsr().tocoo()
        entries = zip(*matrix.coords, matrix.data, strict=True)
        return output.shape, frozenset(entry for entry in entries if entry[-1])
    if hasattr(output, "__array__"):
        return identity(np.asarray(output).tolist(), within)
    if isinstance(output, Mapping):
        return Mapping, frozenset([identity(item, within) for item in output.items()])
    if isinstance(output, Set):
        return frozenset([identity(item, within) for item in output])
    kind: Any = type(output)
    if dataclasses.is_dataclass(output):
        names = [field.name for field in dataclasses.fields(output) if field.compare]
        return kind, identity([getattr(output, name) for name in names], within)
    if kind.__eq__ is object.__eq__ and (state := object.__getstate__(output)) is not None:
        return kind, identity(state, within)
    try:
        hash(output)
    except TypeError:
        return _Unhashable(output)
    return output


@dataclasses.dataclass(frozen=True)
class _Unhashable:
    """Compared by the value's own `==`."""

    value: Any = dataclasses.field(hash=False)
