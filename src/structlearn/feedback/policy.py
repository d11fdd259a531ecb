"""A copy of an estimator whose model has a weight for every feature and label that it may meet."""

import copy
import dataclasses
import functools
from typing import Any

import numpy as np

from structlearn._arrays import Floats, Ints
from structlearn.data.inputs import Inputs, Items, describe
from structlearn.data.labelled import Labelled
from structlearn.data.labels import Label, distinct_labels, sort_labels
from structlearn.errors import InputError
from structlearn.estimators.access import holding, kept_model
from structlearn.estimators.trained import TrainedEstimator
from structlearn.feedback.standard import Standard, as_update_rule, columns_of
from structlearn.linear.layout import Layout
from structlearn.linear.rows import Rows
from structlearn.linear.sparse import SparseTable
from structlearn.model import Model
from structlearn.objective.dataset import Dataset
from structlearn.solvers.plan import TrainingPlan
from structlearn.structures.base import LABELS
from structlearn.structures.segments.parts import SPANS
from structlearn.tasks.base import Summary, Task
from structlearn.training.carrying import carry_over
from structlearn.training.preparing import plan_of
from structlearn.training.tables import compacted, new_model
from structlearn.training.units import needs_intercept


class Policy:
    """Sparse tables keep spare rows, so that a new feature seldom moves all the weights."""

    def __init__(self, estimator: Any, classes: Any) -> None:
        if not isinstance(estimator, TrainedEstimator):
            raise InputError(
                "feedback trains an estimator that has a loss, such as SequenceTagger(), not "
                f"{estimator!r}"
            )
        self.estimator = copy.deepcopy(estimator)
        if not self.plan.loss.smooth:
            raise InputError(
                'feedback trains a distribution over outputs: give the estimator loss="log"'
            )
        if self.task.specification().needs_all_examples:
            raise InputError("feedback cannot take a Kernel, which depends on all the examples")
        if classes is not None and (isinstance(classes, str | bytes) or not np.iterable(classes)):
            raise InputError(f"classes must be a list of labels, not {describe(classes)}")
        self.model: Model | None = copy.deepcopy(kept_model(estimator))
        self.labels: list[Label] = [] if self.model is None else self.model.labels
        if classes is not None:
            classes = self.task.labels_without_outputs(list(classes), self.model)
        self.add_labels(distinct_labels(Items(classes or [], "classes")))
        self._capacity: dict[str, int] | None = None

    @functools.cached_property
    def task(self) -> Task:
        return self.estimator.__structlearn_task__()

    @functools.cached_property
    def plan(self) -> TrainingPlan:
        return plan_of(self.estimator)

    def __getstate__(self) -> dict[str, Any]:
        return {key: value for key, value in vars(self).items() if key not in ("task", "plan")}

    def add_labels(self, labels: list[Label]) -> None:
        self.labels = sort_labels(list({*self.labels, *labels, *self.task.fixed_labels}))

    def encode(self, inputs: Inputs, *, spare: float = 1.0) -> Rows:
        """Take on the inputs' features. If there is no room for them, `model` is replaced."""
        if self.model is None and not inputs.starts[-1]:
            raise InputError("there is nothing to learn from: the first examples are empty")
        encoder = self.task.encoder(inputs, None) if self.model is None else self.model.encoder
        rows, widths = encoder.encode(inputs, learn=True), encoder.widths()
        if self._capacity is None or any(
            n > self._capacity.get(half, -1) for half, n in widths.items()
        ):
            self._capacity = widths | {"sparse": int(spare * widths.get("sparse", 0))}
            self._rebuild(encoder, self._widened(rows))
        return rows

    def dataset(self, rows: Rows, standard: Standard) -> Dataset:
        assert self.model is not None
        return Dataset(self.model.structure, self.model.layout, standard.rows(self._widened(rows)))

    def fitted(self, weights: Floats) -> Any:
        """An estimator of its own, with these weights."""
        assert self.model is not None
        tables, matrices = dict(self.model.layout.tables), self.model.layout.to_matrices(weights)
        for name, table in tables.items():
            if isinstance(table, SparseTable):
                matrices[name] = matrices[name][: self.model.encoder.widths()["sparse"]]
                tables[name] = SparseTable(table.group, matrices[name], table.stride)
        layout, encoder = Layout(tables), copy.deepcopy(self.model.encoder)
        model = dataclasses.replace(
            self.model, encoder=encoder, layout=layout, weights=layout.from_matrices(matrices)
        )
        return holding(self.estimator, compacted(model))

    def record(self, data: Labelled) -> tuple[Rows, Ints]:
        """Take on the features and labels of a log. Returns its rows, and its outputs' codes."""
        self.add_labels(distinct_labels(data.outputs))
        return self.encode(data.inputs), self.task.codes(data.outputs, self.labels)

    def _widened(self, rows: Rows, group: str = LABELS) -> Rows:
        assert self._capacity is not None
        entries = rows.sparse and dataclasses.replace(
            rows.sparse, n_columns=self._capacity["sparse"]
        )
        dense = rows.dense
        # A proposal may be older than some of the model's vectors, which come last in a row.
        if "dense" in self._capacity and rows.sparse and group != SPANS:
            dense = np.zeros((rows.example_starts[-1], 0)) if dense is None else dense
            if missing := self._capacity["dense"] - dense.shape[1]:
                dense = np.pad(dense, ((0, 0), (0, missing)))
        others = {name: self._widened(other, name) for name, other in rows.others.items()}
        return dataclasses.replace(rows, sparse=entries, dense=dense, others=others)

    def _rebuild(self, encoder: Any, rows: Rows) -> None:
        if not self.labels:
            raise InputError("an estimator that is not fitted needs classes: all possible labels")
        previous, choice = self.model, self.task.weight_choice(len(self.labels))
        if not self.task.gives_alternatives and self.task.has_sites:
            raise InputError(
                f"feedback needs a structure that can sample, which that of "
                f"{type(self.estimator).__name__} cannot"
            )
        needed = previous is None and needs_intercept(columns_of(rows), as_update_rule(self.plan))
        if choice.intercept is None and needed:
            choice = dataclasses.replace(choice, intercept=True)
        structure = self.task.new_structure(Summary(encoder, self.labels), previous, self.plan)
        choice = dataclasses.replace(choice, min_count=1)
        self.model = new_model(choice, structure, encoder, self.labels, rows, previous=previous)
        if previous is None:  # To read further inputs, the estimator must know its features.
            self.estimator = self.fitted(self.model.weights)
        else:
            self.model.weights = carry_over(previous.weights, previous, self.model)
            self.model.notes = previous.notes
