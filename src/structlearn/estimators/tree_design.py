"""Which trees a parser may give, from what held in its training trees."""

import itertools
from dataclasses import dataclass
from typing import Self

import numpy as np

from structlearn._arrays import Floats
from structlearn.data.labels import Label, distinct_labels
from structlearn.data.trees import Trees
from structlearn.model import Model
from structlearn.structures.tree import Tree
from structlearn.structures.tree.gold import crossing_words

_MOST_CROSSING = 0.01
"""Up to this share of crossing arcs, projectivity prevents more mistakes than it forces."""


@dataclass(frozen=True)
class TreeTally:
    """Those of the parts of a corpus add up."""

    on_root: frozenset[Label] = frozenset()
    below_root: frozenset[Label] = frozenset()
    """The relations that were seen in each place."""
    crossing: float = 0.0
    total: float = 0.0
    """The weight of the words whose arcs cross, and of all."""

    @classmethod
    def of_trees(cls, trees: Trees, weights: Floats) -> Self:
        """With a weight for each word. Trees of weight 0 do not count."""
        distinct_labels(trees)
        on_root, below_root = (
            frozenset(itertools.compress(trees.tokens, (place & (weights > 0)).tolist()))
            for place in (trees.heads == 0, trees.heads > 0)
        )
        crossing = crossing_words(trees.heads.astype(np.int32), trees.starts)
        return cls(on_root, below_root, (weights * crossing).sum(), weights.sum())

    @classmethod
    def of_model(cls, model: Model) -> Self:
        tree, name = model.structure, model.labels.__getitem__
        assert isinstance(tree, Tree)
        return cls(frozenset(map(name, tree.on_root)), frozenset(map(name, tree.below_root)))

    def __add__(self, other: "TreeTally") -> "TreeTally":
        return TreeTally(
            self.on_root | other.on_root,
            self.below_root | other.below_root,
            self.crossing + other.crossing,
            self.total + other.total,
        )

    @property
    def is_projective(self) -> bool:
        return bool(self.crossing <= _MOST_CROSSING * self.total)


@dataclass(frozen=True)
class TreeMaker:
    """The structure of a `Design`. It needs the labels, to give the tally's relations numbers."""

    projective: bool
    tally: TreeTally = TreeTally()
    labels: tuple[Label, ...] = ()

    def __call__(self, n_labels: int) -> Tree:
        on_root, below_root = (
            [number for number, label in enumerate(self.labels) if label in seen]
            for seen in (self.tally.on_root, self.tally.below_root)
        )
        return Tree(n_labels, self.projective, on_root, below_root)
