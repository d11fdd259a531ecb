"""Users' sentences and dependency trees, checked."""

import functools
import numbers
from typing import Any

import numpy as np

from structlearn._kernels.arrays import Longs
from structlearn.errors import InputError
from structlearn.features.inputs import Sequences, describe
from structlearn.structures.tree.gold import first_fault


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


def _is_head(head: Any) -> bool:
    return isinstance(head, numbers.Integral) and abs(int(head)) < 2**62
