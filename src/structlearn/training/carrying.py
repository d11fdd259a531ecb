"""How the weights of an earlier model carry over to one with more features or labels."""

from typing import Any

import numpy as np
from scipy import sparse

from structlearn._arrays import Floats, Ints
from structlearn.data.labels import Label, number_labels
from structlearn.model import Model
from structlearn.structures.base import Structure


def earlier_pairs(
    previous: Model, name: str, structure: Structure, labels: list[Label], shape: tuple[int, int]
) -> Any:
    """The pairs that have a weight in a sparse table of `previous`, in the new model's numbers."""
    table = previous.layout.tables[name]
    pairs = table.to_matrix(np.ones(previous.layout.size)[previous.layout.slices[name]])
    return _widened(pairs, _columns(previous, structure, labels, table.group), shape)


def carry_over(vector: Floats, previous: Model, model: Model) -> Floats:
    """Lay out a vector of `previous` for a model that has more features or labels."""
    groups, matrices = model.structure.groups(), {}
    for name, matrix in previous.layout.to_matrices(vector).items():
        if table := model.layout.tables.get(name):
            columns = _columns(previous, model.structure, model.labels, table.group)
            matrices[name] = _widened(
                matrix, columns, table.shape, groups[table.group].rows_are_labels
            )
    return model.layout.from_matrices(matrices)


def _columns(previous: Model, structure: Structure, labels: list[Label], group: str) -> Ints:
    return structure.columns_from(previous.structure, group, number_labels(previous.labels, labels))


def _widened(
    matrix: Any, columns: Ints, shape: tuple[int, int], rows_are_labels: bool = False
) -> Any:
    if sparse.issparse(matrix):
        starts = np.pad(matrix.indptr, (0, shape[0] - matrix.shape[0]), mode="edge")
        wider = sparse.csr_array((matrix.data, columns[matrix.indices], starts), shape)
        return wider.sorted_indices()  # The labels of a model from CRFsuite are not sorted.
    wider = np.zeros(shape)
    wider[np.ix_(columns if rows_are_labels else np.arange(len(matrix)), columns)] = matrix
    return wider
