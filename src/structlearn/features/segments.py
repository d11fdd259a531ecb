"""The features of candidate spans, beside those that another encoder gives their tokens."""

import dataclasses
import operator
from collections.abc import Iterator, Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from structlearn._arrays import Bytes, Ints, Longs, starts_of
from structlearn.data.inputs import Inputs, Sequences
from structlearn.errors import InputError
from structlearn.features.base import Encoder, WrappingEncoder
from structlearn.features.hashing import HashedVocabulary, saved_names, vocabulary_from
from structlearn.features.phrases import Text, fold, number_names, warn_of_idle_list
from structlearn.features.span_ends import PAIRS, SpanEnds
from structlearn.features.vocabulary import Vocabulary
from structlearn.limits import MAX_CANDIDATE_SPANS, require_memory
from structlearn.linear.rows import Rows, SparseRows
from structlearn.structures.base import Structure
from structlearn.structures.segments.parts import (
    FIRST,
    LAST,
    SPANS,
    TOO_LONG,
    SegmentParts,
    spans_ending_at,
)

_TEXT = b"span.text="
_MAX_TEXT_BYTES = 64
"""A longer text is unlikely to come again."""
_BYTES_PER_SPAN = 100


class SegmentEncoder(WrappingEncoder):
    """Tokens' and spans' sparse features share one numbering, in which either kind may grow."""

    kind = "segments"
    saved = ("inner", "max_length")

    def __init__(
        self,
        inner: Encoder,
        max_length: int,
        lexicon: Sequence[Sequence[Any]] = (),
        names: Any = None,
        of_spans: Bytes | None = None,
        joins_ends: bool = False,
    ) -> None:
        self.joins_ends = bool(joins_ends)
        self.inner, self.max_length = inner, operator.index(max_length)
        self.lexicon = {str(name): Vocabulary(texts) for name, texts in lexicon}
        self.vocabulary = vocabulary_from(names)
        self.of_spans = np.zeros(0, bool) if of_spans is None else of_spans.astype(bool).ravel()
        """For each sparse column, whether it is the next of `vocabulary`, or of the inner one's."""
        if of_spans is not None and any(self._numbers_of_new_columns()):
            raise ValueError("the features of spans and tokens do not fit their columns")
        if self.lexicon and self.token_text is None:
            raise InputError(
                "lexicon needs the text of tokens, which ready-made features do not have. Give "
                "words or Templates, or mark the listed tokens in your own features."
            )

    @classmethod
    def around(cls, inner: Encoder, hash_bits: int | None, **settings: Any) -> Self:
        """A new one."""
        names = None if hash_bits is None else saved_names(HashedVocabulary(int(hash_bits)))
        settings.setdefault("max_length", 1)
        return cls(inner, names=names, **settings)

    def state(self) -> dict[str, Any]:
        return (
            super().state()
            | {
                "lexicon": [(name, texts.packed()) for name, texts in self.lexicon.items()],
                "names": saved_names(self.vocabulary),
                "of_spans": self.of_spans.astype(np.uint8),
            }
            | ({"joins_ends": True} if self.joins_ends else {})
        )

    def merge(self, other: Self) -> None:
        super().merge(other)
        self.vocabulary.merge(other.vocabulary)
        self.max_length = max(self.max_length, other.max_length)
        self._place_new_columns()

    def fits(self, structure: Structure) -> bool:
        return isinstance(structure, SegmentParts) and structure.max_length == self.max_length

    def other_halves(self) -> dict[str, list[str]]:
        return {SPANS: ["sparse"], LAST: list(self.widths()), FIRST: list(self.widths())}

    def widths(self) -> dict[str, int]:
        return self.inner.widths() | {"sparse": len(self.of_spans)}

    def names_at(self, half: str, columns: list[int]) -> list[str]:
        if half != "sparse":
            return self.inner.names_at(half, columns)
        names, of_spans = np.empty(len(columns), object), self.of_spans[columns]
        n_spans = np.flatnonzero(self.of_spans).searchsorted(columns)
        names[of_spans] = list(map(self.vocabulary.name, n_spans[of_spans]))
        if half in self.inner.widths():
            names[~of_spans] = self.inner.names_at(half, (columns - n_spans)[~of_spans].tolist())
        return names.tolist()

    def without_unused(self, used: NDArray[np.bool_]) -> tuple[Self, NDArray[np.bool_]]:
        kept = used.copy()
        inner, kept[~self.of_spans] = self.inner.without_unused(used[~self.of_spans])
        names = saved_names(self.vocabulary, used[self.of_spans])
        return self.replaced(inner=inner, names=names, of_spans=self.of_spans[kept]), kept

    def absorb(self, weights: Any) -> bool:
        """Three tables read a kernel's features, so it keeps giving those, and not scores."""
        if self.has_kernel:
            self.inner.absorb(np.eye(len(weights)))
        return False

    def encode(self, inputs: Inputs, *, learn: bool = False) -> Rows:
        if learn and isinstance(inputs, Sequences) and inputs.spans is not None:
            self.max_length = max(self.max_length, inputs.spans.longest)
        counts = spans_ending_at(inputs.starts, self.max_length)
        span_starts = starts_of(counts)
        self._check_size(inputs, np.diff(span_starts[inputs.starts]))
        tokens = self.inner.encode(inputs, learn=learn)
        stops = np.repeat(np.arange(1, len(counts) + 1), counts)
        lengths = np.arange(1, len(stops) + 1) - np.repeat(span_starts[:-1], counts)
        table = np.column_stack(list(self._span_features(inputs, stops, lengths, learn)))
        if learn:
            self._place_new_columns()

        width, present = len(self.of_spans), table >= 0
        columns = _renumbered(table[present], self.of_spans)
        spans = SparseRows(starts_of(present.sum(axis=1)), columns, np.zeros(0), width, True)
        if tokens.sparse is not None:
            columns = _renumbered(tokens.sparse.columns, ~self.of_spans)
            shared = dataclasses.replace(tokens.sparse, columns=columns, n_columns=width)
            tokens = dataclasses.replace(tokens, sparse=shared)
        others = {SPANS: Rows(span_starts[inputs.starts], spans), LAST: tokens, FIRST: tokens}
        return dataclasses.replace(tokens, others=others)

    def _place_new_columns(self) -> None:
        added = np.repeat([False, True], self._numbers_of_new_columns())
        self.of_spans = np.append(self.of_spans, added)

    def _numbers_of_new_columns(self) -> tuple[int, int]:
        """Of tokens' and of spans' features that have no place in `of_spans` yet."""
        n_spans = int(self.of_spans.sum())
        n_tokens = len(self.of_spans) - n_spans
        return self.inner.widths().get("sparse", 0) - n_tokens, self.vocabulary.size - n_spans

    def _check_size(self, inputs: Inputs, n_spans: Longs) -> None:
        if (is_too_long := n_spans > MAX_CANDIDATE_SPANS).any():
            example = is_too_long.argmax()
            raise InputError(
                f"example {example} of {inputs.name} has {np.diff(inputs.starts)[example]:,} "
                f"tokens, so {n_spans[example]:,} possible spans of up to {self.max_length:,}, "
                f"and the limit is {MAX_CANDIDATE_SPANS:,}. {TOO_LONG}"
            )
        total = int(n_spans.sum())
        require_memory(
            total * (_BYTES_PER_SPAN + 10 * len(self.lexicon) + 30 * len(PAIRS) * self.joins_ends),
            f"The features of {total:,} possible spans of up to {self.max_length:,} tokens",
            TOO_LONG,
        )

    def _span_features(
        self, inputs: Inputs, stops: Longs, lengths: Longs, learn: bool
    ) -> Iterator[Ints]:
        """For each kind of feature, every span's number in the vocabulary, or -1."""
        vocabulary, sizes = self.vocabulary, range(lengths.max(initial=0))
        # Ranges that double share what is learnt among long spans, whose lengths seldom repeat.
        for names in (
            [f"span.length={size + 1}" for size in sizes],
            [f"span.length~{1 << size.bit_length()}" for size in sizes],
        ):
            yield number_names(vocabulary, names, grow=learn)[lengths - 1]
        if (token_text := self.token_text) is None:
            return
        words = token_text(inputs)
        text, ends = Text(words, fold), SpanEnds(words, inputs.starts) if self.joins_ends else None
        if learn and isinstance(inputs, Sequences) and inputs.spans is not None:
            gold = (inputs.spans.firsts, inputs.spans.stops)
            text.look_up(vocabulary, gold, _MAX_TEXT_BYTES, _TEXT, grow=True)
            if ends:
                list(ends.features(vocabulary, *gold, grow=True))
        spans = (stops - lengths, stops)
        yield text.look_up(vocabulary, spans, _MAX_TEXT_BYTES, _TEXT)
        if ends:
            yield from ends.features(vocabulary, *spans)
        for name, texts in self.lexicon.items():
            n_known = vocabulary.size
            number = number_names(vocabulary, [f"span.list={name}"], grow=learn)
            longest = int(np.diff(texts.starts[: texts.size + 1]).max(initial=0))
            listed = text.look_up(texts, spans, longest) >= 0
            is_new = vocabulary.size > n_known
            if is_new and texts.size and not listed.any():
                warn_of_idle_list(name)
            yield np.where(listed, number, np.int32(-1))


def _renumbered(columns: Ints, is_of_kind: NDArray[np.bool_]) -> Ints:
    """From one kind's numbers to the shared ones. -1 stays."""
    return np.append(np.flatnonzero(is_of_kind), -1).astype(np.int32)[columns]
