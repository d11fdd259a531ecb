"""One label for each example."""

from dataclasses import KW_ONLY
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import log_softmax
from sklearn.utils.metaestimators import available_if

from structlearn.estimators.base import is_probabilistic, with_arguments
from structlearn.estimators.flat import FlatEstimator
from structlearn.estimators.naive_bayes import NaiveBayes
from structlearn.estimators.trained import TrainedEstimator
from structlearn.tasks.classification import Classification


@with_arguments
class LinearClassifier(FlatEstimator, TrainedEstimator):
    """Logistic regression, linear support vector machines, perceptrons, and every other loss.

    ``loss="log"`` is multinomial logistic regression. ``loss="hinge"`` is the soft-margin SVM for
    two classes, and Crammer and Singer's for more. Their ``C`` is ``1 / (2 * l2)``.

    X is an array or a sparse matrix; a data frame or a dict of columns, each of numbers, categories
    or texts; or a list of dicts, of sets of feature names, or of texts.

    Parameters
    ----------
    features : "auto", Kernel or list, default="auto"
        A list joins any of `Words`, `Lexicon`, `Embeddings`, and functions of one example.
    fit_intercept : bool, default=True
        Learn a bias for each class. It is not penalised.
    class_weight : dict, "balanced" or None, default=None
        Multiplies the weight of each example of a class.
    all_pairs : bool, default=True
        Give a sparse feature a weight for every class, not only those it was seen with.
        Two classes always share one weight.

    The others, and the attributes of training, are those of `SequenceTagger`.

    Attributes
    ----------
    coef_ : ndarray of shape (n_classes, n_features), or (1, n_features) for two classes
    intercept_ : ndarray of shape (n_classes,), or (1,)
    feature_names_ : list of str
        The name of each column of ``coef_``.
    feature_importances_ : ndarray
        For a table with categories or texts, the norm of each column's weights.

    Notes
    -----
    A text gives its lower-case words in Unicode form NFC, with the value 1 + log(count), in a row
    scaled to length 1. Beside columns of numbers or categories the length is 5, so that one `l2`
    suits them all. Chinese, Japanese, Thai, Lao, Khmer and Burmese give each character and each
    pair of neighbours. In a list of `features`, `Words()` gives these words, or a table's columns.

    Beside a column of true numbers, strings of digits are categories if they repeat and have up to
    ten values, or one length of five or more, as postal codes do.

    A list of dicts is a table if all have the same keys and single values, and some column of
    strings holds numbers or texts. With `hash_bits` it never is.

    With two classes, the one row of ``coef_`` is the second class's lead. Since the intercept is
    not penalised, shifting a column changes nothing else.

    Examples
    --------
    >>> texts = ["cheap pills now", "minutes of the meeting", "cheap watches", "meeting at noon"]
    >>> classifier = LinearClassifier("hinge").fit(texts, ["spam", "mail", "spam", "mail"])
    >>> classifier.predict(["cheap tickets"]).tolist()
    ['spam']
    """

    _task_class = Classification
    _saved_attributes = FlatEstimator._saved_attributes + TrainedEstimator._saved_attributes

    loss: str = "log"
    _: KW_ONLY
    cost: Any = "hamming"
    class_weight: Any = None
    decode: str = "map"
    features: Any = "auto"
    sublabels: int = 1
    hash_bits: int | None = None
    fit_intercept: bool = True
    all_pairs: bool = True
    min_count: int = 1
    n_jobs: int | None = None

    def decision_function(self, X: Any) -> NDArray[np.float64]:
        """The score of each class or, for two classes, the lead of the second.

        The largest is the prediction, so under ``decode="min_cost"`` they are minus the expected
        costs, and for a voted perceptron shares of the votes.
        """
        model = self._fitted_model()
        data = model.dataset(self._inputs(X))
        if model.voters:
            votes = np.array([votes for votes, _ in model.voters])
            chosen = model.ballots(data, self.n_jobs)[..., None] == np.arange(len(model.labels))
            scores = np.einsum("v,vec->ec", votes / votes.sum(), chosen)
        else:
            scores = model.label_table(data, self.n_jobs, marginals=model.cost is not None)
            scores = scores if model.cost is None else -scores @ model.cost
        return scores[:, 1] - scores[:, 0] if len(model.labels) == 2 else scores

    @available_if(is_probabilistic)
    def predict_proba(self, X: Any) -> NDArray[np.float64]:
        """The probabilities [example, class], in the order of `classes_`."""
        return np.exp(self.predict_log_proba(X))

    @available_if(is_probabilistic)
    def predict_log_proba(self, X: Any) -> NDArray[np.float64]:
        """Their logarithms."""
        return log_softmax(self._label_scores(X), axis=1)

    def _generative_twin(self) -> NaiveBayes:
        return NaiveBayes(n_jobs=self.n_jobs)
