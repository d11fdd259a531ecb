"""Which weights a new model has, and how an earlier model's carry over to it."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse

from structlearn._kernels.arrays import Floats, Ints, aligned_zeros
from structlearn.features.base import Encoder
from structlearn.features.labels import Label, number_labels
from structlearn.linear.base import Table
from structlearn.linear.dense import DenseTable
from structlearn.linear.layout import Layout
from structlearn.linear.patterns import check_number_of_weights, choose_pairs
from structlearn.linear.rows import Rows
from structlearn.linear.sparse import SparseTable
from structlearn.linear.tied import TiedTable
from structlearn.model import Model
from structlearn.structures.base import LABELS, Structure

INTERCEPT = "intercept"


@dataclass(frozen=True)
class Design:
    structure: Callable[[int], Structure]
    tied: tuple[str, ...] = ()
    """The tied groups of parts that have weights."""
    intercept: bool = False
    all_pairs: bool = True
    min_count: int = 1


def new_model(
    design: Design,
    encoder: Encoder,
    labels: list[Label],
    rows: Rows,
    gold: Ints,
    previous: Model | None = None,
) -> Model:
    """A model with zero weights, and with a place for each of those of `previous`.

    Only the pairs of rows whose gold label is not -1 count as seen.
    """
    structure = design.structure(len(labels))
    n_labels, stride = structure.n_labels, structure.stride
    tables: dict[str, Table] = {}
    if rows.sparse is not None:
        pairs = choose_pairs(
            rows.sparse, gold, n_labels, all_pairs=design.all_pairs, min_count=design.min_count
        )
        if previous is not None:
            earlier = previous.layout.to_matrices(np.ones(previous.layout.size))["sparse"]
            pairs = pairs + _widened(earlier, number_labels(previous.labels, labels), pairs.shape)
        tables["sparse"] = SparseTable(LABELS, pairs, stride, counts=rows.sparse.counts)
    if rows.dense is not None:
        tables["dense"] = DenseTable(LABELS, (rows.dense.shape[1], n_labels), stride)
    for name, group in structure.groups().items():
        if group.tied_rows is not None and name in design.tied:
            tables[name] = TiedTable(name, (group.tied_rows, n_labels), stride)
    if design.intercept:
        tables[INTERCEPT] = TiedTable(LABELS, (1, n_labels), stride, penalised=False)
    layout = Layout(tables)
    check_number_of_weights(layout.size)
    return Model(encoder, structure, labels, layout, aligned_zeros(layout.size))


def carry_over(vector: Floats, previous: Model, model: Model) -> Floats:
    """Lay out a vector of `previous` for a model that has more features or labels."""
    columns, groups, matrices = (
        number_labels(previous.labels, model.labels),
        model.structure.groups(),
        {},
    )
    for name, matrix in previous.layout.to_matrices(vector).items():
        if table := model.layout.tables.get(name):
            matrices[name] = _widened(
                matrix, columns, table.shape, groups[table.group].rows_are_labels
            )
    return model.layout.from_matrices(matrices)


def _widened(
    matrix: Any, columns: Ints, shape: tuple[int, int], rows_are_labels: bool = False
) -> Any:
    if sparse.issparse(matrix):
        # Labels are sorted, so their new numbers are still in order within each row.
        starts = np.pad(matrix.indptr, (0, shape[0] - matrix.shape[0]), mode="edge")
        return sparse.csr_array((matrix.data, columns[matrix.indices], starts), shape)
    wider = np.zeros(shape)
    wider[np.ix_(columns if rows_are_labels else np.arange(len(matrix)), columns)] = matrix
    return wider
