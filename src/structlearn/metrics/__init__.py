"""Scores of predicted outputs against gold ones."""

from structlearn.metrics.tagging import tagging_scores, token_accuracy

__all__ = ["tagging_scores", "token_accuracy"]
