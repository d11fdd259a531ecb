"""Training in units that suit the solver, with weights that come back in the user's.

A column far from zero is nearly a copy of the intercept, which slows every solver and fools its
stopping rule. An unpenalised intercept makes up for taking off its mean, so the optimum stays.
Update rules have no penalty to keep, so their columns are also divided by their spread. An
optimiser's are only where they are of an extreme size.
"""

import dataclasses
import math
from typing import Any

import numpy as np

from structlearn._arrays import Floats, aligned_copy
from structlearn._importing import sparse
from structlearn.linear.rows import Rows
from structlearn.model import Model, table_name
from structlearn.solvers.base import Solution
from structlearn.solvers.plan import TrainingPlan
from structlearn.structures.base import LABELS
from structlearn.structures.graph.parts import PAIRS
from structlearn.training.moments import FeatureMoments, Moments
from structlearn.training.tables import AGREEMENT, INTERCEPT

_OF_SITES = ("dense", "sparse")
_OFF_CENTRE = {"centred": 3.0, "sized": 3.0, "standard": 1.0}
"""In deviations: how far from zero a mean may be before a model needs an intercept."""
_NARROWEST = 0.1
"""The default penalty would switch off a column whose values all lie closer together."""
_LARGEST_FOR_MARGINS, _HOPELESS = 10.0, 100.0
"""Beside a larger column the solvers of the hinge are slow, and beside the second they fail.
Shrinking it to the first adds a hundredth of the penalty that a standardised column has."""
_MOST_BESIDE_NAMES = 16
"""The squared length of a standard dense row beside sparse features, which it must not drown."""


def needs_intercept(columns: FeatureMoments, plan: TrainingPlan) -> bool:
    """Else the penalty on transitions would have to pay for a column's distance from zero."""
    limit = _OFF_CENTRE.get(plan.solvers[0].units)
    of_sites = [each for name, each in columns.items() if name in _OF_SITES]
    return limit is not None and any(each.is_off_centre(limit) for each in of_sites)


def has_narrow_columns(columns: FeatureMoments) -> bool:
    """Whether there are any that only the default penalty rescales."""
    return any(
        moments.are_narrower(_NARROWEST).any() or moments.common_unit(centred=True) < 1
        for moments in columns.values()
    )


class Units:
    """The solver sees (value - centre) / divisor. With no `columns` it sees the values."""

    def __init__(self, model: Model, columns: FeatureMoments, plan: TrainingPlan) -> None:
        self._layout = layout = model.layout
        kind = plan.solvers[0].units
        self._centres: dict[str, Floats] = {}
        self._divisors: dict[str, Floats] = {}
        self._sizes: dict[str, Floats] = {}
        if kind == "given" or (kind == "standard" and model.encoder.has_kernel):
            return
        for name, moments in columns.items():
            centred = INTERCEPT in layout.tables and name in _OF_SITES
            unit = moments.common_unit(centred=centred)
            if name in layout.tables and (moments.table.size or unit < 1):
                moments = moments.widened(layout.tables[name].shape[0])
                self._centres[name] = moments.centres * centred
                if not model.encoder.has_kernel:  # Its columns must stay in proportion.
                    self._choose_scale(name, moments, moments.sizes(centred=centred), unit, plan)
        self._centres = {name: each for name, each in self._centres.items() if each.any()}
        self._divisors = {name: each for name, each in self._divisors.items() if (each != 1).any()}
        self._sizes = {name: each for name, each in self._sizes.items() if (each != 1).any()}

    def _choose_scale(
        self, name: str, moments: Moments, sizes: Floats, unit: float, plan: TrainingPlan
    ) -> None:
        kind, divisors = plan.solvers[0].units, np.ones_like(sizes)
        unit = unit if kind == "standard" or plan.default_penalty else 1.0
        sizes = np.where(moments.are_measures, sizes, sizes * unit)
        if kind == "standard":
            beside_names = moments.is_dense and "sparse" in self._layout.tables
            excess = beside_names * moments.are_measures.sum() / _MOST_BESIDE_NAMES
            divisors = np.where(moments.are_measures, sizes * math.sqrt(max(excess, 1)), sizes)
        elif plan.default_penalty:
            divisors = np.where(moments.are_narrower(_NARROWEST), np.minimum(sizes, unit), unit)
        if kind != "standard" and not plan.loss.smooth:
            is_large = sizes > (_LARGEST_FOR_MARGINS if plan.default_penalty else _HOPELESS)
            divisors = np.where(is_large, sizes / _LARGEST_FOR_MARGINS, divisors)
        self._divisors[name] = divisors
        if kind == "sized":
            self._sizes[name] = sizes / divisors

    @property
    def sizes(self) -> Floats | None:
        """For each weight, the size of its feature as the solver sees it, if any is not 1."""
        return self._by_weight(self._sizes) if self._sizes else None

    def applied(self, rows: Rows) -> Rows:
        if not (self._centres or self._divisors):
            return rows
        others = {group: self._rows(group, other) for group, other in rows.others.items()}
        return dataclasses.replace(self._rows(LABELS, rows), others=others)

    def for_solver(self, weights: Floats) -> Floats:
        weights = self._shifted(weights, 1.0)
        return (
            aligned_copy(weights * self._by_weight(self._divisors)) if self._divisors else weights
        )

    def for_original(self, solution: Solution) -> Solution:
        voters = tuple((votes, self._original(voter)) for votes, voter in solution.voters)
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
        if AGREEMENT in self._layout.tables and PAIRS in by_column:
            by_column = by_column | {AGREEMENT: by_column[PAIRS]}
        for name, values in by_column.items():
            table, view = self._layout.tables[name], vector[self._layout.slices[name]]
            matrix = table.to_matrix(view)
            if sparse.issparse(matrix):
                matrix.data = np.repeat(values, np.diff(matrix.indptr))
            else:
                matrix *= values[:, None]
            laid_out = table.from_matrix(matrix)
            view[laid_out > 0] = laid_out[laid_out > 0]
        return vector
