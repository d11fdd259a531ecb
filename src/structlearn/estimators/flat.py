"""What classifiers share: scikit-learn's conventions for X and y, and the weights as matrices."""

import itertools
from collections.abc import Iterator, Mapping, Set
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn.base import ClassifierMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_array, column_or_1d, validate_data

from structlearn.data.frames import as_columns, is_frame, unwrapped, wrapped
from structlearn.data.inputs import Items, describe
from structlearn.data.labelled import Labelled
from structlearn.data.labels import typed_like
from structlearn.errors import InputError
from structlearn.estimators.base import ModelEstimator
from structlearn.estimators.importances import (
    check_selection,
    column_importances,
    is_asked_by_selector,
)
from structlearn.features.table_columns import has_strings
from structlearn.tasks.label_sets import listed
from structlearn.training.tables import intercepts


class FlatEstimator(ClassifierMixin, ModelEstimator):
    _saved_attributes: ClassVar[tuple[str, ...]] = ("n_features_in_", "feature_names_in_")

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = tags.input_tags.string = tags.input_tags.dict = True
        return tags

    def _read(self, X: Any, y: Any, suffix: str = "", *, reset: bool = False) -> Labelled:
        if y is None:
            raise InputError(
                f"{type(self).__name__} requires y to be passed, but the target y is None"
            )
        items = self._inputs(X, f"X{suffix}", reset=reset)
        return super()._read(items, self._targets(y), suffix, reset=reset)

    def _targets(self, y: Any) -> Any:
        y = list(y) if isinstance(y, Iterator) else y
        if isinstance(y, list | tuple) and has_strings(y):
            return list(y)
        column = column_or_1d(y, warn=True)
        if column.dtype.kind not in "US" and not (len(column) and isinstance(column[0], str)):
            with np.errstate(invalid="ignore"):
                check_classification_targets(column)
        return column.tolist()

    def _as_batch(self, x: Any) -> Any:
        if getattr(x, "ndim", 1) == 2 or is_frame(x):
            return x
        if _is_row_of_frame(x):
            return x.to_frame().T.infer_objects()
        return x.reshape(1, -1) if sparse.issparse(x) else [unwrapped(x)]

    def _inputs(self, X: Any, name: str = "X", *, reset: bool = False) -> Items:
        """Numbers become a matrix, a table a dict of columns, and texts or dicts a list."""
        if reset:
            for stale in FlatEstimator._saved_attributes:
                self.__dict__.pop(stale, None)
        X = unwrapped(X)
        if isinstance(X, str | bytes) or (
            isinstance(X, Mapping) and not sparse.issparse(X) and not _is_table(X)
        ):
            raise InputError(
                f"{name} must hold many examples, not one {describe(X)}: put it in a list"
            )
        if isinstance(X, Iterator) or (
            getattr(X, "ndim", 0) == 1 and not sparse.issparse(X) and _is_named(next(iter(X), 0))
        ):
            X = list(X)
        if isinstance(X, list | tuple) and X and _is_row_of_frame(X[0]) and has_strings(X[0].index):
            X = type(X[0].to_frame())(X).infer_objects()
        if isinstance(X, list | tuple) and (not X or _is_named(X[0])):
            return Items(X, name)
        if isinstance(X, Mapping) and not sparse.issparse(X):
            return Items(as_columns(X, name), name)
        if is_frame(X, name):
            X = wrapped(X).to_native()
            if reset or hasattr(self, "n_features_in_"):
                self._check_columns(X, reset)
            return Items(as_columns(X, name), name)
        return self._array_items(X, name, reset)

    def _check_columns(self, X: Any, reset: bool) -> None:
        try:
            validate_data(self, X, reset=reset, skip_check_array=True)
        except ValueError as error:
            raise InputError(str(error)) from None

    def _array_items(self, X: Any, name: str, reset: bool) -> Items:
        # Encoders look for NaN themselves, so as to say where it is.
        checks = {"accept_sparse": "csr", "ensure_all_finite": False, "input_name": name}
        wants_table = self._reads_tables() if reset else self._model.encoder.reads_tables
        if isinstance(X, list) and _has_text(X):
            X = np.array(X, object)
            if X.ndim == 1:
                raise InputError(
                    f"the rows of {name} differ in length. Give each example's words as a "
                    "text or a set."
                )
        matrix = check_array(X, dtype=None, **checks)
        self._check_columns(matrix, reset)
        if sparse.issparse(matrix) or not (
            wants_table or (matrix.dtype.kind in "OUS" and _has_text(matrix.tolist()))
        ):
            return Items(check_array(matrix, dtype=np.float64, **checks), name)
        names = getattr(self, "feature_names_in_", None)
        names = map(str, range(matrix.shape[1])) if names is None else names
        return Items(dict(zip(names, matrix.T, strict=True)), name)

    def _reads_tables(self) -> bool:
        """Whether even an array of numbers is to be read column by column."""
        return False

    def predict(self, X: Any) -> NDArray[Any]:
        """The label of each example."""
        model = self._fitted_model()
        with model.dataset(self._inputs(X)) as data:
            return self.classes_[model.decode(data, self.n_jobs)]

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """The share of examples that are labelled correctly."""
        y, labels = listed(y), self._fitted_model().labels
        if not self.__structlearn_task__().has_sites and np.ndim(y) == 1:
            given = list(set(y))
            if (typed := typed_like(given, labels)) != given:
                y = list(map(dict(zip(given, typed, strict=True)).__getitem__, y))
        return super().score(X, y, sample_weight)

    def _label_scores(self, X: Any) -> NDArray[np.float64]:
        model = self._fitted_model()
        with model.dataset(self._inputs(X)) as data:
            return model.label_table(data, self.n_jobs, marginals=False)

    def _weights(self) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
        """Coefficients [class, feature] and intercepts."""
        return self._leads(self._coefficients()), self._leads(intercepts(self._model))

    def _leads(self, matrix: Any) -> Any:
        """Two classes have one row: the second's lead."""
        return np.diff(matrix, axis=0) if len(matrix) == 2 else matrix

    @property
    def coef_(self) -> NDArray[np.float64]:
        coef = self._weights()[0]
        if is_asked_by_selector():
            check_selection(self, coef)
        return coef

    @property
    def feature_importances_(self) -> NDArray[np.float64]:
        """For a table with categories or texts: the Euclidean norm of each column's weights."""
        if not hasattr(self, "loss"):
            raise AttributeError("the logarithms of probabilities are no importances")
        return column_importances(self._model_with_named_weights().encoder, self._weights()[0])

    @property
    def intercept_(self) -> NDArray[np.float64]:
        return self._weights()[1]

    @property
    def feature_names_(self) -> list[str]:
        """The name of each column of `coef_`."""
        encoder = self._model_with_named_weights().encoder
        return [name for half in encoder.widths() for name in encoder.column_names(half)]


def _is_named(example: Any) -> bool:
    return isinstance(example, str | Mapping | Set)


def _is_row_of_frame(example: Any) -> bool:
    """As pandas' `iterrows` gives it. Other libraries give a dict or a tuple."""
    return hasattr(example, "to_frame") and hasattr(example, "index")


def _is_table(X: Mapping[Any, Any]) -> bool:
    return all(
        np.iterable(column) and not isinstance(column, str | Mapping) for column in X.values()
    )


def _has_text(rows: list[Any]) -> bool:
    cells = itertools.chain.from_iterable(row for row in rows if isinstance(row, list | tuple))
    return has_strings(cells)
