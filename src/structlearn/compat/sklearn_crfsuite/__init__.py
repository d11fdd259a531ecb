"""The interface of sklearn-crfsuite 0.5.0: ``from structlearn.compat import sklearn_crfsuite``."""

from structlearn.compat.sklearn_crfsuite import metrics, scorers, utils
from structlearn.compat.sklearn_crfsuite.estimator import CRF

__all__ = ["CRF", "metrics", "scorers", "utils"]
