"""Standard units for a stream of examples, so that no column drowns the others in a step."""

import dataclasses

import numpy as np

from structlearn._arrays import Floats
from structlearn.linear.rows import Rows
from structlearn.model import Model
from structlearn.solvers import SOLVERS
from structlearn.solvers.base import Solution
from structlearn.solvers.plan import TrainingPlan
from structlearn.training.moments import FeatureMoments
from structlearn.training.units import Units

_FIRST_ROUNDS, _PERIOD = 64, 31
"""The first examples all count, and then a sample, since counting takes a pass over the weights."""


def columns_of(rows: Rows) -> FeatureMoments:
    return FeatureMoments.of(rows, np.ones(len(rows.lengths)))


def as_update_rule(plan: TrainingPlan) -> TrainingPlan:
    """Like an update rule, a policy gradient has no penalty that ties it to the user's units."""
    return dataclasses.replace(plan, solvers=[SOLVERS["averaged_perceptron"]])


@dataclasses.dataclass(frozen=True)
class Standard:
    """The units of one model, from the examples that were counted. At first, the user's own."""

    columns: FeatureMoments = dataclasses.field(default_factory=FeatureMoments)
    units: Units | None = None
    centred: frozenset[int] = frozenset()
    """The sparse columns that every row has had."""

    def is_due(self, rows: Rows, n_earlier: int) -> bool:
        return n_earlier < _FIRST_ROUNDS or not n_earlier % _PERIOD or self._is_broken_by(rows)

    def counting(self, rows: Rows, model: Model, plan: TrainingPlan) -> "Standard":
        columns = self.columns + columns_of(rows)
        centred = np.flatnonzero(columns["sparse"].centres).tolist() if "sparse" in columns else ()
        return Standard(columns, Units(model, columns, as_update_rule(plan)), frozenset(centred))

    def rows(self, rows: Rows) -> Rows:
        return self.units.applied(rows) if self.units else rows

    def for_solver(self, weights: Floats) -> Floats:
        return self.units.for_solver(weights) if self.units else weights

    def for_original(self, weights: Floats) -> Floats:
        return self.units.for_original(Solution(weights)).weights if self.units else weights

    def _is_broken_by(self, rows: Rows) -> bool:
        """A value that is absent must be 0, so its column can no longer be centred."""
        if not self.centred or rows.sparse is None:
            return False
        n_present = np.isin(rows.sparse.columns, list(self.centred)).sum()
        return bool(n_present < len(self.centred) * rows.example_starts[-1])
