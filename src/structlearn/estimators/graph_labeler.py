"""A label for every node of a graph."""

from dataclasses import KW_ONLY
from typing import Any

import numpy as np
from numpy.typing import NDArray

from structlearn._arrays import split
from structlearn.estimators.base import with_arguments
from structlearn.estimators.model_selection import joinable
from structlearn.estimators.structured import StructuredEstimator
from structlearn.estimators.trained import TrainedEstimator
from structlearn.features.kernel import Kernel
from structlearn.structures.graph.parts import PAIRS, PairParts
from structlearn.tasks.graphs import GraphLabelling
from structlearn.training.tables import intercepts


@with_arguments
class GraphLabeler(StructuredEstimator, TrainedEstimator):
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

    Notes
    -----
    Training predicts each half of the known labels from the other half on a single graph with any
    unknown label, and on several graphs if over a quarter are unknown, by ``sample_weight``.

    The marginal loss is not convex. It takes "lbfgs" or "sgd", and on loops its default `tol` is
    0.02. In `fit`, each edge feature has one more weight, with a ninth of the penalty, that rewards
    all labels alike for agreeing, so that a few known labels suffice. It ends up as part of
    ``edge_coef_``. `class_weight` weighs each node by its label, and so shifts `predict_proba` too.
    With a `cost` matrix, training is unweighted and prediction is by least expected cost.
    `partial_fit` takes one step for each graph, which is too few for a few dozen graphs: begin with
    `fit`.

    On loops, ``inference="auto"`` finds the best output by expansion if the model is associative,
    or has two labels that attract on every edge. Expansion goes on until no cut helps. Marginals
    come from reweighted sum-product, which is exact on forests. Where inference is not exact,
    ``history_`` has "gap_estimate" in place of "gap", and the hinge's search starts from the gold
    output, so that the loss is never negative.

    "lp" uses SciPy's HiGHS, and trains the hinge on fractional solutions, which bounds the true
    loss from above. A graph's edges times its labels squared may be at most 200,000.

    No graph gives its second-best output, so ``cost="zero_one"`` goes with "softmax_margin" and
    "risk" only. On a few large graphs, ``solver="auto"`` trains the hinge by the cutting plane,
    which keeps each output that it has found as a plane. One graph uses one thread.

    Examples
    --------
    >>> from structlearn import Graph
    >>> path = Graph([[1.0, 0], [0, 0], [0, 0], [0, 1.0]], [[0, 1], [2, 3]])
    >>> labeler = GraphLabeler(associative=True, l2=0.1).fit([path], [list("aabb")])
    >>> labeler.predict([path])[0].tolist()
    ['a', 'a', 'b', 'b']
    """

    _task_class = GraphLabelling

    loss: str = "auto"
    _: KW_ONLY
    associative: bool = False
    directed: bool = False
    inference: str = "auto"
    cost: Any = "hamming"
    class_weight: Any = None
    decode: str = "map"
    features: str | Kernel = "auto"
    sublabels: int = 1
    hash_bits: int | None = None
    all_pairs: bool = True
    min_count: int = 1
    n_jobs: int | None = None

    def predict(self, X: Any, *, allowed: Any = None) -> list[NDArray[Any]]:
        """An array of labels for each graph."""
        model, data = self._dataset(X, allowed)
        return joinable(split(self.classes_[model.decode(data, self.n_jobs)], data.site_starts))

    @property
    def coef_(self) -> NDArray[np.float64]:
        return self._coefficients()

    @property
    def intercept_(self) -> NDArray[np.float64]:
        return intercepts(self._fitted_model())

    @property
    def edge_coef_(self) -> NDArray[np.float64]:
        model = self._fitted_model()
        graph = model.structure.of_states
        assert isinstance(graph, PairParts)
        parts = graph.pair_parts.reshape(graph.n_labels, -1)
        return np.where(parts >= 0, model.layout.to_matrices(model.weights)[PAIRS][:, parts], 0.0)
