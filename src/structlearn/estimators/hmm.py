"""The hidden Markov model: the chain under the joint log loss."""

import warnings
from collections.abc import Callable
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.exceptions import ConvergenceWarning

from structlearn.errors import InputError
from structlearn.estimators import arguments, counting
from structlearn.estimators.alternatives import ChainAlternatives
from structlearn.estimators.back_off import BACK_OFF_TEMPLATES
from structlearn.estimators.base import InterruptedTraining
from structlearn.estimators.hmm_estimates import Estimates
from structlearn.estimators.labelled import Labelled
from structlearn.estimators.plan import reporter
from structlearn.estimators.sequences import SequenceEstimator
from structlearn.estimators.tables import Design, new_model
from structlearn.features.base import Encoder
from structlearn.features.choice import check_features, choose_encoder, refuse_pair_templates
from structlearn.features.expansion import TemplateEncoder
from structlearn.features.inputs import Inputs, Sequences
from structlearn.features.kernel import Kernel
from structlearn.features.labels import Label, distinct_labels, number_labels, sort_labels
from structlearn.features.rescaled import RescaledEncoder
from structlearn.features.templates import Templates
from structlearn.features.values import warn_of_large_values
from structlearn.losses.cost import Cost
from structlearn.losses.joint import JointLikelihood
from structlearn.objective.objective import Objective, Penalty, TrainingSet
from structlearn.objective.team import check_jobs
from structlearn.solvers.base import Settings
from structlearn.solvers.driver import minimise
from structlearn.solvers.expectation import ExpectationMaximisation
from structlearn.structures.chain import BOUNDARIES, TRANSITIONS, Chain


class HMM(SequenceEstimator, ChainAlternatives):
    """A first-order hidden Markov model, whose log-probabilities are the weights of a chain.

    X is as for `SequenceTagger`. In y, None stands for an unknown label or an unlabelled
    sequence, and the model is then trained by Baum-Welch, starting from the labels there are.

    Parameters
    ----------
    n_states : int or None, default=None
        With no labels at all, the number of states. They are labelled 0, 1, 2 and so on.
    alpha : float, default=0.1
        Added to every count. 0 is maximum likelihood. A plain word's counts are smoothed towards
        those of rare words with its shape and ending, which is also how unknown words are tagged.
    distribution : {"multinomial", "bernoulli"}, default="multinomial"
        How a state emits features, where tokens are not plain words: as in `NaiveBayes`.
    features : "auto" or Templates, default="auto"
    cost : {"hamming", "zero_one"}, matrix or dict, default="hamming"
    decode : {"map", "min_cost"}, default="map"
    max_iter : int, default=200
    tol : float, default=1e-4
        Baum-Welch stops when an iteration changes the log-likelihood by less than this fraction.
    n_jobs, random_state, verbose
        As for `SequenceTagger`.

    Attributes
    ----------
    classes_, n_iter_, history_
    objective_ : float
        Minus the log-probability of the tokens and the known labels.

    Examples
    --------
    >>> X = [["the", "dog", "barked"], ["a", "cat", "purred"], ["the", "cat", "walked"]]
    >>> hmm = HMM().fit(X, [["DET", "NOUN", "VERB"], ["DET", None, "VERB"], None])
    >>> hmm.predict([["a", "dog", "jumped"]])
    [['DET', 'NOUN', 'VERB']]
    """

    _saved_as = "HMM"
    _structure_names = ("chain",)
    _saved_attributes = ("objective_", "n_iter_", "history_")

    def __init__(
        self,
        n_states: int | None = None,
        *,
        alpha: float = 0.1,
        distribution: str = "multinomial",
        features: str | Templates = "auto",
        cost: Any = "hamming",
        decode: str = "map",
        max_iter: int = 200,
        tol: float = 1e-4,
        n_jobs: int | None = None,
        random_state: Any = 0,
        verbose: bool | Callable[[dict[str, float]], object] = False,
    ) -> None:
        self.n_states = n_states
        self.alpha = alpha
        self.distribution = distribution
        self.features = features
        self.cost = cost
        self.decode = decode
        self.max_iter = max_iter
        self.tol = tol
        self.n_jobs = n_jobs
        self.random_state = random_state
        self.verbose = verbose

    def _check_arguments(self) -> None:
        if self.n_states is not None:
            arguments.count("n_states", self.n_states, ", or None")
        arguments.amount("alpha", self.alpha)
        arguments.choice("distribution", self.distribution, ("multinomial", "bernoulli"))
        if isinstance(self.features, Kernel):
            raise InputError("an HMM counts its features, so it cannot take a Kernel")
        check_features(self.features)
        refuse_pair_templates(self.features, "an HMM")
        arguments.count("max_iter", self.max_iter)
        arguments.amount("tol", self.tol)
        arguments.generator(self.random_state)
        check_jobs(self.n_jobs)
        self._check_decision_rule()

    def fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:
        """Count what the labels show, and use Baum-Welch for what they do not."""
        self._check_arguments()
        inputs = Sequences(X)
        if y is None and len(inputs) and all(map(_is_pair, inputs.items)):
            raise InputError("X holds pairs (x, y), but an HMM takes no source: call fit(X, y)")
        data = Labelled(inputs, _with_unknown_labels(y, inputs))
        labels = self._states(distinct_labels(data.outputs, allow_unknown=True))
        gold = number_labels(data.outputs.tokens, [None, *labels]) - 1
        encoder = self._new_encoder(inputs)
        training = TrainingSet(
            encoder.encode(inputs, learn=True), gold, data.sample_weights(sample_weight)
        )
        counting.refuse_negative(training.rows, "HMM")
        warn_of_large_values(encoder, training.rows)
        model = new_model(
            Design(Chain, (TRANSITIONS, BOUNDARIES)), encoder, labels, training.rows, gold
        )
        self._decision_cost(model)

        rng, estimate = (
            arguments.generator(self.random_state),
            Estimates(model, training.rows, self.alpha),
        )
        start = estimate.first(gold, data.by_site(training.sample_weight), rng)
        loss = JointLikelihood(Cost(None))
        with Objective(
            model.structure, model.layout, training, loss, Penalty(), self.n_jobs
        ) as objective:
            settings = Settings(self.tol, rng, {"maximise": estimate.from_gradient})
            solver = ExpectationMaximisation(objective, start, settings)
            result = minimise(solver, self.max_iter, report=reporter(self.verbose))
        model.weights = result.solution.weights
        self.objective_, self.history_, self.n_iter_ = (
            -result.objective,
            result.history,
            len(result.history),
        )
        self._adopt(model)
        if result.interrupted:
            raise InterruptedTraining
        if result.warning:
            warnings.warn(
                f"Baum-Welch reached max_iter={self.max_iter}. Raise max_iter or tol.",
                ConvergenceWarning,
                stacklevel=2,
            )
        return self

    def predict_proba(self, X: Any, *, allowed: Any = None) -> list[NDArray[np.float64]]:
        """For each sequence, the probabilities [token, label], in the order of `classes_`."""
        return self._probabilities(X, allowed)

    def _states(self, labels: list[Label]) -> list[Label]:
        if not labels and self.n_states is None:
            raise InputError("y has no labels, so n_states must say how many states there are")
        if labels and self.n_states not in (None, len(labels)):
            raise InputError(f"n_states is {self.n_states}, but y has {len(labels)} labels")
        return labels or sort_labels(range(self.n_states or 0))

    def _new_encoder(self, inputs: Inputs) -> Encoder:
        encoder = choose_encoder(self.features, inputs)
        if isinstance(encoder, TemplateEncoder) and encoder.words_only:
            return TemplateEncoder(BACK_OFF_TEMPLATES, words_only=True)
        return RescaledEncoder(encoder, "binary") if self.distribution == "bernoulli" else encoder


def _with_unknown_labels(y: Any, inputs: Sequences) -> Sequences:
    lengths = np.diff(inputs.starts).tolist()
    y = [None] * len(lengths) if y is None else y
    if np.iterable(y) and not isinstance(y, str):
        y = [
            [None] * lengths[i] if labels is None and i < len(lengths) else labels
            for i, labels in enumerate(y)
        ]
    return Sequences(y, "y")


def _is_pair(item: Any) -> bool:
    """Whether it looks like tokens and their labels, which must not be read as two tokens."""
    if not (isinstance(item, tuple) and len(item) in (2, 3)):
        return False
    return isinstance(item[0], list) and isinstance(item[1], list) and len(item[0]) == len(item[1])
