"""Several sources of features, side by side."""

import dataclasses
import hashlib
from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from structlearn._arrays import Bytes, Ints
from structlearn.data.inputs import Inputs
from structlearn.errors import InputError
from structlearn.features.base import Automatic, Encoder, Specification
from structlearn.linear.rows import Rows, new_matrix, side_by_side

_MOST_PARTS = 255
_HALVES = ("sparse", "dense")


@dataclasses.dataclass
class Joined(Specification):
    """What a list stands for, in the argument `features`."""

    sources: list[Specification]

    @property
    def parts(self) -> list[Specification]:
        return self.sources

    def check(self) -> None:
        if not 0 < len(self.parts) <= _MOST_PARTS:
            raise InputError(f"a list of features must have from 1 to {_MOST_PARTS} items")
        if any(part.needs_all_examples for part in self.parts):
            raise InputError("a Kernel cannot be in a list of features: give it alone")
        if sum(part.has_pair_features for part in self.parts) > 1:
            raise InputError("only one of the Templates in a list may have B lines with macros")

    @property
    def has_pretrained(self) -> bool:
        return any(part.has_pretrained for part in self.parts)

    @property
    def transitions(self) -> bool:
        return any(part.transitions for part in self.parts)

    @property
    def has_pair_features(self) -> bool:
        return any(part.has_pair_features for part in self.parts)

    def origin(self) -> list[Any]:
        return list(map(fingerprint, self.parts))

    def made(self, encoder: Encoder, hash_bits: int | None) -> bool:
        joined = joined_in(encoder)
        children = [] if joined is None else joined.children
        return super().made(encoder, hash_bits) and all(map(_serves, self.parts, children))

    def new_encoder(self, inputs: Inputs, hash_bits: int | None, automatic: Automatic) -> Encoder:
        parts = [part.new_encoder(inputs, hash_bits, automatic) for part in self.parts]
        encoder = JoinedEncoder(parts, self.origin())
        return encoder if encoder.name_bits else encoder.hashed(hash_bits, inputs)


def _serves(part: Specification, child: Encoder) -> bool:
    return child.attached() in (None, part)


def fingerprint(part: Specification) -> str:
    return f"{part.name}:{hashlib.sha256(ascii(part.origin()).encode()).hexdigest()[:16]}"


def joined_in(encoder: Encoder) -> "JoinedEncoder | None":
    """It may lie below an encoder of spans, graphs or arcs."""
    if isinstance(encoder, JoinedEncoder):
        return encoder
    return next(filter(None, map(joined_in, encoder.children)), None)


class JoinedEncoder(Encoder):
    """The parts' features share one numbering for each half, in which any part may grow."""

    kind = "joined"
    saved = ("parts", "origins")

    def __init__(
        self, parts: Sequence[Encoder], origins: Sequence[str], owners: Sequence[Bytes] = ()
    ) -> None:
        self.parts, self.origins = list(parts), list(map(str, origins))
        given = [each.astype(np.uint8).ravel() for each in owners] or [np.zeros(0, np.uint8)] * 2
        self._owners = dict(zip(_HALVES, given, strict=True))
        """For each column, the part whose next column it is."""
        if len(parts) != len(origins) or (owners and any(self._n_new(x).any() for x in _HALVES)):
            raise ValueError("the joined features do not fit their columns")
        self._place_new_columns()

    def state(self) -> dict[str, Any]:
        return super().state() | {"owners": list(self._owners.values())}

    @property
    def children(self) -> list[Encoder]:
        return self.parts

    @property
    def has_only_texts(self) -> bool:
        return any(part.has_only_texts for part in self.parts)

    @property
    def reads_in_parts(self) -> bool:
        return all(part.reads_in_parts for part in self.parts)

    def origin(self) -> list[Any]:
        return self.origins

    def other_halves(self) -> dict[str, list[str]]:
        return {name: halves for part in self.parts for name, halves in part.other_halves().items()}

    def widths(self) -> dict[str, int]:
        return {
            half: len(owners)
            for half, owners in self._owners.items()
            if any(half in part.widths() for part in self.parts)
        }

    def names_at(self, half: str, columns: list[int]) -> list[str]:
        names, wanted = np.empty(len(columns), object), np.array(columns, int)
        for number, (part, places) in enumerate(zip(self.parts, self._places[half], strict=True)):
            if (own := self._owners[half][wanted] == number).any():
                names[own] = part.names_at(half, places[:-1].searchsorted(wanted[own]).tolist())
        return names.tolist()

    def dense_vectors(self) -> list[tuple[str, Any]]:
        return [
            (name, places[columns])
            for part, places in zip(self.parts, self._places["dense"], strict=True)
            for name, columns in part.dense_vectors()
        ]

    def merge(self, other: Self) -> None:
        super().merge(other)
        self._place_new_columns()

    def without_unused(self, used: NDArray[np.bool_]) -> tuple[Self, NDArray[np.bool_]]:
        kept, parts, (owners, of_dense) = used.copy(), [], self._owners.values()
        for number, part in enumerate(self.parts):
            smaller, kept[owners == number] = part.without_unused(used[owners == number])
            parts.append(smaller)
        return self.replaced(parts=parts, owners=[owners[kept], of_dense]), kept

    def encode(self, inputs: Inputs, *, learn: bool = False) -> Rows:
        found = [part.encode(inputs, learn=learn) for part in self.parts]
        if learn:
            self._place_new_columns()
        found = list(map(self._renumbered, found, self._places["sparse"]))
        entries = [rows.sparse for rows in found if rows.sparse is not None]
        return Rows(
            inputs.starts,
            side_by_side(entries) if entries else None,
            self._dense(found),
            others={name: other for rows in found for name, other in rows.others.items()},
            is_standard={rows.is_standard for rows in found if rows.dense is not None} == {True},
            standard_columns=[
                column
                for rows, places in zip(found, self._places["dense"], strict=True)
                for column in (places[:-1].tolist() if rows.is_standard else ())
            ],
        )

    def _renumbered(self, rows: Rows, places: Ints) -> Rows:
        width = len(self._owners["sparse"])
        if rows.sparse is None or len(places) - 1 == width:
            return rows
        columns = places[rows.sparse.columns]
        return dataclasses.replace(
            rows,
            sparse=dataclasses.replace(rows.sparse, columns=columns, n_columns=width),
            others={name: self._renumbered(other, places) for name, other in rows.others.items()},
        )

    def _dense(self, found: list[Rows]) -> Any:
        blocks = [rows.dense for rows in found if rows.dense is not None]
        if len(blocks) < 2:
            return next(iter(blocks), None)
        dense = new_matrix(len(blocks[0]), len(self._owners["dense"]))
        for rows, places in zip(found, self._places["dense"], strict=True):
            if rows.dense is not None:
                dense[:, places[:-1]] = rows.dense
        return dense

    def _place_new_columns(self) -> None:
        numbers = np.arange(len(self.parts), dtype=np.uint8)
        for half, owners in self._owners.items():
            self._owners[half] = np.append(owners, np.repeat(numbers, self._n_new(half)))
        self._places: dict[str, list[Ints]] = {
            half: [np.append(np.flatnonzero(owners == n), -1).astype(np.int32) for n in numbers]
            for half, owners in self._owners.items()
        }
        """From each part's numbers to the shared ones. -1 stays."""

    def _n_new(self, half: str) -> NDArray[np.int64]:
        """For each part, the features that have no place yet."""
        widths = [part.widths().get(half, 0) for part in self.parts]
        return widths - np.bincount(self._owners[half], minlength=len(widths))
