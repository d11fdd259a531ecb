"""Any number of labels for each example."""

import dataclasses
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.sparse.csgraph import minimum_spanning_tree
from scipy.special import rel_entr
from sklearn.utils.metaestimators import available_if

from structlearn import arguments
from structlearn._arrays import Floats
from structlearn.data.inputs import Inputs, Sequences, describe
from structlearn.data.labelled import Labelled
from structlearn.errors import InputError
from structlearn.estimators.base import is_probabilistic
from structlearn.estimators.flat import FlatEstimator, default_l2, flat_encoder, listed
from structlearn.estimators.trained import TrainedEstimator
from structlearn.features.base import Encoder
from structlearn.features.choice import check_kernel
from structlearn.features.kernel import Kernel
from structlearn.limits import MAX_LABELS, require_memory
from structlearn.model import Model
from structlearn.objective.objective import Penalty, TrainingSet
from structlearn.solvers.plan import Plan
from structlearn.structures.graph.multilabel import MOST_LISTED, ListedSets, Multilabel
from structlearn.structures.graph.parts import PAIRS
from structlearn.tasks import costs
from structlearn.training.tables import Design

_BYTES_PER_PAIR = {"tree": 260, "all": 2000}
"""Matrices of mutual information; or eight weights, each with the state of a solver."""


class MultilabelClassifier(FlatEstimator, TrainedEstimator):
    """A linear classifier for each label, with scores for pairs of labels, trained as one.

    X is as for `LinearClassifier`, and y is a matrix of 0 and 1, with a column for each label.

    Parameters
    ----------
    pairs : {"tree", "none", "all"}, default="tree"
        Which pairs of labels have scores. "tree" is the Chow-Liu tree of the training labels, on
        which inference is exact. With "all" it is approximate past 8 labels. "none" is independent
        classifiers.
    cost : {"hamming", "zero_one"}, matrix or dict, default="hamming"
        As for `SequenceTagger`, over the two values 0 and 1 of each label.
    fit_intercept : bool, default=True
    features : "auto" or Kernel, default="auto"

    The others, and the attributes of training, are those of `SequenceTagger`.

    Attributes
    ----------
    classes_ : ndarray
        The numbers of the columns of y or, if it has fewer than three, the row [0, 1] for each.
    pairs_ : ndarray [pair, 2]
        The columns of y that are joined.
    exact_ : bool
    coef_, intercept_
        A row, and an entry, for each label: the lead of 1 over 0.

    Examples
    --------
    >>> X, y = [[1.0, 0], [0, 1.0], [1.0, 1.0], [0, 0]], [[1, 0], [0, 1], [1, 1], [0, 0]]
    >>> MultilabelClassifier(l2=0.1).fit(X, y).predict([[1.0, 0.1]]).tolist()
    [[1, 0]]
    """

    _saved_as = "MultilabelClassifier"
    _structure_names = ("multilabel", "listed multilabel")
    _saved_attributes = (*FlatEstimator._saved_attributes, *TrainedEstimator._saved_attributes)
    _fixed_labels = (0, 1)

    def __init__(
        self,
        loss: str = "log",
        *,
        pairs: str = "tree",
        solver: str = "auto",
        solver_options: dict[str, Any] | None = None,
        l1: float = 0.0,
        l2: float | str = "auto",
        cost: Any = "hamming",
        decode: str = "map",
        features: str | Kernel = "auto",
        hash_bits: int | None = None,
        fit_intercept: bool = True,
        max_iter: int | None = None,
        tol: float | None = None,
        scoring: Any = None,
        warm_start: bool = False,
        n_jobs: int | None = None,
        random_state: Any = 0,
        verbose: bool | Callable[[dict[str, float]], object] = False,
    ) -> None:
        self.loss = loss
        self.pairs = pairs
        self.solver = solver
        self.solver_options = solver_options
        self.l1 = l1
        self.l2 = l2
        self.cost = cost
        self.decode = decode
        self.features = features
        self.hash_bits = hash_bits
        self.fit_intercept = fit_intercept
        self.max_iter = max_iter
        self.tol = tol
        self.scoring = scoring
        self.warm_start = warm_start
        self.n_jobs = n_jobs
        self.random_state = random_state
        self.verbose = verbose

    class_weight = None

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_label = tags.target_tags.multi_output = True
        tags.classifier_tags.multi_class = tags.target_tags.single_output = False
        return tags

    def predict(self, X: Any) -> NDArray[Any]:
        """A matrix of 0 and 1. `score` is the share of its rows that are wholly right."""
        model = self._fitted_model()
        outputs = model.decode(model.dataset(self._items(X)), self.n_jobs)
        return outputs.reshape(-1, model.structure.sites_per_row).astype(int)

    @available_if(is_probabilistic)
    def predict_proba(self, X: Any) -> NDArray[np.float64]:
        """The probability [example, label] that each label is 1."""
        model = self._fitted_model()
        table = model.label_table(model.dataset(self._items(X)), self.n_jobs, marginals=True)
        return table[:, 1].reshape(-1, model.structure.sites_per_row)

    def _adopt(self, model: Model) -> None:
        assert isinstance(model.structure, Multilabel)
        self._model, self.classes_ = model, _classes(model.structure.sites_per_row)
        self.pairs_ = model.structure.edges.copy()

    def _leads(self, matrix: Any) -> Any:
        stride = self._model.structure.stride
        return matrix[1::stride] - matrix[::stride]

    def _read(self, X: Any, y: Any, suffix: str = "", *, reset: bool = False) -> Labelled:
        inputs = self._items(X, f"X{suffix}", reset=reset)
        if not len(inputs):
            return Labelled(inputs, inputs)  # It refuses them.
        matrix = _indicators(y, f"y{suffix}")
        if reset:
            self.classes_ = _classes(matrix.shape[1])
        elif matrix.shape[1] != len(self.classes_):
            raise InputError(
                f"y{suffix} has {matrix.shape[1]} columns, but the model has "
                f"{len(self.classes_)} labels"
            )
        return Labelled(
            inputs, Sequences(matrix.tolist(), f"y{suffix}"), sites_per_row=matrix.shape[1]
        )

    def _design(self) -> Design:
        check_kernel(self.features)
        arguments.choice("pairs", self.pairs, ("tree", "none", "all"))
        return Design(
            self._structure,
            tied=(PAIRS,),
            intercept=arguments.flag("fit_intercept", self.fit_intercept),
        )

    def _tally(self, data: Labelled, sample_weight: Floats) -> Any:
        """[value, value, label, label]: the weight of the examples that have both."""
        y = np.reshape(data.outputs.tokens, (len(sample_weight), -1))
        if self.pairs != "none":
            require_memory(
                _BYTES_PER_PAIR[self.pairs] * y.shape[1] ** 2 / 2,
                f"pairs={self.pairs!r} with {y.shape[1]:,} labels",
                'Use pairs="none".',
            )
        if self.pairs != "tree":
            return 0
        values = [1.0 - y, y.astype(float)]
        return np.array([[a.T * sample_weight @ b for b in values] for a in values])

    def _design_from(self, tally: Any) -> Design:
        self.pairs_ = _choose_pairs(self.pairs, tally, len(self.classes_))
        return self._design()

    def _can_go_on(self) -> bool:
        n_labels = len(self.classes_)
        n_pairs = {"none": 0, "tree": n_labels - 1, "all": n_labels * (n_labels - 1) // 2}
        return len(self.pairs_) == n_pairs[self.pairs] and super()._can_go_on()

    def _structure(self, n_labels: int) -> Multilabel:
        n_nodes = len(self.classes_)
        has_loops = len(self.pairs_) >= n_nodes
        kind = ListedSets if has_loops and n_nodes <= MOST_LISTED else Multilabel
        scheme = "bound" if has_loops and self._loss().smooth else "bethe"
        return kind(n_labels, n_nodes, self.pairs_.tolist(), scheme)

    def _new_encoder(self, inputs: Inputs) -> Encoder:
        return flat_encoder(self.features, inputs, self.hash_bits)

    def _default_l2(self, encoder: Encoder) -> float:
        return default_l2(self, encoder)

    def _terms(
        self, plan: Plan, model: Model, training: TrainingSet
    ) -> tuple[TrainingSet, Any, Penalty]:
        # As in a two-class LinearClassifier, each label has the weights -w / 2 and w / 2.
        return (
            training,
            costs.cost_matrix(self.cost, model.labels),
            dataclasses.replace(plan.penalty, l2=2 * plan.penalty.l2),
        )


def _classes(n_labels: int) -> NDArray[Any]:
    """scikit-learn's scorers would take one or two numbers for the classes of a binary model."""
    return np.arange(n_labels) if n_labels > 2 else np.tile([0, 1], (n_labels, 1))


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
    for example, label in np.argwhere(~np.isin(matrix, (0, 1)))[:1]:
        raise InputError(
            f"example {example}, label {label}: {name} has {matrix[example, label]:g}, not 0 or 1"
        )
    return matrix.astype(np.int8)


def _choose_pairs(pairs: str, tally: Any, n_labels: int) -> NDArray[Any]:
    if pairs == "none":
        return np.zeros((0, 2), int)
    if pairs == "all":
        return np.column_stack(np.triu_indices(n_labels, 1))
    joint = tally / tally.sum(axis=(0, 1))
    independent = joint.sum(axis=0, keepdims=True) * joint.sum(axis=1, keepdims=True)
    information = rel_entr(joint, independent).sum(axis=(0, 1))
    # Mutual information is below 1, and an entry of 0 would mean no edge.
    return np.column_stack(minimum_spanning_tree(np.triu(1 - information, 1)).nonzero())
