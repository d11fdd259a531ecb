"""Losses: a value and its gradient in the part scores, from any structure's operations."""

from structlearn.losses.base import Loss
from structlearn.losses.contrast import Hinge, LogLoss, PerceptronLoss, Ramp, SoftmaxMargin
from structlearn.losses.risk import Risk

LOSSES: dict[str, type[Loss]] = {
    loss.name: loss for loss in (LogLoss, SoftmaxMargin, PerceptronLoss, Hinge, Ramp, Risk)
}
