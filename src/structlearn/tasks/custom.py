"""Any output that a user can describe, and search for, in Python.

The structure makes its own features while it is trained, so a training set holds the examples.
"""

import copy
import dataclasses
from collections.abc import Hashable
from dataclasses import dataclass
from typing import Any

import numpy as np

from structlearn import arguments
from structlearn._arrays import Floats, Ints
from structlearn.data.inputs import Inputs
from structlearn.data.labelled import Labelled
from structlearn.data.labels import Label
from structlearn.errors import InputError
from structlearn.features.base import Encoder
from structlearn.features.custom import CustomEncoder, Objects
from structlearn.linear.rows import Rows
from structlearn.losses import LOSSES
from structlearn.losses.base import Loss
from structlearn.losses.cost import Cost
from structlearn.model import Model
from structlearn.objective.objective import TrainingSet
from structlearn.solvers.plan import TrainingPlan
from structlearn.structures.base import Structure
from structlearn.structures.custom import FEATURES, Custom
from structlearn.structures.custom.columns import Columns, Vector
from structlearn.structures.custom.examples import Examples, identity
from structlearn.structures.custom.operations import has, is_exact, require
from structlearn.tasks import custom_models
from structlearn.tasks.base import Problem, Summary, Task, WeightChoice
from structlearn.tasks.custom_models import columns_of, custom_of, with_code

_SPARE_COLUMNS = 512
_BARRED = {
    "sdca": "sizes its steps for marginals between 0 and 1, which expected features need not be",
    "gis": "needs a bound on the features of every output, which a user's structure does not give",
}


class _NoFeatures(CustomEncoder):
    def encode(self, inputs: Inputs, *, learn: bool = False) -> Rows:
        return Rows(inputs.starts)


@dataclass(frozen=True)
class _GoldFeatures:
    """Those of the first batch decide the columns and their units."""

    columns: Columns
    vectors: list[Vector]

    def __add__(self, other: "_GoldFeatures") -> "_GoldFeatures":
        return self


@dataclass(frozen=True)
class _HeldSet(TrainingSet):
    data: Labelled = dataclasses.field(kw_only=True)


@dataclass(frozen=True)
class _WholeOutput:
    """An output as one label. Equal outputs may print differently, and others alike."""

    content: Hashable
    text: str = dataclasses.field(compare=False)

    def __str__(self) -> str:
        return self.text

    def __lt__(self, other: "_WholeOutput") -> bool:
        return self.text < other.text


@dataclass(frozen=True, eq=False, kw_only=True)
class CustomTask(Task):
    estimator = "StructuredPredictor"
    structures = ("custom",)
    metrics = ()
    fixed_labels = (0,)
    has_sites = False
    nouns = ("example", "output")

    structure: Any = None
    loss: Any = "hinge"
    cost: Any = "structure"
    n_names: int = 0
    """How many named features to make room for, after a try at training that met more."""

    def check(self) -> None:
        arguments.choice("cost", self.cost, ("structure", "zero_one"))
        require(self.structure, ["features", "argmax"], "StructuredPredictor")

    def adjusted(self, plan: TrainingPlan) -> TrainingPlan:
        structure, cost, whole = self.structure, self.cost, self.has_whole_cost()
        able = [
            name
            for name, loss in LOSSES.items()
            if all(has(structure, operation) for operation in _needs(loss, whole))
        ]
        remedy = f"The losses that it can train are: {', '.join(able)}."
        purpose = f"loss={plan.loss.name!r}" + (f" with cost={cost!r}" if whole else "")
        require(structure, _needs(plan.loss, whole), purpose, remedy)
        if plan.uses_cost and not plan.loss.cost_aware and not whole:
            require(
                structure, ["cost"], f"solver {plan.solvers[0].name!r}", 'Or use cost="zero_one".'
            )
        if plan.loss.needs_exact_inference and not is_exact(structure):
            raise InputError(
                f"{purpose} needs exact marginals, but the structure has exact = False"
            )
        for name, reason in _BARRED.items():
            plan = plan.without(name, reason, "lbfgs or sgd")
        return plan

    def examples(self, X: Any) -> list[Any]:
        return Objects(X).items

    def inputs(self, X: Any, name: str = "X") -> Inputs:
        return X if isinstance(X, Objects) else Objects(X, name)

    def outputs(self, y: Any, X: Any, name: str = "y") -> Inputs:
        return self.inputs(y, name)

    def labels_in(self, outputs: Inputs) -> list[Label]:
        return []

    def codes(self, outputs: Inputs, labels: list[Label]) -> Ints:
        """Outputs get their codes only once a model holds their inputs."""
        return np.zeros(len(outputs), np.int32)

    def known_codes(self, model: Model, outputs: Inputs) -> Ints:
        return custom_of(model).examples.set_gold(outputs.tokens)

    def listed(self, outputs: Inputs) -> list[Any]:
        return outputs.tokens

    def site_labels(self, y: Any, X: Any) -> list[list[Any]]:
        return [[_WholeOutput(identity(output), repr(output))] for output in y]

    def encoder(self, inputs: Inputs, previous: Model | None) -> Encoder:
        return _NoFeatures()

    def tally(self, data: Labelled, sample_weight: Floats, previous: Model | None) -> Any:
        columns = Columns() if previous is None else copy.deepcopy(columns_of(previous))
        return _GoldFeatures(columns, custom_models.gold_features(self._held(data, columns)))

    def new_structure(
        self, summary: Summary, previous: Model | None, plan: TrainingPlan
    ) -> Structure:
        """A name that only wrong outputs have takes a spare weight when it is first met."""
        columns = summary.tally.columns
        if previous is None:
            columns.divisors = custom_models.divisors_for(summary.tally.vectors, plan)
        width, needed = (
            custom_of(previous).width if previous else 0,
            max(len(columns), self.n_names),
        )
        if needed > width or not width:
            width = needed if columns.numbers is None else 2 * needed + _SPARE_COLUMNS
        return Custom.of(width, Examples(self.structure, columns))

    def weight_choice(self, n_labels: int) -> WeightChoice:
        return WeightChoice(tied=(FEATURES,))

    def can_go_on(self, model: Model) -> bool:
        return True

    def training_set(
        self, data: Labelled, sample_weight: Floats, rows: Rows, labels: list[Label]
    ) -> TrainingSet:
        return _HeldSet(rows, self.codes(data.outputs, labels), sample_weight, data=data)

    def check_in_parts(self, structure: Structure) -> None:
        if structure.arguments()["names"] is not None:
            raise InputError(
                "features that are dicts gain names during training, on which shards cannot "
                "agree. Give vectors, sparse or not, or give X and y in memory."
            )

    def problem(self, plan: TrainingPlan, model: Model, training: TrainingSet) -> Problem:
        assert isinstance(training, _HeldSet)
        examples, width = self._held(training.data, columns_of(model)), custom_of(model).width
        for example in examples.items if plan.uses_cost and not self.has_whole_cost() else ():
            if cost := examples.cost(example, example.gold):
                raise InputError(
                    f"{example.operations.where}: the structure's cost returned {cost} for the "
                    "gold output itself, which must cost 0"
                )
        gold = np.array([example.gold for example in examples.items], np.int32)
        return Problem(
            Custom.of(width, examples),
            custom_models.training_layout(examples, width),
            TrainingSet(training.rows, gold, training.sample_weight),
            plan.loss(Cost(None if self.has_whole_cost() else np.zeros((1, 1)))),
            plan.penalty,
        )

    def _held(self, data: Labelled, columns: Columns) -> Examples:
        examples = Examples(self.structure, columns)
        examples.hold(data.inputs.tokens, data.inputs.name, learn=True)
        examples.set_gold(data.outputs.tokens)
        return examples

    def deciding(self, model: Model) -> Model:
        return with_code(model, self.structure)

    def log_probability(self, model: Model, X: Any, y: Any, n_jobs: int | None = None) -> Floats:
        inputs, outputs = Objects(X), Objects(y, "y")
        if len(inputs) or len(outputs):
            Labelled(inputs, outputs)
        examples = custom_of(model).examples
        examples.hold(inputs.items, "X", learn=False)
        values = [
            e.operations.features(y).dot(model.weights) - e.operations.marginals(model.weights)[0]
            for e, y in zip(examples.items, outputs.items, strict=True)
        ]
        return np.minimum(values, 0.0)

    def score(
        self, model: Model, X: Any, y: Any, sample_weight: Any = None, n_jobs: int | None = None
    ) -> float:
        data = self.read(X, y)
        weights, dataset = data.sample_weights(sample_weight), model.dataset(data.inputs)
        gold, found = self.known_codes(model, data.outputs), model.decode(dataset, 1)
        examples, costs = custom_of(model).examples, found != gold
        if self.cost == "structure" and has(self.structure, "cost"):
            costs = np.array(list(map(examples.cost, examples.items, found.tolist())))
        return 0.0 - float(np.average(costs, weights=weights))


def _needs(loss: type[Loss], whole_cost: bool) -> list[str]:
    if not loss.cost_aware or whole_cost:
        return [loss.needs(whole_cost)]
    return (
        ["marginals", "cost", "marginals_with_cost"]
        if loss.smooth
        else ["cost", "argmax_with_cost"]
    )
