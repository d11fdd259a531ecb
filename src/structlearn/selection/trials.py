"""Fits an estimator at one setting after another, and remembers how each did."""

import contextlib
import itertools
import math
import warnings
from collections.abc import Callable, Iterator, Mapping
from typing import Any

import numpy as np
from joblib import Parallel, delayed
from sklearn.base import clone
from sklearn.exceptions import ConvergenceWarning

from structlearn.errors import InputError
from structlearn.estimators.access import training_columns
from structlearn.features.embeddings.keeping import keeping_vectors
from structlearn.selection.examples import Examples, naming
from structlearn.selection.ladders import Ladder, Measure, walk
from structlearn.selection.results import Params
from structlearn.selection.scoring import Judge
from structlearn.selection.splits import Split
from structlearn.tasks.costs import by_labels
from structlearn.training.scoring import UnsuitableError
from structlearn.training.units import has_narrow_columns

Observer = Callable[[Params, float, Any], object]
"""Called with a setting, its score and, if it is the best so far, a model fitted with it."""


class Trials:
    def __init__(
        self, estimator: Any, data: Examples, splits: list[Split], judge: Judge, observe: Observer
    ) -> None:
        self._template, self._data, self._splits = for_subsets(estimator, data), data, splits
        self._judge, self._observe = judge, observe
        self._held_out = [split.held_out for split in splits]
        self._floor = judge.floor(self._held_out)
        self._measures: dict[tuple[Any, ...], Measure] = {}
        self.path: list[dict[str, Any]] = []
        self.best: Params = {}
        self.best_score = -math.inf
        self._has_narrow_columns = False

    def walk(self, name: str, ladder: Ladder, **fixed: float) -> None:
        """Each split keeps its own model, so that a warm start never sees held-out examples."""
        models: list[Any] = []

        def measure(value: float) -> Measure:
            params = dict(sorted({**fixed, name: value}.items()))
            key = tuple(params.items())
            if key not in self._measures:
                # The weakest penalty's weights are a poor start beyond the strongest.
                if not models or value in ladder.stronger[:1]:
                    models[:] = [clone(self._template) for _ in self._splits]
                self._measures[key] = self._try(models, params)
            return self._measures[key]

        walk(ladder, measure)

    def try_default_penalty(self) -> None:
        """No number stands in for it if it rescales some columns. It must come last."""
        if self._has_narrow_columns:
            self._try([clone(self._template) for _ in self._splits], {"l1": 0.0, "l2": "auto"})

    def _try(self, models: list[Any], params: Params) -> Measure:
        try:
            # One split after another, unless the user has chosen a backend of joblib's.
            models[:], flags, outcomes = zip(
                *Parallel()(
                    delayed(_fit_and_tally)(model.set_params(**params), split, self._judge)
                    for model, split in zip(models, self._splits, strict=True)
                ),
                strict=True,
            )
        except UnsuitableError:
            raise
        except InputError:
            self._raise_for_whole_data(params, self._splits[0])
            raise
        converged, (found, noise) = all(flags), self._judge.pooled(self._held_out, list(outcomes))
        if math.isnan(found):
            raise InputError(f"the score {self._judge.name} is NaN on all the held-out data")
        self.path.append({**params, "score": found, "converged": converged})
        self._has_narrow_columns = has_narrow_columns(training_columns(models[0]))
        if leads := self._leads(found, params):
            self.best, self.best_score = params, found
        self._observe(params, found, models[0] if leads else None)
        return Measure(found, noise, converged)

    def _leads(self, score: float, params: Params) -> bool:
        if not self.best or params.get("l2") == "auto":
            return not self.best or score > self.best_score
        return self._rank(score, params) > self._rank(self.best_score, self.best)

    def _rank(self, score: float, params: Params) -> tuple[float, list[float]]:
        return score, (_strength if score > self._floor or score == 1 else _moderation)(params)

    def _raise_for_whole_data(self, params: Params, split: Split) -> None:
        """An error in a fold counts examples within the fold. Meet it again in the user's order."""
        if split.train is not self._data:
            fit_quietly(clone(self._template).set_params(**params), self._data)


@keeping_vectors()
def _fit_and_tally(model: Any, split: Split, judge: Judge) -> tuple[Any, bool, Any]:
    converged = fit_quietly(model, split.train)
    with naming("held-out"), allowing_absent_labels():
        return model, converged, judge.outcome(model, split.held_out)


@contextlib.contextmanager
def allowing_absent_labels() -> Iterator[None]:
    """Decoding by cost would warn, at each prediction, of the labels that a subset lacks."""
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "(cost|class_weight) names labels")
        yield


def for_subsets(estimator: Any, data: Examples) -> Any:
    """A copy whose cost matrix goes by label, not position, since a subset may lack a label."""
    cost, labels = by_labels(getattr(estimator, "cost", "hamming")), data.labels
    if isinstance(cost, str | Mapping) or np.shape(cost) != (len(labels), len(labels)):
        return clone(estimator)
    matrix = np.asarray(cost, float)
    # A dict cannot hold negative costs, and a shift of them all changes nothing.
    amounts = (matrix - matrix.min()).ravel().tolist()
    pairs = itertools.product(labels, repeat=2)
    return clone(estimator).set_params(cost=dict(zip(pairs, amounts, strict=True)))


def fit_quietly(model: Any, data: Examples) -> bool:
    """Whether it converged. Warnings about the data are left to the final fit, to come once."""
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", UserWarning)
        data.fit(model)
    return not any(issubclass(warning.category, ConvergenceWarning) for warning in caught)


def _strength(params: Params) -> list[float]:
    """Breaks ties: more l1, then more l2; or fewer epochs, more smoothing, larger leaves."""
    return [-value if name == "max_iter" else value for name, value in params.items()]


def _moderation(params: Params) -> list[float]:
    """Breaks ties among models no better than a constant, of which the most regularised may have
    no weights at all: less l1, then the value nearest 1, or more epochs."""
    return [
        -value if name == "l1" else value if name == "max_iter" else -abs(value - 1) / (value + 1)
        for name, value in params.items()
    ]
