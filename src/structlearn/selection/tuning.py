"""Choose how strongly to regularise."""

import sys
import time
from collections.abc import Iterable
from typing import Any

from sklearn.base import clone

from structlearn import arguments
from structlearn.errors import InputError
from structlearn.estimators.base import ModelEstimator
from structlearn.selection.examples import Examples, checked_examples
from structlearn.selection.results import Params, Tuning
from structlearn.selection.scoring import Judge, choose_judge
from structlearn.selection.search import Search, plan_search
from structlearn.selection.splits import Split, make_splits
from structlearn.selection.trials import Observer, Trials
from structlearn.selection.wording import Scale, describe_params


def tune(
    estimator: Any,
    X: Any,
    y: Any,
    *,
    sample_weight: Any = None,
    X_val: Any = None,
    y_val: Any = None,
    cv: Any = 5,
    groups: Any = None,
    scoring: Any = None,
    l1: str | float | Iterable[float] = "auto",
    l2: str | float | Iterable[float] = "auto",
    random_state: Any = 0,
    verbose: bool = False,
) -> Tuning:
    """Choose `l1` and `l2` on held-out data, then fit a copy of the estimator on all of `X`.

    Penalties are tried from strong to weak, each fit starting from the last. For the perceptron
    and other update rules it chooses `max_iter`, and for `HMM` and `NaiveBayes`, `alpha`.
    A tie goes to the stronger penalty.

    Parameters
    ----------
    estimator : a structlearn estimator
        It gives all other arguments, and is left as it is.
    X, y : the training data
    sample_weight : array or None, default=None
        A weight for each example of `X`, in training and where it is held out.
    X_val, y_val : a dev set, optional
        Never the test set: a score on data that made the choice is too high.
    cv : int, float, splitter or iterable, default=5
        Without a dev set: a number of folds, or the share of `X` to hold out once, which keep
        neighbours together; a splitter of scikit-learn's; or pairs of lists of positions.
    groups : list or None, default=None
        A name for each example. Those of one name stay on one side of each split.
    scoring : str, callable or None, default=None
        As for `SequenceTagger`. None is the estimator's own.
    l1, l2 : "auto", a number or a list of numbers, default="auto"
        Values to try. "auto" stops once scores clearly fall, and goes on while they rise.
    random_state : int, NumPy generator or None, default=0
        Seeds a splitter that shuffles and has no seed of its own.
    verbose : bool, default=False
        Print each setting's score to standard error.

    Returns
    -------
    Tuning
        With `estimator`, `params`, `metric`, `score` and `path`.
    """
    check_estimator(estimator)
    search = plan_search(estimator, l1, l2)
    data = checked_examples(estimator.__structlearn_task__(), X, y).weighted(sample_weight)
    splits = make_splits(data, X_val, y_val, cv, arguments.generator(random_state), groups)
    judge = choose_judge(estimator, scoring, data, splits)
    return run_search(search, data, splits, judge, printer(judge, wanted=verbose))[0]


def check_estimator(estimator: Any) -> None:
    if not isinstance(estimator, ModelEstimator):
        raise InputError(
            f"estimator must be one of structlearn's, such as SequenceTagger(), not {estimator!r}"
        )
    if estimator.__structlearn_task__().has_stages:
        raise InputError(f"a {type(estimator).__name__} is several models, and has nothing to tune")


def run_search(
    search: Search, data: Examples, splits: list[Split], judge: Judge, observe: Observer
) -> tuple[Tuning, float]:
    """The result, and the seconds that the final fit took."""
    trials = Trials(search.on_path, data, splits, judge, observe)
    search.explore(trials)
    # From a cold start, so that `fit` with these parameters gives the very same model.
    final = clone(search.estimator).set_params(**trials.best)
    started = time.perf_counter()
    data.fit(final)
    seconds = time.perf_counter() - started
    result = Tuning(
        estimator=final,
        params=trials.best,
        metric=judge.name,
        score=trials.best_score,
        path=trials.path,
    )
    return result, seconds


def printer(judge: Judge, *, wanted: bool, prefix: str = "") -> Observer:
    scale = Scale(judge.name)

    def observe(params: Params, score: float, leader: Any) -> None:
        if wanted:
            line = f"{prefix}{describe_params(params)}: held-out {scale.name} {scale.show(score)}"
            print(line, file=sys.stderr, flush=True)

    return observe
