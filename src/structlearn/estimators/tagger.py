"""A label for every token of a sequence."""

from dataclasses import KW_ONLY
from typing import Any

from structlearn.errors import InputError
from structlearn.estimators.base import with_arguments
from structlearn.estimators.hmm import HMM
from structlearn.estimators.structured import StructuredEstimator
from structlearn.estimators.trained import TrainedEstimator
from structlearn.model import Model
from structlearn.tasks.tagging import Tagging


@with_arguments
class SequenceTagger(StructuredEstimator, TrainedEstimator):
    """A linear-chain model: a conditional random field, a structured SVM or perceptron, and more.

    It minimises ``sum(sample_weight * loss) + l1 * |w|_1 + l2 * |w|^2``.

    Parameters
    ----------
    loss : {"log", "softmax_margin", "perceptron", "hinge", "ramp", "risk"}, default="log"
    solver : str, default="auto"
        "auto" is the fastest that takes the loss and the penalty. The others are "sdca", "lbfgs",
        "frank_wolfe", "sgd", "cutting_plane", "gis", "averaged_perceptron", "perceptron",
        "voted_perceptron", "mira" and "arow".
    solver_options : dict or None, default=None
        A solver's own settings, such as ``{"rate": 0.1}``.
    l1 : float, default=0.0
        CRFsuite's ``c1``. It sets weights to exactly zero.
    l2 : float or "auto", default="auto"
        CRFsuite's ``c2``. "auto" suits the loss and the features; see ``l2_``.
    cost : {"hamming", "zero_one"}, matrix or dict, default="hamming"
        What mistakes cost: 1 for each wrong label, 1 for a sequence with any, a matrix
        [gold, predicted] in the order of ``classes_``, or ``{(gold, predicted): cost}`` for the
        mistakes that do not cost 1.
    class_weight : dict, "balanced" or None, default=None
        Multiplies the cost of missing each label.
    decode : {"map", "min_cost"}, default="map"
        Predict the output with the best score, or the one of least expected cost.
    features : "auto", Templates, Kernel or list, default="auto"
        "auto" gives plain words the built-in features, and takes lists of names, dicts and
        rows of numbers as they are. A list joins any of "auto", `Words`, `Templates`, `Lexicon`,
        `Embeddings`, and functions from a sequence to each token's names, dict or vector.
    order : int, default=1
        Score also the runs of up to ``order + 1`` labels that occur in training.
    sublabels : int, default=1
        Hidden states for each label, each with its own weights. They are summed out under a smooth
        loss, and maximised under the others. Outputs and probabilities are over the labels.
    hash_bits : int or None, default=None
        Hash the names of features into ``2 ** hash_bits`` buckets, which bounds the model's size.
        Names in one bucket share their weights, and the model cannot be inspected or explained.
    all_pairs : bool, default=False
        Give a sparse feature a weight for every label, not only those it was seen with.
    min_count : int, default=1
        Drop sparse features that occur fewer times than this.
    constraints : str, list or None, default=None
        A tag scheme, such as "IOB2", "BIOES", "BILOU" or "BMES", whose ill-formed sequences
        are barred, or a list of schemes and of barred pairs ``(previous, next)``, in which None is
        the start or the end. They hold in training and prediction, and can be set after fitting.
        A few ill-formed training sequences are repaired, with a warning.
    boundaries : bool, default=True
        Learn scores for the first and the last label of a sequence.
    max_iter : int or None, default=None
        Iterations, or epochs of an online solver. None is the solver's own default.
    tol : float or None, default=None
        Stop when the objective is estimated to be within this fraction of its optimum.
    scoring : str, callable or None, default=None
        What ``X_val``, `tune` and `compare` judge by: "accuracy", "balanced_accuracy", "cost",
        "exact_match", "f1", "rare_f1", for trees "las" or "uas", for classifiers a name of
        scikit-learn's, or ``scorer(estimator, X, y)``. None follows ``cost``, ``class_weight``
        and the labels. It does not change ``score``.
    warm_start : bool, default=False
        Let ``fit`` start from the fitted weights. The data may bring new features and labels.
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
        The objective at the fitted weights; NaN after an interrupt.
    n_iter_ : int
    history_ : list of dict
        For each iteration: "iteration", "objective" and "seconds"; "validation" with ``X_val``;
        and "gap", a bound on the distance to the optimum, or "gap_estimate", which is not one.
    solver_ : str
    l2_ : float
        The solver and the penalty that were used.
    scoring_ : str or None
    validation_score_ : float or None
        With ``X_val``: the name of the score, and its value at the fitted weights.

    Notes
    -----
    The columns of data frames go by name, also under templates, which number them as the first
    training frame does. Their order may differ between frames, and prediction ignores extra ones. A
    missing column is an error. Arrays given to such a model must have the columns in the order of
    training. The same holds for `Segmenter`, `HMM` and a graph's nodes.

    Dense features and transitions always have all their weights, whatever `all_pairs` and
    `min_count` are. A pickle holds a function in `features` by its name, as pickle always does.

    A scheme in `constraints` may be in any spelling. If it would keep one of the labels from ever
    being predicted, there is a warning. Ill-formed training sequences are repaired as conlleval
    reads them; in a partly labelled one, the two tags at fault become unknown.

    Examples
    --------
    >>> tagger = SequenceTagger().fit([["2", "eggs"], ["salt"]], [["QTY", "NAME"], ["NAME"]])
    >>> tagger.predict([["3", "eggs"]])
    [['QTY', 'NAME']]
    """

    _task_class = Tagging

    loss: str = "log"
    _: KW_ONLY
    cost: Any = "hamming"
    class_weight: Any = None
    decode: str = "map"
    features: Any = "auto"
    order: int = 1
    sublabels: int = 1
    hash_bits: int | None = None
    all_pairs: bool = False
    min_count: int = 1
    constraints: Any = None
    boundaries: bool = True
    n_jobs: int | None = None

    def _adopt(self, model: Model) -> None:
        super()._adopt(model)
        self._constraints_in_model = repr(self.constraints)

    def _generative_twin(self) -> HMM:
        if self.constraints is not None:
            raise InputError("an HMM takes no constraints")
        source = self.__structlearn_task__().specification()
        if source.has_pretrained:
            raise InputError("an HMM counts its features, so it cannot take Embeddings")
        features = "auto" if source.needs_all_examples else self.features
        return HMM(features=features, n_jobs=self.n_jobs)
