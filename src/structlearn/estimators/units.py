"""Training in units that suit the solver, with weights that come back in the user's.

A column far from zero is nearly a copy of the intercept, which slows every solver and fools its
stopping rule. An unpenalised intercept makes up for taking off its mean, so the optimum stays.
Update rules have no penalty to keep, so their columns are also divided by their spread.
"""

import dataclasses
import math
from typing import Any

import numpy as np
from scipy import sparse

from structlearn._kernels.arrays import Floats, aligned_copy
from structlearn.estimators.moments import Columns
from structlearn.estimators.plan import Plan
from structlearn.estimators.tables import INTERCEPT
from structlearn.linear.rows import Rows
from structlearn.model import Model, table_name
from structlearn.objective.objective import TrainingSet
from structlearn.solvers.base import Solution
from structlearn.structures.base import LABELS

_OF_SITES = ("dense", "sparse")
_OFF_CENTRE = {"centred": 3.0, "sized": 3.0, "standard": 1.0}
"""In deviations: how far from zero a mean may be before a model needs an intercept."""
_SWITCHED_OFF = 0.05
"""The default penalty leaves a column of a smaller size next to no effect."""
_MOST_BESIDE_NAMES = 16
"""The squared length of a standard dense row beside sparse features, which it must not drown."""


def needs_intercept(columns: Columns, plan: Plan) -> bool:
    """Else the penalty on transitions would have to pay for a column's distance from zero."""
    limit = _OFF_CENTRE.get(plan.solvers[0].units)
    of_sites = [own for name, own in columns.items() if name in _OF_SITES]
    return limit is not None and any(own.is_off_centre(limit) for own in of_sites)


class Units:
    """The solver sees (value - centre) / divisor. With no `columns` it sees the values."""

    def __init__(self, model: Model, columns: Columns, plan: Plan) -> None:
        self._layout = layout = model.layout
        kind = plan.solvers[0].units
        self._centres: dict[str, Floats] = {}
        self._divisors: dict[str, Floats] = {}
        self._sizes: dict[str, Floats] = {}
        if model.encoder.has_kernel:  # Its columns are in proportion, and must stay so.
            kind = {"standard": "given", "sized": "centred"}.get(kind, kind)
        for name in (name for name in columns if name in layout.tables and kind != "given"):
            if not columns[name].table.size:
                continue
            own = columns[name].widened(layout.tables[name].shape[0])
            centred = INTERCEPT in layout.tables and name in _OF_SITES
            if centred and own.centres.any():
                self._centres[name] = own.centres
            if kind == "centred" or ((sizes := own.sizes(centred=centred)) == 1).all():
                continue
            if kind == "standard":
                beside_names = own.is_dense and "sparse" in layout.tables
                excess = max(beside_names * len(sizes) / _MOST_BESIDE_NAMES, 1)
                self._divisors[name] = sizes * math.sqrt(excess)
                continue
            if (is_tiny := plan.default_penalty & (sizes < _SWITCHED_OFF)).any():
                self._divisors[name] = np.where(is_tiny, sizes, 1.0)
            self._sizes[name] = np.where(is_tiny, 1.0, sizes)

    @property
    def sizes(self) -> Floats | None:
        """For each weight, the size of its feature as the solver sees it, if any is not 1."""
        return self._by_weight(self._sizes) if self._sizes else None

    def applied(self, training: TrainingSet) -> TrainingSet:
        if not (self._centres or self._divisors):
            return training
        others = {group: self._rows(group, own) for group, own in training.rows.others.items()}
        rows = dataclasses.replace(self._rows(LABELS, training.rows), others=others)
        return dataclasses.replace(training, rows=rows)

    def for_solver(self, weights: Floats) -> Floats:
        weights = self._shifted(weights, 1.0)
        return (
            aligned_copy(weights * self._by_weight(self._divisors)) if self._divisors else weights
        )

    def for_original(self, solution: Solution) -> Solution:
        voters = tuple((votes, self._original(own)) for votes, own in solution.voters)
        return Solution(self._original(solution.weights), voters)

    def _original(self, weights: Floats) -> Floats:
        if self._divisors:
            weights = aligned_copy(weights / self._by_weight(self._divisors))
        return self._shifted(weights, -1.0)

    def _rows(self, group: str, rows: Rows) -> Rows:
        if rows.dense is not None:
            dense = self._changed(table_name(group, "dense"), rows.dense, slice(None))
            rows = dataclasses.replace(rows, dense=dense)
        name, entries = table_name(group, "sparse"), rows.sparse
        if entries is not None and (name in self._centres or name in self._divisors):
            values = entries.values if len(entries.values) else np.ones(len(entries.columns))
            values = self._changed(name, values, entries.columns)
            rows = dataclasses.replace(rows, sparse=dataclasses.replace(entries, values=values))
        return rows

    def _changed(self, name: str, values: Floats, columns: Any) -> Floats:
        if name in self._centres:
            values = values - self._centres[name][columns]
        if name in self._divisors:
            values = values / self._divisors[name][columns]
        return values

    def _shifted(self, weights: Floats, sign: float) -> Floats:
        if not self._centres:
            return weights
        layout, shifted = self._layout, aligned_copy(weights)
        for name, centres in self._centres.items():
            matrix = layout.tables[name].to_matrix(weights[layout.slices[name]])
            # Not through BLAS, whose idle threads would spin on the cores that ours need.
            shift = (
                centres @ matrix if sparse.issparse(matrix) else (centres[:, None] * matrix).sum(0)
            )
            shifted[layout.slices[INTERCEPT]][: len(shift)] += sign * shift
        return shifted

    def _by_weight(self, by_column: dict[str, Floats]) -> Floats:
        vector = np.ones(self._layout.size)
        for name, values in by_column.items():
            table, own = self._layout.tables[name], vector[self._layout.slices[name]]
            matrix = table.to_matrix(own)
            if sparse.issparse(matrix):
                matrix.data = np.repeat(values, np.diff(matrix.indptr))
            else:
                matrix *= values[:, None]
            laid_out = table.from_matrix(matrix)
            own[laid_out > 0] = laid_out[laid_out > 0]
        return vector
