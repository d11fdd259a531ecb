"""Checks and repairs on given trees. Heads count from 1 within a sentence, and the root is 0."""

import numpy as np

from structlearn._kernels.arrays import Ints, Longs
from structlearn._kernels.compiling import kernel
from structlearn.structures.tree.unlabelled import ProjectiveHeads


def first_fault(heads: Longs, starts: Longs) -> tuple[int, str] | None:
    """The position among all words of one that keeps its sentence from being a tree, and why."""
    lengths = np.diff(starts)
    first, length = np.repeat(starts[:-1], lengths), np.repeat(lengths, lengths)
    for word in np.flatnonzero((heads < 0) | (heads > length))[:1]:
        problem = f"is out of range: it must be 0 for the root, or from 1 to {length[word]}"
        return int(word), f"the head {heads[word]} {problem}"
    roots = np.flatnonzero(heads == 0)
    for word in roots[1:][first[roots[1:]] == first[roots[:-1]]][:1]:
        return int(word), "this is the sentence's second root. Exactly one word must have head 0"
    # Each round doubles the steps taken. A word then stands at the root, or within a cycle.
    above = np.where(heads == 0, np.arange(len(heads)), first + heads - 1)
    for _ in range(int(lengths.max(initial=0)).bit_length()):
        above = above[above]
    for word in np.sort(above[heads[above] != 0])[:1]:
        problem = "is in a cycle of heads. Every word must lead to the one with head 0"
        return int(word), f"word {word - first[word] + 1} {problem}"
    return None


def crossing_words(heads: Ints, starts: Longs) -> Ints:
    """1 for each word whose arc spans one that does not descend from its head, otherwise 0."""
    crossing = np.zeros(len(heads), np.int32)
    _mark_crossing(heads, starts, crossing)
    return crossing


@kernel
def _mark_crossing(heads: Ints, starts: Longs, crossing: Ints) -> None:
    for example in range(len(starts) - 1):
        own = heads[starts[example] : starts[example + 1]]
        for word in range(len(own)):
            low, high = min(word + 1, own[word]), max(word + 1, own[word])
            for between in range(low + 1, high if own[word] else 0):
                # A head within the span is judged in its own turn.
                above = own[between - 1]
                if not low <= above <= high:
                    while above and above != own[word]:
                        above = own[above - 1]
                    if not above:
                        crossing[starts[example] + word] = 1
                        break


def made_projective(heads: Ints, starts: Longs) -> Ints:
    """The projective trees that keep the most arcs, and then prefer a word's grandparent."""
    heads, search = heads.copy(), ProjectiveHeads()
    crossing = np.flatnonzero(crossing_words(heads, starts))
    for example in np.unique(starts.searchsorted(crossing, side="right") - 1):
        own = heads[starts[example] : starts[example + 1]]
        n, words = len(own), np.arange(len(own))
        parents = np.where(own == 0, words, own - 1)
        scores, found = np.zeros((n, n)), np.zeros(n)
        scores[words, parents[parents]] = 0.5 / n
        scores[words, parents] = np.where(own == 0, n, 1)
        search.best(n, scores.ravel(), found, np.empty(search.work_size(n)))
        own[:] = np.where(found == words, 0, found + 1)
    return heads
