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

    Notes
    -----
    The folds are those of scikit-learn's `StratifiedKFold` for flat data, `KFold` for sequences and
    `GroupKFold` with `groups`, which a splitter of your own also gets. Sequences stay whole. If
    they are sorted so that one side of a split would lack a common label, they are stratified by
    their rarest labels. Features, kernels and warm starts are learnt within each fold. The
    library's own scores pool the predictions of all folds, and a scorer's are averaged over the
    folds where they are not NaN.

    These values are tried in order, and a path may extend as far as those in brackets:

    - `l2` and `alpha`: 10, 3, 1, 0.3, 0.1, 0.03, 0.01 (1e6 and 1e-6).
    - `l1`: 0, then 3, 1, 0.3, 0.1 (1,000 and 0.01), at a tenth of the best `l2`.
    - `max_iter`: 1, 2, 5, 10, 20 (100).
    - `min_samples_leaf`, for the tree of `compare`: 50, 20, 10, 5, 2, 1 (500).

    A path stops at a perfect score, once two values in a row score more than a standard error below
    the best, or at a value that neither converges nor equals the best. A tie goes to the larger
    `l1`, then the larger `l2`, or to fewer epochs. Among settings that are no better than a
    constant model, it goes to the least `l1` and the `l2` nearest 1, which leave the weights
    something to rank by. If ``l2="auto"`` rescales a column, no number gives the same model, so
    "auto" is tried last, and is chosen if it beats every number.

    Each fold keeps its own model in memory. Unless you set `tol`, it is loosened to 0.001, or for
    hinge and ramp to 0.01 with at most 200 iterations. Risk and ramp are not convex, and start
    afresh each time. So does the final fit, which therefore equals `fit` with the chosen
    parameters.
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
