"""Scores of predicted outputs against gold ones."""

from structlearn.metrics.classification import classification_scores
from structlearn.metrics.tagging import tagging_scores, token_accuracy

__all__ = ["classification_scores", "tagging_scores", "token_accuracy"]
