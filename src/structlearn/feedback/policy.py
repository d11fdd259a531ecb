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
from structlearn.estimators.trained import TrainedEstimator
from structlearn.features.kernel import Kernel
from structlearn.feedback.standard import Standard, as_update_rule, columns_of
from structlearn.linear.layout import Layout
from structlearn.linear.rows import Rows
from structlearn.linear.sparse import SparseTable
from structlearn.model import Model
from structlearn.objective.dataset import Dataset
from structlearn.solvers.plan import Plan
from structlearn.structures.base import LABELS
from structlearn.structures.segments.parts import SPANS
from structlearn.training.carrying import carry_over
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
        estimator._check_arguments()
        if not estimator._plan().loss.smooth:
            raise InputError(
                'feedback trains a distribution over outputs: give the estimator loss="log"'
            )
        if isinstance(estimator.features, Kernel):
            raise InputError("feedback cannot take a Kernel, which depends on all the examples")
        if classes is not None and (isinstance(classes, str | bytes) or not np.iterable(classes)):
            raise InputError(f"classes must be a list of labels, not {describe(classes)}")
        self.estimator = copy.deepcopy(estimator)
        self.model: Model | None = copy.deepcopy(vars(self.estimator).get("_model"))
        self.labels: list[Label] = [] if self.model is None else self.model.labels
        listed = [] if classes is None else estimator._labels_without_outputs(list(classes))
        self.add_labels(distinct_labels(Items(listed, "classes")))
        self._capacity: dict[str, int] | None = None

    @functools.cached_property
    def plan(self) -> Plan:
        return self.estimator._plan()

    def add_labels(self, labels: list[Label]) -> None:
        self.labels = sort_labels(list({*self.labels, *labels, *self.estimator._fixed_labels}))

    def read(self, X: Any) -> Inputs:
        return self.estimator._examples(X, reset=self.model is None)

    def encode(self, inputs: Inputs, *, spare: float = 1.0) -> Rows:
        """Take on the inputs' features. If there is no room for them, `model` is replaced."""
        if self.model is None and not inputs.starts[-1]:
            raise InputError("there is nothing to learn from: the first examples are empty")
        encoder = self.estimator._new_encoder(inputs) if self.model is None else self.model.encoder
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
        return self._holding(compacted(model))

    def record(self, data: Labelled) -> tuple[Rows, Ints]:
        """Take on the features and labels of a log. Returns its rows, and its outputs' codes."""
        self.add_labels(self.estimator._labels_in(data.outputs))
        return self.encode(data.inputs), self.estimator._numbered(data.outputs, self.labels)

    def _holding(self, model: Model) -> Any:
        estimator = object.__new__(type(self.estimator))
        stale = (*TrainedEstimator._saved_attributes, "_memory")
        estimator.__dict__ = {
            key: value for key, value in vars(self.estimator).items() if key not in stale
        }
        estimator._n_seen, estimator._label_totals = 0, np.ones(len(self.labels))
        estimator._adopt(model)
        return estimator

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
        others = {name: self._widened(own, name) for name, own in rows.others.items()}
        return dataclasses.replace(rows, sparse=entries, dense=dense, others=others)

    def _rebuild(self, encoder: Any, rows: Rows) -> None:
        if not self.labels:
            raise InputError("an estimator that is not fitted needs classes: all possible labels")
        previous = self.model
        design = dataclasses.replace(self.estimator._design(), all_pairs=True, min_count=1)
        design = self.estimator._design_with(design, encoder, self.labels)
        if previous is None and design.intercept is None:
            needed = needs_intercept(columns_of(rows), as_update_rule(self.plan))
            design = dataclasses.replace(design, intercept=needed or None)
        structure = design.structure(len(self.labels))
        if not structure.provides("sample"):
            raise InputError(
                f"feedback needs a structure that can sample, which that of "
                f"{type(self.estimator).__name__} cannot"
            )
        unknown = np.full(rows.example_starts[-1] * structure.sites_per_row, -1, np.int32)
        self.model = new_model(design, encoder, self.labels, rows, unknown, previous)
        if previous is None:  # To read further inputs, the estimator must know its features.
            self.estimator = self.fitted(self.model.weights)
        else:
            self.model.weights = carry_over(previous.weights, previous, self.model)
            self.model.notes = previous.notes
