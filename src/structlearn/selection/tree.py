"""scikit-learn's decision tree, on the features that the linear models see."""

import pickle
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClassifierMixin, clone
from sklearn.tree import DecisionTreeClassifier

from structlearn._importing import sparse
from structlearn.estimators.access import read_inputs
from structlearn.tasks.costs import class_weights, cost_matrix


class FeatureTree(ClassifierMixin, BaseEstimator):
    """`features` is a `LinearClassifier`, which turns inputs into rows and gives class weights.

    With a `cost`, a leaf predicts the class that costs least on its examples.
    """

    def __init__(
        self, features: Any, cost: Any = "hamming", min_samples_leaf: int = 1, random_state: int = 0
    ) -> None:
        self.features = features
        self.cost = cost
        self.min_samples_leaf = min_samples_leaf
        self.random_state = random_state

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        self.features_ = clone(self.features).fit(X, y)
        self.classes_ = self.features_.classes_
        self.encoder_ = self.features_.__structlearn_model__().encoder
        numbers = {label: number for number, label in enumerate(self.classes_)}
        is_even = isinstance(self.cost, str)
        self.cost_matrix_ = None if is_even else cost_matrix(self.cost, self.classes_.tolist())
        codes = [numbers[label] for label in y]
        totals = np.bincount(codes, sample_weight, len(numbers)).astype(float)
        weights = class_weights(self.features.class_weight, list(numbers), totals)[codes]
        self.tree_ = DecisionTreeClassifier(
            min_samples_leaf=self.min_samples_leaf, random_state=self.random_state
        ).fit(self._rows(X), codes, weights * (1 if sample_weight is None else sample_weight))
        return self

    def predict(self, X: Any) -> NDArray[Any]:
        if self.cost_matrix_ is None:
            return self.classes_[self.tree_.predict(self._rows(X))]
        expected = self.predict_proba(X) @ self.cost_matrix_
        return self.classes_[expected.argmin(axis=1)]

    def predict_proba(self, X: Any) -> NDArray[np.float64]:
        return self.tree_.predict_proba(self._rows(X))

    def n_bytes(self) -> int:
        return len(pickle.dumps(self.tree_))

    def _rows(self, X: Any) -> Any:
        inputs = read_inputs(self.features_, X)
        rows = self.encoder_.encode(inputs).to_matrix()
        if not sparse.issparse(rows):
            return rows
        # scikit-learn's trees take 32-bit indices only.
        parts = (rows.data, rows.indices.astype(np.int32), rows.indptr.astype(np.int32))
        return sparse.csr_array(parts, shape=rows.shape)
