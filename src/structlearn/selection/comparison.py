"""Tune each family of models, then score each once on the test set."""

import sys
import warnings
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from joblib import Parallel, delayed

from structlearn import arguments
from structlearn.errors import InputError
from structlearn.features.embeddings.keeping import keeping_vectors
from structlearn.selection.examples import Examples, check_labels, checked_examples, naming
from structlearn.selection.families import GENERATIVE, model_bytes, plan_families
from structlearn.selection.overlap import is_drawn_from
from structlearn.selection.report import check_report, write_report
from structlearn.selection.report.curves import learning_curves
from structlearn.selection.results import Comparison, FamilyResult, Tuning
from structlearn.selection.scoring import Evidence, Judge, choose_judge, score_on
from structlearn.selection.search import Search
from structlearn.selection.splits import Split, describe_splits, make_splits
from structlearn.selection.tuning import printer, run_search
from structlearn.training.scoring import UnsuitableError


def compare(
    estimator: Any,
    X: Any,
    y: Any,
    X_test: Any,
    y_test: Any,
    *,
    sample_weight: Any = None,
    X_val: Any = None,
    y_val: Any = None,
    cv: Any = 0.2,
    groups: Any = None,
    scoring: Any = None,
    families: Iterable[str] | None = None,
    report: str | Path | None = None,
    random_state: Any = 0,
    verbose: bool = False,
) -> Comparison:
    """Tune and train each family of models on the same features, and score each on a test set.

    The test set chooses nothing: the best family is the best on the tuning data.

    Parameters
    ----------
    estimator : a structlearn estimator with a loss
        It gives the features and the shared arguments, and is left as it is.
    X, y, X_test, y_test : the training and the test data
    sample_weight : array or None, default=None
        A weight for each example of `X`, in training and where it is held out.
    X_val, y_val : a dev set to tune on, optional
    cv, groups, scoring
        As for `tune`, but by default the last fifth of `X` is held out, once.
    families : list of str, optional
        By default those that the estimator can train of "generative", "marginal", "log",
        "perceptron", "hinge", "softmax_margin", "risk" and, for a classifier, "tree". "ramp" is
        trained only if named.
    report : path, optional
        Write an HTML page there. It needs the `report` extra.
    random_state : int, NumPy generator or None, default=0
        Resamples the test set, and seeds a splitter as in `tune`.
    verbose : bool, default=False
        Print progress to standard error.

    Returns
    -------
    Comparison
        With `metric`, `best`, `families` and `skipped`.

    Notes
    -----
    The generative family is `HMM` or `NaiveBayes`. It ignores `all_pairs` and `min_count`, and is
    skipped if it cannot take the features. Spans, trees and graphs have none, and a structure of
    your own may lack what a loss needs. On graphs with loops, risk is skipped, and so is a family
    that would decode by cost from approximate marginals. All are judged by one score, and a family
    that lacks what a scorer needs, such as `predict_proba`, is skipped. The tree uses the linear
    models' features.

    The estimator's `solver` applies to its own loss only. `decode`, `cost` and `class_weight` go to
    each family that can use them. One that cannot train with them predicts the output of least
    expected cost instead. The perceptron has no probabilities for that, and goes without.

    The percentile bootstrap and the two-sided paired test each draw 10,000 samples of whole
    examples, since a sentence's tokens are not independent. A scorer would have to predict again
    for each sample, so its interval and p are Student's t, from a jackknife that leaves out each of
    20 random groups of test examples.

    The report follows the reader's light or dark theme. Its learning curves train on 1/16 to all of
    the training side of the first split, which takes five more fits a family. Its confusion matrix
    is the best family's on the test set, and beyond 24 labels it pools those in the fewest errors.
    The worst errors are the sequences with most wrong tokens, or the flat errors with the widest
    margin.
    """
    families = list(plan_families(estimator, families))
    if report is not None:
        check_report(Path(report))
    rng = arguments.generator(random_state)
    train = checked_examples(estimator.__structlearn_task__(), X, y).weighted(sample_weight)
    test = checked_examples(train.task, X_test, y_test, "test")
    splits = make_splits(train, X_val, y_val, cv, rng, groups)
    judge = choose_judge(estimator, scoring, train, splits)
    _check_test(test, train, splits, judge)
    searches = plan_families(estimator, families, train)
    contest = _Contest(train, splits, test, judge, int(rng.integers(2**32)), verbose)

    runs, skipped = contest.run_all(searches)
    best = max(runs, key=lambda name: runs[name].tuning.score)
    comparison = Comparison(
        metric=judge.name,
        best=best,
        families={name: contest.result(run, runs[best]) for name, run in runs.items()},
        skipped=skipped,
    )
    if report is not None:
        if verbose:
            print("training on subsets, for the learning curves", file=sys.stderr, flush=True)
        curves = learning_curves(comparison, searches, train, splits[0], judge)
        tuned_on = describe_splits(cv, has_dev=X_val is not None)
        write_report(Path(report), comparison, curves, train, test, runs[best].predicted, tuned_on)
    return comparison


def _check_test(test: Examples, train: Examples, splits: list[Split], judge: Judge) -> None:
    if test.partial:
        raise InputError("the test data must have every label, but some are unknown or sets")
    check_labels(train, test, "test")
    with naming("test"):  # Labels that cannot be scored are to show before any training.
        judge.floor([test])
    if test.same_as(splits[0].held_out):
        raise InputError(
            "the dev set is the test set, so its scores would be too high. "
            "Leave the dev set out, to tune on a part of the training set."
        )
    if is_drawn_from(train, test):
        message = "The test set is the training set, or much of it is, so its scores are too high."
        warnings.warn(message, stacklevel=3)


@dataclass(frozen=True)
class _Run:
    tuning: Tuning
    seconds: float
    predicted: Any
    evidence: Evidence


@dataclass(frozen=True)
class _Contest:
    """What all families are given."""

    train: Examples
    splits: list[Split]
    test: Examples
    judge: Judge
    seed: int
    verbose: bool

    def run_all(self, searches: dict[str, Search]) -> tuple[dict[str, _Run], dict[str, str]]:
        # One family after another, unless the user has chosen a backend of joblib's.
        results = Parallel()(delayed(self._run)(*family) for family in searches.items())
        named = list(zip(searches, results, strict=True))
        runs = {name: run for name, run in named if isinstance(run, _Run)}
        if not runs:
            raise results[0]
        return runs, {name: str(why) for name, why in named if name not in runs}

    @keeping_vectors()
    def _run(self, name: str, search: Search) -> _Run | ValueError:
        """The family's results, or why it was skipped."""
        observe = printer(self.judge, wanted=self.verbose, prefix=f"{name}, ")
        try:
            tuning, seconds = run_search(search, self.train, self.splits, self.judge, observe)
            # Predicting now shows a fault in the test data before the other families train.
            with naming("test"):
                predicted = tuning.estimator.predict(self.test.X)
        except ValueError as error:
            # Counting cannot take negative features. Bad data also stops the next family.
            if name != GENERATIVE and not isinstance(error, UnsuitableError):
                raise
            return error
        evidence = self.judge.evidence(tuning.estimator, self.test, predicted, self.seed)
        return _Run(tuning, seconds, predicted, evidence)

    def result(self, run: _Run, best: _Run) -> FamilyResult:
        # A generator of its own, so that the figures do not depend on the other families.
        rng, estimator = np.random.default_rng(self.seed), run.tuning.estimator
        return FamilyResult(
            tuning=run.tuning,
            train_score=score_on(self.judge, estimator, self.train),
            test_score=run.evidence.score,
            interval=self.judge.interval(run.evidence, rng),
            p_value=None if run is best else self.judge.p_value(run.evidence, best.evidence, rng),
            seconds=run.seconds,
            model_bytes=model_bytes(estimator),
        )
