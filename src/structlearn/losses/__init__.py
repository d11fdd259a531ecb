"""Losses: a value and its gradient in the part scores, from any structure's operations."""

from structlearn.losses.base import Loss
from structlearn.losses.contrast import LogLoss, PerceptronLoss

LOSSES: dict[str, type[Loss]] = {loss.name: loss for loss in (LogLoss, PerceptronLoss)}
