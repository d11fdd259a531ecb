"""A user's function as a source of features."""

import dataclasses
import numbers
from collections.abc import Callable, Mapping, Set
from typing import Any, Self

import numpy as np

from structlearn._importing import sparse
from structlearn.data.frames import Frame, is_frame
from structlearn.data.inputs import Inputs, Items, Sequences, describe
from structlearn.errors import InputError
from structlearn.features.arrays import ArrayEncoder
from structlearn.features.base import (
    LONG_VECTOR,
    Automatic,
    Encoder,
    Specification,
    WrappingEncoder,
)
from structlearn.features.cells import first_token
from structlearn.features.named import NamedEncoder
from structlearn.linear.rows import Rows


@dataclasses.dataclass
class Function(Specification):
    name, joins = "function", True

    call: Callable[[Any], Any]

    @property
    def label(self) -> str:
        named = getattr(self.call, "func", self.call)
        return getattr(named, "__name__", type(named).__name__)

    def origin(self) -> list[Any]:
        return []

    def __deepcopy__(self, memo: Any) -> Self:
        """Encoders are copied for each batch, and the function may hold a large model."""
        return self

    def new_encoder(self, inputs: Inputs, hash_bits: int | None, automatic: Automatic) -> Encoder:
        _, first = next(inputs.blocks())
        one = Items(_rows(inputs)[:1]) if isinstance(inputs, Items) else Sequences([first])
        token = first_token(self.applied(one))
        inner: Encoder = NamedEncoder().hashed(hash_bits, inputs)
        if sparse.issparse(token):
            inner = ArrayEncoder("sparse", token.shape[-1])
        elif _is_vector(token):
            inner = ArrayEncoder("dense", len(token))
        return FunctionEncoder(inner, self.label, self)

    def applied(self, inputs: Inputs) -> Inputs:
        """What the function makes of each example, as ready-made features."""
        if isinstance(inputs, Items):
            found = _as_tokens(list(map(self.call, _rows(inputs))))
            return Items(sparse.vstack(found) if any(map(sparse.issparse, found[:1])) else found)
        assert isinstance(inputs, Sequences)
        results: list[Any] = []
        for number, (example, size) in enumerate(
            zip(inputs.items, np.diff(inputs.starts), strict=True)
        ):
            given = example.as_dicts() if isinstance(example, Frame) else example
            result: Any = self.call(given) if size else []
            if is_frame(result):
                result = Frame(result, f"what {self.label} returned").as_dicts()
            if sparse.issparse(result) or hasattr(result, "__array__"):
                result = result.tocsr() if sparse.issparse(result) else np.asarray(result)
            elif isinstance(result, str | Mapping | Set) or not np.iterable(result):
                raise InputError(
                    f"{self.label} must return a list with an item for each token, but for "
                    f"example {number} of {inputs.name} it returned {describe(result)}"
                )
            result = result if getattr(result, "ndim", 1) == 2 else _as_tokens(list(result))
            if (count := len(result) if isinstance(result, list) else result.shape[0]) != size:
                raise InputError(
                    f"{self.label} returned {count:,} items for the {size:,} tokens of example "
                    f"{number} of {inputs.name}"
                )
            results.append(result)
        return Sequences(results, inputs.name)


def _rows(inputs: Items) -> list[Any]:
    """A table's are dicts."""
    if isinstance(table := inputs.examples, Mapping):
        return [dict(zip(table, row, strict=True)) for row in zip(*table.values(), strict=True)]
    return inputs.tokens


def _as_tokens(items: list[Any]) -> list[Any]:
    """One name or number stands for a list of one, and None for no features."""
    if set(map(type, items)) <= {list, dict, tuple, set, np.ndarray}:
        return items
    is_single = str | numbers.Real | np.bool_
    return [[] if x is None else [x] if isinstance(x, is_single) else x for x in items]


def _is_vector(token: Any) -> bool:
    if isinstance(token, Mapping | Set) or not len(token):
        return False
    return np.asarray(token).dtype.kind in "biuf"


class FunctionEncoder(WrappingEncoder):
    kind = "function"
    saved = ("inner", "label")

    def __init__(self, inner: Encoder, label: str, function: Function | None = None) -> None:
        self.inner, self.label, self.function = inner, str(label), function

    def attached(self) -> Function | None:
        return self.function

    def names_at(self, half: str, columns: list[int]) -> list[str]:
        if isinstance(self.inner, ArrayEncoder):
            return [f"{self.label}[{at}]" for at in columns]
        return super().names_at(half, columns)

    def dense_vectors(self) -> list[tuple[str, Any]]:
        width = self.widths().get("dense", 0)
        if isinstance(self.inner, ArrayEncoder) and width >= LONG_VECTOR:
            return [(self.label, np.arange(width))]
        return self.inner.dense_vectors()

    def without_unused(self, used: Any) -> tuple[Self, Any]:
        inner, kept = self.inner.without_unused(used)
        return self.replaced(inner=inner), kept

    def encode(self, inputs: Inputs, *, learn: bool = False) -> Rows:
        if self.function is None:
            raise InputError(
                f"this model's features need the function {self.label}, which a file does not "
                f"hold. Use it from Python, with structlearn.load(path, features={self.label})."
            )
        features = self.function.applied(inputs)
        try:
            return self.inner.encode(features, learn=learn)
        except InputError as error:
            raise InputError(f"in what {self.label} returned: {error}") from None
