"""Tune each family of models, then score each once on the test set."""

import sys
import warnings
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.base import is_classifier

from structlearn.errors import InputError
from structlearn.estimators import arguments
from structlearn.estimators.segmenter import Segmenter
from structlearn.selection.examples import Examples, check_comparable, checked_examples, naming
from structlearn.selection.families import GENERATIVE, model_bytes, plan_families
from structlearn.selection.report import check_report, write_report
from structlearn.selection.report.curves import learning_curves
from structlearn.selection.results import Comparison, FamilyResult, Tuning
from structlearn.selection.scoring import Tallies, score, tally
from structlearn.selection.search import Search
from structlearn.selection.significance import bootstrap_interval, paired_p_value
from structlearn.selection.splits import Split, describe_splits, make_splits
from structlearn.selection.tuning import printer, run_search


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
    cv: float = 0.2,
    families: Iterable[str] | None = None,
    report: str | Path | None = None,
    random_state: Any = 0,
    verbose: bool = False,
) -> Comparison:
    """Tune and train each family of models on the same features, and score each on a test set.

    The test set chooses nothing: the best family is the best on the tuning data.

    Parameters
    ----------
    estimator : SequenceTagger or LinearClassifier
        It gives the features and the shared arguments, and is left as it is.
    X, y, X_test, y_test : the training and the test data
    sample_weight : array or None, default=None
        A weight for each example of `X`, in training. Scores count all examples alike.
    X_val, y_val : a dev set to tune on, optional
    cv : int or float, default=0.2
        Without a dev set: the share of `X` to hold out once, or a number of folds.
    families : list of str, optional
        By default "generative", "log", "perceptron", "hinge", "softmax_margin", "risk" and,
        for flat data, "tree". "ramp" is trained only if named.
    report : path, optional
        Write an HTML page there. It needs the `report` extra.
    random_state : int, NumPy generator or None, default=0
        Splits and resamples the examples.
    verbose : bool, default=False
        Print progress to standard error.

    Returns
    -------
    Comparison
        With `metric`, `best`, `families` and `skipped`.
    """
    searches = plan_families(estimator, families)
    if report is not None:
        check_report(Path(report))
    rng = arguments.generator(random_state)
    train = checked_examples(
        X, y, flat=is_classifier(estimator), spans=isinstance(estimator, Segmenter)
    ).weighted(sample_weight)
    test = checked_examples(X_test, y_test, flat=train.flat, spans=train.spans, role="test")
    splits = make_splits(train, X_val, y_val, cv, rng)
    _check_test(test, train, splits)
    seed = int(rng.integers(2**32))

    runs, skipped = _run_all(searches, train, splits, test, verbose)
    best = max(runs, key=lambda name: runs[name].tuning.score)
    comparison = Comparison(
        metric=runs[best].tuning.metric,
        best=best,
        families={name: run.result(train, runs[best], seed) for name, run in runs.items()},
        skipped=skipped,
    )
    if report is not None:
        if verbose:
            print("training on subsets, for the learning curves", file=sys.stderr, flush=True)
        curves = learning_curves(comparison, searches, train, splits[0], seed)
        tuned_on = describe_splits(cv, has_dev=X_val is not None)
        predicted = runs[best].predicted
        if test.spans:
            predicted = test.as_sequences(predicted)
            test = Examples(test.X, test.as_sequences(test.y), flat=False)
        write_report(Path(report), comparison, curves, train, test, predicted, tuned_on)
    return comparison


def _check_test(test: Examples, train: Examples, splits: list[Split]) -> None:
    if test.partial:
        raise InputError("the test data must have every label, but some are unknown or sets")
    check_comparable(train, test, "test")
    if test.same_as(splits[0].held_out):
        raise InputError(
            "the dev set is the test set, so its scores would be too high. "
            "Leave the dev set out, to tune on a part of the training set."
        )
    if test.same_as(train):
        warnings.warn("The test set is the training set, so its scores are too high.", stacklevel=3)


@dataclass(frozen=True)
class _Run:
    tuning: Tuning
    seconds: float
    predicted: Any
    tallies: Tallies

    @classmethod
    def on(cls, test: Examples, tuning: Tuning, seconds: float) -> "_Run":
        with naming("test"):
            predicted = tuning.estimator.predict(test.X)
        return cls(tuning, seconds, predicted, tally(tuning.metric, test, predicted))

    def result(self, train: Examples, best: "_Run", seed: int) -> FamilyResult:
        # A generator of its own, so that the figures do not depend on the other families.
        rng, estimator = np.random.default_rng(seed), self.tuning.estimator
        return FamilyResult(
            tuning=self.tuning,
            train_score=score(tally(self.tuning.metric, train, estimator.predict(train.X))),
            test_score=score(self.tallies),
            interval=bootstrap_interval(self.tallies, rng),
            p_value=None if self is best else paired_p_value(self.tallies, best.tallies, rng),
            seconds=self.seconds,
            model_bytes=model_bytes(estimator),
        )


def _run_all(
    searches: dict[str, Search], train: Examples, splits: list[Split], test: Examples, verbose: bool
) -> tuple[dict[str, _Run], dict[str, str]]:
    runs, skipped = {}, {}
    for name, search in searches.items():
        observe = printer(train, splits, wanted=verbose, prefix=f"{name}, ")
        try:
            # Predicting now shows a fault in the test data before the other families train.
            runs[name] = _Run.on(test, *run_search(search, train, splits, observe))
        except ValueError as error:
            # Counting cannot take negative features. Bad data also stops the next family.
            if name != GENERATIVE or len(searches) == 1:
                raise
            skipped[name] = str(error)
    return runs, skipped
