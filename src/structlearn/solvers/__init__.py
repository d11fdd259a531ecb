"""Algorithms that minimise an objective, and the driver that runs them."""

from structlearn.solvers.base import Solver
from structlearn.solvers.cutting_plane import CuttingPlane
from structlearn.solvers.frank_wolfe import FrankWolfe
from structlearn.solvers.lbfgs import Lbfgs
from structlearn.solvers.scaling import IterativeScaling
from structlearn.solvers.sdca import Sdca
from structlearn.solvers.sgd import Sgd
from structlearn.solvers.update_rule import (
    Arow,
    AveragedPerceptron,
    Mira,
    Perceptron,
    VotedPerceptron,
)

_OPTIMISERS = (Sdca, Lbfgs, FrankWolfe, CuttingPlane, Sgd, IterativeScaling)
_UPDATE_RULES = (AveragedPerceptron, Perceptron, VotedPerceptron, Mira, Arow)

SOLVERS: dict[str, type[Solver]] = {solver.name: solver for solver in _OPTIMISERS + _UPDATE_RULES}
"""In order of preference: "auto" is the first that takes the problem and suits the data."""
