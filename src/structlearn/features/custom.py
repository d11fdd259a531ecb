"""Examples for a user's own structure, which makes its features itself."""

from collections.abc import Mapping, Set
from typing import Any

import numpy as np

from structlearn._importing import sparse
from structlearn.data.inputs import Inputs, Items, describe
from structlearn.errors import InputError
from structlearn.features.base import Encoder
from structlearn.linear.rows import Rows
from structlearn.structures.base import Structure
from structlearn.structures.custom import Custom
from structlearn.structures.custom.examples import Examples


class Objects(Items):
    """Any Python values, one for each example. Those of a matrix or data frame are its rows."""

    def __init__(self, examples: Any, name: str = "X") -> None:
        if sparse.issparse(examples):
            matrix = examples.tocsr()
            examples = [matrix[[row]] for row in range(matrix.shape[0])]
        elif hasattr(examples, "iterrows"):
            examples = [row for _, row in examples.iterrows()]
        if isinstance(examples, str | bytes | Mapping | Set) or not np.iterable(examples):
            raise InputError(
                f"{name} must be a list with an item for each example, not {describe(examples)}. "
                "Put a single example in a list."
            )
        self.items = list(examples)
        super().__init__(self.items, name)


class CustomEncoder(Encoder):
    """Hands the inputs to the structure. Their rows are empty, since theta is w itself.

    That changes `examples`, so each call of fit or predict has an encoder of its own.
    """

    kind = "custom"

    def __init__(self, examples: Examples | None = None) -> None:
        self._examples = examples

    def widths(self) -> dict[str, int]:
        return {}

    def fits(self, structure: Structure) -> bool:
        return isinstance(structure, Custom)

    def names_at(self, half: str, columns: list[int]) -> list[str]:
        assert self._examples is not None
        names = self._examples.columns.names
        return [names[at] for at in columns] if names else super().names_at(half, columns)

    def encode(self, inputs: Inputs, *, learn: bool = False) -> Rows:
        if not isinstance(self._examples, Examples):
            raise InputError(
                "this model needs its structure's code: use structlearn.load(path, structure=...)"
            )
        self._examples.hold(inputs.tokens, inputs.name, learn=learn)
        return Rows(inputs.starts)
