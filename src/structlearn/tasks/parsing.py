"""A head and a relation for every word of a sentence."""

import dataclasses
import itertools
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from structlearn._arrays import Floats, Ints
from structlearn.data.codes import LABEL_BITS, LABEL_MASK
from structlearn.data.inputs import Inputs
from structlearn.data.labelled import Labelled
from structlearn.data.labels import Label
from structlearn.data.trees import Sentences, TrainingSentences, Trees
from structlearn.errors import InputError
from structlearn.features.arcs import HASH_BITS, ArcEncoder
from structlearn.features.arcs.listing import for_parser, further_features
from structlearn.features.arcs.templates import TEMPLATES
from structlearn.features.base import Encoder, Specification
from structlearn.metrics import attachment_scores
from structlearn.model import Model
from structlearn.objective.arcs import arc_probabilities
from structlearn.objective.dataset import Dataset
from structlearn.objective.objective import TrainingSet
from structlearn.solvers.plan import TrainingPlan
from structlearn.structures.base import Structure
from structlearn.structures.tree import Tree
from structlearn.structures.tree.gold import crossing_words, made_projective
from structlearn.tasks.base import Problem, Summary, Task
from structlearn.tasks.costs import is_named

_DEFAULT_L2 = {"log": 2.0, "softmax_margin": 3.0, "hinge": 10.0, "ramp": 10.0, "risk": 1.0}
_CONVEX_TOL, _OTHER_TOL = 0.1, 0.02
"""Held-out scores level off long before the objective does, unless the start is already good."""
_WEIGHTS_PER_WORD = 64
_AUTO_BITS = (14, 22)
_MOST_CROSSING = 0.01
"""Up to this share of crossing arcs, projectivity prevents more mistakes than it forces."""


@dataclass(frozen=True)
class TreeTally:
    """What held in some training trees."""

    on_root: frozenset[Label] = frozenset()
    below_root: frozenset[Label] = frozenset()
    """The relations that were seen in each place."""
    crossing: float = 0.0
    total: float = 0.0
    """The weight of the words whose arcs cross, and of all."""

    @classmethod
    def of_trees(cls, trees: Trees, weights: Floats) -> Self:
        """With a weight for each word. Trees of weight 0 do not count."""
        on_root, below_root = (
            frozenset(itertools.compress(trees.tokens, (place & (weights > 0)).tolist()))
            for place in (trees.heads == 0, trees.heads > 0)
        )
        crossing = crossing_words(trees.heads.astype(np.int32), trees.starts)
        return cls(on_root, below_root, (weights * crossing).sum(), weights.sum())

    @classmethod
    def of_model(cls, model: Model) -> Self:
        tree, name = model.structure, model.labels.__getitem__
        assert isinstance(tree, Tree)
        return cls(frozenset(map(name, tree.on_root)), frozenset(map(name, tree.below_root)))

    def __add__(self, other: "TreeTally") -> "TreeTally":
        return TreeTally(
            self.on_root | other.on_root,
            self.below_root | other.below_root,
            self.crossing + other.crossing,
            self.total + other.total,
        )


@dataclass(frozen=True, eq=False, kw_only=True)
class Parsing(Task):
    estimator = "DependencyParser"
    structures = ("tree",)
    metrics = ("las", "uas", "balanced_accuracy", "cost", "exact_match")
    nouns = ("sentence", "word")

    all_pairs: Any = False
    hash_bits: Any = "auto"
    projective: Any = "auto"

    def check_features(self) -> None:
        self.specification()
        if not is_named(self.projective, "auto") and not isinstance(
            self.projective, bool | np.bool_
        ):
            raise InputError(f'projective must be True, False or "auto", not {self.projective!r}')
        bits = self.hash_bits
        if not (
            is_named(bits, "auto") or (isinstance(bits, int | np.integer) and bits in HASH_BITS)
        ):
            valid = f'"auto" or an integer from {HASH_BITS[0]} to {HASH_BITS[-1]}'
            raise InputError(f"hash_bits must be {valid}, not {bits!r}")

    def specification(self) -> Specification:
        return for_parser(self.features)

    def adjusted(self, plan: TrainingPlan) -> TrainingPlan:
        tol = _CONVEX_TOL if plan.loss.convex else _OTHER_TOL
        return dataclasses.replace(
            super().adjusted(plan), tol=tol if plan.tol is None else plan.tol
        )

    def examples(self, X: Any) -> list[Any]:
        return Sentences(X).items

    def inputs(self, X: Any, name: str = "X") -> Inputs:
        return Sentences(X, name)

    def outputs(self, y: Any, X: Any, name: str = "y") -> Trees:
        return Trees(y, name)

    def read(self, X: Any, y: Any, suffix: str = "", model: Model | None = None) -> Labelled:
        inputs = (TrainingSentences if model is None else Sentences)(X, f"X{suffix}")
        trees = Trees(y, f"y{suffix}")
        data = Labelled(inputs, trees)
        trees.check()
        return data

    def codes(self, outputs: Inputs, labels: list[Label]) -> Ints:
        assert isinstance(outputs, Trees)
        return outputs.heads.astype(np.int32) << LABEL_BITS | super().codes(outputs, labels)

    def site_details(self, y: Any, X: Any) -> list[list[Any]]:
        return [[f"{relation} of {head}" for head, relation in tree] for tree in y]

    def encoder(self, inputs: Inputs, previous: Model | None) -> Encoder:
        if previous is not None:
            return previous.encoder
        further = further_features(self.specification(), inputs)
        return ArcEncoder(self._bits_for(int(inputs.starts[-1])), **TEMPLATES, **further)

    def sized_encoder(self, summary: Summary) -> Encoder:
        return summary.encoder.replaced(hash_bits=self._bits_for(summary.n_sites))

    def _bits_for(self, n_words: int) -> int:
        needed = np.clip((_WEIGHTS_PER_WORD * n_words).bit_length(), *_AUTO_BITS)
        return int(needed if is_named(self.hash_bits, "auto") else self.hash_bits)

    def tally(self, data: Labelled, sample_weight: Floats, previous: Model | None) -> TreeTally:
        assert isinstance(data.outputs, Trees)
        return TreeTally.of_trees(data.outputs, data.by_site(sample_weight))

    def new_structure(
        self, summary: Summary, previous: Model | None, plan: TrainingPlan
    ) -> Structure:
        tally = summary.tally or TreeTally()
        projective = self._is_projective(previous, tally)
        if previous is not None:
            # If the model does not say what its earlier trees were like, nothing can be barred.
            earlier = TreeTally.of_model(previous)
            tally = earlier + tally if earlier.on_root else earlier
        on_root, below_root = (
            [number for number, label in enumerate(summary.labels) if label in seen]
            for seen in (tally.on_root, tally.below_root)
        )
        return Tree(len(summary.labels), projective, on_root, below_root)

    def _is_projective(self, previous: Model | None, tally: TreeTally) -> bool:
        if not is_named(self.projective, "auto"):
            return bool(self.projective)
        if previous is not None:
            return previous.structure.arguments()["projective"]
        return bool(tally.total and tally.crossing <= _MOST_CROSSING * tally.total)

    def default_l2(self, encoder: Encoder) -> float:
        return _DEFAULT_L2.get(self.loss, 1.0)

    def can_go_on(self, model: Model) -> bool:
        has_same_size = self.hash_bits in ("auto", model.encoder.state()["hash_bits"])
        return has_same_size and self.specification().made(model.encoder, None)

    def check_shown(self, model: Model | None, outputs: Inputs) -> None:
        assert isinstance(outputs, Trees)
        if not self._is_projective(model, TreeTally()):
            return
        crossing = crossing_words(outputs.heads.astype(np.int32), outputs.starts)
        if crossing.any():
            raise InputError(
                f"{outputs.locate(int(crossing.argmax()))}: its arc crosses another, which a "
                "projective parser cannot have shown. Use projective=False."
            )

    def problem(self, plan: TrainingPlan, model: Model, training: TrainingSet) -> Problem:
        """A gold tree that the model cannot give would leave the loss without a lower bound."""
        if model.structure.arguments()["projective"]:
            heads = made_projective(training.gold >> LABEL_BITS, training.rows.example_starts)
            gold = heads << LABEL_BITS | training.gold & LABEL_MASK
            training = dataclasses.replace(training, gold=gold)
        return super().problem(plan, model, training)

    def probabilities(self, model: Model, data: Dataset, n_jobs: int | None) -> list[Any]:
        return arc_probabilities(data, model.weights, n_jobs)[0]

    def confidences(
        self, model: Model, data: Dataset, codes: Ints, n_jobs: int | None
    ) -> list[Floats]:
        return arc_probabilities(data, model.weights, n_jobs, codes)[1]

    def score(
        self, model: Model, X: Any, y: Any, sample_weight: Any = None, n_jobs: int | None = None
    ) -> float:
        """Unlike training, it takes gold heads that form no tree."""
        inputs, trees = Sentences(X), Trees(y)
        Labelled(inputs, trees)
        return attachment_scores(trees.items, model.predict(inputs, n_jobs), sample_weight).las

    def usual_metric(self, labels: list[Label], totals: Floats) -> str:
        return "las"
