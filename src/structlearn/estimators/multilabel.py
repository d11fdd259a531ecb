"""Any number of labels for each example."""

from dataclasses import KW_ONLY
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.utils.metaestimators import available_if

from structlearn.estimators.base import is_probabilistic, with_arguments
from structlearn.estimators.flat import FlatEstimator
from structlearn.estimators.trained import TrainedEstimator
from structlearn.features.kernel import Kernel
from structlearn.model import Model
from structlearn.structures.graph.multilabel import Multilabel
from structlearn.tasks.label_sets import LabelSets


@with_arguments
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

    Notes
    -----
    Warm starts and `partial_fit` keep the first tree. With ``pairs="all"``, all sets of up to 8
    labels are scored. Past that, a smooth loss replaces log Z by its tree-reweighted upper bound.

    Examples
    --------
    >>> X, y = [[1.0, 0], [0, 1.0], [1.0, 1.0], [0, 0]], [[1, 0], [0, 1], [1, 1], [0, 0]]
    >>> MultilabelClassifier(l2=0.1).fit(X, y).predict([[1.0, 0.1]]).tolist()
    [[1, 0]]
    """

    _task_class = LabelSets
    _saved_attributes = FlatEstimator._saved_attributes + TrainedEstimator._saved_attributes

    loss: str = "log"
    _: KW_ONLY
    pairs: str = "tree"
    cost: Any = "hamming"
    decode: str = "map"
    features: str | Kernel = "auto"
    hash_bits: int | None = None
    fit_intercept: bool = True
    n_jobs: int | None = None

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_label = tags.target_tags.multi_output = True
        tags.classifier_tags.multi_class = tags.target_tags.single_output = False
        return tags

    def predict(self, X: Any) -> NDArray[Any]:
        """A matrix of 0 and 1. `score` is the share of its rows that are wholly right."""
        model = self._fitted_model()
        outputs = model.decode(model.dataset(self._inputs(X)), self.n_jobs)
        return outputs.reshape(-1, model.structure.sites_per_row).astype(int)

    @available_if(is_probabilistic)
    def predict_proba(self, X: Any) -> NDArray[np.float64]:
        """The probability [example, label] that each label is 1."""
        model = self._fitted_model()
        table = model.label_table(model.dataset(self._inputs(X)), self.n_jobs, marginals=True)
        return table[:, 1].reshape(-1, model.structure.sites_per_row)

    def _adopt(self, model: Model) -> None:
        assert isinstance(model.structure, Multilabel)
        self._model, self.classes_ = model, _classes(model.structure.sites_per_row)
        self.pairs_ = model.structure.edges.copy()

    def _leads(self, matrix: Any) -> Any:
        stride = self._model.structure.stride
        return matrix[1::stride] - matrix[::stride]

    def _targets(self, y: Any) -> Any:
        return y


def _classes(n_labels: int) -> NDArray[Any]:
    """scikit-learn's scorers would take one or two numbers for the classes of a binary model."""
    return np.arange(n_labels) if n_labels > 2 else np.tile([0, 1], (n_labels, 1))
