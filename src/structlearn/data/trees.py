"""Users' sentences and dependency trees, checked."""

import functools
import numbers
from typing import Any

import numpy as np

from structlearn._arrays import Longs
from structlearn.data.inputs import Sequences, describe
from structlearn.errors import InputError
from structlearn.limits import MAX_SENTENCE_WORDS


class Sentences(Sequences):
    expected = 'a list of sentences, each a list of words such as {"form": "dogs", "upos": "NOUN"}'


class TrainingSentences(Sentences):
    """Part of a corpus, which may lack fields that the rest has."""


class Trees(Sequences):
    """Lists of (head, relation). Its `tokens` are the relations."""

    expected = 'a list of trees, such as [[(2, "nsubj"), (0, "root")]]'

    def __init__(self, examples: Any, name: str = "y") -> None:
        super().__init__(examples, name)
        self._pairs = [pair for tree in self.items for pair in tree]
        kinds = set(map(type, self._pairs))
        if not (kinds <= {tuple, list} and set(map(len, self._pairs)) <= {2}):
            self._refuse(
                lambda pair: isinstance(pair, tuple | list | np.ndarray) and len(pair) == 2
            )
        heads = [head for head, _ in self._pairs]
        if not (set(map(type, heads)) <= {int} and max(map(abs, heads), default=0) < 2**62):
            self._refuse(lambda pair: _is_head(pair[0]))
        self.heads: Longs = np.array(heads, np.int64)

    @functools.cached_property
    def tokens(self) -> list[Any]:
        return [relation for _, relation in self._pairs]

    def check(self) -> None:
        if fault := first_fault(self.heads, self.starts):
            raise InputError(f"{self.name}, {self.locate(fault[0])}: {fault[1]}")

    def _refuse(self, is_valid: Any) -> None:
        for row, pair in enumerate(self._pairs):
            if not is_valid(pair):
                raise InputError(
                    f"{self.name}, {self.locate(row)}: expected a pair of an integer head and a "
                    f'relation, such as (2, "nsubj"), not {describe(pair)}. A tree is a list of '
                    f"such pairs, and {self.name} is a list of trees."
                )


def too_long(n_words: int) -> str:
    return (
        f"the sentence has {n_words:,} words, and the limit is {MAX_SENTENCE_WORDS:,}. "
        "Split the text into sentences."
    )


def _is_head(head: Any) -> bool:
    return isinstance(head, numbers.Integral) and abs(int(head)) < 2**62


def first_fault(heads: Longs, starts: Longs) -> tuple[int, str] | None:
    """The position among all words of one that keeps its sentence from being a tree, and why."""
    lengths = np.diff(starts)
    first, length = np.repeat(starts[:-1], lengths), np.repeat(lengths, lengths)
    if len(words := np.flatnonzero((heads < 0) | (heads > length))):
        word = words[0]
        problem = f"is out of range: it must be 0 for the root, or from 1 to {length[word]}"
        return int(word), f"the head {heads[word]} {problem}"
    roots = np.flatnonzero(heads == 0)
    if len(words := roots[1:][first[roots[1:]] == first[roots[:-1]]]):
        word = words[0]
        return int(word), "this is the sentence's second root. Exactly one word must have head 0"
    # Each round doubles the steps taken. A word then stands at the root, or within a cycle.
    above = np.where(heads == 0, np.arange(len(heads)), first + heads - 1)
    for _ in range(int(lengths.max(initial=0)).bit_length()):
        above = above[above]
    if len(words := np.sort(above[heads[above] != 0])):
        word = words[0]
        problem = "is in a cycle of heads. Every word must lead to the one with head 0"
        return int(word), f"word {word - first[word] + 1} {problem}"
    return None
