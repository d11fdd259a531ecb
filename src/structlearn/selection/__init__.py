"""Choose a penalty with `tune`, and a family of models with `compare`."""

from structlearn.selection.comparison import compare
from structlearn.selection.results import Comparison, FamilyResult, Tuning
from structlearn.selection.tuning import tune

__all__ = ["Comparison", "FamilyResult", "Tuning", "compare", "tune"]
