"""How the weights of an earlier model carry over to one with more features or labels."""

from typing import Any

import numpy as np

from structlearn._arrays import Floats
from structlearn._importing import sparse
from structlearn.data.labels import Label, number_labels
from structlearn.model import Model
from structlearn.structures.axes import Fixed
from structlearn.structures.base import Structure


def earlier_pairs(
    previous: Model, name: str, structure: Structure, labels: list[Label], shape: tuple[int, int]
) -> Any:
    """The pairs that have a weight in a sparse table of `previous`, in the new model's numbers."""
    table = previous.layout.tables[name]
    pairs = table.to_matrix(np.ones(previous.layout.size)[previous.layout.slices[name]])
    return _moved(pairs, table.group, previous, structure, labels, shape)


def carry_over(vector: Floats, previous: Model, model: Model) -> Floats:
    """Lay out a vector of `previous` for a model that has more features or labels."""
    matrices = {
        name: _moved(matrix, table.group, previous, model.structure, model.labels, table.shape)
        for name, matrix in previous.layout.to_matrices(vector).items()
        if (table := model.layout.tables.get(name))
    }
    return model.layout.from_matrices(matrices)


def _moved(
    matrix: Any,
    group: str,
    previous: Model,
    structure: Structure,
    labels: list[Label],
    shape: tuple[int, int],
) -> Any:
    """Parts move as their axes say. Features keep their rows, since new ones come last."""
    old, new = (each.groups_and_views()[group] for each in (previous.structure, structure))
    n_states = structure.sublabels
    numbers = number_labels(previous.labels, labels)[:, None] * n_states + np.arange(n_states)
    numbers = numbers.ravel()
    old_columns, columns = old.columns.places(), old.columns.places_in(new.columns, numbers)
    if sparse.issparse(matrix):
        moves = np.zeros(old.width, np.int32)
        moves[old_columns] = columns
        starts = np.pad(matrix.indptr, (0, shape[0] - matrix.shape[0]), mode="edge")
        wider = sparse.csr_array((matrix.data, moves[matrix.indices], starts), shape)
        return wider.sorted_indices()  # The labels of a model from CRFsuite are not sorted.
    rows = np.arange(len(matrix))
    if isinstance(old.rows, Fixed) and isinstance(new.rows, Fixed):
        matrix, rows = matrix[old.rows.places()], old.rows.places_in(new.rows, numbers)
    moved = np.zeros(shape)
    moved[np.ix_(rows, columns)] = matrix[:, old_columns]
    return moved
