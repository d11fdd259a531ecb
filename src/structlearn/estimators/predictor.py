"""Any output that a user can describe, and search for, in Python."""

import dataclasses
from dataclasses import KW_ONLY
from pathlib import Path
from typing import Any, Self

from sklearn.utils.metaestimators import available_if

from structlearn import arguments
from structlearn.errors import InputError
from structlearn.estimators.base import is_probabilistic, restore, with_arguments
from structlearn.estimators.structured import StructuredEstimator
from structlearn.estimators.trained import TrainedEstimator
from structlearn.model import Model
from structlearn.structures.custom.answers import OutOfRoom
from structlearn.structures.custom.operations import require
from structlearn.tasks.custom import CustomTask
from structlearn.tasks.custom_models import (
    check_match,
    columns_of,
    custom_of,
    description,
    with_code,
)


@with_arguments
class StructuredPredictor(StructuredEstimator, TrainedEstimator):
    """Trains a structure that is written in plain Python.

    X and y are lists of whatever the structure takes.

    Parameters
    ----------
    structure : object
        It has ``features(x, y)``, which gives a vector, a sparse vector or a dict, and
        ``argmax(x, w)``. The hinge and ramp losses also need ``cost(x, gold, y)`` and
        ``argmax_with_cost(x, w, gold)``. The log loss needs ``marginals(x, w)``, which gives log Z
        and the expected features; softmax-margin and risk need that, ``cost`` and
        ``marginals_with_cost(x, w, gold, scale)``. ``nbest(x, w, n)`` and ``sample(x, w, rng)``
        are optional. `structlearn.testing.check_structure` verifies them all.
    cost : {"structure", "zero_one"}, default="structure"
        The structure's own cost, or 1 for any wrong output.
    scoring : callable or None, default=None
        ``scorer(estimator, X, y)``, by which ``X_val`` judges. None is ``score``.

    The others, and the attributes of training, are those of `SequenceTagger`.

    Attributes
    ----------
    coef_ : ndarray of shape (n_features,), or a mapping from names if the features are dicts
        The weights, in the form in which the structure's methods get them.

    Notes
    -----
    Inputs and outputs are any Python values. Outputs are compared by content, and lists, tuples and
    arrays count as one kind. The library keeps the outputs that you return. A feature's name is a
    string, an integer, None or a tuple of them. In ``marginals`` and ``sample``, p(y | x) is
    exp(score) / Z. Training warns if a decoder's output scores below the gold one.

    Under "hinge", "ramp", the update rules and feedback, features with large values are scaled down
    by their size in the first data, and warm starts keep those sizes. Your methods, ``coef_`` and
    `explain` keep your units. Joint features cannot be centred, and with a large offset, feedback
    can settle on one output.

    Your code runs on the calling thread. Each search gets a copy of all the weights, so its time
    grows with the number of features. "sdca" and "gis" need bounds on the features, and so are
    refused; "lbfgs" trains the same losses. If the structure is a scikit-learn ``BaseEstimator``,
    ``GridSearchCV`` can tune it as ``structure__name``.

    A model file holds the weights, the features' names and the structure's class name. For a
    dataclass or an object with ``get_params``, it also holds the parameters that are numbers,
    strings or lists of them. `load` refuses a structure that differs in those. After renaming a
    class, give it the attribute ``saved_as = "OldName"``.

    Examples
    --------
    >>> class Longest:
    ...     def features(self, words, chosen):
    ...         return {"length": len(chosen)}
    ...     def argmax(self, words, w):
    ...         return max(words, key=lambda word: w["length"] * len(word))
    >>> predictor = StructuredPredictor(Longest(), "perceptron").fit([["a", "bcd"]], ["bcd"])
    >>> predictor.predict([["no", "maybe", "yes"]])
    ['maybe']
    """

    _task_class = CustomTask
    n_jobs = 1

    structure: Any
    loss: str = "hinge"
    _: KW_ONLY
    cost: str = "structure"

    def predict(self, X: Any) -> list[Any]:  # type: ignore[override]
        """The best output for each input."""
        return self._fitted_model().predict(self._inputs(X))

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """Minus the mean cost of the predictions, so that higher is better and 0 is perfect.

        With ``cost="zero_one"``, or if the structure has no cost, a wrong output costs 1.
        """
        return super().score(X, y, sample_weight)

    def predict_nbest(self, X: Any, n: int = 5) -> list[list[tuple[Any, float]]]:
        """For each input, up to `n` pairs of an output and its score, best first."""
        require(self.structure, ["nbest"], "predict_nbest")
        return super().predict_nbest(X, n)

    @available_if(is_probabilistic)
    def sample(self, X: Any, n: int = 1, random_state: Any = None) -> list[list[Any]]:
        """For each input, `n` outputs drawn independently from the model's distribution."""
        require(self.structure, ["sample", "marginals"], "sampling")
        return super().sample(X, n, random_state)

    @property
    def coef_(self) -> Any:
        model = self._fitted_model()
        return columns_of(model).for_user(model.weights)

    @classmethod
    def load(cls, path: str | Path, structure: Any = None, *, features: Any = None) -> Self:
        """Like `structlearn.load`, for a file that must hold an estimator of this class."""
        return restore(path, cls, structure, features)

    def _attach(self, structure: Any, path: str | Path) -> None:
        check_match(self._model.notes.get("structure"), structure, path)
        require(structure, ["features", "argmax"], "StructuredPredictor")
        self.structure = structure

    def _adopt(self, model: Model) -> None:
        self._model = with_code(model, None)
        # A model from a file has no code, and already names its structure.
        if (code := custom_of(model).examples.structure) is not None:
            self._model.notes = model.notes | {"structure": description(code)}

    def _train(self, task: Any, plan: Any, *problem: Any, **how: Any) -> None:
        """If the spare weights for new names run out, training starts again with more."""
        if how.get("checkpoint") is not None:
            raise InputError(
                "a StructuredPredictor takes no checkpoint, since training holds outputs that are "
                "your own Python objects. Save it between calls of fit, with warm_start=True."
            )
        while True:
            try:
                with self._unchanged_on_error():
                    return super()._train(task, plan, *problem, **how)
            except OutOfRoom as shortage:
                task = dataclasses.replace(task, n_names=2 * shortage.args[0])
                plan = dataclasses.replace(plan, rng=arguments.generator(self.random_state))
