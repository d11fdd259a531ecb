"""Naive Bayes: the classifier under the joint log loss."""

import itertools
from dataclasses import KW_ONLY
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy.special import log_softmax

from structlearn import arguments
from structlearn._arrays import Floats, Ints
from structlearn.data.inputs import Inputs, Items
from structlearn.data.labels import distinct_labels, number_labels
from structlearn.errors import InputError
from structlearn.estimators.base import with_arguments
from structlearn.estimators.flat import FlatEstimator
from structlearn.features.arrays import ArrayEncoder
from structlearn.features.choice import token_encoder
from structlearn.features.table import TableEncoder
from structlearn.generative import counting
from structlearn.generative.emissions import DISTRIBUTIONS, Emissions, choose_emissions
from structlearn.objective.team import check_jobs
from structlearn.structures.multiclass import Multiclass
from structlearn.tasks.base import WeightChoice
from structlearn.tasks.classification import JointClassification
from structlearn.training.tables import INTERCEPT, new_model

_MOST_CODES = 10
_ROWS_PER_CODE = 20


@with_arguments
class NaiveBayes(FlatEstimator):
    """Naive Bayes, whose smoothed counts are the weights of a linear classifier.

    X is as for `LinearClassifier`.

    Parameters
    ----------
    distribution : {"auto", "gaussian", "categorical", "multinomial", "bernoulli"}, default="auto"
        "gaussian": numbers are measurements, beside any categories and texts.
        "categorical": each column of a table takes one of its values, numbers included.
        "multinomial": features are counts. "bernoulli": each is on, if positive, or off.
        "auto" gives each column of a table its own distribution. Numbers that may be counts as
        well as measurements are read in the way that predicts held-out rows better.
    alpha : float, default=1.0
        A probability is (count + alpha) / (class count + alpha * number of values).
        0 is maximum likelihood, and 1 is Laplace's rule. Priors and Gaussians are not smoothed.
    cost : {"hamming", "zero_one"}, matrix or dict, default="hamming"
    decode : {"map", "min_cost"}, default="map"
        Predict the likeliest class, or the one of least expected ``cost``.
    n_jobs : int or None, default=None

    Attributes
    ----------
    classes_, coef_, intercept_, feature_names_
        As for `LinearClassifier`.
    distribution_ : str
        It is "gaussian" if any column is.
    objective_ : float
        Minus the log-probability of the training data.

    Notes
    -----
    ``distribution="auto"`` reads data as follows, here and in `HMM`. Where two are named, 20 or
    more labels choose the one that predicts held-out rows better, and otherwise it is the first. A
    field that a dict lacks is 0.

    - Texts, sparse matrices of counts, lists of names, dicts of counts: multinomial.
    - Fractions or negative numbers, in arrays, frames or dicts, and a single column: Gaussian.
    - A table with categories or texts: each column by itself.
    - Rows of 0 and 1: Bernoulli, or multinomial.
    - Other whole numbers: Gaussian, or multinomial.
    - Mostly zeros, with some in every column: multinomial or, with under 50 columns, Gaussian.
    - Whole numbers with the same sum in every row, such as one-hot rows: multinomial.

    In naive Bayes, "auto" also takes a column of up to ten whole values as categorical, if it has
    20 rows a value on average. Where ``alpha=0`` makes every label impossible, the one with the
    fewest impossible features wins.

    Gaussians are fitted by maximum likelihood, within three bounds. A variance is at least that of
    rounding to the column's usual gap between values, and a standard deviation at least 1e-5 of the
    spread of those values. A label with too few rows for a covariance is made up with the pooled
    one. A constant column is left out.

    `inspect` and `explain` name their features ``(constant)``, ``z(x)``, ``z(x)^2`` and, for full
    covariances, ``z(x)*z(y)``. Here z is a column less the median of its distinct values, over
    their interquartile range, so a timestamp keeps its precision.

    Examples
    --------
    >>> weather = {"sky": ["sun", "sun", "rain"], "wind": ["weak", "strong", "strong"]}
    >>> bayes = NaiveBayes().fit(weather, ["out", "out", "in"])
    >>> bayes.predict({"sky": ["rain"], "wind": ["strong"]}).tolist()
    ['in']
    """

    _task_class = JointClassification
    _saved_attributes = (*FlatEstimator._saved_attributes, "distribution_", "objective_")

    distribution: str = "auto"
    _: KW_ONLY
    alpha: float = 1.0
    cost: Any = "hamming"
    decode: str = "map"
    n_jobs: int | None = None

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.positive_only = self.distribution == "multinomial"
        tags.input_tags.categorical = self.distribution == "categorical"
        tags.input_tags.sparse = self.distribution != "categorical"
        tags.classifier_tags.poor_score = True
        return tags

    def _check_arguments(self) -> None:
        arguments.choice("distribution", self.distribution, DISTRIBUTIONS)
        arguments.amount("alpha", self.alpha)
        check_jobs(self.n_jobs)
        super()._check_arguments()

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Count the features of each class."""
        self._check_arguments()
        with self._unchanged_on_error():
            data = self._read(X, y, reset=True)
            weights, labels = data.sample_weights(sample_weight), distinct_labels(data.outputs)
            gold = number_labels(data.outputs.tokens, labels)
            emissions = self._emissions(data.inputs, gold, weights)
            encoder, rows = emissions.encoder, emissions.rows
            self.distribution_ = emissions.distribution
            model = new_model(
                WeightChoice(intercept=True), Multiclass(len(labels)), encoder, labels, rows
            )
            counts = counting.count_features(rows, counting.one_hot(gold, weights, len(labels)))
            totals = np.bincount(gold, weights, len(labels)).astype(float)
            coef, constants = emissions.weights(counts, totals, self.alpha)
            intercept = counting.smoothed(totals, 0.0) + constants
            model.weights = model.layout.from_matrices(
                counting.as_tables(coef, encoder) | {INTERCEPT: intercept[None]}
            )
            self.objective_ = -float((counts * coef).sum() + totals @ intercept)
            self._adopt(model)
            self._fitted_model()
        return self

    def _emissions(self, inputs: Inputs, gold: Ints, weights: Floats) -> Emissions:
        encoder = token_encoder(inputs, None)
        if self.distribution == "categorical":
            if not isinstance(encoder, TableEncoder):
                raise InputError(
                    "a categorical model needs dense data: an array, a data frame or a "
                    "dict of columns"
                )
            _read_as_categories(encoder, encoder.numeric)
        rows = encoder.encode(inputs, learn=True)
        emissions = choose_emissions(self.distribution, encoder, rows, gold, weights)
        if self.distribution != "auto" or emissions.gaussians is None or rows.dense is None:
            return emissions
        coded = [_are_codes(column, weights) for column in rows.dense.T]
        if any(coded) and isinstance(encoder, ArrayEncoder) and isinstance(inputs, Items):
            inputs = Items({str(at): column for at, column in enumerate(rows.dense.T)})
            encoder = TableEncoder(list(inputs.examples), [])
        if not (any(coded) and isinstance(encoder, TableEncoder)):
            return emissions
        _read_as_categories(encoder, list(itertools.compress(encoder.numeric, coded)))
        return choose_emissions("auto", encoder, encoder.encode(inputs, learn=True), gold, weights)

    def _reads_tables(self) -> bool:
        return self.distribution == "categorical"

    def predict_proba(self, X: Any) -> NDArray[np.float64]:
        """The probabilities [example, class], in the order of `classes_`."""
        return np.exp(self.predict_log_proba(X))

    def predict_log_proba(self, X: Any) -> NDArray[np.float64]:
        """Their logarithms."""
        return log_softmax(self._label_scores(X), axis=1)


def _read_as_categories(encoder: TableEncoder, names: list[str]) -> None:
    encoder.categorical = encoder.categorical + names
    encoder.numeric = list(itertools.filterfalse(set(names).__contains__, encoder.numeric))


def _are_codes(values: Floats, weights: Floats) -> bool:
    """Whether a column has a few whole values, each with enough rows to be counted by itself."""
    distinct = np.unique(values[weights > 0])
    most = min(_MOST_CODES, weights.sum() / _ROWS_PER_CODE)
    return 1 < len(distinct) <= most and bool((distinct == np.round(distinct)).all())
