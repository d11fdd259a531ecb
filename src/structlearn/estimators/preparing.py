"""From examples in memory to an objective. `sharding` does the same for a corpus in parts."""

import contextlib
import dataclasses
from collections.abc import Iterator, Mapping
from types import MappingProxyType
from typing import Any

import numpy as np

from structlearn._arrays import Floats, Ints
from structlearn.data.codes import LABEL_MASK
from structlearn.data.labelled import Labelled
from structlearn.data.labels import sort_labels
from structlearn.data.partial import partly_known
from structlearn.errors import InputError
from structlearn.estimators.recipe import Recipe
from structlearn.features.base import Encoder
from structlearn.features.values import warn_of_large_values
from structlearn.linear.rows import Rows
from structlearn.losses.base import Loss
from structlearn.losses.cost import Cost
from structlearn.model import Model
from structlearn.objective.objective import Objective, Penalty, TrainingSet
from structlearn.solvers.base import Memory
from structlearn.solvers.plan import Plan
from structlearn.tasks import costs
from structlearn.training.moments import FeatureMoments
from structlearn.training.tables import Design, new_model
from structlearn.training.units import Units, needs_intercept


class Preparing(Recipe):
    _memory: Memory | None
    _column_notes: Mapping[str, Any] = MappingProxyType({})
    """What training has seen of the features, so that `partial_fit` goes on in the same units."""
    _extent: tuple[bool, float]
    """Of all the data, not one shard: whether only one example counts, and the sites' weight."""

    @contextlib.contextmanager
    def _prepared(
        self,
        data: Labelled,
        sample_weight: Any,
        previous: Model | None,
        announced: list[Any] | None,
    ) -> Iterator[tuple[Model, Plan, Objective, Units]]:
        """A model with zero weights, and all that it takes to train them."""
        incremental = announced is not None
        model, training = self._set_up(data, sample_weight, previous, announced)
        plan = self._plan(self._default_l2(model.encoder), incremental=incremental)
        if training.possible is not None:
            plan = plan.for_partial_labels(costs.is_named(self.cost, "zero_one"))
        training, loss, penalty = self._problem(plan, model, training)
        units = self._units(model, plan, training.rows)
        problem = (dataclasses.replace(training, rows=units.applied(training.rows)), loss, penalty)
        with Objective(model.structure, model.layout, *problem, plan.n_jobs) as objective:
            self._check_inference(objective)
            yield model, plan, objective, units

    def _units(self, model: Model, plan: Plan, sample: Rows) -> Units:
        if plan.solvers[0].units == "given":
            warn_of_large_values(model.encoder, sample)
        return Units(model, FeatureMoments.from_notes(self._column_notes, model.encoder), plan)

    def _problem(
        self, plan: Plan, model: Model, training: TrainingSet
    ) -> tuple[TrainingSet, Loss, Penalty]:
        training, matrix, penalty = self._terms(plan, model, training)
        if plan.uses_cost and matrix is not None and (matrix < 0).any():
            raise InputError(
                "to train with it, cost must not make a wrong label cheaper than the right one"
            )
        return training, plan.loss(Cost(matrix, training.possible)), penalty

    def _set_up(
        self,
        data: Labelled,
        sample_weight: Any,
        previous: Model | None,
        announced: list[Any] | None,
    ) -> tuple[Model, TrainingSet]:
        """A model with zero weights, which has the data's features and labels, and any before."""
        data = self._admitted(data)
        sample_weight = data.sample_weights(sample_weight)
        earlier = [] if previous is None else previous.labels
        named = self._named_labels(data.outputs)
        labels = sort_labels(list({*self._fixed_labels, *earlier, *named, *(announced or ())}))
        if not labels:
            raise InputError(f"there is nothing to learn from: {data.outputs.name} has no label")
        design, encoder = self._design(), self._encoder_for(data.inputs, previous)
        if previous is None:
            design = self._design_from(self._tally(data, sample_weight))
            encoder = self._sized(encoder, int(data.outputs.starts[-1]))
        else:
            design = self._design_after(lambda: self._tally(data, sample_weight))
        rows = encoder.encode(data.inputs, learn=True)
        training, seen, self._label_totals = self._training_set(data, sample_weight, labels, rows)
        self._note_extent(training, float(data.by_site(sample_weight).sum()))
        design = self._design_with(design, encoder, labels)
        if announced is not None:  # A solver's memory must be laid out as the fitted model is.
            design = dataclasses.replace(design, pooled_agreement=False)
        if announced is not None and previous is not None:
            self._go_on_measuring(encoder, rows, sample_weight)
        else:
            columns = FeatureMoments.of(rows, sample_weight)
            design = self._design_for(design, encoder, columns, incremental=announced is not None)
        self._model = new_model(design, encoder, labels, rows, seen, previous)
        self._check_gold(self._model.structure, training)
        return self._model, training

    def _note_extent(self, sample: TrainingSet, weight: float) -> None:
        heaviest = (sample.sample_weight * sample.rows.lengths).max(initial=0)
        self._extent = bool(heaviest > (1 - 1e-9) * weight), weight

    def _go_on_measuring(self, encoder: Encoder, rows: Rows, sample_weight: Floats) -> None:
        earlier = FeatureMoments.from_notes(self._column_notes, encoder)
        columns = earlier.continued(rows, sample_weight)
        self._column_notes = columns.to_notes(encoder)
        if columns.kinds() != earlier.kinds():
            self._memory = None  # It is in the solver's units, which have jumped.

    def _design_for(
        self,
        design: Design,
        encoder: Encoder,
        columns: FeatureMoments,
        *,
        incremental: bool = False,
    ) -> Design:
        """With an intercept, if that is left to the columns and they need one."""
        self._column_notes = columns.to_notes(encoder)
        if design.intercept is not None or encoder.has_kernel:
            return design
        plan = self._plan(incremental=incremental)
        return dataclasses.replace(design, intercept=needs_intercept(columns, plan) or None)

    def _training_set(
        self, data: Labelled, sample_weight: Floats, labels: list[Any], rows: Rows
    ) -> tuple[TrainingSet, Ints, Floats]:
        """Also the labellings that count as seen, and each label's weighted count."""
        partly = partly_known(data.outputs, labels) if self._is_partial(data.outputs) else None
        gold = partly.codes if partly else self._numbered(data.outputs, labels)
        site_weights = data.by_site(sample_weight)
        seen = np.where(site_weights > 0, partly.candidates() if partly else gold, -1)
        totals = np.bincount(gold & LABEL_MASK, site_weights, len(labels))[: len(labels)]
        training = TrainingSet(rows, gold, sample_weight, partly.possible if partly else None)
        return training, seen, totals.astype(float)

    def _check_inference(self, objective: Objective) -> None:
        loss = objective.loss
        if not objective.data.structure.provides(loss.needs(bool(loss.cost.whole))):
            raise InputError(
                f'loss={loss.name!r} with cost="zero_one" needs the two best outputs, which a '
                'graph does not give. Use another cost, or the loss "softmax_margin".'
            )
        if loss.needs_exact_inference and not objective.exact:
            raise InputError(f"loss={loss.name!r} needs exact marginals, so graphs without loops")
        if self.decode == "min_cost":
            objective.data.require_probabilities()
