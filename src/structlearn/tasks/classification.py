"""One label for each example."""

import dataclasses
from dataclasses import dataclass
from typing import Any

import numpy as np

from structlearn import arguments
from structlearn.data.inputs import Inputs, Items
from structlearn.errors import InputError
from structlearn.features.base import Encoder
from structlearn.features.choice import row_encoder
from structlearn.model import Model
from structlearn.objective.objective import TrainingSet
from structlearn.solvers.plan import TrainingPlan
from structlearn.structures.base import Structure
from structlearn.structures.multiclass import Multiclass
from structlearn.tasks.base import JointTask, Problem, Summary, Task, WeightChoice


@dataclass(frozen=True, eq=False, kw_only=True)
class RowTask(Task):
    """X is a matrix, a dict of columns, or a list of texts, dicts or sets."""

    reads_rows = True
    gives_alternatives = False
    nouns = ("example", "label")

    fit_intercept: Any = True

    def inputs(self, X: Any, name: str = "X") -> Inputs:
        return X if isinstance(X, Items) else Items(X, name)

    def automatic_encoder(self, inputs: Inputs, hash_bits: int | None) -> Encoder:
        return row_encoder(inputs, hash_bits)

    def weight_choice(self, n_labels: int) -> WeightChoice:
        """Two labels have opposite weights, so a feature needs both."""
        choice = super().weight_choice(n_labels)
        intercept = arguments.flag("fit_intercept", self.fit_intercept)
        all_pairs = choice.all_pairs or n_labels == 2
        return dataclasses.replace(choice, intercept=intercept, all_pairs=all_pairs)

    def default_l2(self, encoder: Encoder) -> float:
        # A text is a row of length 1, so confident probabilities need large weights. Else C = 1.
        return 0.02 if encoder.has_only_texts and self.gives_probabilities() else 0.5

    def problem(self, plan: TrainingPlan, model: Model, training: TrainingSet) -> Problem:
        """Two labels have the weights -w / 2 and w / 2, whose squares sum to half of |w|^2."""
        l2 = plan.penalty.l2 * (2 if self.n_states(len(model.labels)) == 2 else 1)
        penalty = dataclasses.replace(plan.penalty, l2=l2)
        return super().problem(plan, model, training)._replace(penalty=penalty)


class Classification(RowTask):
    estimator = "LinearClassifier"
    structures = ("multiclass",)
    has_sites = False

    def outputs(self, y: Any, X: Any, name: str = "y") -> Inputs:
        return Items(np.asarray(y, object).tolist() if hasattr(y, "shape") else list(y), name)

    def listed(self, outputs: Inputs) -> list[Any]:
        return [x.item() if isinstance(x, np.generic) else x for x in outputs.tokens]

    def new_structure(
        self, summary: Summary, previous: Model | None, plan: TrainingPlan
    ) -> Structure:
        return self.hiding(Multiclass(self.n_states(len(summary.labels))))

    def problem(self, plan: TrainingPlan, model: Model, training: TrainingSet) -> Problem:
        by_class = self.class_weights(model.labels)
        if not (by_class * self.label_totals).any():
            raise InputError("there is nothing to learn from: every class_weight is zero")
        weights = training.sample_weight * by_class[training.gold]
        return super().problem(plan, model, dataclasses.replace(training, sample_weight=weights))


class JointClassification(JointTask, Classification):
    estimator = "NaiveBayes"
