"""Structured losses and decoders for the scores of a PyTorch network."""

from structlearn.torch.chains import CRF, ChainScores
from structlearn.torch.scores import structured_loss
from structlearn.torch.segments import SegmentScores
from structlearn.torch.trees import TreeScores

__all__ = ["CRF", "ChainScores", "SegmentScores", "TreeScores", "structured_loss"]
