"""Choose how strongly to regularise."""

import sys
import time
from collections.abc import Iterable
from typing import Any

from sklearn.base import clone, is_classifier

from structlearn.errors import InputError
from structlearn.estimators import arguments
from structlearn.estimators.base import ModelEstimator
from structlearn.estimators.graph_labeler import GraphLabeler
from structlearn.estimators.multilabel import MultilabelClassifier
from structlearn.estimators.parser import DependencyParser
from structlearn.estimators.segmenter import Segmenter
from structlearn.selection.examples import Examples, checked_examples
from structlearn.selection.results import Params, Tuning
from structlearn.selection.scoring import METRIC_NAMES, choose_metric
from structlearn.selection.search import Search, plan_search
from structlearn.selection.splits import Split, make_splits
from structlearn.selection.trials import Observer, Trials
from structlearn.selection.wording import describe_params, percent


def tune(
    estimator: Any,
    X: Any,
    y: Any,
    *,
    sample_weight: Any = None,
    X_val: Any = None,
    y_val: Any = None,
    cv: float = 5,
    l1: str | float | Iterable[float] = "auto",
    l2: str | float | Iterable[float] = "auto",
    random_state: Any = 0,
    verbose: bool = False,
) -> Tuning:
    """Choose `l1` and `l2` on held-out data, then fit a copy of the estimator on all of `X`.

    Penalties are tried from strong to weak, each fit starting from the last. For the perceptron
    and other update rules it chooses `max_iter`, and for `HMM` and `NaiveBayes`, `alpha`.
    The score is span F1 if the labels mark spans, else accuracy. A tie goes to the stronger
    penalty.

    Parameters
    ----------
    estimator : a structlearn estimator
        It gives all other arguments, and is left as it is.
    X, y : the training data
    sample_weight : array or None, default=None
        A weight for each example of `X`, in training. Scores count all examples alike.
    X_val, y_val : a dev set, optional
        Never the test set: a score on data that made the choice is too high.
    cv : int or float, default=5
        Without a dev set: a number of folds, or the share of `X` to hold out once.
    l1, l2 : "auto", a number or a list of numbers, default="auto"
        Values to try. "auto" stops once scores clearly fall, and goes on while they rise.
    random_state : int, NumPy generator or None, default=0
        Splits the examples.
    verbose : bool, default=False
        Print each setting's score to standard error.

    Returns
    -------
    Tuning
        With `estimator`, `params`, `metric`, `score` and `path`.
    """
    check_estimator(estimator)
    search = plan_search(estimator, l1, l2)
    data = checked_examples(
        X, y, flat=is_classifier(estimator), spans=isinstance(estimator, Segmenter)
    ).weighted(sample_weight)
    splits = make_splits(data, X_val, y_val, cv, arguments.generator(random_state))
    return run_search(search, data, splits, printer(data, splits, wanted=verbose))[0]


def check_estimator(estimator: Any) -> None:
    if not isinstance(estimator, ModelEstimator):
        raise InputError(
            f"estimator must be one of structlearn's, such as SequenceTagger(), not {estimator!r}"
        )
    if isinstance(estimator, DependencyParser | GraphLabeler | MultilabelClassifier):
        raise InputError("tune and compare take taggers and classifiers; use GridSearchCV for this")


def run_search(
    search: Search, data: Examples, splits: list[Split], observe: Observer
) -> tuple[Tuning, float]:
    """The result, and the seconds that the final fit took."""
    metric = choose_metric(data, splits)
    trials = Trials(search.on_path, data, splits, metric, observe)
    search.explore(trials)
    # From a cold start, so that `fit` with these parameters gives the very same model.
    final = clone(search.estimator).set_params(**trials.best)
    started = time.perf_counter()
    data.fit(final)
    seconds = time.perf_counter() - started
    result = Tuning(
        estimator=final,
        params=trials.best,
        metric=metric,
        score=trials.best_score,
        path=trials.path,
    )
    return result, seconds


def printer(data: Examples, splits: list[Split], *, wanted: bool, prefix: str = "") -> Observer:
    metric = METRIC_NAMES[choose_metric(data, splits)]

    def observe(params: Params, score: float, leader: Any) -> None:
        if wanted:
            line = f"{prefix}{describe_params(params)}: held-out {metric} {percent(score)}"
            print(line, file=sys.stderr, flush=True)

    return observe
