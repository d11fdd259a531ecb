"""Any number of labels for each example: a site for each label, which is 0 or 1."""

import dataclasses
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from structlearn import arguments
from structlearn._arrays import Floats
from structlearn._importing import sparse
from structlearn.data.frames import unwrapped
from structlearn.data.inputs import Sequences, describe
from structlearn.data.labelled import Labelled
from structlearn.data.labels import Label
from structlearn.errors import InputError
from structlearn.limits import MAX_LABELS, require_memory
from structlearn.model import Model
from structlearn.solvers.plan import TrainingPlan
from structlearn.structures.base import Structure
from structlearn.structures.graph.multilabel import MOST_LISTED, ListedSets, Multilabel
from structlearn.structures.graph.parts import PAIRS
from structlearn.tasks import tallies
from structlearn.tasks.base import Summary, WeightChoice
from structlearn.tasks.classification import RowTask
from structlearn.tasks.tallies import Metric

_BYTES_PER_PAIR = {"tree": 260, "all": 2000}
"""Matrices of mutual information; or eight weights, each with the state of a solver."""


@dataclass(frozen=True)
class PairTally:
    n_labels: int
    joint: Any = 0
    """For a tree: [value, value, label, label], the weight of the examples that have both."""

    def __add__(self, other: "PairTally") -> "PairTally":
        return PairTally(self.n_labels, self.joint + other.joint)


@dataclass(frozen=True, eq=False, kw_only=True)
class LabelSets(RowTask):
    estimator = "MultilabelClassifier"
    structures = ("multilabel", "listed multilabel")
    fixed_labels = (0, 1)

    pairs: Any = "tree"

    def weight_choice(self, n_labels: int) -> WeightChoice:
        arguments.choice("pairs", self.pairs, ("tree", "none", "all"))
        return dataclasses.replace(super().weight_choice(n_labels), tied=(PAIRS,))

    def outputs(self, y: Any, X: Any, name: str = "y") -> Sequences:
        return Sequences(_indicators(y, name).tolist(), name)

    def read(self, X: Any, y: Any, suffix: str = "", model: Model | None = None) -> Labelled:
        inputs = self.inputs(X, f"X{suffix}")
        if not len(inputs):
            return Labelled(inputs, inputs)  # It refuses them.
        outputs = self.outputs(y, X, f"y{suffix}")
        width = int(np.diff(outputs.starts).max(initial=0))
        if model is not None and width != (expected := model.structure.sites_per_row):
            raise InputError(f"y{suffix} has {width} columns, but the model has {expected} labels")
        return Labelled(inputs, outputs, sites_per_row=width)

    def site_labels(self, y: Any, X: Any) -> list[list[Any]]:
        rows = super().site_labels(y, X)
        return [[f"{label}={value}" for label, value in enumerate(row)] for row in rows]

    def tally(self, data: Labelled, sample_weight: Floats, previous: Model | None) -> PairTally:
        n_labels = data.sites_per_row
        if self.pairs != "none":
            require_memory(
                _BYTES_PER_PAIR[self.pairs] * n_labels**2 / 2,
                f"pairs={self.pairs!r} with {n_labels:,} labels",
                'Use pairs="none".',
            )
        if self.pairs != "tree" or previous is not None:
            return PairTally(n_labels)
        y = np.reshape(data.outputs.tokens, (-1, n_labels))
        values = [1.0 - y, y.astype(float)]
        return PairTally(
            n_labels, np.array([[a.T * sample_weight @ b for b in values] for a in values])
        )

    def new_structure(
        self, summary: Summary, previous: Model | None, plan: TrainingPlan
    ) -> Structure:
        if previous is not None:
            assert isinstance(previous.structure, Multilabel)
            n_labels, pairs = previous.structure.sites_per_row, previous.structure.edges
        else:
            n_labels, pairs = summary.tally.n_labels, self._chosen_pairs(summary.tally)
        has_loops = len(pairs) >= n_labels
        kind = ListedSets if has_loops and n_labels <= MOST_LISTED else Multilabel
        scheme = "bound" if has_loops and plan.loss.smooth else "bethe"
        return kind(2, n_labels, pairs.tolist(), scheme)

    def _chosen_pairs(self, tally: PairTally) -> NDArray[Any]:
        from scipy.sparse.csgraph import minimum_spanning_tree  # Prediction starts without them.
        from scipy.special import rel_entr

        if self.pairs == "none":
            return np.zeros((0, 2), int)
        if self.pairs == "all":
            return np.column_stack(np.triu_indices(tally.n_labels, 1))
        joint = tally.joint / tally.joint.sum(axis=(0, 1))
        independent = joint.sum(axis=0, keepdims=True) * joint.sum(axis=1, keepdims=True)
        information = rel_entr(joint, independent).sum(axis=(0, 1))
        # Mutual information is below 1, and an entry of 0 would mean no edge.
        return np.column_stack(minimum_spanning_tree(np.triu(1 - information, 1)).nonzero())

    def can_go_on(self, model: Model) -> bool:
        assert isinstance(model.structure, Multilabel)
        n_labels = model.structure.sites_per_row
        n_pairs = {"none": 0, "tree": n_labels - 1, "all": n_labels * (n_labels - 1) // 2}
        return len(model.structure.edges) == n_pairs[self.pairs] and super().can_go_on(model)

    def usual_metric(self, labels: list[Label], totals: Floats) -> str:
        return "f1"

    def metric(self, name: str, labels: list[Label], totals: Floats) -> Metric:
        """Accuracy is that of whole rows, as in scikit-learn."""
        if name == "accuracy":
            return Metric(name, tallies.exact_match)
        return super().metric(name, labels, totals)


def listed(y: Any) -> Any:
    """Outputs in a container that NumPy and scikit-learn read as meant."""
    y = unwrapped(y)
    holds_objects = getattr(y, "ndim", 0) == 1 and y.dtype == object
    return list(y) if holds_objects or isinstance(y, Iterator | tuple) else y


def _indicators(y: Any, name: str) -> NDArray[np.int8]:
    try:
        matrix = np.asarray(y.toarray() if sparse.issparse(y) else listed(y), np.float64)
    except (TypeError, ValueError):
        matrix = np.zeros(0)
    if matrix.ndim != 2 or not matrix.shape[1]:
        raise InputError(
            f"{name} must be a matrix of 0 and 1 with a column for each label, as scikit-learn's "
            f"MultiLabelBinarizer makes, not {describe(y)}"
        )
    if matrix.shape[1] > MAX_LABELS:
        raise InputError(f"{name} has {matrix.shape[1]:,} labels, and the limit is {MAX_LABELS:,}")
    if len(faults := np.argwhere(~np.isin(matrix, (0, 1)))):
        example, label = faults[0]
        raise InputError(
            f"example {example}, label {label}: {name} has {matrix[example, label]:g}, not 0 or 1"
        )
    return matrix.astype(np.int8)
