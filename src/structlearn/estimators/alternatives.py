"""More than the best output: the next best, random ones, and the probability of any."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.utils.metaestimators import available_if

from structlearn import arguments
from structlearn.data.labelled import Labelled
from structlearn.data.partial import is_partial
from structlearn.errors import InputError
from structlearn.estimators.base import ModelEstimator, is_probabilistic
from structlearn.objective.entities import Entity, find_entities


class Alternatives(ModelEstimator):
    """For an estimator whose structure has `nbest`, `sample` and `marginals`."""

    _read: Callable[..., Labelled]

    def predict_nbest(
        self, X: Any, n: int = 5, *, allowed: Any = None
    ) -> list[list[tuple[Any, float]]]:
        """For each example, up to `n` pairs of an output and its score, best first."""
        model = self._fitted_model()
        return model.nbest(
            model.dataset(self._inputs(X), allowed), arguments.count("n", n), self.n_jobs
        )

    @available_if(is_probabilistic)
    def sample(
        self, X: Any, n: int = 1, random_state: Any = None, *, allowed: Any = None
    ) -> list[list[Any]]:
        """For each example, `n` outputs drawn independently from the model's distribution."""
        model, rng = self._fitted_model(), arguments.generator(random_state)
        draws = model.sample(model.dataset(self._inputs(X), allowed), arguments.count("n", n), rng)
        return [[output for output, _ in own] for own in draws]

    @available_if(is_probabilistic)
    def log_probability(self, X: Any, y: Any) -> NDArray[np.float64]:
        """log p(y | x) for each example. It is minus infinity if the model cannot give that y."""
        model, inputs = self._fitted_model(), self._inputs(X)
        if not inputs.starts[-1]:
            return np.zeros(len(inputs))
        data = self._read(inputs.items, y)
        if is_partial(data.outputs):
            raise InputError("log_probability needs whole outputs, but y has None or a set")
        outputs = self._numbered_with_unseen(data.outputs, model.labels)
        return model.log_probability(model.dataset(data.inputs), outputs, self.n_jobs)


class ChainAlternatives(Alternatives):
    @available_if(is_probabilistic)
    def predict_entities(self, X: Any, *, allowed: Any = None) -> list[list[Entity]]:
        """The spans that `predict` marks, as `(start, stop, type, probability)`.

        That is the probability of exactly that span: its type and both its ends. Plain labels,
        such as the fields of an address, make a span of each run.
        """
        model = self._fitted_model()
        data = model.dataset(self._inputs(X), allowed)
        outputs = model.decode(data, self.n_jobs)
        return find_entities(data, model.weights, model.labels, outputs, self.n_jobs)
