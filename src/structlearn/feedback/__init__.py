"""Learning from the costs of a model's own outputs, with no right answers."""

from structlearn.feedback.logged import learn_from_log
from structlearn.feedback.rounds import FeedbackLearner, Proposal

__all__ = ["FeedbackLearner", "Proposal", "learn_from_log"]
