"""`fit` and `partial_fit`, for every estimator with a loss and a solver."""

import warnings
from typing import Any, ClassVar, Self

from sklearn.exceptions import ConvergenceWarning
from sklearn.utils.metaestimators import available_if

from structlearn.data.inputs import Items
from structlearn.data.labelled import Labelled
from structlearn.data.labels import distinct_labels
from structlearn.errors import InputError
from structlearn.estimators import sharding
from structlearn.estimators.base import InterruptedTraining
from structlearn.estimators.preparing import Preparing
from structlearn.estimators.sequences import SequenceEstimator
from structlearn.features.kernel import Kernel
from structlearn.model import Model
from structlearn.solvers import SOLVERS
from structlearn.solvers.base import Memory
from structlearn.solvers.checkpoint import Checkpoint
from structlearn.solvers.driver import Validation
from structlearn.solvers.plan import Plan
from structlearn.tasks import costs
from structlearn.training.carrying import carry_over
from structlearn.training.checkpointing import identify, open_checkpoint
from structlearn.training.solving import solve
from structlearn.training.sources import Source, as_source, is_source
from structlearn.training.tables import compacted
from structlearn.training.units import Units
from structlearn.training.validation import validation_on


def _is_incremental(estimator: Any) -> bool:
    able = [name for name, solver in SOLVERS.items() if solver.incremental]
    if not (isinstance(estimator.solver, str) and estimator.solver in ["auto", *able]):
        raise AttributeError(f"partial_fit needs one of the solvers auto, {', '.join(able)}")
    if isinstance(estimator.features, Kernel):
        raise AttributeError("partial_fit cannot take a Kernel, which depends on all the examples")
    return True


class TrainedEstimator(Preparing):
    _saved_attributes: ClassVar[tuple[str, ...]] = (
        "objective_",
        "n_iter_",
        "history_",
        "solver_",
        "exact_",
        "l2_",
        "scoring_",
        "validation_score_",
        "_label_totals",
        "_n_seen",
        "_column_notes",
    )
    _n_seen: int
    _prepared_in_parts = sharding.prepared

    def fit(
        self,
        X: Any,
        y: Any = None,
        sample_weight: Any = None,
        X_val: Any = None,
        y_val: Any = None,
        *,
        checkpoint: Any = None,
        resume: bool = False,
    ) -> Self:
        """Learn from the examples `X`, their outputs `y` and a weight for each.

        Without `y`, `X` is a source of tuples `(x, y)` or `(x, y, weight)` that need not fit in
        memory: anything that can be iterated over more than once, or a Dask bag.

        With `X_val` and `y_val`, training stops when `scoring` on them no longer improves, and
        keeps the best weights. On Ctrl-C the estimator keeps the weights so far.

        `checkpoint` names a file that is kept up to date with the solver's state. With `resume`,
        the same call goes on from that file, if it exists, to the result of an unbroken run.
        """
        self._plan()
        if (X_val is None) != (y_val is None):
            raise InputError("X_val and y_val must be given together")
        saving = open_checkpoint(checkpoint, resume)
        warm = self.warm_start and self.__sklearn_is_fitted__() and self._can_go_on()
        with self._unchanged_on_error():
            data = (
                self._source(X, sample_weight)
                if y is None and is_source(X)
                else self._read(X, y, reset=not warm)
            )
            self._train(data, sample_weight, warm=warm, held_out=(X_val, y_val), checkpoint=saving)
        return self

    def _source(self, X: Any, sample_weight: Any) -> Source:
        source = as_source(X, flat=not isinstance(self, SequenceEstimator))
        if sample_weight is not None:
            raise InputError("a source takes no sample_weight: let it give tuples (x, y, weight)")
        sharding.plan_in_parts(self, self._plan(), on_cluster=source.on_cluster)
        return source

    @available_if(_is_incremental)
    def partial_fit(
        self, X: Any, y: Any, *, classes: Any = None, sample_weight: Any = None
    ) -> Self:
        """Go on learning, with one pass over further examples.

        They may bring new labels and new named features. `classes` may list labels in advance.
        """
        plan = self._plan(incremental=True)
        warm = self.__sklearn_is_fitted__() and self._can_go_on()
        self._check_incremental(plan, warm)
        with self._unchanged_on_error():
            announced = (
                []
                if classes is None or self._fixed_labels
                else distinct_labels(Items(list(classes), "classes"))
            )
            self._train(
                self._read(X, y, reset=not warm), sample_weight, warm=warm, announced=announced
            )
        return self

    def _check_incremental(self, plan: Plan, warm: bool) -> None:
        needs_all_data = {
            'class_weight="balanced"': costs.is_named(self.class_weight, "balanced"),
            "a min_count": self._design().min_count > 1,
        }
        for name in filter(needs_all_data.get, needs_all_data):
            raise InputError(f"partial_fit cannot take {name}, which depends on all the examples")
        if plan.loss.convex_start and not warm:
            start = plan.loss.convex_start.name
            raise InputError(
                f"loss={plan.loss.name!r} cannot start from nothing: begin with fit, or with the "
                f"loss {start!r}"
            )

    def _train(
        self,
        data: Labelled | Source,
        sample_weight: Any,
        *,
        warm: bool,
        held_out: tuple[Any, Any] = (None, None),
        announced: list[Any] | None = None,
        checkpoint: Checkpoint | None = None,
    ) -> None:
        partial, previous = announced is not None, self._model if warm else None
        prepared = (
            self._prepared_in_parts(data, previous)
            if isinstance(data, Source)
            else self._prepared(data, sample_weight, previous, announced)
        )
        with prepared as (model, plan, objective, units):
            start = validate = None
            if previous is not None:
                start = units.for_solver(carry_over(previous.weights, previous, model))
            if held_out[0] is not None:
                validate = self._validator(*held_out, units)
            memory = self._carried_memory(previous, model, plan) if partial else None
            if checkpoint is not None:
                identify(checkpoint, model, objective, validate)
            solver, result = solve(
                plan, objective, start, memory, validate, checkpoint, units.sizes
            )

        model.weights, model.voters = units.for_original(result.solution)
        self.objective_, self.history_ = result.objective, result.history
        self.n_iter_, self.exact_ = len(result.history), objective.exact
        self.solver_, self.l2_ = solver.name, plan.penalty.l2
        self.scoring_, self.validation_score_ = validate and validate.name, result.validation
        self._n_seen = len(objective.examples) + (self._n_seen if partial and warm else 0)
        self._memory = solver.memory() if partial else None
        if model.encoder.has_kernel:  # Its thousands of columns end with this fit.
            self._column_notes = {}
        self._adopt(compacted(model))
        if result.interrupted:
            raise InterruptedTraining
        if result.warning:
            warnings.warn(result.warning, ConvergenceWarning, stacklevel=3)

    def _carried_memory(self, previous: Model | None, model: Model, plan: Plan) -> Memory:
        if previous is None:
            return Memory(numbers={"n_seen": 0})
        memory = vars(self).get("_memory")
        if memory is None or self.solver_ != plan.solvers[0].name:
            # The weights stand for the examples that made them, so new ones do not outvote them.
            memory = Memory(numbers={"n_visits": self._n_seen})
        vectors = {
            name: carry_over(vector, previous, model) for name, vector in memory.vectors.items()
        }
        return Memory(vectors, memory.numbers | {"n_seen": self._n_seen})

    def _validator(self, X: Any, y: Any, units: Units) -> Validation:
        return validation_on(self, X, y, units.for_original)
