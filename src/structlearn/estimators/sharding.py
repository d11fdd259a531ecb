"""Sets up training on a corpus in parts, with the estimator's own code for each part.

The corpus is read twice: for its features and labels, and then to make shards with their numbers.
"""

import contextlib
import copy
import dataclasses
import functools
import operator
from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from structlearn import arguments
from structlearn.data.labelled import Labelled
from structlearn.data.labels import Label, sort_labels
from structlearn.errors import InputError
from structlearn.estimators.census import Census, Survey, Usage
from structlearn.estimators.flat import FlatEstimator
from structlearn.features.base import Encoder
from structlearn.features.kernel import Kernel
from structlearn.linear.rows import Rows
from structlearn.model import Model
from structlearn.objective.objective import Objective, TrainingSet
from structlearn.objective.stores import Store
from structlearn.objective.summed import SummedObjective
from structlearn.solvers import SOLVERS
from structlearn.solvers.dual import DualSolver
from structlearn.solvers.online import OnlineSolver
from structlearn.solvers.plan import Plan
from structlearn.structures.base import LABELS, Structure
from structlearn.tasks import costs
from structlearn.training.moments import FeatureMoments
from structlearn.training.sources import Batch, Source, as_rows
from structlearn.training.tables import model_for, seen_columns
from structlearn.training.units import Units

if TYPE_CHECKING:
    from structlearn.estimators.trained import TrainedEstimator

_CHANGED = (
    "the corpus was not the same when it was read again. A source must give the same examples "
    "each time."
)


def plan_in_parts(estimator: "TrainedEstimator", plan: Plan, *, on_cluster: bool) -> Plan:
    """Without the solvers that cannot work there."""
    if isinstance(estimator.features, Kernel):
        raise InputError("a Kernel depends on all the examples, so they must be in memory")
    unable = OnlineSolver if on_cluster else DualSolver
    if solvers := [solver for solver in plan.solvers if not issubclass(solver, unable)]:
        barred = (name for name, solver in SOLVERS.items() if issubclass(solver, unable))
        return dataclasses.replace(plan, solvers=solvers, barred=(*plan.barred, *barred))
    if issubclass(plan.solvers[0], DualSolver):
        reason = "is dual: it keeps a state for each example, so the corpus must be in memory"
    else:
        reason = "is online: it updates after each example, which a cluster cannot share out"
    able = "lbfgs for smooth losses, and cutting_plane for the hinge with l2 alone"
    raise InputError(
        f"solver {plan.solvers[0].name!r} {reason}. "
        + (f"A cluster takes {able}." if on_cluster else 'Use "auto", or a batch solver or sgd.')
    )


@contextlib.contextmanager
def prepared(
    estimator: "TrainedEstimator", source: Source, previous: Model | None
) -> Iterator[tuple[Model, Plan, Objective, Units]]:
    """A model with zero weights, and all that it takes to train them."""
    with source.open(estimator._plan().n_jobs) as store:
        yield _bound(estimator, store, *_set_up(estimator, store, previous))


def _set_up(
    estimator: "TrainedEstimator", store: Store, previous: Model | None
) -> tuple[TrainingSet, bool]:
    """Fills the store and makes the model. Returns a shard, and whether any label is unknown."""
    batch = first_batch(store)
    with naming(batch):
        first = _labelled(estimator, batch, reset=previous is None)
        encoder = estimator._encoder_for(first.inputs, previous)
    reader = _Reader(portable(estimator), encoder, first.sites_per_row)
    survey = store.survey(reader.survey, operator.add)
    if survey is None:
        raise InputError(_CHANGED)
    if not survey.weight:
        raise InputError("there is nothing to learn from: every weight is zero")

    earlier = [] if previous is None else previous.labels
    labels = sort_labels(list({*estimator._fixed_labels, *earlier, *survey.labels}))
    if not labels:
        raise InputError("there is nothing to learn from: y has no label")
    design, encoder = estimator._design(), survey.encoder
    if previous is None:
        design = estimator._design_from(survey.tally)
        encoder = estimator._sized(encoder, survey.n_sites)
    else:
        design = estimator._design_after(lambda: survey.tally)
    design = estimator._design_with(design, encoder, labels)
    structure, reader = design.structure(len(labels)), dataclasses.replace(reader, encoder=encoder)
    census = store.encode(functools.partial(reader.encode, structure, labels), operator.add)
    if census is None or census.n_sites != survey.n_sites:
        raise InputError(_CHANGED)

    sample = reader.encode(structure, labels, batch)[0]
    rows, seen = census.in_brief(sample.rows)
    design = estimator._design_for(design, encoder, census.columns)
    estimator._model = model_for(design, encoder, labels, rows, seen, previous)
    estimator._label_totals = census.label_totals
    estimator._note_extent(sample, survey.weight)
    return sample, survey.partial


def _bound(
    estimator: "TrainedEstimator", store: Store, sample: TrainingSet, partial: bool
) -> tuple[Model, Plan, SummedObjective, Units]:
    model = estimator._model
    plan = estimator._plan(estimator._default_l2(model.encoder))
    plan = plan_in_parts(estimator, plan, on_cluster=not store.takes_turns)
    if partial:
        plan = plan.for_partial_labels(costs.is_named(estimator.cost, "zero_one"))
    units = estimator._units(model, plan, sample.rows)
    # Shards have their numbers by now, so workers need neither the names nor these weights.
    bare = dataclasses.replace(model, encoder=Encoder(), weights=np.zeros(0))
    sent = dataclasses.replace(plan, report=None)
    store.bind(functools.partial(_objective, portable(estimator), sent, bare, units))
    _, loss, penalty = estimator._problem(plan, model, sample)
    objective = SummedObjective(store, model.layout, loss, penalty)
    return model, plan, objective, units


def _objective(
    estimator: "TrainedEstimator",
    plan: Plan,
    model: Model,
    units: Units,
    shard: TrainingSet,
    n_jobs: int | None,
) -> Objective:
    training, loss, penalty = estimator._problem(plan, model, shard)
    training = dataclasses.replace(training, rows=units.applied(training.rows))
    objective = Objective(model.structure, model.layout, training, loss, penalty, n_jobs)
    estimator._check_inference(objective)
    return objective


def first_batch(store: Store) -> Batch:
    if (batch := store.first_batch()) is None:
        raise InputError("there is nothing to learn from: X has no examples, or only empty ones")
    return batch


def _labelled(estimator: "TrainedEstimator", batch: Batch, *, reset: bool) -> Labelled:
    X = as_rows(batch.X) if isinstance(estimator, FlatEstimator) else batch.X
    return estimator._read(X, batch.y, reset=reset)


def portable(estimator: "TrainedEstimator") -> "TrainedEstimator":
    """A shallow copy with no model, and no callback that may not pickle."""
    other: Any = object.__new__(type(estimator))
    vars(other).update(vars(estimator), verbose=False, _memory=None)
    vars(other).pop("_model", None)
    return other


@contextlib.contextmanager
def naming(batch: Batch) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(f"in {batch.where}: {error}") from None


@dataclass(frozen=True)
class _Reader:
    estimator: "TrainedEstimator"
    encoder: Encoder
    sites_per_row: int

    def survey(self, batch: Batch) -> Survey:
        with naming(batch):
            data, weights = self._read(batch)
            partial = self.estimator._is_partial(data.outputs)
            labels = self.estimator._named_labels(data.outputs)
            encoder = copy.deepcopy(self.encoder)
            encoder.encode(data.inputs, learn=True)
        tally = self.estimator._tally(data, weights)
        n_sites, weight = int(data.outputs.starts[-1]), float(data.by_site(weights).sum())
        return Survey(encoder, labels, partial, n_sites, weight, tally)

    def encode(
        self, structure: Structure, labels: list[Label], batch: Batch
    ) -> tuple[TrainingSet, Census]:
        with naming(batch):
            data, weights = self._read(batch)
            named = self.estimator._named_labels(data.outputs)
            rows = self.encoder.encode(data.inputs)
            if _has_unknown_features(rows) or not set(named) <= set(labels):
                raise InputError(_CHANGED)
            shard, gold, totals = self.estimator._training_set(data, weights, labels, rows)
            self.estimator._check_gold(structure, shard)
        groups, widths = {LABELS: rows} | rows.others, structure.groups()
        usage = {
            group: Usage.of(entries, seen, widths[group].width)
            for group, seen in seen_columns(structure, rows, gold).items()
            if (entries := groups[group].sparse) is not None
        }
        return shard, Census(usage, len(shard.gold), totals, FeatureMoments.of(rows, weights))

    def _read(self, batch: Batch) -> tuple[Labelled, Any]:
        data = _labelled(portable(self.estimator), batch, reset=True)
        if data.sites_per_row != self.sites_per_row:
            raise InputError(
                f"y has {data.sites_per_row} columns, but began with {self.sites_per_row}"
            )
        weights = arguments.sample_weights(batch.weights, len(data.inputs))
        return self.estimator._admitted(data), weights


def _has_unknown_features(rows: Rows) -> bool:
    unknown = rows.sparse is not None and rows.sparse.columns.min(initial=0) < 0
    return bool(unknown) or any(map(_has_unknown_features, rows.others.values()))
