"""The features that a model would see in tokens, spelt out to be written to a file."""

import itertools
from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy import sparse

from structlearn.data.inputs import Sequences
from structlearn.errors import InputError
from structlearn.features.choice import choose_encoder
from structlearn.features.templates import Templates
from structlearn.formats.examples import Example
from structlearn.linear.rows import SparseRows


class _InFile(Sequences):
    """Messages name lines, since a position within a batch would mean nothing to the user."""

    def __init__(self, name: str, examples: Sequence[Example]) -> None:
        super().__init__([example.tokens for example in examples])
        self._places = [f"{name}, line {example.line}" for example in examples]

    def locate(self, row: int) -> str:
        example = int(self.starts.searchsorted(row, side="right")) - 1
        return f"{self._places[example]}, token {row - self.starts[example]}"


def named_values(
    name: str, examples: Sequence[Example], features: str | Templates
) -> list[list[dict[str, float]]]:
    """For each token of each example, the values that are not 0. No example may be empty."""
    inputs = _InFile(name, examples)
    encoder = choose_encoder(features, inputs)
    rows = encoder.encode(inputs, learn=True)
    if rows.others:
        raise InputError(
            "a file of tokens' features cannot hold features of transitions. Take the macros out "
            "of the templates' B lines, or give the templates to train."
        )
    halves = {"sparse": rows.sparse and _in_order(rows.sparse), "dense": rows.dense}
    blocks = {half: sparse.csr_array(block) for half, block in halves.items() if block is not None}
    names = [column for half in blocks for column in encoder.column_names(half)]
    matrix = sparse.hstack(list(blocks.values()), format="csr")
    matrix.eliminate_zeros()
    pairs = zip(map(names.__getitem__, matrix.indices.tolist()), matrix.data.tolist(), strict=True)
    tokens = (
        dict(itertools.islice(pairs, stop - start))
        for start, stop in itertools.pairwise(matrix.indptr.tolist())
    )
    return [list(itertools.islice(tokens, len(example.tokens))) for example in examples]


def _in_order(rows: SparseRows) -> Any:
    """Adding up repeated features sorts the rows. With none to add, they keep the user's order."""
    merged = rows.to_matrix()
    if merged.nnz < len(rows.columns):
        return merged
    values = rows.values if len(rows.values) else np.ones(len(rows.columns))
    return sparse.csr_array((values, rows.columns, rows.starts), merged.shape)
