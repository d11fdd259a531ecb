"""Training with hidden states, as training with labels that are only partly known."""

import dataclasses
import math

import numpy as np

from structlearn._arrays import Floats
from structlearn._importing import sparse
from structlearn.data.codes import LABEL_MASK
from structlearn.errors import InputError
from structlearn.linear.rows import Rows
from structlearn.losses.cost import Cost
from structlearn.model import Model
from structlearn.structures.base import LABELS
from structlearn.structures.hidden import Hidden
from structlearn.tasks.base import Problem

_FIRST_SPREAD = 0.5
"""Of the states' scores at the start."""


def over_states(problem: Problem) -> Problem:
    """Each label, or set of labels, becomes the set of all its states."""
    hidden, training = problem.structure, problem.training
    if not isinstance(hidden, Hidden):
        return problem
    n_labels, n_states = hidden.n_labels, hidden.inner.n_labels
    sets = np.eye(n_labels, dtype=bool) if training.possible is None else training.possible
    if n_states + len(sets) > LABEL_MASK:
        raise InputError(f"there are over {LABEL_MASK:,} hidden states and sets of labels")
    possible = np.vstack([np.eye(n_states, dtype=bool), sets.repeat(hidden.sublabels, axis=1)])
    costs = None
    if not problem.loss.cost.whole:
        of_labels = problem.loss.cost.matrix.reshape(len(sets), -1)[:n_labels, :n_labels]
        costs = of_labels.repeat(hidden.sublabels, axis=0).repeat(hidden.sublabels, axis=1)
    problem.loss.cost = Cost(costs, possible)
    training = dataclasses.replace(training, gold=training.gold + n_states, possible=possible)
    return problem._replace(structure=hidden.inner, training=training)


def uneven_start(
    model: Model, previous: Model | None, rows: Rows, rng: np.random.Generator
) -> Floats | None:
    """Random weights for the states of new labels, which would otherwise stay alike for ever."""
    is_new = [previous is None or label not in previous.labels for label in model.labels]
    if not any(is_new):
        return None
    row_norm = 0.0 if rows.dense is None else (rows.dense[:10_000] ** 2).sum(axis=1).mean()
    row_norm += 0.0 if rows.sparse is None else rows.sparse.squared_norms().mean()
    spreads = (
        np.repeat(is_new, model.structure.sublabels) * _FIRST_SPREAD / math.sqrt(row_norm or 1)
    )
    matrices = model.layout.to_matrices(rng.normal(size=model.layout.size))
    for name, matrix in matrices.items():
        table = model.layout.tables[name]
        if table.group != LABELS or table.kind == "tied":
            matrix *= 0
        elif sparse.issparse(matrix):
            matrix.data *= spreads[matrix.indices]
        else:
            matrix *= spreads
    return model.layout.from_matrices(matrices)
