"""Neighbouring examples joined into one, for passes that need only the sum of their losses."""

import dataclasses
from typing import NamedTuple

import numpy as np

from structlearn._arrays import Floats
from structlearn._importing import sparse
from structlearn.linear.dense import DenseTable
from structlearn.linear.layout import Layout
from structlearn.linear.rows import Rows, SparseRows
from structlearn.linear.sparse import SparseTable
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
    layout: Layout
    rows: Rows
    sample_weight: Floats


def bundle(
    data: Dataset, layout: Layout, rows: Rows, sample_weight: Floats, *, for_one_pass: bool
) -> Bundles | None:
    """None if nothing would be gained. The examples in one bundle have the same weight."""
    if data.operations.sum() < _WORTH_BUNDLING:
        return None
    n_entries = 0 if rows.sparse is None or not for_one_pass else len(rows.sparse.columns)
    if data.operations.sum() < _WORTH_BINDING_AGAIN * n_entries:
        return None
    n_rows = _rows_in_a_bundle(int(rows.example_starts[-1]), data.structure.stride)
    changes = (np.diff(rows.example_starts[:-1] // n_rows) != 0) | (np.diff(sample_weight) != 0)
    cuts = np.concatenate(([0], np.flatnonzero(changes) + 1, [len(sample_weight)]))
    structure = data.structure.bundled(rows.example_starts, cuts)
    if structure is None:
        return None
    joined = dataclasses.replace(rows, example_starts=rows.example_starts[cuts])
    if not for_one_pass:
        layout, joined = _skipping_zeros(layout, joined)
    return Bundles(structure, layout, joined, sample_weight[cuts[:-1]])


def _rows_in_a_bundle(total: int, stride: int) -> int:
    """Several bundles come in fours, which threads can share evenly."""
    count = -(-total // min(max(4 * stride, _FEWEST_ROWS), _MOST_ROWS))
    return -(-total // (count + -count % 4 if count > 4 else count))


def _skipping_zeros(layout: Layout, rows: Rows) -> tuple[Layout, Rows]:
    """Dense rows that are mostly zeros, as sparse rows over the very same weights."""
    dense = rows.dense
    if dense is None or rows.sparse is not None or np.count_nonzero(dense) > dense.size / 3:
        return layout, rows
    tables = dict(layout.tables)
    for name, table in layout.tables.items():
        if isinstance(table, DenseTable):
            if table.non_negative or table.shape[1] < 2:
                return layout, rows
            every_pair = sparse.csr_array(np.ones(table.shape, bool))
            tables[name] = SparseTable(table.group, every_pair, table.stride, table.penalised)
    entries = SparseRows.from_matrix(sparse.csr_array(dense))
    if (entries.values == 1).all():
        entries = dataclasses.replace(entries, values=np.zeros(0))
    return Layout(tables), Rows(rows.example_starts, entries)
