"""The training that is common to every estimator with a loss and a solver."""

import warnings
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.exceptions import ConvergenceWarning

from structlearn._kernels.arrays import Floats, aligned_zeros
from structlearn.errors import InputError
from structlearn.estimators import arguments
from structlearn.estimators.base import ModelEstimator
from structlearn.estimators.plan import Plan
from structlearn.features.base import Encoder
from structlearn.features.inputs import Sequences
from structlearn.features.labels import check_lengths, distinct_labels, number_labels
from structlearn.features.values import warn_of_large_values
from structlearn.linear.base import Table
from structlearn.linear.dense import DenseTable
from structlearn.linear.layout import Layout
from structlearn.linear.patterns import choose_pairs
from structlearn.linear.sparse import SparseTable
from structlearn.linear.tied import TiedTable
from structlearn.losses import LOSSES
from structlearn.model import Model, decode
from structlearn.objective.objective import Objective, TrainingSet
from structlearn.solvers.driver import minimise
from structlearn.structures.base import LABELS, Structure


@dataclass(frozen=True)
class Labelled:
    inputs: Sequences
    outputs: Sequences

    def __post_init__(self) -> None:
        check_lengths(self.inputs, self.outputs)
        if not self.inputs.starts[-1]:
            found = "only empty sequences" if len(self.inputs) else "no examples"
            raise InputError(f"there is nothing to learn from or to score: X has {found}")


@dataclass(frozen=True)
class Design:
    """Which weights a model has."""

    structure: Callable[[int], Structure]
    tied: tuple[str, ...]
    """The tied groups of parts that have weights."""
    all_pairs: bool
    min_count: int


def is_probabilistic(estimator: Any) -> bool:
    loss = LOSSES.get(estimator.loss) if isinstance(estimator.loss, str) else None
    if loss is None or not loss.probabilistic:
        valid = ", ".join(repr(name) for name, loss in LOSSES.items() if loss.probabilistic)
        raise AttributeError(f"loss={estimator.loss!r} gives no probabilities; these do: {valid}")
    return True


class TrainedEstimator(ModelEstimator):
    _saved_attributes = ("objective_", "n_iter_", "history_", "solver_", "l2_")

    def _train(
        self,
        plan: Plan,
        design: Design,
        encoder: Encoder,
        data: Labelled,
        sample_weight: Any,
        validation: Labelled | None,
    ) -> None:
        sample_weight = arguments.sample_weights(sample_weight, len(data.inputs))
        if not sample_weight[np.diff(data.inputs.starts) > 0].any():
            raise InputError("there is nothing to learn from: every sample_weight is zero")
        labels = distinct_labels(data.outputs)
        rows = encoder.encode(data.inputs, learn=True)
        warn_of_large_values(encoder, rows)
        training = TrainingSet(rows, number_labels(data.outputs.tokens, labels), sample_weight)
        structure = design.structure(len(labels))
        layout = Layout(_tables(structure, design, training))
        model = Model(encoder, structure, labels, layout, aligned_zeros(layout.size))
        validate = None if validation is None else _validator(model, validation, plan.n_jobs)

        with Objective(
            structure, layout, training, plan.loss(), plan.penalty, plan.n_jobs
        ) as objective:
            solver = plan.solver(objective, model.weights, plan.tol, plan.rng)
            result = minimise(solver, plan.max_iter, validate, plan.report)
        model.weights = result.weights
        self.objective_, self.history_, self.n_iter_ = (
            result.objective,
            result.history,
            len(result.history),
        )
        self.solver_, self.l2_ = plan.solver.name, plan.penalty.l2
        self._adopt(model)
        if result.interrupted:
            raise KeyboardInterrupt
        if result.warning:
            warnings.warn(result.warning, ConvergenceWarning, stacklevel=3)


def _tables(structure: Structure, design: Design, training: TrainingSet) -> dict[str, Table]:
    rows, n_labels, stride = training.rows, structure.n_labels, structure.stride
    tables: dict[str, Table] = {}
    if rows.sparse is not None:
        pairs = choose_pairs(
            rows.sparse,
            training.gold,
            n_labels,
            all_pairs=design.all_pairs,
            min_count=design.min_count,
        )
        tables["sparse"] = SparseTable(LABELS, pairs, stride, counts=rows.sparse.counts)
    if rows.dense is not None:
        tables["dense"] = DenseTable(LABELS, (rows.dense.shape[1], n_labels), stride)
    for name, group in structure.groups().items():
        if group.tied_rows is not None and name in design.tied:
            tables[name] = TiedTable(name, (group.tied_rows, n_labels), stride)
    return tables


def _validator(model: Model, validation: Labelled, n_jobs: int | None) -> Callable[[Floats], float]:
    """Accuracy on held-out data as a function of the weights. An unseen label is always wrong."""
    unseen = [label for label in distinct_labels(validation.outputs) if label not in model.labels]
    gold = number_labels(validation.outputs.tokens, model.labels + unseen)
    data = model.dataset(validation.inputs)
    return lambda weights: float(np.mean(decode(data, weights, n_jobs) == gold))
