"""A head and a relation for every word of a sentence."""

import dataclasses
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.utils.metaestimators import available_if

from structlearn import arguments
from structlearn._arrays import Floats, Ints
from structlearn.data.codes import LABEL_BITS, LABEL_MASK
from structlearn.data.inputs import Inputs
from structlearn.data.labelled import Labelled
from structlearn.data.labels import Label, number_labels
from structlearn.data.trees import Sentences, TrainingSentences, Trees
from structlearn.errors import InputError
from structlearn.estimators.alternatives import Alternatives
from structlearn.estimators.base import ModelEstimator, is_probabilistic
from structlearn.estimators.site_costs import SiteCosts
from structlearn.estimators.tree_design import TreeMaker, TreeTally
from structlearn.features.arcs import HASH_BITS, ArcEncoder
from structlearn.features.arcs.templates import TEMPLATES
from structlearn.features.base import Encoder
from structlearn.metrics import attachment_scores
from structlearn.model import Model
from structlearn.objective.arcs import arc_probabilities
from structlearn.objective.objective import Penalty, TrainingSet
from structlearn.solvers.plan import Plan
from structlearn.structures.tree.gold import made_projective
from structlearn.training.tables import Design

_DEFAULT_L2 = {"log": 2.0, "softmax_margin": 3.0, "hinge": 10.0, "ramp": 10.0, "risk": 1.0}
_CONVEX_TOL, _OTHER_TOL = 0.1, 0.02
"""Held-out scores level off long before the objective does, unless the start is already good."""
_WEIGHTS_PER_WORD = 64
_AUTO_BITS = (14, 22)


class DependencyParser(SiteCosts, Alternatives):
    """A labelled, arc-factored dependency parser, whose trees have exactly one root.

    One x is a list of words, each a mapping with CoNLL-U's field names. The parser reads "form"
    and, where they are given, "lemma", "upos", "xpos" and "feats". One y is a list of
    ``(head, relation)``. Heads count from 1, and the root is 0.

    The root gets a relation that it had in training, and a relation that only roots had goes
    nowhere else. Words that lack a field which training had are refused.

    Parameters
    ----------
    loss, solver, solver_options, l1, l2, max_iter, warm_start, n_jobs, random_state, verbose
        As for `SequenceTagger`.
    cost : {"hamming", "zero_one"}, matrix or dict, default="hamming"
        What mistakes cost: 1 for each word with a wrong head or relation, or 1 for a tree with
        any. A matrix or a dict prices relations under the right head, and a wrong head then costs
        as much as the gold relation's dearest mistake.
    class_weight : dict, "balanced" or None, default=None
        Multiplies the cost of missing each relation.
    decode : {"map", "min_cost"}, default="map"
        Predict the tree with the best score, or the one of least expected cost.
    features : "auto", default="auto"
        The built-in features are the only ones.
    projective : bool or "auto", default="auto"
        Whether to forbid crossing arcs. "auto" does if at most 1% of the training arcs cross.
    hash_bits : int or "auto", default="auto"
        Features share about ``2 ** (hash_bits + 1)`` weights. "auto" grows with the training
        data, from 14 to 22.
    tol : float or None, default=None
        Stop when the objective is estimated to be within this fraction of its optimum.
        None is 0.1, or 0.02 if the loss is not convex.

    Attributes
    ----------
    classes_ : ndarray
        The relations, sorted.
    projective_ : bool
    objective_, n_iter_, history_, solver_, l2_
        As for `SequenceTagger`.

    Examples
    --------
    >>> words = [{"form": "Dogs", "upos": "NOUN"}, {"form": "bark", "upos": "VERB"}]
    >>> parser = DependencyParser().fit([words], [[(2, "nsubj"), (0, "root")]])
    >>> parser.predict([[{"form": "Cats", "upos": "NOUN"}, {"form": "purr", "upos": "VERB"}]])
    [[(2, 'nsubj'), (0, 'root')]]
    """

    _saved_as = "DependencyParser"
    _structure_names = ("tree",)
    _inputs = Sentences

    def __init__(
        self,
        loss: str = "log",
        *,
        solver: str = "auto",
        solver_options: dict[str, Any] | None = None,
        l1: float = 0.0,
        l2: float | str = "auto",
        cost: Any = "hamming",
        class_weight: Any = None,
        decode: str = "map",
        features: str = "auto",
        projective: bool | str = "auto",
        hash_bits: int | str = "auto",
        max_iter: int | None = None,
        tol: float | None = None,
        scoring: Any = None,
        warm_start: bool = False,
        n_jobs: int | None = None,
        random_state: Any = 0,
        verbose: bool | Callable[[dict[str, float]], object] = False,
    ) -> None:
        self.loss = loss
        self.solver = solver
        self.solver_options = solver_options
        self.l1 = l1
        self.l2 = l2
        self.cost = cost
        self.class_weight = class_weight
        self.decode = decode
        self.features = features
        self.projective = projective
        self.hash_bits = hash_bits
        self.max_iter = max_iter
        self.tol = tol
        self.scoring = scoring
        self.warm_start = warm_start
        self.n_jobs = n_jobs
        self.random_state = random_state
        self.verbose = verbose

    @property
    def projective_(self) -> bool:
        return self._model.structure.arguments()["projective"]

    def predict(self, X: Any, *, allowed: Any = None) -> list[list[tuple[int, Label]]]:  # type: ignore[override]
        """The tree of each sentence.

        `allowed` has an entry for each sentence: None, a list with an entry for each word, or a
        dict of those by position, from 0. A word's entry is None, a relation or a set of them, or
        a pair of a head and one of those.
        """
        return self._fitted_model().predict(Sentences(X), self.n_jobs, allowed)

    @available_if(is_probabilistic)
    def predict_proba(self, X: Any, *, allowed: Any = None) -> list[NDArray[np.float64]]:
        """For each sentence, the probabilities [word, head]. Column 0 is the root."""
        model = self._fitted_model()
        data = model.dataset(Sentences(X), allowed)
        return arc_probabilities(data, model.weights, self.n_jobs)[0]

    @available_if(is_probabilistic)
    def predict_confidence(self, X: Any, *, allowed: Any = None) -> list[NDArray[np.float64]]:
        """For each word, the probability that `predict` gives it the right head and relation."""
        model = self._fitted_model()
        data = model.dataset(Sentences(X), allowed)
        outputs = model.decode(data, self.n_jobs)
        return arc_probabilities(data, model.weights, self.n_jobs, outputs)[1]

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """The labelled attachment score, LAS. See `structlearn.metrics.attachment_scores`."""
        inputs, trees = Sentences(X), Trees(y)
        Labelled(inputs, trees)
        predicted = self._fitted_model().predict(inputs, self.n_jobs)
        return attachment_scores(trees.items, predicted, sample_weight).las

    def _read(self, X: Any, y: Any, suffix: str = "", *, reset: bool = False) -> Labelled:
        inputs = (TrainingSentences if reset else Sentences)(X, f"X{suffix}")
        trees = Trees(y, f"y{suffix}")
        data = Labelled(inputs, trees)
        trees.check()
        return data

    def _numbered(self, outputs: Inputs, labels: list[Label]) -> Ints:
        assert isinstance(outputs, Trees)
        return outputs.heads.astype(np.int32) << LABEL_BITS | number_labels(outputs.tokens, labels)

    def _plan(self, default_l2: float = 1.0, *, incremental: bool = False) -> Plan:
        plan = super()._plan(default_l2, incremental=incremental)
        tol = _CONVEX_TOL if plan.loss.convex else _OTHER_TOL
        return dataclasses.replace(plan, tol=tol if plan.tol is None else plan.tol)

    def _check_hash_bits(self) -> None:
        bits = self.hash_bits
        if not _is_auto(bits) and not (isinstance(bits, int | np.integer) and bits in HASH_BITS):
            valid = f'"auto" or an integer from {HASH_BITS[0]} to {HASH_BITS[-1]}'
            raise InputError(f"hash_bits must be {valid}, not {bits!r}")

    def _design(self) -> Design:
        arguments.choice("features", self.features, ["auto"])
        if not (_is_auto(self.projective) or isinstance(self.projective, bool | np.bool_)):
            raise InputError(f'projective must be True, False or "auto", not {self.projective!r}')
        if not self.__sklearn_is_fitted__():
            return self._trees(False, TreeTally())
        return self._trees(self.projective_, TreeTally.of_model(self._model))

    def _trees(self, projective: bool, tally: TreeTally) -> Design:
        """`projective` stands in for "auto"."""
        chosen = projective if _is_auto(self.projective) else bool(self.projective)
        return Design(TreeMaker(chosen, tally))

    def _tally(self, data: Labelled, sample_weight: Floats) -> TreeTally:
        assert isinstance(data.outputs, Trees)
        return TreeTally.of_trees(data.outputs, data.by_site(sample_weight))

    def _design_from(self, tally: TreeTally) -> Design:
        return self._trees(tally.is_projective, tally)

    def _design_after(self, tally: Callable[[], TreeTally]) -> Design:
        """If the model does not say what its earlier trees were like, nothing can be barred."""
        earlier = TreeTally.of_model(self._model)
        return self._trees(self.projective_, earlier + tally() if earlier.on_root else earlier)

    def _design_with(self, design: Design, encoder: Encoder, labels: list[Any]) -> Design:
        assert isinstance(design.structure, TreeMaker)
        return Design(dataclasses.replace(design.structure, labels=tuple(labels)))

    def _new_encoder(self, inputs: Inputs) -> Encoder:
        return ArcEncoder(self._bits_for(int(inputs.starts[-1])), **TEMPLATES)

    def _sized(self, encoder: Encoder, n_sites: int) -> Encoder:
        return ArcEncoder(
            self._bits_for(n_sites), **TEMPLATES, coverage=encoder.state()["coverage"]
        )

    def _bits_for(self, n_words: int) -> int:
        needed = (_WEIGHTS_PER_WORD * n_words).bit_length()
        return int(np.clip(needed, *_AUTO_BITS) if _is_auto(self.hash_bits) else self.hash_bits)

    def _can_go_on(self) -> bool:
        return self.hash_bits in ("auto", self._model.encoder.state()["hash_bits"])

    def _default_l2(self, encoder: Encoder) -> float:
        return _DEFAULT_L2.get(self.loss, 1.0)

    def _terms(
        self, plan: Plan, model: Model, training: TrainingSet
    ) -> tuple[TrainingSet, Any, Penalty]:
        """A gold tree that the model cannot give would leave the loss without a lower bound."""
        if model.structure.arguments()["projective"]:
            heads = made_projective(training.gold >> LABEL_BITS, training.rows.example_starts)
            gold = heads << LABEL_BITS | training.gold & LABEL_MASK
            training = dataclasses.replace(training, gold=gold)
        return super()._terms(plan, model, training)

    def _generative_twin(self) -> ModelEstimator:
        raise InputError("a dependency parser has no joint loss. Use log, the default.")


def _is_auto(value: Any) -> bool:
    return isinstance(value, str) and value == "auto"
