"""Groups the common words of a text by the words around them, with no outside resource."""

from typing import Any

import numpy as np

from structlearn._arrays import Ints
from structlearn._importing import sparse

SIZES = (16, 64, 200)
_LEAST_COUNT, _MOST_WORDS, _N_CONTEXTS = 3, 20_000, 500
_OFFSETS = (-2, -1, 1, 2)
_WIDTH, _N_PRODUCTS, _N_ROUNDS = 50, 3, 12


def word_clusters(words: Ints, n_distinct: int) -> Any:
    """[word, size]: its cluster, counted from 1, or 0 if it is rare. `words` is a running text."""
    counts = np.bincount(words, minlength=n_distinct)
    order = np.argsort(-counts, kind="stable")
    common = order[: min(int((counts >= _LEAST_COUNT).sum()), _MOST_WORDS)]
    clusters, rng = np.zeros((n_distinct, len(SIZES)), np.uint8), np.random.default_rng(0)
    if len(common) > SIZES[-1]:
        vectors = _context_vectors(np.argsort(order)[words], len(common), rng)
        clusters[common] = 1 + np.column_stack([_k_means(vectors, size, rng) for size in SIZES])
    return clusters


def _context_vectors(ranks: Any, n_words: int, rng: np.random.Generator) -> Any:
    """Of length 1, from the leading singular vectors of the counts of words by their neighbours."""
    contexts, chosen = np.minimum(ranks, _N_CONTEXTS), ranks < n_words
    columns = [np.roll(contexts, x)[chosen] * len(_OFFSETS) + at for at, x in enumerate(_OFFSETS)]
    pairs = np.tile(ranks[chosen], len(_OFFSETS)), np.concatenate(columns)
    table = sparse.csr_array((np.ones(len(pairs[0])), pairs)).sqrt()
    rows, columns = table.sum(axis=1) ** -0.5, (table.sum(axis=0) + 10) ** -0.5
    table = sparse.diags_array(rows) @ table @ sparse.diags_array(columns)
    basis = rng.normal(size=(n_words, _WIDTH))
    for _ in range(_N_PRODUCTS):
        basis = np.linalg.qr(table @ (table.T @ (table @ (table.T @ basis))))[0]
    return (basis / (np.linalg.norm(basis, axis=1, keepdims=True) + 1e-9)).astype(np.float32)


def _k_means(vectors: Any, size: int, rng: np.random.Generator) -> Any:
    centres, places = vectors[rng.permutation(len(vectors))[:size]], np.arange(len(vectors))
    for _ in range(_N_ROUNDS):
        nearest = (vectors @ centres.T).argmax(axis=1)
        ones = np.ones(len(vectors), np.float32)
        sums = sparse.csr_array((ones, (nearest, places)), (size, len(vectors))) @ vectors
        centres = sums / (np.linalg.norm(sums, axis=1, keepdims=True) + 1e-9)
    return nearest
