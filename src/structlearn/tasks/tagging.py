"""A label for every token of a sequence."""

import dataclasses
import numbers
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from structlearn import arguments
from structlearn._arrays import Floats, Ints
from structlearn.data.inputs import Inputs, Sequences
from structlearn.data.labelled import Labelled
from structlearn.data.labels import Label
from structlearn.errors import InputError
from structlearn.features import Words
from structlearn.limits import MAX_ORDER
from structlearn.model import Model
from structlearn.objective.dataset import Dataset
from structlearn.objective.entities import find_entities
from structlearn.objective.objective import TrainingSet
from structlearn.schemes import roles
from structlearn.schemes.recognition import MixedLabelsError, spelling_of
from structlearn.solvers.plan import TrainingPlan
from structlearn.structures.base import Structure
from structlearn.structures.chain import Chain
from structlearn.structures.chain.varying import VaryingChain
from structlearn.structures.higher_order import RUNS, HigherOrderChain
from structlearn.tasks import constraints, tallies
from structlearn.tasks.base import JointTask, Summary, WeightChoice
from structlearn.tasks.label_runs import over_states, runs_of, seen_runs
from structlearn.tasks.repairs import within_constraints
from structlearn.tasks.tallies import Metric
from structlearn.tasks.tokens import TokenTask


@dataclass(frozen=True, eq=False, kw_only=True)
class Tagging(TokenTask):
    estimator = "SequenceTagger"
    structures = ("chain", "varying chain", "higher-order chain")
    takes_partial_labels = True

    order: Any = 1
    constraints: Any = None
    constraints_in_model: str | None = None
    """The `repr` of those that the model's structure holds. By default, these."""

    def __post_init__(self) -> None:
        if self.constraints_in_model is None:
            object.__setattr__(self, "constraints_in_model", repr(self.constraints))

    def check(self) -> None:
        constraints.read_constraints(self.constraints)
        super().check()
        if arguments.count("order", self.order) > MAX_ORDER:
            raise InputError(f"`order=` is {self.order}, and the limit is {MAX_ORDER}")
        if self.order > 1 or self.sublabels > 1:
            self.refuse_pair_features("a chain with `order=` or `sublabels=`")

    def labels_without_outputs(self, classes: list[Any], model: Model | None) -> list[Any]:
        if self.order > 1 and not runs_of(model):
            raise InputError("`order=` scores the runs in labelled data: fit on some first")
        return super().labels_without_outputs(classes, model)

    def admitted(self, data: Labelled) -> Labelled:
        for part in self.specification().parts:
            if isinstance(part, Words):
                part.refuse_labels(data.inputs, data.outputs)
        if self.constraints is None:
            return data
        assert isinstance(data.outputs, Sequences)
        y = within_constraints(self.constraints, data.outputs)
        return dataclasses.replace(data, outputs=Sequences(y, data.outputs.name))

    def tally(self, data: Labelled, sample_weight: Floats, previous: Model | None) -> Any:
        return seen_runs(data.outputs, sample_weight, self.order)

    def new_structure(
        self, summary: Summary, previous: Model | None, plan: TrainingPlan
    ) -> Structure:
        n_states, numbers = (
            self.n_states(len(summary.labels)),
            {x: at for at, x in enumerate(summary.labels)},
        )
        barred = over_states(
            constraints.barred_pairs(self.constraints, summary.labels), self.sublabels
        )
        if named := runs_of(previous).union(summary.tally or ()):
            runs = over_states(([numbers[label] for label in run] for run in named), self.sublabels)
            return self.hiding(HigherOrderChain(n_states, barred, runs))
        kind = VaryingChain if summary.encoder.other_halves() else Chain
        return self.hiding(kind(n_states, barred))

    def weight_choice(self, n_labels: int) -> WeightChoice:
        choice = super().weight_choice(n_labels)
        return dataclasses.replace(choice, tied=(*choice.tied, RUNS))

    def can_go_on(self, model: Model) -> bool:
        return max(map(len, runs_of(model)), default=0) <= self.order + 1 and super().can_go_on(
            model
        )

    def check_gold(self, structure: Structure, training: TrainingSet) -> None:
        constraints.refuse_impossible_gold(structure, training)

    def informed(self, summary: Summary, label_totals: Floats) -> Self:
        return dataclasses.replace(self, label_totals=label_totals, constraints_in_model=None)

    def deciding(self, model: Model) -> Model:
        model = super().deciding(model)
        if repr(self.constraints) != self.constraints_in_model:
            structure, given = model.structure, model.structure.arguments()
            barred = constraints.barred_pairs(self.constraints, model.labels)
            given.get("inner", given)["barred"] = over_states(barred, structure.sublabels)
            constraints.warn_of_lost_labels(self.constraints, model.labels)
            return dataclasses.replace(model, structure=type(structure)(**given))
        return model

    def entities(self, model: Model, data: Dataset, codes: Ints, n_jobs: int | None) -> list[Any]:
        return find_entities(data, model.weights, model.labels, codes, n_jobs)

    def usual_metric(self, labels: list[Label], totals: Floats) -> str:
        return "f1" if _mark_spans(labels) else super().usual_metric(labels, totals)

    def metric(self, name: str, labels: list[Label], totals: Floats) -> Metric:
        if name == "f1" and _mark_spans(labels):
            return Metric(name, tallies.tag_f1)
        return super().metric(name, labels, totals)

    def negative_label(self, labels: list[Label], totals: Floats) -> int | None:
        kinds = [kind for kind, _, _ in roles(labels)]
        return kinds.index(None) if None in kinds else super().negative_label(labels, totals)


class JointTagging(JointTask, Tagging):
    estimator = "HMM"

    def check(self) -> None:
        if self.specification().needs_all_examples:
            raise InputError("an HMM counts its features, so it cannot take a Kernel")
        if self.specification().has_pretrained:
            raise InputError("an HMM counts its features, so it cannot take Embeddings")
        self.refuse_pair_features("an HMM")
        super().check()

    def examples(self, X: Any) -> list[Any]:
        return read_sequences(X).items

    def inputs(self, X: Any, name: str = "X") -> Inputs:
        return as_rows(read_sequences(X, name))


def read_sequences(X: Any, name: str = "X") -> Sequences:
    if isinstance(X, np.ndarray) and X.ndim == 2 and X.dtype.kind in "biuf":
        raise InputError(
            f"{name} must be a list of sequences, not one matrix. Give [{name}] if its rows are "
            f"the tokens of one sequence, or list({name}) if each row is a sequence."
        )
    return Sequences(X, name)


def as_rows(inputs: Sequences) -> Sequences:
    """A bare number becomes a row of one."""
    return Sequences(map(_as_column, inputs.items), inputs.name) if are_bare(inputs) else inputs


def are_bare(inputs: Sequences) -> bool:
    _, first = next(inputs.blocks(), ("", None))
    return isinstance(first, list | tuple) and isinstance(first[0], numbers.Real | np.bool_)


def _as_column(tokens: Any) -> Any:
    if not isinstance(tokens, list | tuple):
        return tokens
    if all(issubclass(kind, numbers.Real | np.bool_) for kind in set(map(type, tokens))):
        return np.array(tokens)[:, None]
    return [[token] for token in tokens]  # The encoder will say which is wrong.


def _mark_spans(labels: list[Label]) -> bool:
    try:
        is_scheme = spelling_of(labels).marked
    except MixedLabelsError as error:
        raise InputError(f"{error} {tallies.BY_TOKEN}") from None
    return is_scheme and any(kind is not None for kind, _, _ in roles(labels))
