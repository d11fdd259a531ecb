"""Learning curves: would more data help?"""

import contextlib
from typing import NamedTuple

from structlearn.errors import InputError
from structlearn.selection.examples import Examples
from structlearn.selection.folds import subset_rows
from structlearn.selection.results import Comparison
from structlearn.selection.scoring import Judge, score_on
from structlearn.selection.search import Search
from structlearn.selection.splits import Split
from structlearn.selection.trials import allowing_absent_labels, fit_quietly, for_subsets

_SHARES = (1 / 16, 1 / 8, 1 / 4, 1 / 2, 1)


class Point(NamedTuple):
    n_examples: int
    train_score: float
    held_out_score: float


Curves = dict[str, list[Point]]


def learning_curves(
    comparison: Comparison, searches: dict[str, Search], train: Examples, split: Split, judge: Judge
) -> Curves:
    """Every family, with its tuned parameters, on the same subsets of the training side."""
    subsets = {}
    for share in _SHARES:
        with contextlib.suppress(InputError):  # Too few examples to take a share of.
            rows = subset_rows(split.train, share)
            subsets[len(rows)] = rows
    curves: Curves = {name: [] for name in comparison.families}
    for size, rows in subsets.items():
        subset = split.train.take(rows)
        for name, result in comparison.families.items():
            model = for_subsets(searches[name].on_path, train).set_params(**result.tuning.params)
            try:
                fit_quietly(model, subset)
                with allowing_absent_labels():
                    scores = [score_on(judge, model, data) for data in (subset, split.held_out)]
            except ValueError:
                # The whole set was fitted, so this part is too small, or lacks a label.
                continue
            curves[name].append(Point(size, *scores))
    return curves
