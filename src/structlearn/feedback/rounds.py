"""Learning one round at a time: propose an output, hear its cost, improve."""

import math
import numbers
from array import array
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, Self, cast

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted

from structlearn import arguments
from structlearn._arrays import Ints, aligned_copy
from structlearn._kernels.random import Random
from structlearn.data.inputs import Inputs, describe
from structlearn.errors import InputError
from structlearn.estimators.access import read_inputs
from structlearn.feedback.custom_policy import policy_for
from structlearn.feedback.standard import Standard
from structlearn.limits import MAX_VALUE
from structlearn.linear.rows import Rows
from structlearn.model import Model
from structlearn.objective.dataset import Dataset
from structlearn.solvers.policy_gradient import PolicyGradient
from structlearn.structures.workspace import Workspace
from structlearn.training.carrying import carry_over


@dataclass(frozen=True)
class Proposal:
    """An output that was drawn at random, and the logarithm of the chance that it had."""

    output: Any
    log_propensity: float
    _codes: Ints = field(repr=False, compare=False)
    _rows: Rows = field(repr=False, compare=False)
    _learner: int = field(repr=False, compare=False)

    @property
    def propensity(self) -> float:
        """The chance itself. For a very long output it rounds to 0."""
        return math.exp(self.log_propensity)


class FeedbackLearner(BaseEstimator):
    """Trains an estimator from the costs of its own outputs, by a policy gradient.

    Parameters
    ----------
    estimator : an estimator with ``loss="log"`` whose structure can sample
        It gives the structure and the features and, if it is fitted, the first weights. It is not
        changed. Its penalties and its solver play no part.
    classes : list or None, default=None
        The labels. An estimator that is not fitted needs them.
    rate : float, default=1.0
        About the largest change in a part's score in one round. Steps shrink as evidence grows.
    exploration : float, default=0.3
        Rewards the entropy of the proposals, in units of the costs' spread at one site, which
        keeps the model from settling early on poor answers.
    random_state : int, NumPy generator or None, default=0

    Attributes
    ----------
    estimator_ : estimator
        A copy with the weights so far, to predict with or to save.
    costs_ : ndarray
        The cost of each round.

    Notes
    -----
    A `Segmenter` that is not fitted also needs `max_length`. A `StructuredPredictor` must be fitted
    first, if only on one example. Inputs may bring new features, and a pickle of the learner keeps
    all its state.

    Step sizes are AdaGrad's. The baseline is a running linear fit of the cost to the input's length
    and the model's entropy. Columns of numbers need no scaling: steps are taken in standard units,
    which follow the inputs as they come, and the weights of ``estimator_`` are in yours.

    Examples
    --------
    >>> from structlearn import SequenceTagger
    >>> learner = FeedbackLearner(SequenceTagger(), classes=["QTY", "NAME"])
    >>> for _ in range(100):
    ...     proposal = learner.propose(["2", "eggs"])
    ...     _ = learner.learn(proposal, cost=proposal.output != ["QTY", "NAME"])
    >>> learner.estimator_.predict([["3", "eggs"]])
    [['QTY', 'NAME']]
    """

    _standard, _n_batches = Standard(), 0

    def __init__(
        self,
        estimator: Any,
        *,
        classes: Any = None,
        rate: float = 1.0,
        exploration: float = 0.3,
        random_state: Any = 0,
    ) -> None:
        self.estimator = estimator
        self.classes = classes
        self.rate = rate
        self.exploration = exploration
        self.random_state = random_state

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "_solver") and hasattr(self._solver, "weights")

    @property
    def estimator_(self) -> Any:
        check_is_fitted(self)
        return self._policy.fitted(self._standard.for_original(self._solver.weights))

    @property
    def costs_(self) -> NDArray[np.float64]:
        check_is_fitted(self)
        return np.array(self._costs)

    def propose(self, x: Any) -> Proposal:
        """Draw an output for one input."""
        if not self.__sklearn_is_fitted__():
            self._begin()
        inputs = read_inputs(self._policy.estimator, x, one=True)
        if len(inputs) != 1:
            raise InputError(f"propose takes one example, not {len(inputs)}")
        rows = self._encode(inputs, spare=2.0)
        data = self._policy.dataset(rows, self._standard)
        return Proposal(*self._draw(data, 0, data.workspace()), rows, self._identity)

    def learn(self, proposal: Proposal, cost: float) -> Self:
        """Hear what a proposal cost. Lower is better. Other rounds may have come in between."""
        if not isinstance(proposal, Proposal) or proposal._learner != vars(self).get("_identity"):  # noqa: SLF001
            raise InputError(f"learn takes what this learner proposed, not {describe(proposal)}")
        data = self._policy.dataset(proposal._rows, self._standard)  # noqa: SLF001
        self._update(data, 0, proposal._codes, cost, data.workspace())  # noqa: SLF001
        return self

    def fit(self, X: Any, cost: Callable[[int, Any], float], n_epochs: int = 10) -> Self:
        """Start afresh, and play a round on each example in each epoch, in random order.

        `cost(i, output)` says what an output costs for `X[i]`. Features are made only once.
        """
        if not callable(cost):
            raise InputError(
                f"cost must be a function of a position in X and an output, not {describe(cost)}"
            )
        arguments.count("n_epochs", n_epochs)
        before = dict(vars(self))
        try:
            self._begin()
            rows = self._encode(read_inputs(self._policy.estimator, X), spare=1.0)
            data = self._policy.dataset(rows, self._standard)
        except BaseException:  # Bad input must not cost what earlier rounds have taught.
            self.__dict__ = before
            raise
        space, examples = data.workspace(), np.flatnonzero(data.n_sites)
        for _ in range(n_epochs):
            for example in self._rng.permutation(examples).tolist():
                output, _, codes = self._draw(data, example, space)
                self._update(data, example, codes, cost(example, output), space)
        return self

    def _begin(self) -> None:
        self._solver = PolicyGradient(
            arguments.positive("rate", self.rate), arguments.amount("exploration", self.exploration)
        )
        self._policy, self._rng = (
            policy_for(self.estimator, self.classes),
            arguments.generator(self.random_state),
        )
        self._random, self._costs = Random(self._rng), array("d")
        self._standard, self._n_batches = Standard(), 0
        self._identity = int(np.random.default_rng().integers(2**63))

    def _encode(self, inputs: Inputs, spare: float) -> Rows:
        before = self._policy.model
        rows, model = self._policy.encode(inputs, spare=spare), self._policy.model
        assert model is not None
        if model is not before or self._standard.is_due(rows, self._n_batches):
            self._restate(before, model, self._standard.counting(rows, model, self._policy.plan))
        self._n_batches += 1
        return rows

    def _restate(self, before: Model | None, model: Model, standard: Standard) -> None:
        """The first weights keep their meaning. What rounds have added keeps its size, or a step
        that was taken while a column seemed narrow would become huge."""
        weights, squares = aligned_copy(standard.for_solver(model.weights)), None
        if before is not None and self.__sklearn_is_fitted__():
            move = self._solver.weights - self._standard.for_solver(before.weights)
            squares = self._solver.squares
            if model is not before:
                move, squares = (carry_over(x, before, model) for x in (move, squares))
            weights += move
        self._solver.take(weights, squares)
        self._standard = standard

    def _draw(self, data: Dataset, example: int, space: Workspace) -> tuple[Any, float, Ints]:
        n_sites, value = int(data.n_sites[example]), np.zeros(1)
        codes = np.zeros(n_sites, np.int32)
        if n_sites:
            data.sample_one(example, space, self._solver.weights, self._random, codes, value)
        if math.isnan(value[0]):
            raise InputError(f"the constraints allow no output for an input of {n_sites} tokens")
        outputs = data.structure.to_outputs(codes, np.array([0, n_sites]), self._policy.labels)
        return outputs[0], float(value[0]), codes

    def _update(
        self, data: Dataset, example: int, codes: Ints, cost: Any, space: Workspace
    ) -> None:
        cost = cost.item() if isinstance(cost, np.generic) else cost
        if not isinstance(cost, numbers.Real) or not abs(cast(float, cost)) <= MAX_VALUE:
            raise InputError(
                f"round {len(self._costs)}: a cost must be a finite number, not {describe(cost)}"
            )
        self._costs.append(float(cost))
        if len(codes):
            self._solver.update(data, example, codes, float(cost), space)
