"""Choose a penalty with `tune`, and a family of models with `compare`; find texts with `review`."""

from structlearn.selection.comparison import compare
from structlearn.selection.results import Comparison, FamilyResult, Tuning
from structlearn.selection.reviewing import Finding, review
from structlearn.selection.tuning import tune

__all__ = ["Comparison", "FamilyResult", "Finding", "Tuning", "compare", "review", "tune"]
