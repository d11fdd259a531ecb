"""The hidden Markov model: the chain under the joint log loss."""

import warnings
from collections.abc import Callable, Mapping
from dataclasses import KW_ONLY
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.exceptions import ConvergenceWarning

from structlearn import arguments
from structlearn.errors import InputError
from structlearn.estimators.base import InterruptedTraining, with_arguments
from structlearn.estimators.structured import StructuredEstimator
from structlearn.features.symbols import SymbolEncoder
from structlearn.features.templates import Templates
from structlearn.generative.emissions import DISTRIBUTIONS
from structlearn.generative.hmm import parameters
from structlearn.generative.hmm.expectation import log_likelihoods
from structlearn.generative.hmm.tokens import read_emissions, read_labels
from structlearn.generative.hmm.training import Fit, Training
from structlearn.objective.team import check_jobs
from structlearn.solvers.plan import reporter
from structlearn.tasks.tagging import JointTagging, read_sequences


@with_arguments
class HMM(StructuredEstimator):
    """A first-order hidden Markov model, whose log-probabilities are the weights of a chain.

    X is as for `SequenceTagger`, and a token may also be a bare number. In y, None stands for an
    unknown label or an unlabelled sequence, and the model is then trained by Baum-Welch, starting
    from the labels there are.

    Parameters
    ----------
    n_states : int or None, default=None
        With no labels at all, the number of states. They are labelled 0, 1, 2 and so on.
    alpha : float, default=0.1
        Added to every count. 0 is maximum likelihood. A plain word's counts are smoothed towards
        those of rare words with its shape and ending, which is also how unknown words are tagged.
    distribution : {"auto", "gaussian", "categorical", "multinomial", "bernoulli"}, default="auto"
        How a state emits a token. "auto" takes measurements for Gaussian, integer tokens for
        symbols, and named features for counts.
    covariance_type : {"auto", "diag", "full", "tied"}, default="auto"
        Of Gaussians. "auto" fits "diag" and "full", and keeps the one of lower BIC.
    ends : bool or "auto", default="auto"
        Whether the model says when a sequence ends. "auto" does, but for Gaussians and symbols.
    init : dict or None, default=None
        Parameters at which Baum-Welch starts: any of "startprob", "transmat", "means", "covars"
        and "emissionprob", shaped like the attributes. A start or transition of 0 stays 0.
    n_init : int, default=10
        With no labels at all, the number of starts. The likeliest result is kept.
    features : "auto" or Templates, default="auto"
    cost : {"hamming", "zero_one"}, matrix or dict, default="hamming"
    decode : {"map", "min_cost"}, default="map"
    max_iter : int, default=1000
        With `init`, 0 keeps the given parameters.
    tol : float, default=1e-5
        Baum-Welch stops when its gains in log-likelihood per token are below this, and shrinking.
    n_jobs, random_state, verbose
        As for `SequenceTagger`.

    Attributes
    ----------
    classes_, n_iter_, history_
    startprob_, transmat_, endprob_, means_, covars_, symbols_, emissionprob_
        The parameters, with states in the order of `classes_`.
    distribution_, covariance_type_ : str
        What was chosen. The second is None but for Gaussians.
    objective_ : float
        Minus the log-probability of the tokens and the known labels.

    Notes
    -----
    Words are smoothed by endings from four letters down to none, with `alpha` as the strength, and
    an unknown word takes the longest ending that is known. An unknown symbol is as likely as one
    with a count of 0. A row of one integer is a symbol if the values count from 0 or 1 and at least
    half of them occur, and else a measurement. Other tokens are read as `NaiveBayes` describes, and
    unknown names are left out.

    ``covariance_type="auto"`` takes "tied" if Baum-Welch would otherwise spend a state on one
    repeated value and widen all the rest, unless that makes the states fleeting. It also does if
    "tied" predicts a few known labels clearly better.

    With no labels, the starts come from clusters of similar tokens, and from windows of
    neighbouring ones. Five go on after 15 iterations, and two after 60. `verbose` reports the
    iterations of all starts, and ``history_`` has those of the winner. A run stops when four gains
    in a row are below `tol` and shrinking, since on a plateau they grow.

    A partly labelled model that was stopped because its states drifted, as they do for words, rests
    on the labels. So it gets full covariances only if each state has as many labels as parameters.

    Examples
    --------
    >>> X = [["the", "dog", "barked"], ["a", "cat", "purred"], ["the", "cat", "walked"]]
    >>> hmm = HMM().fit(X, [["DET", "NOUN", "VERB"], ["DET", None, "VERB"], None])
    >>> hmm.predict([["a", "dog", "jumped"]])
    [['DET', 'NOUN', 'VERB']]
    """

    _task_class = JointTagging
    _saved_attributes = ("objective_", "n_iter_", "history_", "distribution_", "covariance_type_")

    n_states: int | None = None
    _: KW_ONLY
    alpha: float = 0.1
    distribution: str = "auto"
    covariance_type: str = "auto"
    ends: bool | str = "auto"
    init: Mapping[str, Any] | None = None
    n_init: int = 10
    features: str | Templates = "auto"
    cost: Any = "hamming"
    decode: str = "map"
    max_iter: int = 1000
    tol: float = 1e-5
    n_jobs: int | None = None
    random_state: Any = 0
    verbose: bool | Callable[[dict[str, float]], object] = False

    def _check_arguments(self) -> None:
        if self.n_states is not None:
            arguments.count("n_states", self.n_states, ", or None")
        arguments.amount("alpha", self.alpha)
        arguments.choice("distribution", self.distribution, DISTRIBUTIONS)
        arguments.choice("covariance_type", self.covariance_type, ("auto", "diag", "full", "tied"))
        if not (isinstance(self.ends, str) and self.ends == "auto"):
            arguments.flag("ends", self.ends)
        if not (parameters.read_init(self.init) and self.max_iter == 0):
            arguments.count("max_iter", self.max_iter)
        arguments.count("n_init", self.n_init)
        arguments.amount("tol", self.tol)
        arguments.generator(self.random_state)
        check_jobs(self.n_jobs)
        super()._check_arguments()

    def fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:
        """Count what the labels show, and use Baum-Welch for what they do not."""
        self._check_arguments()
        inputs, given = read_sequences(X), parameters.read_init(self.init)
        shares_covars = self.covariance_type == "tied" and np.ndim(given.get("covars", 0)) == 2
        sizes = (len(given[key]) for key in given if not (key == "covars" and shares_covars))
        n_states = self.n_states or next(sizes, None)
        labels, gold, weights = read_labels(inputs, y, sample_weight, n_states)
        if given and gold.min() >= 0:
            raise InputError("init is where Baum-Welch starts, but y leaves no label unknown")
        if shares_covars:
            given["covars"] = np.array([given["covars"]] * len(labels))
        site_weights = np.repeat(weights, np.diff(inputs.starts))
        distribution = self.distribution
        if distribution == "auto":
            distribution = self._implied_distribution(given)
        n_symbols = given["emissionprob"].shape[-1] if "emissionprob" in given else 0
        emissions = read_emissions(
            distribution, self.features, inputs, gold, site_weights, n_symbols
        )
        is_series = emissions.gaussians is not None or isinstance(emissions.encoder, SymbolEncoder)
        training = Training(
            labels,
            gold,
            weights,
            site_weights,
            alpha=self.alpha,
            ends=not is_series if isinstance(self.ends, str) else bool(self.ends),
            n_init=self.n_init,
            max_iter=self.max_iter,
            tol=self.tol,
            rng=arguments.generator(self.random_state),
            n_jobs=self.n_jobs,
            report=reporter(self.verbose),
            given=given,
        )
        self._keep(training.best_fit(emissions, self.covariance_type))
        return self

    def _implied_distribution(self, given: Mapping[str, Any]) -> str:
        if self.covariance_type != "auto" or given.keys() & {"means", "covars"}:
            return "gaussian"
        return "categorical" if "emissionprob" in given else "auto"

    def _keep(self, fit: Fit) -> None:
        self.__structlearn_task__().deciding(fit.model)  # It checks the cost against the labels.
        self._adopt(fit.model)
        self.objective_, self.history_ = fit.climb.objective, fit.climb.history
        self.n_iter_, self.distribution_ = len(self.history_), fit.emissions.distribution
        self.covariance_type_ = fit.emissions.gaussians and fit.emissions.gaussians.kind
        if fit.interrupted:
            raise InterruptedTraining
        if self.max_iter and not fit.climb.converged:
            warnings.warn(
                f"Baum-Welch reached max_iter={self.max_iter}. Raise max_iter or tol.",
                ConvergenceWarning,
                stacklevel=3,
            )

    def log_likelihood(self, X: Any) -> NDArray[np.float64]:
        """log p(x) of each sequence, summed over all its possible states."""
        model = self._fitted_model()
        return log_likelihoods(model, model.encoder.encode(self._inputs(X)))

    def score(self, X: Any, y: Any = None, sample_weight: Any = None) -> float:
        """The share of labelled tokens that are right or, without y, the log-likelihood of X."""
        if y is not None:
            return super().score(X, y, sample_weight)
        values = self.log_likelihood(X)
        return float(values @ arguments.sample_weights(sample_weight, len(values)))

    @property
    def startprob_(self) -> NDArray[np.float64]:
        """The probability that a sequence begins in each state."""
        return parameters.moves(self._fitted_model())[-1]

    @property
    def transmat_(self) -> NDArray[np.float64]:
        """[state, next state], given that the sequence goes on. Each row sums to 1."""
        return parameters.moves(self._fitted_model())[:-1]

    @property
    def endprob_(self) -> NDArray[np.float64]:
        """The probability that a sequence ends after each state: 0 in a model without `ends`."""
        return parameters.endings(self._fitted_model())

    @property
    def means_(self) -> NDArray[np.float64]:
        """[state, measurement], in the units of X."""
        return parameters.moments(self._fitted_model())[0]

    @property
    def covars_(self) -> NDArray[np.float64]:
        """[state, measurement, measurement], whatever the `covariance_type`."""
        return parameters.moments(self._fitted_model())[1]

    @property
    def symbols_(self) -> list[Any]:
        """The symbol, word or feature of each column of `emissionprob_`."""
        return parameters.emission_table(self._fitted_model())[0]

    @property
    def emissionprob_(self) -> NDArray[np.float64]:
        """[state, symbol]. For Bernoulli emissions, the probability that a feature is on."""
        return parameters.emission_table(self._fitted_model())[1]
