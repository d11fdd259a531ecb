"""A user's structure on a corpus in parts. It makes its own features, so shards hold examples."""

import contextlib
import dataclasses
import functools
import operator
from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np

from structlearn import arguments
from structlearn.errors import InputError
from structlearn.estimators.custom_models import columns_of, with_code
from structlearn.estimators.sharding import first_batch, naming, plan_in_parts, portable
from structlearn.linear.rows import Rows
from structlearn.model import Model
from structlearn.objective.objective import Objective, TrainingSet
from structlearn.objective.summed import SummedObjective
from structlearn.solvers.plan import Plan
from structlearn.training.sources import Batch, Source
from structlearn.training.units import Units

if TYPE_CHECKING:
    from structlearn.estimators.trained import TrainedEstimator


@dataclasses.dataclass(frozen=True)
class _Shard(TrainingSet):
    batch: Batch = dataclasses.field(kw_only=True)


@contextlib.contextmanager
def prepared(
    estimator: "TrainedEstimator", source: Source, previous: Model | None
) -> Iterator[tuple[Model, Plan, Objective, Units]]:
    plan = plan_in_parts(estimator, estimator._plan(), on_cluster=source.on_cluster)
    with source.open(1) as store:
        model, sample = _set_up(estimator, first_batch(store), previous)
        if columns_of(model).names is not None:
            raise InputError(
                "features that are dicts gain names during training, on which shards cannot "
                "agree. Give vectors, sparse or not, or give X and y in memory."
            )
        if not store.encode(_shard, operator.add):
            raise InputError("there is nothing to learn from: every weight is zero")
        sent = (portable(estimator), dataclasses.replace(plan, report=None), with_code(model, None))
        store.bind(functools.partial(_objective, *sent))
        objective = SummedObjective(
            store, model.layout, *estimator._problem(plan, model, sample)[1:]
        )
        yield model, plan, objective, estimator._units(model, plan, sample.rows)


def _set_up(
    estimator: "TrainedEstimator", batch: Batch, previous: Model | None
) -> tuple[Model, TrainingSet]:
    with naming(batch):
        return estimator._set_up(estimator._read(batch.X, batch.y), None, previous, None)


def _shard(batch: Batch) -> tuple[TrainingSet, float]:
    size = len(batch.y)
    with naming(batch):
        weights = arguments.sample_weights(batch.weights, size)
    shard = _Shard(Rows(np.arange(size + 1)), np.zeros(size, np.int32), weights, batch=batch)
    return shard, float(weights.sum())


def _objective(
    estimator: "TrainedEstimator", plan: Plan, first: Model, shard: TrainingSet, n_jobs: int | None
) -> Objective:
    assert isinstance(shard, _Shard)
    model, training = _set_up(portable(estimator), shard.batch, first)
    training = dataclasses.replace(training, sample_weight=shard.sample_weight)
    problem = estimator._problem(plan, model, training)
    return Objective(model.structure, model.layout, *problem, n_jobs)
