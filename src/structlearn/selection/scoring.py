"""Judges fitted models by one score, on folds and on a test set."""

import math
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from structlearn._arrays import Floats
from structlearn.data.labels import sort_labels
from structlearn.selection import significance
from structlearn.selection.examples import Examples, joined
from structlearn.selection.splits import Split
from structlearn.tasks.scoring import Metric, Scorer, choose_scoring, gold_of
from structlearn.tasks.tallies import Gold, Tallies, score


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
    estimator: Any
    labels: list[Any]

    @property
    def name(self) -> str:
        return self.metric.name

    def outcome(self, model: Any, data: Examples) -> Any:
        return model.predict(data.X)

    def pooled(self, parts: list[Examples], outcomes: list[Any]) -> Estimate:
        tallies = self.tally(joined(parts), [output for own in outcomes for output in own])
        return Estimate(score(tallies), significance.standard_error(tallies))

    def floor(self, parts: list[Examples]) -> float:
        """What a model scores that has learnt nothing."""
        return self.metric.of_constant(self._gold(joined(parts)))

    def tally(self, data: Examples, predicted: Any) -> Tallies:
        gold = self._gold(data)
        return self.metric.tally(gold, self.estimator._numbered(data.read(predicted), gold.labels))

    def evidence(self, model: Any, test: Examples, predicted: Any, seed: int) -> Evidence:
        tallies = self.tally(test, predicted)
        return Evidence(score(tallies), tallies)

    def interval(self, own: Evidence, rng: np.random.Generator) -> tuple[float, float]:
        return significance.bootstrap_interval(own.parts, rng)

    def p_value(self, own: Evidence, other: Evidence, rng: np.random.Generator) -> float:
        return significance.paired_p_value(own.parts, other.parts, rng)

    def _gold(self, data: Examples) -> Gold:
        return gold_of(self.estimator, data.read(data.y), self.labels, _weights(data))


@dataclass(frozen=True)
class Calling:
    """By a scorer, which gives one number for a whole set. The folds' scores are averaged."""

    scorer: Scorer

    @property
    def name(self) -> str:
        return self.scorer.name

    def outcome(self, model: Any, data: Examples) -> Any:
        is_plain = data.flat and len(set(map(type, data.y))) == 1
        y = np.array(data.y) if is_plain else data.y
        return self.scorer(model, data.X, y, data.weights)

    def pooled(self, parts: list[Examples], outcomes: list[Any]) -> Estimate:
        """A fold may have no score, as with `roc_auc` and one class."""
        scores = [own for own in outcomes if not math.isnan(own)] or [math.nan]
        return Estimate(float(np.mean(scores)), float(np.std(scores)) / math.sqrt(len(scores)))

    def floor(self, parts: list[Examples]) -> float:
        return -math.inf

    def evidence(self, model: Any, test: Examples, predicted: Any, seed: int) -> Evidence:
        rests = significance.jackknife_samples(len(test), np.random.default_rng(seed))
        parts = np.array([self.outcome(model, test.take(rows)) for rows in rests])
        return Evidence(self.outcome(model, test), parts)

    def interval(self, own: Evidence, rng: np.random.Generator) -> tuple[float, float]:
        return significance.jackknife_interval(*own)

    def p_value(self, own: Evidence, other: Evidence, rng: np.random.Generator) -> float:
        return significance.jackknife_p_value(own.score - other.score, own.parts - other.parts)


Judge = Counting | Calling


def choose_judge(estimator: Any, scoring: Any, train: Examples, splits: list[Split]) -> Judge:
    gold = training_gold(estimator, train)
    labels = gold.labels
    chosen = choose_scoring(
        estimator,
        getattr(estimator, "scoring", None) if scoring is None else scoring,
        labels,
        gold.totals,
        partial=any(split.held_out.partial for split in splits),
    )
    return Calling(chosen) if isinstance(chosen, Scorer) else Counting(chosen, estimator, labels)


def training_gold(estimator: Any, train: Examples) -> Gold:
    labels = sort_labels(list(train.classes))
    return gold_of(estimator, train.read(train.y), labels, _weights(train))


def score_on(judge: Judge, model: Any, data: Examples) -> float:
    return judge.pooled([data], [judge.outcome(model, data)]).score


def _weights(data: Examples) -> Floats:
    return np.ones(len(data)) if data.weights is None else data.weights
