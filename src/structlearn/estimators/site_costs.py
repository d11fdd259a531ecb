"""What trained estimators with a label at each site share: class weights scale the cost."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from structlearn.errors import InputError
from structlearn.estimators.sequences import SequenceEstimator
from structlearn.estimators.trained import TrainedEstimator
from structlearn.model import Model
from structlearn.objective.objective import Penalty, TrainingSet
from structlearn.solvers.plan import Plan
from structlearn.tasks import costs


class SiteCosts(SequenceEstimator, TrainedEstimator):
    def _plan(self, default_l2: float = 1.0, *, incremental: bool = False) -> Plan:
        plan = super()._plan(default_l2, incremental=incremental)
        if self.class_weight is not None and not (plan.uses_cost or self._decodes_by_cost()):
            raise InputError(f"class_weight scales the cost, so it {self._unused_by(plan)}")
        if self.class_weight is not None and costs.is_named(self.cost, "zero_one"):
            raise InputError(
                'class_weight scales the cost of single labels, so it cannot go with "zero_one"'
            )
        return plan

    def _terms(
        self, plan: Plan, model: Model, training: TrainingSet
    ) -> tuple[TrainingSet, Any, Penalty]:
        return training, self._weighted_cost(model), plan.penalty

    def _decision_cost(self, model: Model) -> NDArray[np.float64] | None:
        return self._weighted_cost(model) if self._decodes_by_cost() else None

    def _weighted_cost(self, model: Model) -> NDArray[np.float64] | None:
        matrix = costs.cost_matrix(self.cost, model.labels)
        return None if matrix is None else matrix * self._class_weights(model)[:, None]
