"""Which (attribute, label) pairs get a weight."""

from typing import Any

import numpy as np

from structlearn._arrays import Ints, Longs, starts_of
from structlearn._importing import sparse
from structlearn._kernels.compiling import kernel
from structlearn.errors import InputError
from structlearn.limits import MAX_WEIGHTS, require_memory
from structlearn.linear.rows import SparseRows

_BYTES_PER_WEIGHT = 200
"""What training holds for each weight, at most: gradients, a solver's history and the layout."""
_REMEDY = "Use fewer features or labels, a higher min_count, or weights for seen pairs only."


def choose_pairs(
    rows: SparseRows, labels: Ints, columns: Longs, *, all_pairs: bool, min_count: int
) -> Any:
    """A matrix [attribute, label] that stores the chosen pairs. `columns` lists the labels.

    `labels` has one for each row, or -1, and may be several such lists. An attribute needs
    `min_count` occurrences. It then has all labels, or those it was seen with.
    """
    n_labels = int(columns[-1]) + 1
    kept = rows.counts >= min_count if min_count > 1 else np.ones(rows.n_columns, bool)
    if all_pairs:
        check_number_of_weights(int(kept.sum()) * len(columns))
        chosen = np.tile(columns.astype(np.int32), kept.sum())
        starts = starts_of(kept * len(columns))
    else:
        n_words = -(-n_labels // 64)
        require_memory(16 * rows.n_columns * n_words, "Listing the seen pairs", _REMEDY)
        seen = np.zeros((rows.n_columns, n_words), np.int64)
        for row_labels in np.atleast_2d(labels):
            _mark_pairs(rows.starts, rows.columns, row_labels, n_words, seen.ravel())
        seen[~kept] = 0
        starts = starts_of(np.bitwise_count(seen.view(np.uint64)).sum(axis=1))
        check_number_of_weights(int(starts[-1]))
        chosen = np.empty(starts[-1], np.int32)
        _list_pairs(seen.ravel(), n_words, chosen)
    return sparse.csr_array(
        (np.ones(len(chosen), bool), chosen, starts), (rows.n_columns, n_labels)
    )


def check_number_of_weights(n_weights: int) -> None:
    require_memory(n_weights * _BYTES_PER_WEIGHT, f"Training {n_weights:,} weights", _REMEDY)
    if n_weights > MAX_WEIGHTS:
        raise InputError(
            f"{n_weights:,} weights are more than the limit of {MAX_WEIGHTS:,}. {_REMEDY}"
        )


@kernel
def _mark_pairs(starts: Longs, columns: Ints, labels: Ints, n_words: int, seen: Longs) -> None:
    for row in range(len(labels)):
        word, bit = labels[row] >> 6, 1 << (labels[row] & 63)
        for entry in range(starts[row], starts[row + 1] if labels[row] >= 0 else 0):
            seen[columns[entry] * n_words + word] |= bit


@kernel
def _list_pairs(seen: Longs, n_words: int, chosen: Ints) -> None:
    count = 0
    for index in range(len(seen)):
        bits, label = seen[index], index % n_words * 64
        while bits:
            if bits & 1:
                chosen[count] = label
                count += 1
            bits = (bits >> 1) & 0x7FFF_FFFF_FFFF_FFFF
            label += 1
