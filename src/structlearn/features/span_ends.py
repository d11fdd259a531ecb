"""Features that join the two ends of a span, which no feature of one token can.

A saved model holds their names, so what a name stands for must never change.
"""

from collections.abc import Iterator

import numpy as np

from structlearn._arrays import Bytes, Ints, Longs, starts_of
from structlearn._kernels.compiling import kernel
from structlearn._kernels.memory import load_word, store_word
from structlearn._kernels.records import Record
from structlearn.features.names import WORD, Names, finish_name, has_room
from structlearn.features.views import seen
from structlearn.features.vocabulary import Vocabulary

PAIRS = [
    ("lower[first]", "lower[last]"),
    ("lower[before]", "lower[after]"),
    ("lower[first]", "lower[after]"),
    ("shape[first]", "shape[last]"),
    ("lower[first]", "length"),
    ("lower[last]", "length"),
    ("lower[after]", "length"),
    ("lower[first]", "ending2[last]"),
]
_MAX_CHARACTERS = 32
_LENGTHS = np.array([1, 2, 3, 4, 6, 8, 12, 16, 32])
"""A length counts as the greatest of these that it reaches."""


class SpanEnds:
    def __init__(self, tokens: list[str], example_starts: Longs) -> None:
        numbers = {token: number for number, token in enumerate(dict.fromkeys(tokens), 1)}
        self._words = words = np.fromiter(map(numbers.__getitem__, tokens), np.int32, len(tokens))
        # Word 0 is the edge of a sequence.
        self._before, self._after = np.roll(words, 1), np.roll(words, -1)
        is_filled = np.diff(example_starts) > 0
        self._before[example_starts[:-1][is_filled]] = 0
        self._after[example_starts[1:][is_filled] - 1] = 0
        cells, self._offsets = list(map(str, _LENGTHS)), {}
        for view in ("lower", "shape", "ending2"):
            self._offsets[view] = len(cells)
            cells += ["", *(str(cell)[:_MAX_CHARACTERS] for cell in seen(view, list(numbers)))]
        pieces = [cell.encode(errors="surrogatepass") for cell in cells]
        self._starts = starts_of(np.fromiter(map(len, pieces), np.int64, len(pieces)))
        self._text = np.frombuffer(b"".join(pieces) + bytes(WORD), np.uint8)

    def features(
        self, vocabulary: Vocabulary, starts: Longs, stops: Longs, *, grow: bool = False
    ) -> Iterator[Ints]:
        """For each pair, every span's number in the vocabulary, or -1."""
        words = {
            "before": self._before[starts],
            "first": self._words[starts],
            "last": self._words[stops - 1],
            "after": self._after[stops - 1],
        }
        lengths = (_LENGTHS.searchsorted(stops - starts, "right") - 1).astype(np.int32)

        def cells(name: str) -> Ints:
            view, _, place = name.rstrip("]").partition("[")
            return words[place] + np.int32(self._offsets[view]) if place else lengths

        for left, right in PAIRS:
            writer = _PairWriter(
                prefix=np.frombuffer(f"span.{left}|{right}=".encode() + bytes(WORD), np.uint8),
                text=self._text,
                starts=self._starts,
                lefts=cells(left),
                rights=cells(right),
            )
            yield vocabulary.encode(writer.write, len(starts), grow=grow).columns


_BAR = ord("|")


class _PairWriter(Record):
    prefix: Bytes
    text: Bytes
    """Both end with a spare word."""
    starts: Longs
    """Of each cell in the text."""
    lefts: Ints
    rights: Ints

    @kernel
    def write(self, first: int, names: Names, lengths: Longs) -> int:
        prefix_length, starts = len(self.prefix) - WORD, self.starts
        for span in range(first, len(lengths)):
            left, right, end = self.lefts[span], self.rights[span], names.starts[names.count]
            size = starts[left + 1] - starts[left] + 1 + starts[right + 1] - starts[right]
            if not has_room(names, end + prefix_length + size):
                return span
            for at in range(0, prefix_length, WORD):
                store_word(names.text, end + at, load_word(self.prefix, at))
            end += prefix_length
            for side in range(2):
                cell = right if side else left
                for at in range(0, starts[cell + 1] - starts[cell], WORD):
                    store_word(names.text, end + at, load_word(self.text, starts[cell] + at))
                end += starts[cell + 1] - starts[cell]
                if not side:
                    names.text[end] = _BAR
                    end += 1
            finish_name(names, end, 1.0)
            lengths[span] = 1
        return len(lengths)
