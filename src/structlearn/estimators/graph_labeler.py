"""A label for every node of a graph."""

import functools
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.utils.metaestimators import available_if

from structlearn import arguments
from structlearn.data.inputs import Inputs
from structlearn.errors import InputError
from structlearn.estimators.base import is_probabilistic
from structlearn.estimators.model_selection import joinable
from structlearn.estimators.site_costs import SiteCosts
from structlearn.features.base import Encoder
from structlearn.features.choice import check_kernel, choose_encoder
from structlearn.features.graphs import GraphEncoder, Graphs
from structlearn.features.kernel import Kernel
from structlearn.losses import LOSSES
from structlearn.losses.base import Loss
from structlearn.losses.contrast import Hinge
from structlearn.losses.cost import Cost
from structlearn.losses.marginal import Marginal
from structlearn.model import Model, split
from structlearn.objective.objective import Penalty, TrainingSet
from structlearn.solvers import SOLVERS
from structlearn.solvers.plan import Plan
from structlearn.structures.base import Structure
from structlearn.structures.graph import METHODS, Pairwise
from structlearn.structures.graph.parts import PAIRS, PairParts
from structlearn.structures.graph.relaxation import Relaxed
from structlearn.tasks import costs
from structlearn.training.tables import Design, intercepts

_INFERENCES = (*METHODS, "lp")
_MOSTLY_KNOWN = 0.25
"""Several graphs with a smaller share of unknown labels are for learning to label new ones."""


class GraphLabeler(SiteCosts):
    """A pairwise Markov network. With the hinge loss, a max-margin Markov network.

    X is a list of `Graph`, and y a list with the labels of each one's nodes.

    Parameters
    ----------
    loss : str, default="auto"
        "marginal" trains the probability that inference gives each node's label. The others are
        those of `SequenceTagger`. "auto" is "marginal", or "hinge" if `solver` or `inference`
        names a method that works on best outputs.
    associative : bool, default=False
        Reward neighbours only for agreeing: one weight for each label and edge feature, held
        non-negative. Edge features must not be negative.
    directed : bool, default=False
        Otherwise there is a weight for each pair of labels and edge feature. If directed, the pair
        (a, b) along an edge has another weight than (b, a).
    inference : {"auto", "max_product", "expansion", "lp"}, default="auto"
        How the output is found. "auto" gives each node its likeliest label under the marginal
        loss, and on loops under any smooth one. Otherwise it finds the best output: exactly on
        forests, and on loops by minimum cuts where neighbours attract, or else by max-product.
    features : "auto" or Kernel, default="auto"
        For the nodes. "auto" takes them as they are.

    The others, and the attributes of training, are those of `SequenceTagger`.

    Attributes
    ----------
    exact_ : bool
        Whether inference was exact on every training graph, whatever the weights.
    coef_ : ndarray [label, node feature]
    intercept_ : ndarray [label]
        Learnt under the marginal loss, and where a column lies far from zero; otherwise zeros.
    edge_coef_ : ndarray [edge feature, label at the first end, label at the second]

    Examples
    --------
    >>> from structlearn import Graph
    >>> path = Graph([[1.0, 0], [0, 0], [0, 0], [0, 1.0]], [[0, 1], [2, 3]])
    >>> labeler = GraphLabeler(associative=True, l2=0.1).fit([path], [list("aabb")])
    >>> labeler.predict([path])[0].tolist()
    ['a', 'a', 'b', 'b']
    """

    _saved_as = "GraphLabeler"
    _structure_names = ("graph", "relaxed_graph")
    _takes_partial_labels = True

    def __init__(
        self,
        loss: str = "auto",
        *,
        associative: bool = False,
        directed: bool = False,
        inference: str = "auto",
        solver: str = "auto",
        solver_options: dict[str, Any] | None = None,
        l1: float = 0.0,
        l2: float | str = "auto",
        cost: Any = "hamming",
        class_weight: Any = None,
        decode: str = "map",
        features: str | Kernel = "auto",
        hash_bits: int | None = None,
        all_pairs: bool = True,
        min_count: int = 1,
        max_iter: int | None = None,
        tol: float | None = None,
        scoring: Any = None,
        warm_start: bool = False,
        n_jobs: int | None = None,
        random_state: Any = 0,
        verbose: bool | Callable[[dict[str, float]], object] = False,
    ) -> None:
        self.loss = loss
        self.associative = associative
        self.directed = directed
        self.inference = inference
        self.solver = solver
        self.solver_options = solver_options
        self.l1 = l1
        self.l2 = l2
        self.cost = cost
        self.class_weight = class_weight
        self.decode = decode
        self.features = features
        self.hash_bits = hash_bits
        self.all_pairs = all_pairs
        self.min_count = min_count
        self.max_iter = max_iter
        self.tol = tol
        self.scoring = scoring
        self.warm_start = warm_start
        self.n_jobs = n_jobs
        self.random_state = random_state
        self.verbose = verbose

    def predict(self, X: Any, *, allowed: Any = None) -> list[NDArray[Any]]:  # type: ignore[override]
        """An array of labels for each graph."""
        model, inputs = self._fitted_model(), self._inputs(X)
        codes = model.decode(model.dataset(inputs, allowed), self.n_jobs)
        return joinable(split(self.classes_[codes], inputs.starts))

    @available_if(is_probabilistic)
    def predict_proba(self, X: Any, *, allowed: Any = None) -> list[NDArray[np.float64]]:
        """For each graph, the probabilities [node, label]. They are approximate on loops."""
        return self._probabilities(X, allowed)

    @property
    def coef_(self) -> NDArray[np.float64]:
        return self._coefficients()

    @property
    def intercept_(self) -> NDArray[np.float64]:
        return intercepts(self._fitted_model())

    @property
    def edge_coef_(self) -> NDArray[np.float64]:
        model = self._fitted_model()
        assert isinstance(model.structure, PairParts)
        parts = model.structure.pair_parts.reshape(len(model.labels), -1)
        return np.where(parts >= 0, model.layout.to_matrices(model.weights)[PAIRS][:, parts], 0.0)

    def _inputs(self, X: Any, name: str = "X") -> Graphs:  # type: ignore[override]
        graphs = Graphs(X, name)
        if not self.directed:
            graphs.refuse_repeated_edges()
        return graphs

    def _loss(self) -> type[Loss]:
        name = arguments.choice("loss", self.loss, ["auto", Marginal.name, *LOSSES])
        if name != "auto":
            return LOSSES.get(name, Marginal)
        solver = SOLVERS.get(arguments.choice("solver", self.solver, ["auto", *SOLVERS]))
        searches = arguments.choice("inference", self.inference, _INFERENCES) != "auto"
        return Hinge if searches or (solver and solver.refusal(Marginal, Penalty())) else Marginal

    def _design(self) -> Design:
        check_kernel(self.features)
        associative, directed = (
            arguments.flag(name, getattr(self, name)) for name in ("associative", "directed")
        )
        if associative and directed:
            raise InputError(
                "an associative model rewards agreement, which has no direction: drop directed=True"
            )
        sharing = "associative" if associative else "directed" if directed else "symmetric"
        structure: Callable[[int], Structure] = functools.partial(Relaxed, sharing=sharing)
        loss = self._loss()
        if arguments.choice("inference", self.inference, _INFERENCES) != "lp":
            scheme = "unrolled" if loss is Marginal else "bound" if loss.smooth else "bethe"
            structure = functools.partial(
                Pairwise, sharing=sharing, inference=self.inference, scheme=scheme
            )
        return Design(
            structure,
            intercept=loss is Marginal or None,
            all_pairs=arguments.flag("all_pairs", self.all_pairs),
            min_count=arguments.count("min_count", self.min_count),
            non_negative_edges=associative,
            pooled_agreement=loss is Marginal,
        )

    def _plan(self, default_l2: float = 1.0, *, incremental: bool = False) -> Plan:
        plan = super()._plan(default_l2, incremental=incremental)
        if plan.loss is Marginal and costs.is_named(self.cost, "zero_one"):
            raise InputError(
                'the marginal loss counts single nodes, so cost="zero_one" needs another, such as '
                '"softmax_margin"'
            )
        if self.inference != "lp":
            return plan
        if plan.loss.name != "hinge":
            raise InputError(f'inference="lp" trains the hinge loss only, not {plan.loss.name!r}')
        return plan.without("frank_wolfe", "keeps whole outputs, and the LP's may be fractional")

    def _decodes_by_cost(self) -> bool:
        # The marginal loss can weigh nodes, but not price each mistake.
        has_prices = not isinstance(self.cost, str) and self._loss() is Marginal
        return super()._decodes_by_cost() or has_prices

    def _problem(
        self, plan: Plan, model: Model, training: TrainingSet
    ) -> tuple[TrainingSet, Loss, Penalty]:
        if plan.loss is not Marginal:
            return super()._problem(plan, model, training)
        matrix = 1 - np.eye(len(model.labels))
        if self._decision_cost(model) is None:
            matrix *= self._class_weights(model)[:, None]
        loss = Marginal(Cost(matrix, training.possible))
        is_single, weight = self._extent
        unknown = 1 - float(self._label_totals.sum()) / weight - 1e-9  # But for rounding.
        loss.gives_hints = unknown > (0 if is_single else _MOSTLY_KNOWN)
        return training, loss, plan.penalty

    def _can_go_on(self) -> bool:
        wanted, own = self._design().structure(1), self._model.structure
        return wanted.arguments()["sharing"] == own.arguments()["sharing"] and super()._can_go_on()

    def _new_encoder(self, inputs: Inputs) -> Encoder:
        assert isinstance(inputs, Graphs)
        width = next((features.shape[1] for features in inputs.edge_features if len(features)), 1)
        names = next(filter(None, inputs.edge_columns), [])
        return GraphEncoder(
            choose_encoder(self.features, inputs, self.hash_bits), width, self.associative, names
        )

    def _default_l2(self, encoder: Encoder) -> float:
        return 1.0
