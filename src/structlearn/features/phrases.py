"""The texts of spans, and users' lists of them.

A text is compared without case or spaces, so that a list need not be split into tokens as the
sequences are: "St. Louis" matches the tokens St . Louis, and a word matches its characters.
Saved models hold texts in that form, so it must never change.
"""

import unicodedata
import warnings
from collections.abc import Callable, Collection, Iterable, Mapping
from typing import Any

import numpy as np

from structlearn._arrays import Bytes, Ints, Longs, starts_of
from structlearn._kernels.compiling import kernel
from structlearn._kernels.memory import load_word, store_word
from structlearn._kernels.records import Record
from structlearn.data.frames import is_frame, unwrapped
from structlearn.data.inputs import describe
from structlearn.errors import InputError
from structlearn.features.names import WORD, Names, finish_name, has_room
from structlearn.features.vocabulary import Vocabulary

_EXPECTED = 'a list of words or phrases, such as ["Paris", "New York"]'


class Text:
    """Tokens end to end, so that any span's text is one stretch of bytes."""

    def __init__(self, tokens: list[str], view: Callable[[str], str] = str) -> None:
        encoded = {
            token: view(token).encode(errors="surrogatepass") for token in dict.fromkeys(tokens)
        }
        pieces = list(map(encoded.__getitem__, tokens))
        self._starts = starts_of(np.fromiter(map(len, pieces), np.int64, len(pieces)))
        self._bytes = np.frombuffer(b"".join(pieces) + bytes(WORD), np.uint8)

    def look_up(
        self,
        vocabulary: Vocabulary,
        spans: tuple[Longs, Longs],
        max_bytes: int,
        prefix: bytes = b"",
        *,
        grow: bool = False,
    ) -> Ints:
        """The number of `prefix` plus each span's text; -1 if that is unknown or too long."""
        starts, ends = (self._starts[positions] for positions in spans)
        chosen = np.flatnonzero(ends - starts <= max_bytes)
        writer = _Writer(
            prefix=np.frombuffer(prefix + bytes(WORD), np.uint8),
            text=self._bytes,
            starts=starts[chosen],
            ends=ends[chosen],
        )
        numbers = np.full(len(starts), -1, np.int32)
        numbers[chosen] = vocabulary.encode(writer.write, len(chosen), grow=grow).columns
        return numbers

    def matches(self, vocabulary: Vocabulary, max_bytes: int, ends: Longs) -> tuple[Longs, Longs]:
        """The spans whose text is listed. `ends` has the end of each token's sequence."""
        has_text = np.diff(self._starts) > 0
        firsts, found = np.flatnonzero(has_text), [np.zeros((2, 0), np.int64)]
        for length in range(1, max_bytes + 1):
            firsts = firsts[firsts + length <= ends[firsts]]
            firsts = firsts[self._starts[firsts + length] - self._starts[firsts] <= max_bytes]
            if not len(firsts):
                break
            spans = firsts, firsts + length
            listed = (self.look_up(vocabulary, spans, max_bytes) >= 0) & has_text[spans[1] - 1]
            found.append(np.array(spans)[:, listed])
        return tuple(np.hstack(found))


def fold(token: str) -> str:
    return "".join(unicodedata.normalize("NFC", token.casefold()).split())


def number_names(vocabulary: Vocabulary, names: list[str], *, grow: bool) -> Ints:
    starts = np.arange(len(names))
    return Text(names).look_up(vocabulary, (starts, starts + 1), 2**62, grow=grow)


class _Writer(Record):
    prefix: Bytes
    text: Bytes
    """Both end with a spare word."""
    starts: Longs
    ends: Longs

    @kernel
    def write(self, first: int, names: Names, lengths: Longs) -> int:
        prefix_length = len(self.prefix) - WORD
        for span in range(first, len(lengths)):
            begin, length = names.starts[names.count], self.ends[span] - self.starts[span]
            if not has_room(names, begin + prefix_length + length):
                return span
            for at in range(0, prefix_length, WORD):
                store_word(names.text, begin + at, load_word(self.prefix, at))
            for at in range(0, length, WORD):
                word = load_word(self.text, self.starts[span] + at)
                store_word(names.text, begin + prefix_length + at, word)
            finish_name(names, begin + prefix_length + length, 1.0)
            lengths[span] = 1
        return len(lengths)


def named_lists(lexicon: Any) -> dict[str, Collection[Any]]:
    """The argument `lexicon` as lists with names. Their entries are not yet checked."""
    if lexicon is None:
        return {}
    given = lexicon if isinstance(lexicon, Mapping) else {"": lexicon}
    lists = {name: unwrapped(entries) for name, entries in given.items()}
    for name, entries in lists.items():
        if not isinstance(name, str):
            raise InputError(f"the names in lexicon must be strings, not {describe(name)}")
        # A generator or an open file would be empty the second time, as in a grid search.
        # A data frame would give its headings.
        misread = isinstance(entries, str | bytes | Mapping) or is_frame(entries)
        if misread or not isinstance(entries, Collection):
            subject = f"lexicon[{name!r}]" if name else "lexicon"
            others = "" if name else ", a dict of such lists, or None"
            raise InputError(f"{subject} must be {_EXPECTED}{others}, not {describe(entries)}")
    return lists


def read_lexicon(lexicon: Any) -> list[tuple[str, Bytes]]:
    """Each list's name, and its texts as a packed vocabulary."""
    packed = []
    for name, entries in named_lists(lexicon).items():
        vocabulary = Vocabulary()
        number_names(vocabulary, sorted(filter(None, map(fold, _texts(entries)))), grow=True)
        packed.append((name, vocabulary.packed()))
    return packed


def warn_of_idle_list(name: str) -> None:
    warnings.warn(
        f"No phrase of the lexicon{f' {name!r}' if name else ''} is in the training "
        "text, so it has no effect. Each entry must be one phrase and nothing else.",
        stacklevel=3,
    )


def _texts(entries: Iterable[Any]) -> Iterable[str]:
    for entry in entries:
        tokens = entry if isinstance(entry, list | tuple) else [entry]
        if not all(isinstance(token, str) for token in tokens):
            raise InputError(
                f"an entry of lexicon must be a string or a list of them, not {describe(entry)}"
            )
        yield "".join(tokens)
