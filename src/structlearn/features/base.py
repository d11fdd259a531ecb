"""What turns examples into feature rows."""

from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import NDArray

from structlearn.data.inputs import Inputs
from structlearn.features.hashing import saved_names, vocabulary_from
from structlearn.linear.rows import Rows
from structlearn.structures.base import Structure


class Encoder:
    """One kind of input, and all that a model must remember to read more of it."""

    kind: ClassVar[str]

    @property
    def reads_tables(self) -> bool:
        return False

    @property
    def reads_in_parts(self) -> bool:
        """Whether some examples give the same rows, and warnings, without the others."""
        return False

    @property
    def has_kernel(self) -> bool:
        """If so, its columns are not the user's, and depend on all the training rows."""
        return False

    @property
    def reads_plain_words(self) -> bool:
        """Whether its features are the built-in ones of words, which are many and rare."""
        return (
            bool(getattr(getattr(self, "inner", self), "words_only", False)) and not self.has_kernel
        )

    @property
    def has_only_texts(self) -> bool:
        """If so, each of its rows has length 1."""
        return self.kind == "rescaled"

    def merge(self, other: Self) -> None:
        """Learn what a copy has learnt from other examples. Its own columns keep their numbers."""
        from structlearn.features.merging import merge

        merge(self, other)

    def encode(self, inputs: Inputs, *, learn: bool = False) -> Rows:
        """With `learn`, take on new features. Without it, nothing changes, so threads may share."""
        raise NotImplementedError

    def fits(self, structure: Structure) -> bool:
        """Whether it makes as many rows as the structure's kernels will read."""
        return True

    def other_halves(self) -> dict[str, list[str]]:
        """The groups in its `Rows.others`, and their halves, which have the widths of its own."""
        return {}

    def widths(self) -> dict[str, int]:
        """The number of "sparse" and of "dense" columns in its rows, where it has any."""
        raise NotImplementedError

    def column_names(self, half: str) -> list[str]:
        return [f"x{column}" for column in range(self.widths()[half])]

    def names_at(self, half: str, columns: list[int]) -> list[str]:
        """Some of `column_names`. An encoder that may have millions makes only these."""
        return list(map(self.column_names(half).__getitem__, columns))

    def without_unused(self, used: NDArray[np.bool_]) -> tuple[Self, NDArray[np.bool_]]:
        """An encoder that may have forgotten the unused sparse columns, and which it has kept."""
        return self, np.ones_like(used)

    def absorb(self, weights: Any) -> bool:
        """After training: whether it takes over the dense weights, to give scores from now on."""
        return False

    def state(self) -> dict[str, Any]:
        """Arguments that make this encoder again, as JSON values, arrays and encoders."""
        raise NotImplementedError


class NamingEncoder(Encoder):
    """An encoder whose sparse features have names."""

    def __init__(self, names: Any = None) -> None:
        self.vocabulary = vocabulary_from(names)

    def widths(self) -> dict[str, int]:
        return {"sparse": self.vocabulary.size}

    def column_names(self, half: str) -> list[str]:
        return list(map(self.vocabulary.name, range(self.vocabulary.size)))

    def names_at(self, half: str, columns: list[int]) -> list[str]:
        if half != "sparse":
            return super().names_at(half, columns)
        return list(map(self.vocabulary.name, columns))

    def without_unused(self, used: NDArray[np.bool_]) -> tuple[Self, NDArray[np.bool_]]:
        return type(self)(**self.state() | {"names": saved_names(self.vocabulary, used)}), used

    def state(self) -> dict[str, Any]:
        return {"names": saved_names(self.vocabulary)}
