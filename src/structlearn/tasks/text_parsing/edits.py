"""Rules that rewrite the two ends of a word, and the choice of one for each word."""

import difflib
import functools
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from structlearn._arrays import starts_of
from structlearn.features.spelling import Spelling
from structlearn.model import Model
from structlearn.tasks.text_parsing.choices import Classify, scores_of

CASES: dict[str, Callable[[str], str]] = {
    "lower": str.lower,
    "kept": str,
    "capital": str.capitalize,
    "upper": str.upper,
}
_MOST_RULES, _AT_ONCE = 1500, 4000


class Edit(NamedTuple):
    """As a label, its fields are joined by line ends."""

    case: str
    head: str
    new_head: str
    tail: str
    new_tail: str

    def applied(self, word: str) -> str:
        stem = word[len(self.head) : len(word) - len(self.tail)]
        return CASES[self.case](self.new_head + stem + self.new_tail)


SAME = "\n".join(Edit("kept", "", "", "", ""))


@functools.lru_cache(1 << 17)
def edit_between(word: str, result: str) -> str:
    """The one that keeps the longest stretch that they share. Empty if no case gives the result."""
    old, new = _folded(word), _folded(result)
    first, new_first, size = difflib.SequenceMatcher(None, old, new, False).find_longest_match()
    ends = old[:first], new[:new_first], old[first + size :], new[new_first + size :]
    edits = (Edit(case, *ends) for case in CASES)
    return next(("\n".join(edit) for edit in edits if edit.applied(word) == result), "")


def _folded(word: str) -> str:
    """In lower case, at the same length."""
    return lower if len(lower := word.lower()) == len(word) else "".join(x.lower()[0] for x in word)


class Edits:
    def __init__(self, labels: Sequence[Any]) -> None:
        self._by_tail: dict[str, dict[str, list[tuple[int, Edit]]]] = defaultdict(dict)
        for number, label in enumerate(labels):
            edit = Edit(*label.split("\n"))
            self._by_tail[edit.tail].setdefault(edit.head, []).append((number, edit))
        self._longest_tail = max(map(len, self._by_tail), default=0)
        self._longest_head = max((len(x) for own in self._by_tail.values() for x in own), default=0)

    def fitting(self, word: str) -> list[tuple[int, Edit]]:
        """With their numbers. Something must be left of the word."""
        word, found = _folded(word), []
        for stop in range(max(len(word) - self._longest_tail, 0), len(word) + 1):
            by_head = self._by_tail.get(word[stop:], {})
            for first in range(min(stop, self._longest_head) + 1 if by_head else 0):
                for number, edit in by_head.get(word[:first], ()):
                    if first < stop or edit.new_head or edit.new_tail:
                        found.append((number, edit))
        return found


def train_edits(features: list[Any], labels: list[str], classify: Classify) -> Model:
    common = {label for label, _ in Counter(filter(None, labels)).most_common(_MOST_RULES)}
    return classify(features, [label if label in common else SAME for label in labels])


def ranked_results(
    model: Model, words: list[str], features: list[Any], n_jobs: int | None
) -> Iterator[list[tuple[float, Edit]]]:
    """For each word, the edits that fit it with their scores, best first."""
    fitting = functools.cache(Edits(model.labels).fitting)
    for first in range(0, len(words), _AT_ONCE):
        some = slice(first, first + _AT_ONCE)
        rows = scores_of(model, [tuple(x[some] for x in parts) for parts in features], n_jobs)
        for word, row in zip(words[some], rows, strict=True):
            yield sorted(((row.item(at), edit) for at, edit in fitting(word)), reverse=True)


class Affixes:
    """Hashes of the parts of some words."""

    def __init__(self, words: Sequence[str]) -> None:
        spelling, starts = Spelling("".join(words)), starts_of(list(map(len, words)))
        firsts, stops = starts[:-1], starts[1:]
        self.whole, self.lengths = spelling.lower(firsts, stops), np.minimum(stops - firsts, 8)
        self.shape = spelling.shape(firsts, np.minimum(firsts + 2, stops))
        self.heads = [spelling.lower(firsts, np.minimum(firsts + n, stops)) for n in range(1, 5)]
        self.tails = [spelling.lower(np.maximum(stops - n, firsts), stops) for n in range(1, 8)]
