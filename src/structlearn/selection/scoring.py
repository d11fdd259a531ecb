"""Judges fitted models by one score, on folds and on a test set."""

import math
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from structlearn.selection import significance
from structlearn.selection.examples import Examples, joined
from structlearn.selection.splits import Split
from structlearn.tasks.tallies import Metric, Tallies, score
from structlearn.training.scoring import Scorer, choose_scoring


class Estimate(NamedTuple):
    score: float
    noise: float
    """The score's standard error, roughly."""


class Evidence(NamedTuple):
    """A test score, and what shows how far it can be trusted."""

    score: float
    parts: Any


@dataclass(frozen=True)
class Counting:
    """By one of the library's own scores. The predictions of all folds are pooled."""

    metric: Metric
    labels: list[Any]

    @property
    def name(self) -> str:
        return self.metric.name

    def outcome(self, model: Any, data: Examples) -> Any:
        return model.predict(data.X)

    def pooled(self, parts: list[Examples], outcomes: list[Any]) -> Estimate:
        tallies = self.tally(joined(parts), [output for part in outcomes for output in part])
        return Estimate(score(tallies), significance.standard_error(tallies))

    def floor(self, parts: list[Examples]) -> float:
        """What a model scores that has learnt nothing."""
        return self.metric.of_constant(joined(parts).gold(self.labels))

    def tally(self, data: Examples, predicted: Any) -> Tallies:
        gold, found = data.gold(self.labels), data.task.outputs(predicted, data.X)
        return self.metric.tally(gold, data.task.codes(found, gold.labels))

    def evidence(self, model: Any, test: Examples, predicted: Any, seed: int) -> Evidence:
        tallies = self.tally(test, predicted)
        return Evidence(score(tallies), tallies)

    def interval(self, found: Evidence, rng: np.random.Generator) -> tuple[float, float]:
        return significance.bootstrap_interval(found.parts, rng)

    def p_value(self, found: Evidence, other: Evidence, rng: np.random.Generator) -> float:
        return significance.paired_p_value(found.parts, other.parts, rng)


@dataclass(frozen=True)
class Calling:
    """By a scorer, which gives one number for a whole set. The folds' scores are averaged."""

    scorer: Scorer

    @property
    def name(self) -> str:
        return self.scorer.name

    def outcome(self, model: Any, data: Examples) -> Any:
        is_plain = data.task.reads_rows and len(set(map(type, data.y))) == 1
        y = np.array(data.y) if is_plain else data.y
        return self.scorer(model, data.X, y, data.weights)

    def pooled(self, parts: list[Examples], outcomes: list[Any]) -> Estimate:
        """A fold may have no score, as with `roc_auc` and one class."""
        scores = [value for value in outcomes if not math.isnan(value)] or [math.nan]
        return Estimate(float(np.mean(scores)), float(np.std(scores)) / math.sqrt(len(scores)))

    def floor(self, parts: list[Examples]) -> float:
        return -math.inf

    def evidence(self, model: Any, test: Examples, predicted: Any, seed: int) -> Evidence:
        rests = significance.jackknife_samples(len(test), np.random.default_rng(seed))
        parts = np.array([self.outcome(model, test.take(rows)) for rows in rests])
        return Evidence(self.outcome(model, test), parts)

    def interval(self, found: Evidence, rng: np.random.Generator) -> tuple[float, float]:
        return significance.jackknife_interval(*found)

    def p_value(self, found: Evidence, other: Evidence, rng: np.random.Generator) -> float:
        return significance.jackknife_p_value(found.score - other.score, found.parts - other.parts)


Judge = Counting | Calling


def choose_judge(estimator: Any, scoring: Any, train: Examples, splits: list[Split]) -> Judge:
    chosen = choose_scoring(
        train.task,
        getattr(estimator, "scoring", None) if scoring is None else scoring,
        train.labels,
        train.gold().totals,
        partial=any(split.held_out.partial for split in splits),
    )
    return Calling(chosen) if isinstance(chosen, Scorer) else Counting(chosen, train.labels)


def score_on(judge: Judge, model: Any, data: Examples) -> float:
    return judge.pooled([data], [judge.outcome(model, data)]).score
