"""Neighbouring examples joined into one, for passes that need only the sum of their losses."""

import dataclasses
from typing import NamedTuple

import numpy as np

from structlearn._kernels.arrays import Floats
from structlearn.linear.rows import Rows
from structlearn.objective.dataset import Dataset
from structlearn.structures.base import Structure

_FEWEST_ROWS, _MOST_ROWS = 384, 2048
"""A small bundle stays in the cache. With many labels a large one repays their transitions."""
_WORTH_BUNDLING = 5_000_000
"""Operations in a pass. With fewer, compiling more kernels would cost more than it saves."""
_WORTH_BINDING_AGAIN = 300
"""Operations for each sparse entry, from which a single pass repays arranging them anew."""


class Bundles(NamedTuple):
    structure: Structure
    rows: Rows
    sample_weight: Floats


def bundle(
    data: Dataset, rows: Rows, sample_weight: Floats, *, for_one_pass: bool
) -> Bundles | None:
    """None if nothing would be gained. The examples in one bundle have the same weight."""
    if data.operations.sum() < _WORTH_BUNDLING:
        return None
    n_entries = 0 if rows.sparse is None or not for_one_pass else len(rows.sparse.columns)
    if data.operations.sum() < _WORTH_BINDING_AGAIN * n_entries:
        return None
    n_rows = np.clip(4 * data.structure.stride, _FEWEST_ROWS, _MOST_ROWS)
    changes = (np.diff(rows.example_starts[:-1] // n_rows) != 0) | (np.diff(sample_weight) != 0)
    cuts = np.concatenate(([0], np.flatnonzero(changes) + 1, [len(sample_weight)]))
    structure = data.structure.bundled(rows.example_starts, cuts)
    if structure is None:
        return None
    joined = dataclasses.replace(rows, example_starts=rows.example_starts[cuts])
    return Bundles(structure, joined, sample_weight[cuts[:-1]])
