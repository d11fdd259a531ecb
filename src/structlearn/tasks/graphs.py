"""A label for every node of a graph."""

import dataclasses
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from structlearn import arguments
from structlearn._arrays import Floats
from structlearn.data.inputs import Inputs
from structlearn.data.labelled import Labelled
from structlearn.errors import InputError
from structlearn.features.base import Encoder
from structlearn.features.graphs import GraphEncoder, Graphs
from structlearn.losses import LOSSES
from structlearn.losses.base import Loss
from structlearn.losses.contrast import Hinge
from structlearn.losses.cost import Cost
from structlearn.losses.marginal import Marginal
from structlearn.model import Model
from structlearn.objective.objective import Penalty, TrainingSet
from structlearn.solvers import SOLVERS
from structlearn.solvers.plan import TrainingPlan
from structlearn.structures.base import Structure
from structlearn.structures.graph import METHODS, Pairwise
from structlearn.structures.graph.relaxation import Relaxed
from structlearn.tasks.base import Problem, Summary, Task, WeightChoice

_INFERENCES = (*METHODS, "lp")
_MOSTLY_KNOWN = 0.25
"""Several graphs with a smaller share of unknown labels are for learning to label new ones."""


@dataclass(frozen=True, eq=False, kw_only=True)
class GraphLabelling(Task):
    estimator = "GraphLabeler"
    structures = ("graph", "relaxed_graph")
    losses = (Marginal.name, *Task.losses)
    takes_partial_labels = True
    gives_alternatives = False
    nouns = ("graph", "node")

    loss: Any = "auto"
    solver: Any = "auto"
    associative: Any = False
    directed: Any = False
    inference: Any = "auto"
    gives_hints: bool = False
    """Whether training shows the marginal loss some known labels, as prediction will have."""

    def check(self) -> None:
        self._sharing()
        arguments.choice("inference", self.inference, _INFERENCES)
        super().check()

    def _sharing(self) -> str:
        associative = arguments.flag("associative", self.associative)
        if arguments.flag("directed", self.directed) and associative:
            raise InputError(
                "an associative model rewards agreement, which has no direction: drop directed=True"
            )
        return "associative" if associative else "directed" if self.directed else "symmetric"

    def loss_class(self) -> type[Loss]:
        name = arguments.choice("loss", self.loss, ["auto", Marginal.name, *LOSSES])
        if name != "auto":
            return LOSSES.get(name, Marginal)
        solver = SOLVERS.get(arguments.choice("solver", self.solver, ["auto", *SOLVERS]))
        searches = arguments.choice("inference", self.inference, _INFERENCES) != "auto"
        return Hinge if searches or (solver and solver.refusal(Marginal, Penalty())) else Marginal

    def adjusted(self, plan: TrainingPlan) -> TrainingPlan:
        plan = super().adjusted(plan)
        if plan.loss is Marginal and self.has_whole_cost():
            raise InputError(
                'the marginal loss counts single nodes, so cost="zero_one" needs another, such as '
                '"softmax_margin"'
            )
        if self.inference != "lp":
            return plan
        if self.sublabels > 1:
            raise InputError('inference="lp" gives no best states, so it needs `sublabels=1`')
        if plan.loss.name != "hinge":
            raise InputError(f'inference="lp" trains the hinge loss only, not {plan.loss.name!r}')
        return plan.without("frank_wolfe", "keeps whole outputs, and the LP's may be fractional")

    def examples(self, X: Any) -> list[Any]:
        X = list(X) if isinstance(X, Iterator) else X
        Graphs(X)
        return list(X)

    def inputs(self, X: Any, name: str = "X") -> Inputs:
        graphs = Graphs(X, name)
        if not self.directed:
            graphs.refuse_repeated_edges()
        return graphs

    def encoder(self, inputs: Inputs, previous: Model | None) -> Encoder:
        if previous is not None:
            return previous.encoder
        assert isinstance(inputs, Graphs)
        width = next((features.shape[1] for features in inputs.edge_features if len(features)), 1)
        names = next(filter(None, inputs.edge_columns), [])
        return GraphEncoder(super().encoder(inputs, None), width, self.associative, names)

    def tally(self, data: Labelled, sample_weight: Floats, previous: Model | None) -> int:
        """The number of graphs that count."""
        return int(np.count_nonzero(sample_weight * np.diff(data.inputs.starts)))

    def new_structure(
        self, summary: Summary, previous: Model | None, plan: TrainingPlan
    ) -> Structure:
        n_labels, sharing = self.n_states(len(summary.labels)), self._sharing()
        if self.inference == "lp":
            return Relaxed(n_labels, sharing=sharing)
        scheme = "unrolled" if plan.loss is Marginal else "bound" if plan.loss.smooth else "bethe"
        return self.hiding(Pairwise(n_labels, sharing, self.inference, scheme))

    def weight_choice(self, n_labels: int) -> WeightChoice:
        is_marginal = self.loss_class() is Marginal
        return dataclasses.replace(
            super().weight_choice(n_labels),
            intercept=is_marginal or None,
            non_negative_edges=bool(self.associative),
            pooled_agreement=is_marginal,
        )

    def can_go_on(self, model: Model) -> bool:
        graph = model.structure.of_states
        return self._sharing() == graph.arguments()["sharing"] and super().can_go_on(model)

    def informed(self, summary: Summary, label_totals: Floats) -> Self:
        unknown = 1 - float(label_totals.sum()) / summary.weight - 1e-9  # But for rounding.
        hints = unknown > (0 if summary.tally == 1 else _MOSTLY_KNOWN)
        return dataclasses.replace(self, label_totals=label_totals, gives_hints=hints)

    def problem(self, plan: TrainingPlan, model: Model, training: TrainingSet) -> Problem:
        if plan.loss is not Marginal:
            return super().problem(plan, model, training)
        matrix = 1 - np.eye(len(model.labels))
        if not self.decodes_by_cost():
            matrix *= self.class_weights(model.labels)[:, None]
        loss = Marginal(Cost(matrix, training.possible))
        loss.gives_hints = self.gives_hints
        return Problem(model.structure, model.layout, training, loss, plan.penalty)

    def decodes_by_cost(self) -> bool:
        # The marginal loss can weigh nodes, but not price each mistake.
        has_prices = not isinstance(self.cost, str) and self.loss_class() is Marginal
        return super().decodes_by_cost() or has_prices
