"""Checks and repairs on given trees. Heads count from 1 within a sentence, and the root is 0."""

import numpy as np

from structlearn._arrays import Ints, Longs
from structlearn._kernels.compiling import kernel
from structlearn.structures.tree.unlabelled import ProjectiveHeads


def crossing_words(heads: Ints, starts: Longs) -> Ints:
    """1 for each word whose arc spans one that does not descend from its head, otherwise 0."""
    crossing = np.zeros(len(heads), np.int32)
    _mark_crossing(heads, starts, crossing)
    return crossing


@kernel
def _mark_crossing(heads: Ints, starts: Longs, crossing: Ints) -> None:
    for example in range(len(starts) - 1):
        tree = heads[starts[example] : starts[example + 1]]
        for word in range(len(tree)):
            low, high = min(word + 1, tree[word]), max(word + 1, tree[word])
            for between in range(low + 1, high if tree[word] else 0):
                # A head within the span is judged in its own turn.
                above = tree[between - 1]
                if not low <= above <= high:
                    while above and above != tree[word]:
                        above = tree[above - 1]
                    if not above:
                        crossing[starts[example] + word] = 1
                        break


def made_projective(heads: Ints, starts: Longs) -> Ints:
    """The projective trees that keep the most arcs, and then prefer a word's grandparent."""
    heads, search = heads.copy(), ProjectiveHeads()
    crossing = np.flatnonzero(crossing_words(heads, starts))
    for example in np.unique(starts.searchsorted(crossing, side="right") - 1):
        tree = heads[starts[example] : starts[example + 1]]
        n, words = len(tree), np.arange(len(tree))
        parents = np.where(tree == 0, words, tree - 1)
        scores, found = np.zeros((n, n)), np.zeros(n)
        scores[words, parents[parents]] = 0.5 / n
        scores[words, parents] = np.where(tree == 0, n, 1)
        search.best(n, scores.ravel(), found, np.empty(search.work_size(n)))
        tree[:] = np.where(found == words, 0, found + 1)
    return heads
