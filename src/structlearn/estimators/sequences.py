"""What estimators of label sequences share."""

from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from structlearn.data.inputs import Sequences
from structlearn.data.labelled import Labelled
from structlearn.data.labels import Label
from structlearn.data.partial import is_partial, partly_known
from structlearn.estimators.base import ModelEstimator
from structlearn.estimators.model_selection import joinable, refuse_flat_tools
from structlearn.metrics import token_accuracy
from structlearn.model import split


class SequenceEstimator(ModelEstimator):
    _inputs: ClassVar[type[Sequences]] = Sequences

    def __sklearn_tags__(self) -> Any:
        refuse_flat_tools()
        tags = super().__sklearn_tags__()
        tags.input_tags.two_d_array = False
        tags.target_tags.required = True
        return tags

    def _read(self, X: Any, y: Any, suffix: str = "", *, reset: bool = False) -> Labelled:
        # A pipeline hides an error in the tags of its steps.
        refuse_flat_tools()
        return Labelled(self._inputs(X, f"X{suffix}"), Sequences(y, f"y{suffix}"))

    def predict(self, X: Any, *, allowed: Any = None) -> list[list[Label]]:
        """The labels of each sequence.

        `allowed` has an entry for each sequence: None, a list with None, a label or a set of
        labels for each token, or a dict of those by position.
        """
        return joinable(self._fitted_model().predict(self._inputs(X), self.n_jobs, allowed))

    def _probabilities(self, X: Any, allowed: Any = None) -> list[NDArray[np.float64]]:
        model, inputs = self._fitted_model(), self._inputs(X)
        return split(
            model.label_table(model.dataset(inputs, allowed), self.n_jobs, marginals=True),
            inputs.starts,
        )

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """The share of tokens that are labelled correctly, among those whose label is not None."""
        inputs, outputs = self._inputs(X), Sequences(y, "y")
        data = Labelled(inputs, outputs)
        if is_partial(outputs):
            model, weights = self._fitted_model(), data.by_site(data.sample_weights(sample_weight))
            found = model.decode(model.dataset(inputs), self.n_jobs)
            return partly_known(outputs, model.labels).accuracy(found, weights)
        return token_accuracy(
            outputs.items, self._fitted_model().predict(inputs, self.n_jobs), sample_weight
        )
