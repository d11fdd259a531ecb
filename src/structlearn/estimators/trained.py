"""`fit` and `partial_fit`, for every estimator with a loss and a solver."""

import contextlib
import functools
import warnings
from collections.abc import Callable, Iterator
from dataclasses import KW_ONLY
from typing import Any, ClassVar, Self

from sklearn.exceptions import ConvergenceWarning
from sklearn.utils.metaestimators import available_if

from structlearn.data.inputs import Items
from structlearn.data.labelled import Labelled
from structlearn.data.labels import distinct_labels
from structlearn.errors import InputError
from structlearn.estimators.base import InterruptedTraining, ModelEstimator, with_arguments
from structlearn.features.embeddings.keeping import keeping_vectors
from structlearn.model import Model
from structlearn.solvers import SOLVERS
from structlearn.solvers.base import Memory
from structlearn.solvers.checkpoint import Checkpoint
from structlearn.solvers.driver import Validation
from structlearn.solvers.plan import TrainingPlan
from structlearn.tasks import costs
from structlearn.tasks.base import Task
from structlearn.training.batches import InMemory, InParts, first_batch, naming
from structlearn.training.carrying import carry_over
from structlearn.training.checkpointing import identify, open_checkpoint
from structlearn.training.preparing import Prepared, plan_in_parts, plan_of, prepare
from structlearn.training.solving import solve
from structlearn.training.sources import Batch, Source, as_rows, as_source, is_source
from structlearn.training.tables import compacted
from structlearn.training.validation import validation_on


def _is_incremental(estimator: Any) -> bool:
    able = [name for name, solver in SOLVERS.items() if solver.incremental]
    if not (isinstance(estimator.solver, str) and estimator.solver in ["auto", *able]):
        raise AttributeError(f"partial_fit needs one of the solvers auto, {', '.join(able)}")
    with contextlib.suppress(InputError):  # The call itself will say what is wrong.
        if estimator.__structlearn_task__().specification().needs_all_examples:
            raise AttributeError(
                "partial_fit cannot take a Kernel, which depends on all the examples"
            )
    return True


@with_arguments
class TrainedEstimator(ModelEstimator):
    """It declares the arguments that all its subclasses take."""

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

    _: KW_ONLY
    solver: str = "auto"
    solver_options: dict[str, Any] | None = None
    l1: float = 0.0
    l2: float | str = "auto"
    max_iter: int | None = None
    tol: float | None = None
    scoring: Any = None
    warm_start: bool = False
    random_state: Any = 0
    verbose: bool | Callable[[dict[str, float]], object] = False

    def _check_arguments(self) -> None:
        plan_of(self)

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
        task, plan = self.__structlearn_task__(), plan_of(self)
        if (X_val is None) != (y_val is None):
            raise InputError("X_val and y_val must be given together")
        saving = open_checkpoint(checkpoint, resume)
        previous = self._model_to_go_on(task) if self.warm_start else None
        held_out = [list(part) if isinstance(part, Iterator) else part for part in (X_val, y_val)]
        with self._unchanged_on_error(), keeping_vectors(), contextlib.ExitStack() as stack:
            batches: InMemory | InParts
            if y is None and is_source(X):
                source = as_source(X, flat=task.reads_rows or not task.has_sites)
                if sample_weight is not None:
                    raise InputError(
                        "a source takes no sample_weight: let it give tuples (x, y, weight)"
                    )
                plan = plan_in_parts(task, plan, on_cluster=source.on_cluster)
                batches = stack.enter_context(self._in_parts(source, plan, reset=previous is None))
            else:
                data = self._read(X, y, reset=previous is None)
                batches = InMemory(data, data.sample_weights(sample_weight))
            self._train(task, plan, batches, previous, held_out=held_out, checkpoint=saving)
        return self

    @available_if(_is_incremental)
    def partial_fit(
        self, X: Any, y: Any, *, classes: Any = None, sample_weight: Any = None
    ) -> Self:
        """Go on learning, with one pass over further examples.

        They may bring new labels and new named features. `classes` may list labels in advance.
        """
        task, plan = self.__structlearn_task__(), plan_of(self, incremental=True)
        previous = self._model_to_go_on(task)
        if costs.is_named(task.class_weight, "balanced") or task.min_count > 1:
            name = "a min_count" if task.min_count > 1 else 'class_weight="balanced"'
            raise InputError(f"partial_fit cannot take {name}, which depends on all the examples")
        if plan.loss.convex_start and previous is None:
            raise InputError(
                f"loss={plan.loss.name!r} cannot start from nothing: begin with fit, or with the "
                f"loss {plan.loss.convex_start.name!r}"
            )
        listed = [] if classes is None or task.fixed_labels else list(classes)
        announced = distinct_labels(Items(listed, "classes"))
        with self._unchanged_on_error():
            data = self._read(X, y, reset=previous is None)
            batch = InMemory(data, data.sample_weights(sample_weight))
            self._train(task, plan, batch, previous, announced=announced)
        return self

    def _model_to_go_on(self, task: Task) -> Model | None:
        return self._model if self.__sklearn_is_fitted__() and task.can_go_on(self._model) else None

    @contextlib.contextmanager
    def _in_parts(self, source: Source, plan: TrainingPlan, *, reset: bool) -> Iterator[InParts]:
        with source.open(plan.n_jobs) as store:
            batch = first_batch(store)
            with naming(batch):
                first = self._read_batch(batch, reset=reset)
            # Workers get no model, and no callback that may not pickle.
            state = vars(self) | {"verbose": False, "_memory": None, "_model": None}
            yield InParts(store, batch, first, functools.partial(_read_afresh, type(self), state))

    def _read_batch(self, batch: Batch, *, reset: bool) -> Labelled:
        X = as_rows(batch.X) if self._task_class.reads_rows else batch.X
        return self._read(X, batch.y, reset=reset)

    def _train(
        self,
        task: Task,
        plan: TrainingPlan,
        batches: InMemory | InParts,
        previous: Model | None,
        *,
        held_out: Any = (None, None),
        announced: Any = (),
        checkpoint: Checkpoint | None = None,
    ) -> None:
        goes_on = plan.incremental and previous is not None
        notes = vars(self).get("_column_notes", {}) if goes_on else None
        with prepare(
            task, plan, batches, previous, announced=announced, column_notes=notes
        ) as ready:
            model, objective, units = ready.model, ready.objective, ready.units
            self._model, self._label_totals = model, ready.task.label_totals
            start = None
            if previous is not None:
                start = units.for_solver(carry_over(previous.weights, previous, model))
            validate = None if held_out[0] is None else self._validation(ready, *held_out)
            memory = self._carried_memory(previous, ready) if plan.incremental else None
            if checkpoint is not None:
                identify(checkpoint, model, objective, validate)
            solver, result = solve(
                ready.plan,
                objective,
                start,
                memory,
                validate,
                checkpoint,
                units.sizes,
                ready.origin,
            )

        model.weights, model.voters = units.for_original(result.solution)
        self.objective_, self.history_ = result.objective, result.history
        self.n_iter_, self.exact_ = len(result.history), objective.exact
        self.solver_, self.l2_ = solver.name, ready.plan.penalty.l2
        self.scoring_, self.validation_score_ = validate and validate.name, result.validation
        self._n_seen: int = len(objective.examples) + (self._n_seen if goes_on else 0)
        self._memory = solver.memory() if plan.incremental else None
        # A kernel's thousands of columns end with this fit.
        self._column_notes = {} if model.encoder.has_kernel else ready.column_notes
        self._adopt(compacted(model))
        if result.interrupted:
            raise InterruptedTraining
        if result.warning:
            warnings.warn(result.warning, ConvergenceWarning, stacklevel=3)

    def _validation(self, ready: Prepared, X: Any, y: Any) -> Validation:
        return validation_on(
            self._read(X, y, "_val"),
            self.scoring,
            ready,
            lambda scorer, model: scorer(self._holding(model), X, y),
        )

    def _carried_memory(self, previous: Model | None, ready: Prepared) -> Memory:
        if previous is None:
            return Memory(numbers={"n_seen": 0})
        memory = vars(self).get("_memory")
        if memory is None or ready.units_jumped or self.solver_ != ready.plan.solvers[0].name:
            # The weights stand for the examples that made them, so new ones do not outvote them.
            memory = Memory(numbers={"n_visits": self._n_seen})
        vectors = {
            name: carry_over(vector, previous, ready.model)
            for name, vector in memory.vectors.items()
        }
        return Memory(vectors, memory.numbers | {"n_seen": self._n_seen})


def _read_afresh(cls: type[TrainedEstimator], state: dict[str, Any], batch: Batch) -> Labelled:
    """On a copy, since reading the first data changes an estimator."""
    estimator: Any = object.__new__(cls)
    vars(estimator).update(state)
    return estimator._read_batch(batch, reset=True)
