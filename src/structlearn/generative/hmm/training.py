"""Fits an HMM: by counting or by Baum-Welch, from each start, with each kind of covariance."""

import contextlib
import dataclasses
import itertools
import math
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from structlearn._arrays import Floats, Ints
from structlearn.data.labels import Label
from structlearn.generative.counting import Matrix
from structlearn.generative.emissions import Emissions
from structlearn.generative.hmm import parameters
from structlearn.generative.hmm.estimates import Estimates, Tables, all_alike, from_labels, guesses
from structlearn.generative.hmm.expectation import Expectation, joint_objective
from structlearn.linear.rows import Rows
from structlearn.model import Model
from structlearn.objective.dataset import Dataset
from structlearn.objective.objective import TrainingSet
from structlearn.solvers.driver import Entry
from structlearn.solvers.expectation import Climb, Problem, race
from structlearn.structures.chain import BOUNDARIES, TRANSITIONS, Chain
from structlearn.tasks.base import WeightChoice
from structlearn.training.tables import new_model

_MOST_PRODUCTS = 50_000_000
"""Products of two measurements, over all tokens. Above this, "auto" tries no full covariances."""
_CHECKS = (0, 1, 2, 4, 8, 16, 32, 64)
_CLEAR_SURPRISE = 10.0


@dataclass(frozen=True)
class Fit:
    emissions: Emissions
    model: Model
    climb: Climb
    interrupted: bool = False
    cut_short: bool = False
    """Whether Baum-Welch was skipped, or stopped early to stay near the known labels."""

    def variances(self) -> Matrix:
        """[state, measurement], with 0 where a state has collapsed."""
        gaussians = self.emissions.gaussians
        assert gaussians is not None
        n_dense = gaussians.encoder.widths()["dense"]
        return gaussians.variances(self.climb.counts.emissions[-n_dense:])


@dataclass(frozen=True)
class Training:
    labels: list[Label]
    gold: Ints
    sample_weight: Floats
    site_weights: Floats
    alpha: float
    ends: bool
    n_init: int
    max_iter: int
    tol: float
    rng: np.random.Generator
    n_jobs: int | None = None
    report: Callable[[Entry], object] | None = None
    given: dict[str, Matrix] = field(default_factory=dict)

    def best_fit(self, emissions: Emissions, covariance_type: str) -> Fit:
        """Under "auto", kinds of covariance are ranked by the Bayesian information criterion."""
        if emissions.gaussians is None:
            return self.fit(emissions)
        if covariance_type == "auto" and "covars" in self.given:
            covariance_type = parameters.implied_covariance_type(self.given["covars"])
        if covariance_type != "auto":
            return self.fit(emissions.with_covariances(covariance_type))
        fits, width = [self.fit(emissions)], len(emissions.gaussians.floors)
        n_tokens, n_states = len(self.gold), len(self.labels)
        tries_full = 1 < width < n_tokens / n_states and n_tokens * width**2 / 2 <= _MOST_PRODUCTS
        if tries_full and not fits[0].interrupted:
            fits.append(self.fit(emissions.with_covariances("full")))
        best = dataclasses.replace(min(fits, key=self._criterion), interrupted=fits[-1].interrupted)
        if best.interrupted or self.gold.min() >= 0 or self.given:
            return best
        if self.gold.max() < 0 and best.variances().all():
            return best
        tied = self.fit(emissions.with_covariances("tied", full=tries_full))
        # Unlabelled tokens outweigh a few labels in the likelihood, so judge by the labels alone.
        separate, shared = _Misfit.of(best, self._known), _Misfit.of(tied, self._known)
        if shared.is_clearly_below(separate) or (
            _is_degenerate(best, tied) and not separate.is_clearly_below(shared)
        ):
            return tied
        return dataclasses.replace(best, interrupted=tied.interrupted)

    @property
    def _known(self) -> Ints:
        return np.where(self.site_weights > 0, self.gold, -1)

    def _criterion(self, fit: Fit) -> float:
        gaussians, known = fit.emissions.gaussians, self.gold >= 0
        assert gaussians is not None
        if fit.cut_short and gaussians.kind == "full" and not known.all():
            fewest = np.bincount(self.gold[known], self.site_weights[known]).min()
            if fewest < gaussians.n_parameters(1):
                return math.inf
        n_parameters = gaussians.n_parameters(len(self.labels))
        return fit.climb.objective + n_parameters * math.log(max(self.site_weights.sum(), 2)) / 2

    def fit(self, emissions: Emissions) -> Fit:
        climbs: list[Climb] = []
        interrupted, limit = False, self._helpful_iterations(emissions)
        with self.problem_for(emissions) as (model, problem, starts):
            try:
                if limit == 0:
                    climbs.append(Climb(problem, next(starts)))
                    climbs[0].record()
                else:
                    race(climbs, problem, starts, min(self.max_iter, limit or self.max_iter))
            except KeyboardInterrupt:
                if not any(climb.history for climb in climbs):
                    raise
                interrupted = True
        best = min(climbs, key=lambda climb: climb.objective)
        best.converged |= limit is not None and limit <= self.max_iter
        model.weights = best.parameters.as_vector(model)
        return Fit(emissions, model, best, interrupted, cut_short=limit is not None)

    def _helpful_iterations(self, emissions: Emissions) -> int | None:
        """How many iterations to run, as a trial on the known labels shows. None for no limit."""
        if self.gold.min() >= 0:
            return 0
        if self.given or self.gold.max() < 0:
            return None
        gold, judged = self.gold, self._known
        # Gaussians cannot learn their labels by heart, so none need be hidden from them.
        if emissions.rows.sparse is not None or emissions.gaussians is None:
            hidden = _tokens_to_hide(judged)
            gold, judged = np.where(hidden, -1, gold), np.where(hidden, gold, -1)
        trial = dataclasses.replace(self, gold=gold, report=None)
        with trial.problem_for(emissions) as (model, problem, starts):
            climb = Climb(problem, next(starts))
            return _best_iteration(climb, model, emissions.rows, judged)

    @contextlib.contextmanager
    def problem_for(
        self, emissions: Emissions
    ) -> Iterator[tuple[Model, Problem, Iterator[Tables]]]:
        """A model with no weights yet, the two steps of Baum-Welch, and weights to start from."""
        choice, rows = WeightChoice((TRANSITIONS, BOUNDARIES)), emissions.rows
        model = new_model(choice, Chain(len(self.labels)), emissions.encoder, self.labels, rows)
        possible = parameters.possible_moves(self.given, len(self.labels))
        estimates = Estimates(emissions, self.alpha, self.ends, possible)
        starts = (
            parameters.with_given(start, self.given, emissions.encoder)
            for start in self._starts(estimates)
        )
        training = TrainingSet(rows, self.gold, self.sample_weight)
        with joint_objective(model, training, self.n_jobs) as objective:
            expect, n_tokens = Expectation(model, objective, emissions), self.site_weights.sum()
            problem = Problem(expect, estimates.weights, self.tol * n_tokens, self.report)
            yield model, problem, starts

    def _starts(self, estimates: Estimates) -> Iterable[Tables]:
        n_states = len(self.labels)
        if self.gold.max() >= 0:
            return [from_labels(estimates, self.gold, self.site_weights, n_states)]
        if self.given.keys() & {"means", "emissionprob"}:
            return [all_alike(estimates, self.site_weights, n_states)]
        starts = guesses(estimates, self.site_weights, n_states, self.rng)
        return itertools.islice(starts, self.n_init)


def _is_degenerate(fit: Fit, tied: Fit) -> bool:
    """Whether a fit in which a state has collapsed onto one value should give way to `tied`.

    Such a state can have any likelihood, so likelihoods cannot decide. The fit is kept if another
    of its states is narrower than the shared covariance, or if its states last much longer.
    """
    if _memory(tied) < _memory(fit) / 2:
        return False
    variances = fit.variances()
    narrowest = np.where(variances > 0, variances, np.inf).min(axis=0)
    return not (narrowest < tied.variances()[0])[~variances.all(axis=0)].all()


def _memory(fit: Fit) -> float:
    """0 if the next state does not depend on this one. It grows as states last longer."""
    return abs(float(np.trace(parameters.moves(fit.model)[:-1])) - 1)


class _Misfit(NamedTuple):
    """How badly a model predicts the known labels from the tokens alone."""

    errors: int
    surprise: float
    """Minus the sum of their log-probabilities."""

    @classmethod
    def of(cls, fit: Fit, judged: Ints) -> "_Misfit":
        model, rows = fit.model, fit.emissions.rows
        data, known = Dataset(model.structure, model.layout, rows), np.flatnonzero(judged >= 0)
        table = model.label_table(data, 1, marginals=True)
        errors = np.count_nonzero(table[known].argmax(axis=1) != judged[known])
        return cls(int(errors), -np.log(table[known, judged[known]] + 1e-300).sum())

    def is_clearly_below(self, other: "_Misfit") -> bool:
        return self.errors <= other.errors and self.surprise + _CLEAR_SURPRISE < other.surprise


def _tokens_to_hide(gold: Ints) -> NDArray[np.bool_]:
    """The last third of each label's tokens, so that few of them have a known neighbour."""
    hidden = np.zeros(len(gold), bool)
    for label in range(gold.max() + 1):
        tokens = np.flatnonzero(gold == label)
        hidden[tokens[len(tokens) - len(tokens) // 3 :]] = True
    return hidden


def _best_iteration(climb: Climb, model: Model, rows: Rows, judged: Ints) -> int | None:
    """The iteration that predicts the labels in `judged` best, if later ones are clearly worse.

    Baum-Welch may drift to states that are likelier than the labels but mean something else, as
    is usual for words (Merialdo, 1994).
    """
    data, right = Dataset(model.structure, model.layout, rows), {}
    for n_iterations in _CHECKS:
        climb.run(n_iterations)
        model.weights = climb.parameters.as_vector(model)
        right[n_iterations] = (model.decode(data, 1) == judged)[judged >= 0]
    best, last = max(right, key=lambda n: right[n].sum()), right[_CHECKS[-1]]
    # McNemar's test, at two standard deviations.
    is_clear = right[best].sum() - last.sum() > 2 * math.sqrt((right[best] != last).sum())
    return best if is_clear else None
