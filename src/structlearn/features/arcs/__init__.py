"""Sentences of annotated words to the keys from which kernels make the features of arcs."""

import functools
import re
from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from structlearn._arrays import LANES, Ints, Longs, padded, starts_of
from structlearn.data.inputs import Inputs
from structlearn.data.trees import TrainingSentences, too_long
from structlearn.errors import InputError
from structlearn.features.arcs.additions import ReadSentences, paired_vectors
from structlearn.features.arcs.attributes import ATTRIBUTES, Words
from structlearn.features.arcs.contexts import MASKS, arc_contexts
from structlearn.features.arcs.coverage import (
    count_values,
    refuse_lacking_fields,
    saved_counts,
    unseen_fields,
)
from structlearn.features.base import Encoder
from structlearn.features.joined import JoinedEncoder
from structlearn.limits import MAX_SENTENCE_WORDS, require_memory
from structlearn.linear import hashed
from structlearn.linear.bilinear import BilinearTable, n_bilinear_rows
from structlearn.linear.rows import Rows
from structlearn.structures.tree.parts import ARCS, N_ROLES, RELATIONS, ROLES, WORD_PAIRS, WORDS

HASH_BITS = range(8, 27)
_ATTRIBUTE = re.compile(rf"({'|'.join(ATTRIBUTES)})([-+][1-9])?")
_KINDS = {"graded": hashed.GRADED, "each_between": hashed.EACH_BETWEEN}
_ROOT_KEY = 2

Key = tuple[tuple[str, int], ...]
"""Attributes, each with the offset of the word that it is read from."""


class ArcEncoder(Encoder):
    kind = "arcs"
    inner: JoinedEncoder | None = None
    """It gives each word further features, of which the dense columns in `paired` score arcs."""
    paired: Sequence[list[int]] = ()
    latest: Longs
    """What the last words that it learnt from added to `coverage`."""

    def __init__(
        self,
        hash_bits: int,
        arcs: list[str],
        roles: list[str],
        relations: list[str],
        coverage: Any = None,
        tags: list[str] | None = None,
        inner: JoinedEncoder | None = None,
        paired: Sequence[Sequence[int]] = (),
    ) -> None:
        """Each group of parts has templates. `coverage` counts training's values of each field."""
        if type(hash_bits) is not int or hash_bits not in HASH_BITS:
            raise ValueError("the number of hashed weights is out of range")
        self.hash_bits, self.coverage = hash_bits, saved_counts(coverage, tags)
        if not isinstance(inner, JoinedEncoder | None):
            raise TypeError("the further features of words are no list")
        self.inner, columns = inner, range(inner.widths().get("dense", 0) if inner else 0)
        self.paired = [list(map(columns.index, vector)) for vector in paired]
        self.templates = {ARCS: arcs, ROLES: roles, RELATIONS: relations}
        self._columns: dict[Key, int] = {(): 0}
        self._compiled = {
            group: np.array([self._compile(text) for text in texts], np.int64).ravel()
            for group, texts in self.templates.items()
        }

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, coverage=saved_counts(state.get("coverage"), state.get("tags")))

    def state(self) -> dict[str, Any]:
        own = {"hash_bits": self.hash_bits, **self.templates, "coverage": self.coverage.tolist()}
        return own | ({"inner": self.inner, "paired": self.paired} if self.inner else {})

    @property
    def children(self) -> list[Encoder]:
        return [self.inner] if self.inner else []

    def widths(self) -> dict[str, int]:
        return self.inner.widths() if self.inner else {}

    def names_at(self, half: str, columns: list[int]) -> list[str]:
        return self.inner.names_at(half, columns) if self.inner else []

    def without_unused(self, used: NDArray[np.bool_]) -> tuple[Self, NDArray[np.bool_]]:
        assert self.inner is not None
        inner, kept = self.inner.without_unused(used)
        return self.replaced(inner=inner), kept

    def other_halves(self) -> dict[str, list[str]]:
        halves = {group: [hashed.HashedTable.kind] for group in self.templates}
        further = {WORDS: list(self.widths()), WORD_PAIRS: [BilinearTable.kind] * bool(self.paired)}
        return halves | {view: kinds for view, kinds in further.items() if kinds}

    def n_features(self, group: str, table_kind: str) -> int | None:
        if table_kind not in self.other_halves().get(group, []):
            return None
        if group == WORD_PAIRS:
            return n_bilinear_rows(padded(sum(map(len, self.paired))))
        return self.widths()[table_kind] if group == WORDS else self.n_hashed_rows(group)

    def n_hashed_rows(self, group: str) -> int:
        """With 64 relations, the arcs' table would be as large as the other two together."""
        return 2**self.hash_bits // (LANES if group == ARCS else 128)

    def encode(self, inputs: Inputs, *, learn: bool = False) -> Rows:
        lengths = np.diff(inputs.starts)
        if (is_too_long := lengths > MAX_SENTENCE_WORDS).any():
            example = is_too_long.argmax()
            raise InputError(f"example {example}: {too_long(lengths[example])}")
        arc_starts = starts_of(lengths**2)
        require_memory(8 * arc_starts[-1], "These sentences' arcs", "Give fewer at once.")
        words = self._words(inputs, learn)
        shared: dict[str, Any] = {
            "keys": self._keys(words, int(inputs.starts[-1])),
            "word_starts": inputs.starts,
            "contexts": arc_contexts(words, inputs.starts, arc_starts),
            "context_starts": arc_starts,
        }
        groups: dict[str, tuple[Longs, Any]] = {
            ARCS: (starts_of(-(-(lengths**2) // LANES)), hashed.ArcTerm),
            ROLES: (
                N_ROLES * inputs.starts,
                functools.partial(hashed.RelationTerm, n_roles=N_ROLES),
            ),
            RELATIONS: (arc_starts, hashed.RelationTerm),
        }
        others: dict[str, Rows] = {
            group: hashed.HashedRows(
                starts,
                term=term,
                templates=self._compiled[group],
                n_rows=self.n_hashed_rows(group),
                norm=_NORMS[group] * len(self.templates[group]),
                **shared,
            )
            for group, (starts, term) in groups.items()
        }
        if self.inner:
            others[WORDS] = self.inner.encode(ReadSentences(inputs, words), learn=learn)
        if self.paired:
            others[WORD_PAIRS] = paired_vectors(others[WORDS], self.paired)
        return Rows(inputs.starts, others=others)

    def merge(self, other: Self) -> None:
        """Both began alike, so only what the other has just counted is new."""
        super().merge(other)
        self.coverage, self.latest = self.coverage + other.latest, self.latest + other.latest

    def _compile(self, template: str) -> list[int]:
        head, dependent, context = (part.split() for part in template.split("/"))
        columns = [
            self._columns.setdefault(tuple(map(_attribute, names)), len(self._columns))
            for names in (head, dependent)
        ]
        mask = sum(MASKS[name] for name in set(context) - _KINDS.keys())
        return [
            *columns,
            mask,
            max((_KINDS.get(name, 0) for name in context), default=hashed.SIDED),
        ]

    def _keys(self, words: Words, n_words: int) -> Ints:
        keys = np.full((len(self._columns), n_words + 1), _ROOT_KEY, np.uint32)
        for key, column in self._columns.items():
            hashes = keys[column, :-1]
            for name, offset in key:
                hashes += words.attribute(name, offset)
                hashes *= np.uint32(0x9E37_79B1)
                hashes ^= hashes >> np.uint32(15)
        # A template with no head says something of its own about the root.
        keys[0, -1] += 1
        return keys.T.ravel().view(np.int32)

    def _words(self, inputs: Inputs, learn: bool) -> Words:
        words = Words(inputs, () if learn else unseen_fields(self.coverage))
        if learn:
            self.latest = count_values(words, inputs.starts)
            self.coverage = self.coverage + self.latest
        elif not isinstance(inputs, TrainingSentences):
            refuse_lacking_fields(self.coverage, words, inputs)
        return words


_NORMS = {ARCS: 2.5, ROLES: 0.5, RELATIONS: 1.0}
"""About how many weights a template gives each part."""


def _attribute(text: str) -> tuple[str, int]:
    if not (match := _ATTRIBUTE.fullmatch(text)):
        raise ValueError(f"a template has the unknown attribute {text!r}")
    return match[1], int(match[2] or 0)
