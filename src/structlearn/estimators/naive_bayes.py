"""Naive Bayes: the classifier under the joint log loss."""

from collections.abc import Mapping
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy.special import log_softmax

from structlearn.errors import InputError
from structlearn.estimators import arguments, counting
from structlearn.estimators.flat import FlatEstimator
from structlearn.estimators.tables import INTERCEPT, Design, new_model
from structlearn.features.base import Encoder
from structlearn.features.choice import choose_encoder
from structlearn.features.inputs import Inputs
from structlearn.features.labels import distinct_labels, number_labels
from structlearn.features.rescaled import RescaledEncoder
from structlearn.features.table import TableEncoder
from structlearn.features.values import warn_of_large_values
from structlearn.objective.team import check_jobs
from structlearn.structures.multiclass import Multiclass


class NaiveBayes(FlatEstimator):
    """Naive Bayes, whose smoothed counts are the weights of a linear classifier.

    X is as for `LinearClassifier`.

    Parameters
    ----------
    distribution : {"auto", "categorical", "bernoulli", "multinomial"}, default="auto"
        "categorical": each column of a table takes one of its values, numbers included.
        "bernoulli": each feature is on, if positive, or off. "multinomial": features are counts.
        "auto" is "categorical" for a table that has any column of strings, else "multinomial".
    alpha : float, default=1.0
        A probability is (count + alpha) / (class count + alpha * number of values).
        0 is maximum likelihood, and 1 is Laplace's rule. Class priors are not smoothed.
    cost : {"hamming", "zero_one"}, matrix or dict, default="hamming"
    decode : {"map", "min_cost"}, default="map"
        Predict the likeliest class, or the one of least expected ``cost``.
    n_jobs : int or None, default=None

    Attributes
    ----------
    classes_, coef_, intercept_, feature_names_
        As for `LinearClassifier`.
    distribution_ : str
    objective_ : float
        Minus the log-probability of the training data.

    Examples
    --------
    >>> weather = {"sky": ["sun", "sun", "rain"], "wind": ["weak", "strong", "strong"]}
    >>> bayes = NaiveBayes().fit(weather, ["out", "out", "in"])
    >>> bayes.predict({"sky": ["rain"], "wind": ["strong"]}).tolist()
    ['in']
    """

    _saved_as = "NaiveBayes"
    _structure_names = ("multiclass",)
    _saved_attributes = (*FlatEstimator._saved_attributes, "distribution_", "objective_")

    def __init__(
        self,
        distribution: str = "auto",
        *,
        alpha: float = 1.0,
        cost: Any = "hamming",
        decode: str = "map",
        n_jobs: int | None = None,
    ) -> None:
        self.distribution = distribution
        self.alpha = alpha
        self.cost = cost
        self.decode = decode
        self.n_jobs = n_jobs

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.positive_only = self.distribution in ("auto", "multinomial")
        tags.input_tags.categorical = self.distribution == "categorical"
        tags.input_tags.sparse = self.distribution != "categorical"
        tags.classifier_tags.poor_score = True
        return tags

    def _check_arguments(self) -> None:
        arguments.choice(
            "distribution", self.distribution, ("auto", "categorical", "bernoulli", "multinomial")
        )
        arguments.amount("alpha", self.alpha)
        check_jobs(self.n_jobs)
        self._check_decision_rule()

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Count the features of each class."""
        self._check_arguments()
        with self._unchanged_on_error():
            data = self._read(X, y, reset=True)
            weights, labels = data.sample_weights(sample_weight), distinct_labels(data.outputs)
            gold = number_labels(data.outputs.tokens, labels)
            self.distribution_, encoder = self._choose(data.inputs)
            rows = encoder.encode(data.inputs, learn=True)
            counting.refuse_negative(rows, "NaiveBayes")
            warn_of_large_values(encoder, rows)
            model = new_model(Design(Multiclass, intercept=True), encoder, labels, rows, gold)
            counts = counting.count_features(rows, counting.one_hot(gold, weights, len(labels)))
            totals = np.bincount(gold, weights, len(labels))
            coef, intercept = self._estimate(encoder, counts, totals)
            model.weights = model.layout.from_matrices(
                counting.as_tables(coef, encoder) | {INTERCEPT: intercept[None]}
            )
            self.objective_ = -float((counts * coef).sum() + totals @ intercept)
            self._adopt(model)
            self._fitted_model()
        return self

    def _choose(self, inputs: Inputs) -> tuple[str, Encoder]:
        encoder, distribution = choose_encoder("auto", inputs), self.distribution
        if distribution == "auto":
            has_categories = isinstance(encoder, TableEncoder) and encoder.categorical
            distribution = "categorical" if has_categories else "multinomial"
        if distribution == "categorical":
            _, columns = next(inputs.blocks())
            if not isinstance(encoder, TableEncoder) or not isinstance(columns, Mapping):
                raise InputError(
                    "a categorical model needs dense data: an array, a data frame or a "
                    "dict of columns"
                )
            encoder = TableEncoder([], list(columns))
        return distribution, RescaledEncoder(
            encoder, "binary"
        ) if distribution == "bernoulli" else encoder

    def _reads_tables(self) -> bool:
        return self.distribution == "categorical"

    def _estimate(self, encoder: Encoder, counts: Any, totals: Any) -> tuple[Any, Any]:
        priors = counting.smoothed(totals, 0.0)
        if self.distribution_ == "bernoulli":
            odds, all_off = counting.bernoulli(counts, totals, self.alpha)
            return odds, priors + all_off
        if self.distribution_ == "multinomial":
            return counting.smoothed(counts, self.alpha), priors
        assert isinstance(encoder, TableEncoder)
        columns = number_labels([name for name, _ in encoder.pairs], encoder.categorical)
        return counting.categorical(counts, columns, self.alpha), priors

    def predict_proba(self, X: Any) -> NDArray[np.float64]:
        """The probabilities [example, class], in the order of `classes_`."""
        return np.exp(self.predict_log_proba(X))

    def predict_log_proba(self, X: Any) -> NDArray[np.float64]:
        """Their logarithms."""
        return log_softmax(self._label_scores(X), axis=1)
