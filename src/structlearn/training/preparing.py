"""The one way from data to an objective."""

import contextlib
import copy
import dataclasses
import functools
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from structlearn import arguments
from structlearn._arrays import Floats
from structlearn.data.codes import LABEL_MASK
from structlearn.data.labels import Label, sort_labels
from structlearn.data.partial import PartlyKnown
from structlearn.errors import InputError
from structlearn.features.base import Encoder
from structlearn.features.values import warn_of_large_values
from structlearn.linear.rows import Rows
from structlearn.model import Model
from structlearn.objective.objective import Objective, TrainingSet
from structlearn.objective.summed import SummedObjective
from structlearn.solvers.plan import TrainingPlan, make_plan
from structlearn.structures.base import Structure
from structlearn.tasks.base import Summary, Task, WeightChoice
from structlearn.training.batches import CHANGED, InMemory, InParts, ReadBatch
from structlearn.training.hidden_states import over_states, uneven_start
from structlearn.training.moments import FeatureMoments
from structlearn.training.scoring import UnsuitableError, check_scoring
from structlearn.training.tables import Usage, new_model, usage_of
from structlearn.training.units import Units, needs_intercept


def plan_of(estimator: Any, *, incremental: bool = False) -> TrainingPlan:
    """Checks every argument of an estimator that has a loss and a solver."""
    task: Task = estimator.__structlearn_task__()
    arguments.flag("warm_start", estimator.warm_start)
    check_scoring(task, estimator.scoring)
    task.check()
    return task.adjusted(make_plan(estimator, task.loss_class(), incremental=incremental))


def plan_in_parts(task: Task, plan: TrainingPlan, *, on_cluster: bool) -> TrainingPlan:
    if task.specification().needs_all_examples:
        raise InputError("a Kernel depends on all the examples, so they must be in memory")
    return plan.in_parts(on_cluster=on_cluster)


@dataclass(frozen=True)
class Prepared:
    """A model with zero weights, and all that it takes to train them."""

    task: Task
    plan: TrainingPlan
    model: Model
    objective: Objective
    units: Units
    column_notes: dict[str, Any]
    """What training has seen of the features, so that `partial_fit` goes on in the same units."""
    units_jumped: bool
    """Whether the columns are now treated otherwise than in the notes that were given."""
    origin: Floats | None
    """What the solver starts from beside any earlier weights, if that is not zeros."""


@dataclass(frozen=True)
class _Counts:
    """Of a corpus whose features and labels have their numbers. Those of batches add up."""

    usage: dict[str, Usage]
    n_sites: int
    label_totals: Floats
    columns: FeatureMoments

    def __add__(self, other: "_Counts") -> "_Counts":
        return _Counts(
            {group: usage + other.usage[group] for group, usage in self.usage.items()},
            self.n_sites + other.n_sites,
            self.label_totals + other.label_totals,
            self.columns + other.columns,
        )


@contextlib.contextmanager
def prepare(
    task: Task,
    plan: TrainingPlan,
    batches: InMemory | InParts,
    previous: Model | None = None,
    *,
    announced: Sequence[Label] = (),
    column_notes: Mapping[str, Any] | None = None,
) -> Iterator[Prepared]:
    """The model has the data's features and labels, those of `previous`, and those `announced`.

    With `column_notes`, the data continues the stream of examples that they describe.
    """
    summary = _survey(task, batches, previous, announced)
    encoder, labels = summary.encoder, summary.labels
    plan = plan.with_default_l2(task.default_l2(encoder))
    if summary.partial:
        plan = plan.for_partial_labels(task.has_whole_cost())
    structure, choice = task.new_structure(summary, previous, plan), task.weight_choice(len(labels))
    if isinstance(batches, InParts):
        task.check_in_parts(structure)

    earlier = None if column_notes is None else FeatureMoments.from_notes(column_notes, encoder)
    count = functools.partial(_count, task, encoder, labels, structure, choice, earlier)
    sample, counts = batches.encode(count)
    if counts.n_sites != summary.n_sites:
        raise InputError(CHANGED)
    task, columns = task.informed(summary, counts.label_totals), counts.columns
    if earlier is not None:  # Weights in units that nobody noted must stay in them.
        columns = earlier + columns if earlier else earlier
    elif choice.intercept is None and not encoder.has_kernel:
        choice = dataclasses.replace(choice, intercept=needs_intercept(columns, plan) or None)
    if plan.incremental:  # A solver's memory must be laid out as the fitted model is.
        choice = dataclasses.replace(choice, pooled_agreement=False)
    model = new_model(choice, structure, encoder, labels, sample.rows, counts.usage, previous)

    if plan.solvers[0].units == "given":
        warn_of_large_values(encoder, sample.rows)
    notes = columns.to_notes(encoder)
    units = Units(model, FeatureMoments.from_notes(notes, encoder), plan)
    jumped = earlier is not None and columns.kinds() != earlier.kinds()
    origin = None
    if structure.sublabels > 1:
        origin = uneven_start(model, previous, units.applied(sample.rows), plan.rng)
    if isinstance(batches, InMemory):
        objective = _objective(task, plan, model, units, sample, plan.n_jobs)
    else:
        # Shards have their numbers by now, so workers need neither the names nor these weights.
        bare = dataclasses.replace(model, encoder=Encoder(), weights=np.zeros(0))
        sent = dataclasses.replace(plan, report=None)
        batches.store.bind(functools.partial(_objective, task, sent, bare, units))
        _, layout, _, loss, penalty = over_states(task.problem(plan, model, sample))
        objective = SummedObjective(batches.store, layout, loss, penalty)
    with objective:
        yield Prepared(task, plan, model, objective, units, notes, jumped, origin)


def _survey(
    task: Task, batches: InMemory | InParts, previous: Model | None, announced: Sequence[Label]
) -> Summary:
    encoder = task.encoder(batches.first.inputs, previous)
    # Workers are sent this with every batch, and need only the earlier structure.
    bare = previous and dataclasses.replace(
        previous, encoder=Encoder(), weights=np.zeros(0), voters=()
    )
    summary = batches.survey(functools.partial(_summarise, task, encoder, bare))
    if not summary.weight:
        raise InputError("there is nothing to learn from: every weight is zero")
    earlier = [] if previous is None else previous.labels
    labels = sort_labels(list({*task.fixed_labels, *earlier, *summary.labels, *announced}))
    if not labels:
        raise InputError("there is nothing to learn from: y has no label")
    encoder = task.sized_encoder(summary) if previous is None else summary.encoder
    return dataclasses.replace(summary, encoder=encoder, labels=labels)


def _summarise(task: Task, encoder: Encoder, previous: Model | None, batch: ReadBatch) -> Summary:
    data, weights = task.admitted(batch.data), batch.sample_weight
    labels, tally = task.labels_in(data.outputs), task.tally(data, weights, previous)
    encoder = copy.deepcopy(encoder)
    batch.data, batch.rows = data, encoder.encode(data.inputs, learn=True)
    n_sites, weight = int(data.outputs.starts[-1]), float(data.by_site(weights).sum())
    return Summary(encoder, labels, task.is_partial(data.outputs), n_sites, weight, tally)


def _count(
    task: Task,
    encoder: Encoder,
    labels: list[Label],
    structure: Structure,
    choice: WeightChoice,
    earlier: FeatureMoments | None,
    batch: ReadBatch,
) -> tuple[TrainingSet, _Counts]:
    data, weights, rows, min_count = batch.data, batch.sample_weight, batch.rows, choice.min_count
    if rows is None:  # It is one of many, and has been read again.
        data, min_count = task.admitted(data), 1
        rows = encoder.encode(data.inputs)
        if _has_unknown_features(rows) or not set(task.labels_in(data.outputs)) <= set(labels):
            raise InputError(CHANGED)
    training = task.training_set(data, weights, rows, labels)
    task.check_gold(structure, training)
    seen, site_weights = training.gold, data.by_site(weights)
    totals = np.bincount(seen & LABEL_MASK, site_weights, len(labels))[: len(labels)].astype(float)
    if training.possible is not None:
        seen = PartlyKnown(training.gold, training.possible).candidates()
    seen = np.where(site_weights > 0, seen, -1)
    usage = usage_of(structure, rows, None if choice.all_pairs else seen, min_count)
    columns = FeatureMoments.of(rows, weights, earlier)
    return training, _Counts(usage, len(training.gold), totals, columns)


def _has_unknown_features(rows: Rows) -> bool:
    unknown = rows.sparse is not None and rows.sparse.columns.min(initial=0) < 0
    return bool(unknown) or any(map(_has_unknown_features, rows.others.values()))


def _objective(
    task: Task,
    plan: TrainingPlan,
    model: Model,
    units: Units,
    training: TrainingSet,
    n_jobs: int | None,
) -> Objective:
    training = dataclasses.replace(training, rows=units.applied(training.rows))
    objective = Objective(*over_states(task.problem(plan, model, training)), n_jobs)
    loss = objective.loss
    if not model.structure.provides(loss.needs(bool(loss.cost.whole))):
        raise UnsuitableError(
            f'loss={loss.name!r} with cost="zero_one" needs the two best outputs, which a '
            'graph does not give. Use another cost, or the loss "softmax_margin".'
        )
    if loss.needs_exact_inference and not objective.exact:
        raise UnsuitableError(f"loss={loss.name!r} needs exact marginals, so graphs without loops")
    if task.decode == "min_cost":
        try:
            objective.data.require_probabilities()
        except InputError as error:
            raise UnsuitableError(str(error)) from None
    return objective
