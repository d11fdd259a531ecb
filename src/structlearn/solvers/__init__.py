"""Algorithms that minimise an objective, and the driver that runs them."""

from structlearn.solvers.base import Solver
from structlearn.solvers.lbfgs import Lbfgs
from structlearn.solvers.perceptron import AveragedPerceptron

SOLVERS: dict[str, type[Solver]] = {solver.name: solver for solver in (Lbfgs, AveragedPerceptron)}
"""In order of preference: "auto" is the first that takes the problem."""
