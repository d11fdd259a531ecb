"""A source of features is a specification, which a user writes, and the encoder that it makes."""

import dataclasses
import functools
from collections.abc import Callable
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import NDArray

from structlearn._arrays import Spares
from structlearn.data.inputs import Inputs
from structlearn.errors import InputError
from structlearn.features.hashing import HashedVocabulary, saved_names, vocabulary_from
from structlearn.features.vocabulary import Vocabulary
from structlearn.linear.base import Term
from structlearn.linear.rows import Rows
from structlearn.structures.base import LABELS, Structure
from structlearn.structures.custom import Custom

SHORT = 256
"""Tokens. With more, `refill` would hold the GIL for long, and gain little."""
LONG_VECTOR = 16
"""A user's vector of fewer numbers is explained number by number."""


class Encoder:
    """Turns one kind of input into feature rows, and holds all that a model needs to read more."""

    kind: ClassVar[str]
    saved: ClassVar[tuple[str, ...]] = ()
    """The constructor's arguments that are saved just as the attributes of those names."""

    def encode(self, inputs: Inputs, *, learn: bool = False) -> Rows:
        """With `learn`, take on new features. Without it, nothing changes, so threads may share."""
        raise NotImplementedError

    def refill(self, inputs: Inputs, term: Term) -> bool:
        """A shortcut for one example: whether it has put all its features in a term of its size."""
        return False

    def widths(self) -> dict[str, int]:
        """The number of "sparse" and of "dense" columns in its rows, where it has any."""
        raise NotImplementedError

    def names_at(self, half: str, columns: list[int]) -> list[str]:
        return [f"x{column}" for column in columns]

    def column_names(self, half: str) -> list[str]:
        return self.names_at(half, list(range(self.widths()[half])))

    def dense_vectors(self) -> list[tuple[str, Any]]:
        """The name and the dense columns of each vector whose numbers mean nothing one by one."""
        return []

    @property
    def children(self) -> list["Encoder"]:
        """The encoders from whose rows it makes its own."""
        return []

    @property
    def reads_tables(self) -> bool:
        return any(child.reads_tables for child in self.children)

    @property
    def token_columns(self) -> list[int]:
        """Those that it reads, if a token must be a row of cells and not a word alone."""
        return sorted({column for child in self.children for column in child.token_columns})

    @property
    def reads_plain_words(self) -> bool:
        """Whether its features are the built-in ones of words, which are many and rare."""
        return any(child.reads_plain_words for child in self.children)

    @property
    def has_kernel(self) -> bool:
        """If so, its columns are not the user's, and depend on all the training rows."""
        return any(child.has_kernel for child in self.children)

    @property
    def has_only_texts(self) -> bool:
        """If so, each of its rows has length 1."""
        return False

    @property
    def reads_in_parts(self) -> bool:
        """Whether some examples give the same rows, and warnings, without the others."""
        return False

    @property
    def name_bits(self) -> int | None:
        """The number of bits to which it hashes the names of features, if it does."""
        return next(filter(None, (child.name_bits for child in self.children)), None)

    @property
    def token_text(self) -> Callable[[Inputs], list[str]] | None:
        """A function that gives the text of each token. Ready-made features have none."""
        return next(filter(None, (child.token_text for child in self.children)), None)

    def origin(self) -> list[Any]:
        """Equal to the `origin` of the specification that made it."""
        return [item for child in self.children for item in child.origin()]

    def attached(self) -> "Specification | None":
        """The user's code that it calls, which a model file does not hold."""
        return None

    def hashed(self, bits: int | None, inputs: Inputs) -> Self:
        """Applies the argument `hash_bits` to a new encoder of these inputs."""
        if bits is not None:
            raise InputError(
                "hash_bits applies to words, texts, templates, and lists or dicts of named "
                f"features, but {inputs.name} is "
                f"{'a table' if self.reads_tables else 'numbered columns'}"
            )
        return self

    def merge(self, other: Self) -> None:
        """Learn what a copy has learnt from other examples. Its own columns keep their numbers."""
        for child, copy in zip(self.children, other.children, strict=True):
            child.merge(copy)

    def other_halves(self) -> dict[str, list[str]]:
        """The groups in its `Rows.others`, and the halves that each has."""
        return {}

    def n_features(self, group: str, table_kind: str) -> int | None:
        """How many features such a table of weights reads in a group, or None if it reads none."""
        halves = {LABELS: list(self.widths())} | self.other_halves()
        return self.widths()[table_kind] if table_kind in halves.get(group, []) else None

    def fits(self, structure: Structure) -> bool:
        """Whether it makes as many rows as the structure's kernels will read."""
        return not isinstance(structure, Custom)

    def without_unused(self, used: NDArray[np.bool_]) -> tuple[Self, NDArray[np.bool_]]:
        """An encoder that may have forgotten the unused sparse columns, and which it has kept."""
        return self, np.ones_like(used)

    def absorb(self, weights: Any) -> bool:
        """After training: whether it takes over the dense weights, to give scores from now on."""
        return False

    def state(self) -> dict[str, Any]:
        """Arguments that make it again: arrays, JSON values but dicts, children or their list."""
        return {name: getattr(self, name) for name in self.saved}

    def replaced(self, **changes: Any) -> Self:
        return type(self)(**self.state() | changes)


class WrappingEncoder(Encoder):
    """An encoder with one child, whose columns it has unless it says otherwise."""

    inner: Encoder

    @property
    def children(self) -> list[Encoder]:
        return [self.inner]

    def widths(self) -> dict[str, int]:
        return self.inner.widths()

    def names_at(self, half: str, columns: list[int]) -> list[str]:
        return self.inner.names_at(half, columns)


class NamingEncoder(Encoder):
    """An encoder whose sparse features have names."""

    def __init__(self, names: Any = None) -> None:
        self.vocabulary = vocabulary_from(names)

    @functools.cached_property
    def _spares(self) -> Spares:
        return Spares()

    def _suits_refilling(self, inputs: Inputs) -> bool:
        is_plain = type(self.vocabulary) is Vocabulary and inputs.first_frame is None
        return is_plain and len(inputs.tokens) <= SHORT

    def widths(self) -> dict[str, int]:
        return {"sparse": self.vocabulary.size}

    def names_at(self, half: str, columns: list[int]) -> list[str]:
        return list(map(self.vocabulary.name, columns))

    @property
    def name_bits(self) -> int | None:
        return self.vocabulary.bits if isinstance(self.vocabulary, HashedVocabulary) else None

    def hashed(self, bits: int | None, inputs: Inputs) -> Self:
        if bits is not None:
            self.vocabulary = HashedVocabulary(int(bits))
        return self

    def merge(self, other: Self) -> None:
        self.vocabulary.merge(other.vocabulary)

    def without_unused(self, used: NDArray[np.bool_]) -> tuple[Self, NDArray[np.bool_]]:
        return self.replaced(names=saved_names(self.vocabulary, used)), used

    def state(self) -> dict[str, Any]:
        return {"names": saved_names(self.vocabulary)} | super().state()


Automatic = Callable[[Inputs, int | None], Encoder]
"""Makes the encoder that "auto" stands for, from the first inputs and `hash_bits`."""


@dataclasses.dataclass
class Specification:
    """A value of the argument `features`. scikit-learn can clone it and search over its fields."""

    name: ClassVar[str]
    """Its key in a model file."""
    usage: ClassVar[str]
    """How an error message offers it."""
    needs_tokens: ClassVar[bool] = False
    """Whether it reads only sequences, and neither rows nor a graph's nodes."""
    needs_all_examples: ClassVar[bool] = False
    """Whether its features depend on all the training examples, which must then be in memory."""
    joins: ClassVar[bool] = False
    """Whether it is made for lists, so that alone it stands for a list of one."""

    def new_encoder(self, inputs: Inputs, hash_bits: int | None, automatic: Automatic) -> Encoder:
        """An encoder for inputs like these, which has learnt nothing yet."""
        raise NotImplementedError

    def check(self) -> None:
        """Raises InputError if a field is wrong."""

    @property
    def parts(self) -> list["Specification"]:
        return [self]

    @property
    def has_pretrained(self) -> bool:
        return False

    @property
    def transitions(self) -> bool:
        """Whether neighbouring labels get weights."""
        return True

    @property
    def has_pair_features(self) -> bool:
        """Whether those weights depend on the input."""
        return False

    def origin(self) -> list[Any]:
        """What gives its encoder's columns their meaning: by default, all its fields."""
        return [self]

    def made(self, encoder: Encoder, hash_bits: int | None) -> bool:
        """Whether training can go on with a model's encoder, under these arguments."""
        is_same = encoder.origin() == self.origin() and encoder.name_bits == hash_bits
        return is_same and not (encoder.has_kernel or self.needs_all_examples)

    def to_saved(self) -> Any:
        return self.get_params()

    @classmethod
    def from_saved(cls, arguments: Any) -> Self:
        return cls(**arguments)

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        return {field.name: getattr(self, field.name) for field in dataclasses.fields(self)}

    def set_params(self, **params: Any) -> Self:
        self.__dict__.update(vars(dataclasses.replace(self, **params)))
        return self


class Auto(Specification):
    """The features that suit the form of the inputs."""

    name, usage = "auto", '"auto"'

    def new_encoder(self, inputs: Inputs, hash_bits: int | None, automatic: Automatic) -> Encoder:
        return automatic(inputs, hash_bits)

    def origin(self) -> list[Any]:
        return []
