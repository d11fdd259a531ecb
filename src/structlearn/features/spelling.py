"""Hashed features of any stretches of a text, made without a loop over them.

Saved models rely on these hashes, so they must never change.
"""

import unicodedata
import zlib
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from structlearn._importing import sparse
from structlearn.data.tokenising import code_points

Hashes = NDArray[np.uint64]

MARGIN = 64
"""A stretch may reach so far past either end of the text, where it finds spaces."""
_BASE = 0x9E37_79B9_7F4A_7C15
_MIXER = np.uint64(0xD6E8_FEB8_6659_FD93)


class Spelling:
    """Each method takes where some stretches start and stop, and gives a hash for each."""

    def __init__(self, text: str) -> None:
        codes = code_points(" " * MARGIN + text + " " * MARGIN)
        distinct = np.flatnonzero(np.bincount(codes))
        table = np.zeros((3, distinct[-1] + 1), np.uint64)
        table[:, distinct] = np.array([_views(chr(code)) for code in distinct.tolist()]).T
        powers, self._inverses = (
            np.full(len(codes), base, np.uint64).cumprod()
            for base in (_BASE, pow(_BASE, -1, 2**64))
        )
        self._sums = np.pad((table[:, codes] * powers).cumsum(axis=1), ((0, 0), (1, 0)))

    def text(self, firsts: Any, stops: Any) -> Hashes:
        return self._hashes(0, firsts, stops)

    def lower(self, firsts: Any, stops: Any) -> Hashes:
        """In lower case, with all digits alike."""
        return self._hashes(1, firsts, stops)

    def shape(self, firsts: Any, stops: Any) -> Hashes:
        """Letters count only by their case and script, and digits as digits."""
        return self._hashes(2, firsts, stops)

    def _hashes(self, view: int, firsts: Any, stops: Any) -> Hashes:
        sums, firsts = self._sums[view], firsts + MARGIN
        return (sums[stops + MARGIN] - sums[firsts]) * self._inverses[firsts]


def _views(character: str) -> tuple[int, int, int]:
    character = " " if character.isspace() else character
    category = unicodedata.category(character)
    shape = category if category[0] in "LNM" or category == "So" else character
    if category == "Lo":
        shape = unicodedata.name(character, "").partition(" ")[0]
    lower = "0" if category == "Nd" else character.lower()[0]
    return ord(character) + 1, ord(lower) + 1, zlib.crc32(shape.encode(errors="surrogatepass"))


def hashed_matrix(features: Sequence[Any], width: int) -> Any:
    """A row for each item. A feature is a number for each, or a tuple of such, which it joins."""
    columns = []
    for number, feature in enumerate(features):
        mixed: Any = np.uint64(number + 1)
        for part in feature if isinstance(feature, tuple) else (feature,):
            mixed = (mixed + part.astype(np.uint64)) * _MIXER
            mixed ^= mixed >> np.uint64(29)
        columns.append((mixed * _MIXER >> np.uint64(32)).astype(np.uint32) % np.uint32(width))
    indices = np.sort(np.column_stack(columns).view(np.int32), axis=1)
    starts = np.arange(0, indices.size + 1, len(features))
    return sparse.csr_array((np.ones(indices.size), indices.ravel(), starts), (len(indices), width))
