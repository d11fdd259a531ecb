"""The training that is common to every estimator with a loss and a solver."""

import copy
import dataclasses
import warnings
from collections.abc import Callable
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils.metaestimators import available_if

from structlearn._kernels.arrays import Floats
from structlearn.errors import InputError
from structlearn.estimators import arguments, costs
from structlearn.estimators.base import InterruptedTraining, ModelEstimator
from structlearn.estimators.centring import Centring
from structlearn.estimators.checkpointing import identify, open_checkpoint
from structlearn.estimators.labelled import Labelled
from structlearn.estimators.plan import Plan, make_plan
from structlearn.estimators.solving import solve
from structlearn.estimators.tables import Design, carry_over, compacted, new_model
from structlearn.features.base import Encoder
from structlearn.features.hashing import NAME_BITS, hash_bits_of
from structlearn.features.inputs import Inputs, Items
from structlearn.features.kernel import Kernel
from structlearn.features.labels import distinct_labels, sort_labels
from structlearn.features.partial import is_partial, named_labels, partly_known
from structlearn.features.values import warn_of_large_values
from structlearn.losses import LOSSES
from structlearn.losses.cost import Cost
from structlearn.model import Model
from structlearn.objective.objective import Objective, Penalty, TrainingSet
from structlearn.solvers import SOLVERS
from structlearn.solvers.base import Memory, Solution
from structlearn.solvers.checkpoint import Checkpoint
from structlearn.structures.base import LABEL_MASK


def _is_incremental(estimator: Any) -> bool:
    able = [name for name, solver in SOLVERS.items() if solver.incremental]
    if not (isinstance(estimator.solver, str) and estimator.solver in ["auto", *able]):
        raise AttributeError(f"partial_fit needs one of the solvers auto, {', '.join(able)}")
    if isinstance(estimator.features, Kernel):
        raise AttributeError("partial_fit cannot take a Kernel, which depends on all the examples")
    return True


class TrainedEstimator(ModelEstimator):
    _saved_attributes: ClassVar[tuple[str, ...]] = (
        "objective_",
        "n_iter_",
        "history_",
        "solver_",
        "exact_",
        "l2_",
        "_label_totals",
        "_n_seen",
    )
    class_weight: Any
    warm_start: bool
    _n_seen: int
    _label_totals: Any
    _fixed_labels: ClassVar[tuple[int, ...]] = ()
    _takes_partial_labels: ClassVar[bool] = False
    features: Any
    hash_bits: Any = None
    _read: Callable[..., Labelled]

    def _design(self) -> Design:
        raise NotImplementedError

    def _generative_twin(self) -> ModelEstimator:
        """Its counterpart under the joint log loss, on the same features."""
        raise NotImplementedError

    def _design_for(self, data: Labelled, sample_weight: Floats) -> Design:
        """For a cold start, where the structure may depend on the data."""
        return self._design()

    def _design_with(self, design: Design, encoder: Encoder, labels: list[Any]) -> Design:
        """For a structure that depends on the labels, or on what the encoder has just learnt."""
        return design

    def _labels_without_outputs(self, classes: list[Any]) -> list[Any]:
        """For a start with no outputs to look at. Refuses arguments that would need them."""
        return classes

    def _new_encoder(self, inputs: Inputs) -> Encoder:
        raise NotImplementedError

    def _default_l2(self, encoder: Encoder) -> float:
        """What suits the loss on such features."""
        raise NotImplementedError

    def _terms(
        self, plan: Plan, model: Model, training: TrainingSet
    ) -> tuple[TrainingSet, Any, Penalty]:
        """The objective's examples, cost matrix and penalty."""
        raise NotImplementedError

    def _class_weights(self, model: Model) -> Floats:
        return costs.class_weights(self.class_weight, model.labels, self._label_totals)

    def _plan(self, default_l2: float = 1.0, *, incremental: bool = False) -> Plan:
        """Checks every argument."""
        self._design()
        self._check_hash_bits()
        arguments.flag("warm_start", self.warm_start)
        costs.check_cost(self.cost)
        costs.check_class_weight(self.class_weight)
        plan = make_plan(self, default_l2, incremental=incremental)
        if not (self._decodes_by_cost() or plan.uses_cost or costs.is_named(self.cost, "hamming")):
            raise InputError(f"cost {self._unused_by(plan)}")
        return plan

    def _check_hash_bits(self) -> None:
        bits = self.hash_bits
        if bits is not None and (
            not isinstance(bits, int | np.integer) or bits is True or bits not in NAME_BITS
        ):
            raise InputError(
                f"hash_bits must be None or an integer from 1 to {NAME_BITS[-1]}, not {bits!r}"
            )

    def _check_arguments(self) -> None:
        self._plan()

    @staticmethod
    def _unused_by(plan: Plan) -> str:
        aware = ", ".join(name for name, loss in LOSSES.items() if loss.cost_aware)
        decoding = ', or decode="min_cost"' if plan.loss.smooth else ""
        return (
            f"would have no effect with loss={plan.loss.name!r}. Use one of the losses "
            f"{aware}{decoding}."
        )

    def fit(
        self,
        X: Any,
        y: Any,
        sample_weight: Any = None,
        X_val: Any = None,
        y_val: Any = None,
        *,
        checkpoint: Any = None,
        resume: bool = False,
    ) -> Self:
        """Learn from the examples `X`, their outputs `y` and a weight for each.

        With `X_val` and `y_val`, training stops when accuracy on them no longer improves, and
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
            self._train(
                self._read(X, y, reset=not warm),
                sample_weight,
                warm=warm,
                held_out=(X_val, y_val),
                checkpoint=saving,
            )
        return self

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
        if not (warm or plan.loss.convex):
            start = plan.loss.convex_start.name
            raise InputError(
                f"loss={plan.loss.name!r} cannot start from nothing: begin with fit, or with the "
                f"loss {start!r}"
            )

    def _train(
        self,
        data: Labelled,
        sample_weight: Any,
        *,
        warm: bool,
        held_out: tuple[Any, Any] = (None, None),
        announced: list[Any] | None = None,
        checkpoint: Checkpoint | None = None,
    ) -> None:
        partial, previous = announced is not None, self._model if warm else None
        model, training = self._set_up(data, sample_weight, previous, announced or [])
        plan = self._plan(self._default_l2(model.encoder), incremental=partial)
        if training.possible is not None:
            plan = plan.for_partial_labels(costs.is_named(self.cost, "zero_one"))
        training, matrix, penalty = self._terms(plan, model, training)
        if plan.uses_cost and matrix is not None and (matrix < 0).any():
            raise InputError(
                "to train with it, cost must not make a wrong label cheaper than the right one"
            )
        centred = plan.solvers[0].takes_centred and not partial
        centring = Centring(model.layout, training, wanted=centred)
        start = validate = None
        if previous is not None:
            start = centring.for_centred(carry_over(previous.weights, previous, model))
        if held_out[0] is not None:
            validate = self._validator(self._read(*held_out, "_val"), centring)
        memory = self._carried_memory(previous, model, plan) if partial else None

        problem = (centring.training, plan.loss(Cost(matrix, training.possible)), penalty)
        with Objective(model.structure, model.layout, *problem, plan.n_jobs) as objective:
            _check_inference(objective, self.decode)
            if checkpoint is not None:
                identify(checkpoint, model, objective, validate)
            solver, result = solve(plan, objective, start, memory, validate, checkpoint)

        model.weights, model.voters = centring.for_original(result.solution)
        self.objective_, self.history_ = result.objective, result.history
        self.n_iter_, self.exact_ = len(result.history), objective.exact
        self.solver_, self.l2_ = solver.name, plan.penalty.l2
        self._n_seen = len(objective.examples) + (self._n_seen if partial and warm else 0)
        self._memory = solver.memory() if partial else None
        self._adopt(compacted(model))
        if result.interrupted:
            raise InterruptedTraining
        if result.warning:
            warnings.warn(result.warning, ConvergenceWarning, stacklevel=3)

    def _set_up(
        self, data: Labelled, sample_weight: Any, previous: Model | None, announced: list[Any]
    ) -> tuple[Model, TrainingSet]:
        """A model with zero weights, which has the data's features and labels, and any before."""
        sample_weight = data.sample_weights(sample_weight)
        partial = self._takes_partial_labels and is_partial(data.outputs)
        named = named_labels(data.outputs) if partial else self._labels_in(data.outputs)
        known = {*self._fixed_labels, *named, *announced}
        if previous is None:
            design, encoder = self._design_for(data, sample_weight), self._new_encoder(data.inputs)
        else:
            design, encoder = self._design(), copy.deepcopy(previous.encoder)
            known = {*previous.labels} | known
        labels = sort_labels(list(known))
        if not labels:
            raise InputError(f"there is nothing to learn from: {data.outputs.name} has no label")
        partly = partly_known(data.outputs, labels) if partial else None
        gold = partly.codes if partly else self._numbered(data.outputs, labels)
        site_weights = data.by_site(sample_weight)
        rows = encoder.encode(data.inputs, learn=True)
        warn_of_large_values(encoder, rows)
        seen = np.where(site_weights > 0, partly.candidates() if partly else gold, -1)
        design = self._design_with(design, encoder, labels)
        self._model = new_model(design, encoder, labels, rows, seen, previous)
        totals = np.bincount(gold & LABEL_MASK, site_weights, len(labels))
        self._label_totals = totals[: len(labels)]
        return self._model, TrainingSet(
            rows, gold, sample_weight, partly.possible if partly else None
        )

    def _can_go_on(self) -> bool:
        """Whether the fitted weights still mean something, now that arguments may have changed."""
        encoder = self._model.encoder
        same_hashing = hash_bits_of(encoder) == self.hash_bits
        return same_hashing and not encoder.has_kernel and not isinstance(self.features, Kernel)

    def _carried_memory(self, previous: Model | None, model: Model, plan: Plan) -> Memory:
        if previous is None:
            return Memory()
        memory = vars(self).get("_memory")
        if memory is None or self.solver_ != plan.solvers[0].name:
            # The weights stand for the examples that made them, so new ones do not outvote them.
            memory = Memory(numbers={"n_visits": self._n_seen})
        vectors = {
            name: carry_over(vector, previous, model) for name, vector in memory.vectors.items()
        }
        return Memory(vectors, memory.numbers | {"n_seen": self._n_seen})

    def _validator(self, held_out: Labelled, centring: Centring) -> Callable[[Solution], float]:
        """Held-out accuracy as a function of the weights. An unseen label is always wrong."""
        model = self._fitted_model()
        partial = self._takes_partial_labels and is_partial(held_out.outputs)
        labels = (named_labels if partial else self._labels_in)(held_out.outputs)
        if set(labels).isdisjoint(model.labels):
            warnings.warn(
                f"y_val has none of y's labels, so it cannot guide training: {labels[:5]}",
                stacklevel=4,
            )
        partly = partly_known(held_out.outputs, model.labels) if partial else None
        gold = None if partly else self._numbered_with_unseen(held_out.outputs, model.labels)
        data = model.dataset(held_out.inputs)

        def accuracy(solution: Solution) -> float:
            weights, voters = centring.for_original(solution)
            candidate = dataclasses.replace(model, weights=weights, voters=voters)
            outputs = candidate.decode(data, self.n_jobs)
            return partly.accuracy(outputs) if partly else float(np.mean(outputs == gold))

        return accuracy


def _check_inference(objective: Objective, decode: str) -> None:
    loss = objective.loss
    if not objective.data.structure.provides(loss.needs(bool(loss.cost.whole))):
        raise InputError(
            f'loss={loss.name!r} with cost="zero_one" needs the two best outputs, which a graph '
            'does not give. Use another cost, or the loss "softmax_margin".'
        )
    if (loss.needs_exact_inference or decode == "min_cost") and not objective.exact:
        culprit = f"loss={loss.name!r}" if loss.needs_exact_inference else f"decode={decode!r}"
        raise InputError(f"{culprit} needs exact marginals, so graphs without loops")
