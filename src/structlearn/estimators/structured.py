"""The methods of estimators whose outputs are structures: sequences, spans, trees or graphs."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.utils.metaestimators import available_if

from structlearn import arguments
from structlearn.data.labelled import Labelled
from structlearn.estimators.base import ModelEstimator, is_probabilistic
from structlearn.estimators.model_selection import joinable, refuse_flat_tools
from structlearn.model import Model
from structlearn.objective.dataset import Dataset


def _if_it_has(flag: str, *, probabilities: bool = True) -> Any:
    def check(estimator: Any) -> bool:
        has_flag = getattr(estimator._task_class, flag)
        return has_flag and (not probabilities or is_probabilistic(estimator))

    return available_if(check)


class StructuredEstimator(ModelEstimator):
    def __sklearn_tags__(self) -> Any:
        if self._task_class.has_sites:
            refuse_flat_tools()
        tags = super().__sklearn_tags__()
        tags.input_tags.two_d_array = False
        tags.target_tags.required = True
        return tags

    def _read(self, X: Any, y: Any, suffix: str = "", *, reset: bool = False) -> Labelled:
        if self._task_class.has_sites:  # A pipeline hides an error in the tags of its steps.
            refuse_flat_tools()
        return super()._read(X, y, suffix, reset=reset)

    def _dataset(self, X: Any, allowed: Any) -> tuple[Model, Dataset]:
        model = self._fitted_model()
        return model, model.dataset(self._inputs(X), allowed)

    def predict(self, X: Any, *, allowed: Any = None) -> list[Any]:
        """The output of each example.

        `allowed` has an entry for each example: None, a list with an entry for each token, or a
        dict of those by position, from 0. A token's entry is None, a label or a set of labels.
        For a parser it may also be a pair of a head and one of those.
        """
        task, model = self._fitted()
        outputs = model.predict(task.inputs(X), self.n_jobs, allowed)
        return joinable(outputs, has_sites=task.has_sites)

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """Higher is better. An example's weight goes to each of its tokens or spans.

        For labels, it is the share that is right, among those that are not None. For a Segmenter
        it is the F1 of spans, and for a parser the labelled attachment score, LAS.
        """
        model = self._fitted_model()
        return self.__structlearn_task__().score(model, X, y, sample_weight, self.n_jobs)

    @_if_it_has("has_sites")
    def predict_proba(self, X: Any, *, allowed: Any = None) -> list[NDArray[np.float64]]:
        """For each example, the probabilities [token, label], in the order of `classes_`.

        A parser's are [word, head], where column 0 is the root. On a graph with loops they are
        approximate.
        """
        task, model = self._fitted()
        with model.dataset(task.inputs(X), allowed) as data:
            return task.probabilities(model, data, self.n_jobs)

    @_if_it_has("gives_entities")
    def predict_entities(
        self, X: Any, *, allowed: Any = None
    ) -> list[list[tuple[int, int, Any, float]]]:
        """The spans that `predict` marks, as `(start, stop, type, probability)`.

        That is the probability of exactly that span: its type and both its ends. A tagger's plain
        labels, such as the fields of an address, make a span of each run.
        """
        task, model = self._fitted()
        with model.dataset(task.inputs(X), allowed) as data:
            codes = model.decode(data, self.n_jobs)
            return task.entities(model, data, codes, self.n_jobs)

    @_if_it_has("gives_alternatives", probabilities=False)
    def predict_nbest(
        self, X: Any, n: int = 5, *, allowed: Any = None
    ) -> list[list[tuple[Any, float]]]:
        """For each example, up to `n` pairs of an output and its score, best first."""
        model, data = self._dataset(X, allowed)
        return model.nbest(data, arguments.count("n", n), self.n_jobs)

    @_if_it_has("gives_alternatives")
    def sample(
        self, X: Any, n: int = 1, random_state: Any = None, *, allowed: Any = None
    ) -> list[list[Any]]:
        """For each example, `n` outputs drawn independently from the model's distribution."""
        model, data = self._dataset(X, allowed)
        draws = model.sample(data, arguments.count("n", n), arguments.generator(random_state))
        return [[output for output, _ in drawn] for drawn in draws]

    @_if_it_has("gives_alternatives")
    def log_probability(self, X: Any, y: Any) -> NDArray[np.float64]:
        """log p(y | x) for each example. It is minus infinity if the model cannot give that y."""
        model = self._fitted_model()
        return self.__structlearn_task__().log_probability(model, X, y, self.n_jobs)
