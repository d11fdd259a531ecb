"""Labelled spans in a sequence."""

from collections.abc import Callable
from typing import Any

from structlearn.errors import InputError
from structlearn.estimators.structured import StructuredEstimator
from structlearn.estimators.trained import TrainedEstimator
from structlearn.features.kernel import Kernel
from structlearn.features.templates import Templates
from structlearn.tasks.segmentation import Segmentation


class Segmenter(StructuredEstimator, TrainedEstimator):
    """A semi-Markov model, which scores whole spans: a semi-CRF with the default loss.

    One x is what `SequenceTagger` takes. One y is a list of ``(start, stop, label)``, where `stop`
    is the position after the last token. Tokens in no span are outside, and have the label "O".

    A span has the features of its tokens, those of its first and of its last token again with
    weights of their own, its length, its text, and the lists of `lexicon` that hold that text.

    Parameters
    ----------
    max_length : int or None, default=None
        The most tokens in a span. None is the length of the longest in the training data.
    lexicon : list of str, dict of such lists, or None, default=None
        Known words and phrases, which are matched without regard to case or spaces. Each list is
        one feature, and is saved in the model.
    cost : {"hamming", "zero_one"}, matrix or dict, default="hamming"
        As for `SequenceTagger`, over the labels of tokens. A token with the right label costs 1
        if it wrongly starts a span, or fails to.

    The others, and the attributes of training, are those of `SequenceTagger`.

    Attributes
    ----------
    classes_ : ndarray
        The labels, sorted, with "O" if any training token is outside.
    max_length_ : int

    Examples
    --------
    >>> X = [["Ann", "Lee", "sings"], ["ask", "Bo", "Chen"]]
    >>> segmenter = Segmenter().fit(X, [[(0, 2, "PER")], [(1, 3, "PER")]])
    >>> segmenter.predict([["ask", "Ann", "Chen"]])
    [[(1, 3, 'PER')]]
    """

    _task_class = Segmentation

    def __init__(
        self,
        loss: str = "log",
        *,
        max_length: int | None = None,
        lexicon: Any = None,
        solver: str = "auto",
        solver_options: dict[str, Any] | None = None,
        l1: float = 0.0,
        l2: float | str = "auto",
        cost: Any = "hamming",
        class_weight: Any = None,
        decode: str = "map",
        features: str | Templates | Kernel = "auto",
        hash_bits: int | None = None,
        all_pairs: bool = False,
        min_count: int = 1,
        boundaries: bool = True,
        max_iter: int | None = None,
        tol: float | None = None,
        scoring: Any = None,
        warm_start: bool = False,
        n_jobs: int | None = None,
        random_state: Any = 0,
        verbose: bool | Callable[[dict[str, float]], object] = False,
    ) -> None:
        self.loss = loss
        self.max_length = max_length
        self.lexicon = lexicon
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
        self.boundaries = boundaries
        self.max_iter = max_iter
        self.tol = tol
        self.scoring = scoring
        self.warm_start = warm_start
        self.n_jobs = n_jobs
        self.random_state = random_state
        self.verbose = verbose

    @property
    def max_length_(self) -> int:
        return self._fitted_model().structure.arguments()["max_length"]

    def _generative_twin(self) -> Any:
        raise InputError("spans have no model with the joint loss; an HMM takes tags")
