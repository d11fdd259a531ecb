"""Any output that a user can describe, and search for, in Python."""

import copy
import dataclasses
from collections.abc import Callable
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.utils.metaestimators import available_if

from structlearn import arguments
from structlearn._arrays import Floats, Ints
from structlearn.data.labelled import Labelled
from structlearn.errors import InputError
from structlearn.estimators import custom_models, custom_shards
from structlearn.estimators.alternatives import Alternatives
from structlearn.estimators.base import is_probabilistic, restore
from structlearn.estimators.custom_models import columns_of, own_part, with_code
from structlearn.estimators.custom_plan import plan_for_structure
from structlearn.estimators.custom_units import rescale
from structlearn.estimators.trained import TrainedEstimator
from structlearn.features.base import Encoder
from structlearn.features.custom import CustomEncoder, Objects
from structlearn.model import Model
from structlearn.objective.objective import Penalty, TrainingSet
from structlearn.solvers.driver import Validation
from structlearn.solvers.plan import Plan, make_plan
from structlearn.structures.custom import Custom
from structlearn.structures.custom.answers import OutOfRoom
from structlearn.structures.custom.columns import Columns
from structlearn.structures.custom.examples import Examples
from structlearn.structures.custom.operations import has, require
from structlearn.tasks.scoring import Scorer, check_scoring
from structlearn.training.tables import Design
from structlearn.training.units import Units
from structlearn.training.validation import by_scorer

_SPARE_COLUMNS = 512


@dataclasses.dataclass(frozen=True)
class _Data(Labelled):
    n_names: int = 0
    """How many named features an earlier try at training met."""


class StructuredPredictor(Alternatives, TrainedEstimator):
    """Trains a structure that is written in plain Python.

    X and y are lists of whatever the structure takes.

    Parameters
    ----------
    structure : object
        It has ``features(x, y)``, which gives a vector, a sparse vector or a dict, and
        ``argmax(x, w)``. The hinge and ramp losses also need ``cost(x, gold, y)`` and
        ``argmax_with_cost(x, w, gold)``. The log loss needs ``marginals(x, w)``, which gives log Z
        and the expected features; softmax-margin and risk need that, ``cost`` and
        ``marginals_with_cost(x, w, gold, scale)``. ``nbest(x, w, n)`` and ``sample(x, w, rng)``
        are optional. `structlearn.testing.check_structure` verifies them all.
    cost : {"structure", "zero_one"}, default="structure"
        The structure's own cost, or 1 for any wrong output.
    scoring : callable or None, default=None
        ``scorer(estimator, X, y)``, by which ``X_val`` judges. None is ``score``.

    The others, and the attributes of training, are those of `SequenceTagger`.

    Attributes
    ----------
    coef_ : ndarray of shape (n_features,), or a mapping from names if the features are dicts
        The weights, in the form in which the structure's methods get them.

    Examples
    --------
    >>> class Longest:
    ...     def features(self, words, chosen):
    ...         return {"length": len(chosen)}
    ...     def argmax(self, words, w):
    ...         return max(words, key=lambda word: w["length"] * len(word))
    >>> predictor = StructuredPredictor(Longest(), "perceptron").fit([["a", "bcd"]], ["bcd"])
    >>> predictor.predict([["no", "maybe", "yes"]])
    ['maybe']
    """

    _saved_as = "StructuredPredictor"
    _structure_names = ("custom",)
    _inputs = Objects
    # What the shared training reads, and this estimator has no arguments for.
    class_weight, decode, features, n_jobs = None, "map", None, 1
    _fixed_labels = (0,)
    _prepared_in_parts = custom_shards.prepared

    def __init__(
        self,
        structure: Any,
        loss: str = "hinge",
        *,
        solver: str = "auto",
        solver_options: dict[str, Any] | None = None,
        l1: float = 0.0,
        l2: float | str = "auto",
        cost: str = "structure",
        max_iter: int | None = None,
        tol: float | None = None,
        scoring: Any = None,
        warm_start: bool = False,
        random_state: Any = 0,
        verbose: bool | Callable[[dict[str, float]], object] = False,
    ) -> None:
        self.structure = structure
        self.loss = loss
        self.solver = solver
        self.solver_options = solver_options
        self.l1 = l1
        self.l2 = l2
        self.cost = cost
        self.max_iter = max_iter
        self.tol = tol
        self.scoring = scoring
        self.warm_start = warm_start
        self.random_state = random_state
        self.verbose = verbose

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.two_d_array = False
        tags.target_tags.required = True
        return tags

    def predict(self, X: Any) -> list[Any]:
        """The best output for each input."""
        return self._fitted_model().predict(Objects(X))

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """Minus the mean cost of the predictions, so that higher is better and 0 is perfect.

        With ``cost="zero_one"``, or if the structure has no cost, a wrong output costs 1.
        """
        data = self._read(X, y)
        return self._score(self._fitted_model(), data, data.sample_weights(sample_weight))

    def predict_nbest(self, X: Any, n: int = 5) -> list[list[tuple[Any, float]]]:  # type: ignore[override]
        """For each input, up to `n` pairs of an output and its score, best first."""
        require(self.structure, ["nbest"], "predict_nbest")
        return super().predict_nbest(X, n)

    @available_if(is_probabilistic)
    def sample(self, X: Any, n: int = 1, random_state: Any = None) -> list[list[Any]]:
        """For each input, `n` outputs drawn independently from the model's distribution."""
        require(self.structure, ["sample", "marginals"], "sampling")
        return super().sample(X, n, random_state)

    @available_if(is_probabilistic)
    def log_probability(self, X: Any, y: Any) -> NDArray[np.float64]:
        """log p(y | x) for each example. Each y must be one of its input's outputs."""
        model, inputs, outputs = self._fitted_model(), Objects(X), Objects(y, "y")
        if len(inputs) or len(outputs):
            Labelled(inputs, outputs)
        examples = own_part(model).examples
        examples.hold(inputs.items, "X", learn=False)
        values = [
            e.operations.features(y).dot(model.weights) - e.operations.marginals(model.weights)[0]
            for e, y in zip(examples.items, outputs.items, strict=True)
        ]
        return np.minimum(values, 0.0)

    @property
    def coef_(self) -> Any:
        model = self._fitted_model()
        return columns_of(model).for_user(model.weights)

    @classmethod
    def load(cls, path: str | Path, structure: Any = None) -> Self:
        """Like `structlearn.load`, for a file that must hold an estimator of this class."""
        predictor = restore(path, [cls])
        predictor._attach(structure, path)
        return predictor

    def _attach(self, structure: Any, path: str | Path) -> None:
        custom_models.check_match(self._model.notes.get("structure"), structure, path)
        require(structure, ["features", "argmax"], "StructuredPredictor")
        self.structure = structure

    def _adopt(self, model: Model) -> None:
        self._model = with_code(model, None)

    def _fitted_model(self) -> Model:
        return with_code(super()._fitted_model(), self.structure)

    def _read(self, X: Any, y: Any, suffix: str = "", *, reset: bool = False) -> Labelled:
        return _Data(Objects(X, f"X{suffix}"), Objects(y, f"y{suffix}"))

    def _codes_of(self, model: Model, batch: Any, y: Any) -> Ints:
        return own_part(model).examples.set_gold([y])

    def _design(self) -> Design:
        return Design(lambda n_labels: Custom(n_labels, 1))

    def _default_l2(self, encoder: Encoder) -> float:
        return 1.0

    def _plan(self, default_l2: float = 1.0, *, incremental: bool = False) -> Plan:
        arguments.flag("warm_start", self.warm_start)
        check_scoring(self, self.scoring)
        plan = make_plan(self, default_l2, incremental=incremental)
        return plan_for_structure(plan, self.structure, self.cost)

    def _train(self, data: Any, sample_weight: Any, **how: Any) -> None:
        """A name that only wrong outputs have takes a spare weight when it is first met, which
        would have been zero until then. If those run out, training starts again with more."""
        if how.get("checkpoint") is not None:
            raise InputError(
                "a StructuredPredictor takes no checkpoint, since training holds outputs that are "
                "your own Python objects. Save it between calls of fit, with warm_start=True."
            )
        while True:
            try:
                with self._unchanged_on_error():
                    return super()._train(data, sample_weight, **how)
            except OutOfRoom as shortage:
                data = _Data(data.inputs, data.outputs, n_names=2 * shortage.args[0])

    def _set_up(
        self,
        data: Labelled,
        sample_weight: Any,
        previous: Model | None,
        announced: list[Any] | None,
    ) -> tuple[Model, TrainingSet]:
        assert isinstance(data, _Data)
        sample_weight = data.sample_weights(sample_weight)
        columns = Columns() if previous is None else copy.deepcopy(columns_of(previous))
        examples = Examples(self.structure, columns)
        rows = CustomEncoder(examples).encode(data.inputs, learn=True)
        gold = examples.set_gold(data.outputs.tokens)
        if previous is None:
            rescale(examples, self._plan(incremental=announced is not None))
        width, needed = own_part(previous).width if previous else 0, max(len(columns), data.n_names)
        if needed > width or not width:
            width = needed if columns.numbers is None else 2 * needed + _SPARE_COLUMNS
        self._model = custom_models.new_custom_model(examples, width)
        return self._model, TrainingSet(rows, gold, sample_weight)

    def _terms(
        self, plan: Plan, model: Model, training: TrainingSet
    ) -> tuple[TrainingSet, Any, Penalty]:
        if self.cost == "zero_one":
            return training, None, plan.penalty
        examples = own_part(model).examples
        for example in examples.items if plan.uses_cost else ():
            if cost := examples.cost(example, example.gold):
                raise InputError(
                    f"{example.operations.where}: the structure's cost returned {cost} for the "
                    "gold output itself, which must cost 0"
                )
        return training, np.zeros((1, 1)), plan.penalty

    def _validator(self, X: Any, y: Any, units: Units) -> Validation:
        held_out = self._read(X, y, "_val")

        def own_score(predictor: Self, X: Any, y: Any) -> float:
            return predictor._score(predictor._fitted_model(), held_out, np.ones(len(X)))

        scorer = Scorer("custom", self.scoring or own_score)
        X, y = held_out.inputs.tokens, held_out.outputs.tokens
        return by_scorer(self, scorer, X, y, units.for_original)

    def _score(self, model: Model, data: Labelled, sample_weight: Floats) -> float:
        dataset, examples = model.dataset(data.inputs), own_part(model).examples
        gold, found = examples.set_gold(data.outputs.tokens), model.decode(dataset, 1)
        costs = found != gold
        if self.cost == "structure" and has(self.structure, "cost"):
            costs = np.array(list(map(examples.cost, examples.items, found.tolist())))
        return 0.0 - float(np.average(costs, weights=sample_weight))
