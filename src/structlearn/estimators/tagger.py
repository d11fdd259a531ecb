"""A label for every token of a sequence."""

from collections.abc import Callable
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.utils.metaestimators import available_if

from structlearn.errors import InputError
from structlearn.estimators import arguments
from structlearn.estimators.plan import make_plan
from structlearn.estimators.trained import Design, Labelled, TrainedEstimator, is_probabilistic
from structlearn.features.choice import choose_encoder
from structlearn.features.expansion import TemplateEncoder
from structlearn.features.inputs import Sequences
from structlearn.features.labels import Label
from structlearn.features.templates import Templates, parse_templates
from structlearn.metrics import token_accuracy
from structlearn.model import split
from structlearn.structures.chain import BOUNDARIES, TRANSITIONS, Chain


class SequenceTagger(TrainedEstimator):
    """A linear-chain model: a conditional random field, or a structured perceptron.

    It minimises ``sum(sample_weight * loss) + l1 * |w|_1 + l2 * |w|^2``.

    Parameters
    ----------
    loss : {"log", "perceptron"}, default="log"
    solver : {"auto", "lbfgs", "averaged_perceptron"}, default="auto"
    l1 : float, default=0.0
        CRFsuite's ``c1``. It sets weights to exactly zero.
    l2 : float or "auto", default="auto"
        CRFsuite's ``c2``. "auto" suits the loss and the features; see ``l2_``.
    features : "auto" or Templates, default="auto"
        "auto" gives plain words the built-in features, and takes lists of names, dicts and
        rows of numbers as they are.
    all_pairs : bool, default=False
        Give a sparse feature a weight for every label, not only those it was seen with.
    min_count : int, default=1
        Drop sparse features that occur fewer times than this.
    boundaries : bool, default=True
        Learn scores for the first and the last label of a sequence.
    max_iter : int or None, default=None
        Iterations, or epochs of an online solver. None is the solver's own default.
    tol : float or None, default=None
        Stop when the objective is estimated to be within this fraction of its optimum.
    n_jobs : int or None, default=None
        Threads. None uses the cores that the process is allowed.
    random_state : int, NumPy generator or None, default=0
        Orders the examples for online solvers.
    verbose : bool or callable, default=False
        Print each entry of ``history_`` to standard error as it is made, or pass it to a function.

    Attributes
    ----------
    classes_ : ndarray
        The labels, sorted.
    objective_ : float
        The objective at the fitted weights.
    n_iter_ : int
    history_ : list of dict
        For each iteration: "iteration", "objective", "seconds" and, with ``X_val``, "validation".
    solver_ : str
    l2_ : float
        The solver and the penalty that were used.

    Examples
    --------
    >>> tagger = SequenceTagger().fit([["2", "eggs"], ["salt"]], [["QTY", "NAME"], ["NAME"]])
    >>> tagger.predict([["3", "eggs"]])
    [['QTY', 'NAME']]
    """

    _saved_as = "SequenceTagger"

    def __init__(
        self,
        loss: str = "log",
        *,
        solver: str = "auto",
        l1: float = 0.0,
        l2: float | str = "auto",
        features: str | Templates = "auto",
        all_pairs: bool = False,
        min_count: int = 1,
        boundaries: bool = True,
        max_iter: int | None = None,
        tol: float | None = None,
        n_jobs: int | None = None,
        random_state: Any = 0,
        verbose: bool | Callable[[dict[str, float]], object] = False,
    ) -> None:
        self.loss = loss
        self.solver = solver
        self.l1 = l1
        self.l2 = l2
        self.features = features
        self.all_pairs = all_pairs
        self.min_count = min_count
        self.boundaries = boundaries
        self.max_iter = max_iter
        self.tol = tol
        self.n_jobs = n_jobs
        self.random_state = random_state
        self.verbose = verbose

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.two_d_array = False
        tags.target_tags.required = True
        return tags

    def fit(
        self, X: Any, y: Any, sample_weight: Any = None, X_val: Any = None, y_val: Any = None
    ) -> Self:
        """Learn from sequences of tokens `X` and of labels `y`, with a weight for each sequence.

        With `X_val` and `y_val`, training stops when token accuracy on them no longer improves,
        and keeps the best weights. On Ctrl-C the tagger keeps the weights so far.
        """
        self._check_arguments()
        data = Labelled(Sequences(X), Sequences(y, "y"))
        encoder = choose_encoder(self.features, data.inputs)
        # The built-in features are many and rare, and do best with a light penalty.
        built_in = isinstance(encoder, TemplateEncoder) and encoder.words_only
        plan = make_plan(self, default_l2=0.1 if built_in else 1.0)
        if (X_val is None) != (y_val is None):
            raise InputError("X_val and y_val must be given together")
        validation = None if X_val is None else Labelled(Sequences(X_val), Sequences(y_val, "y"))
        self._train(plan, self._design(), encoder, data, sample_weight, validation)
        return self

    def _check_arguments(self) -> None:
        self._design()
        make_plan(self, default_l2=1.0)

    def _design(self) -> Design:
        if isinstance(self.features, Templates):
            transitions = parse_templates(self.features.text)[1]
        elif isinstance(self.features, str) and self.features == "auto":
            transitions = True
        else:
            raise InputError(f'features must be "auto" or Templates(text), not {self.features!r}')
        tied = {TRANSITIONS: transitions, BOUNDARIES: arguments.flag("boundaries", self.boundaries)}
        return Design(
            Chain,
            tuple(name for name, wanted in tied.items() if wanted),
            arguments.flag("all_pairs", self.all_pairs),
            arguments.count("min_count", self.min_count),
        )

    def predict(self, X: Any) -> list[list[Label]]:
        """The best labels for each sequence."""
        return self._fitted_model().predict(Sequences(X), self.n_jobs)

    @available_if(is_probabilistic)
    def predict_proba(self, X: Any) -> list[NDArray[np.float64]]:
        """For each sequence, the probabilities [token, label], in the order of `classes_`."""
        model, inputs = self._fitted_model(), Sequences(X)
        return split(model.marginals(inputs, self.n_jobs), inputs.starts)

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """The share of tokens that are labelled correctly."""
        data = Labelled(Sequences(X), Sequences(y, "y"))
        return token_accuracy(data.outputs.items, self.predict(data.inputs.items), sample_weight)
