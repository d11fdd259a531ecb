"""Learning curves: would more data help?"""

from typing import NamedTuple

import numpy as np

from structlearn.errors import InputError
from structlearn.selection.examples import Examples
from structlearn.selection.results import Comparison
from structlearn.selection.scoring import score, tally
from structlearn.selection.search import Search
from structlearn.selection.splits import Split, spread
from structlearn.selection.trials import fit_quietly, for_subsets

_SHARES = (1 / 16, 1 / 8, 1 / 4, 1 / 2, 1)


class Point(NamedTuple):
    n_examples: int
    train_score: float
    held_out_score: float


Curves = dict[str, list[Point]]


def learning_curves(
    comparison: Comparison, searches: dict[str, Search], train: Examples, split: Split, seed: int
) -> Curves:
    """Every family, with its tuned parameters, on the same subsets of the training side."""
    rng = np.random.default_rng(seed)
    subsets = {len(rows): np.sort(rows) for rows in (spread(split.train, x, rng) for x in _SHARES)}
    curves: Curves = {name: [] for name in comparison.families}
    for size, rows in subsets.items():
        subset = split.train.take(rows)
        for name, result in comparison.families.items():
            model = for_subsets(searches[name].on_path, train).set_params(**result.tuning.params)
            try:
                fit_quietly(model, subset)
            except InputError:
                # The whole set was fitted, so this part is too small, or has no weight.
                continue
            scores = (
                score(tally(comparison.metric, data, model.predict(data.X)))
                for data in (subset, split.held_out)
            )
            curves[name].append(Point(size, *scores))
    return curves
