"""Scores of predicted outputs against gold ones."""

from structlearn.metrics.classification import classification_scores
from structlearn.metrics.parsing import attachment_scores
from structlearn.metrics.scorers import TaggingScorer
from structlearn.metrics.tagging import tagging_scores, token_accuracy
from structlearn.metrics.treebank import treebank_scores

__all__ = [
    "TaggingScorer",
    "attachment_scores",
    "classification_scores",
    "tagging_scores",
    "token_accuracy",
    "treebank_scores",
]
