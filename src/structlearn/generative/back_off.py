"""An HMM's emissions of words, which back off to a word's ending and shape (Brants, 2000)."""

import numpy as np

from structlearn._arrays import Floats
from structlearn.features.templates import Cell, Template
from structlearn.generative.counting import Matrix, log_ratio
from structlearn.linear.rows import SparseRows


def _ending(length: int) -> Template:
    return [f"suffix{length}=", Cell(0, 0, "shape"), " ", Cell(0, 0, f"suffix{length}")]


BACK_OFF_TEMPLATES: list[Template] = [
    ["any"],
    ["shape=", Cell(0, 0, "shape")],
    *map(_ending, range(1, 5)),
    ["word=", Cell(0, 0)],
]
"""From the general to the particular. Each feature of a word implies the one before it."""

_RARE = 10
"""Unknown words behave like those seen at most this often."""
_CLASS_SMOOTHING = 5.0
"""The weight, as a number of words, that an ending's estimate gives to the next shorter one."""


class BackOff:
    """Smooths p(label | feature) towards p(label | previous feature). A weight is their log ratio.

    The weights of a word's known features then telescope to the most particular estimate there
    is, which Bayes' rule turns into p(word | label).
    """

    def __init__(self, rows: SparseRows) -> None:
        firsts, lengths = rows.starts[:-1], np.diff(rows.starts)
        self._parent, self._depth = np.zeros((2, rows.n_columns), int)
        self._parent[rows.columns[1:]] = rows.columns[:-1]
        self._depth[rows.columns] = np.arange(len(rows.columns)) - np.repeat(firsts, lengths)
        self._is_word = np.zeros(rows.n_columns, bool)
        self._is_word[rows.columns[rows.starts[1:] - 1]] = True
        self._is_rare = self._is_word & (rows.counts <= _RARE)

    def weights(self, counts: Matrix, alpha: float) -> Matrix:
        """From counts [feature, label], in which feature 0 is the one that every word has."""
        levels = [np.flatnonzero(self._depth == depth) for depth in range(1, self._depth.max() + 1)]
        evidence = counts * self._is_rare[:, None]
        for level in reversed(levels):
            np.add.at(evidence, self._parent[level], evidence[level])
        evidence[self._is_word] = counts[self._is_word]

        shares = np.empty_like(counts)
        shares[0] = _lean(evidence[0], (counts[0] + 1e-9) / (counts[0] + 1e-9).sum(), 1.0)
        for level in levels:
            strength = np.where(self._is_word[level], alpha, _CLASS_SMOOTHING)[:, None]
            shares[level] = _lean(evidence[level], shares[self._parent[level]], strength)
        frequencies = counts.sum(axis=1) * self._is_word
        weights = log_ratio(shares, shares[self._parent])
        weights[self._is_word] += np.log(np.maximum(frequencies[self._is_word], 1e-9))[:, None]
        weights[0] = log_ratio(shares[0], np.maximum(frequencies @ shares, 1e-9))
        return weights


def _lean(counts: Matrix, prior: Matrix, strength: float | Floats) -> Matrix:
    mixed = counts + (strength + 1e-300 * (counts.sum(axis=-1, keepdims=True) == 0)) * prior
    return mixed / np.maximum(mixed.sum(axis=-1, keepdims=True), 5e-324)
