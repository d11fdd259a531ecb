"""Losses that set the gold output against its rivals."""

from structlearn._kernels.arrays import Ints
from structlearn._kernels.compiling import kernel
from structlearn._kernels.rows import fill
from structlearn.losses.base import Loss
from structlearn.structures.base import Structure
from structlearn.structures.workspace import Workspace


class ContrastLoss(Loss):
    """The rivals' score less the gold score. The rivals' is log Z if `soft`, else the best."""

    soft: int

    def __init__(self) -> None:
        super().__init__(soft=self.smooth)

    @kernel
    def evaluate(self, structure: Structure, shape: Ints, gold: Ints, space: Workspace) -> float:
        theta, delta = space.theta[: space.n_parts], space.delta[: space.n_parts]
        space.flat = not self.soft
        if self.soft:
            rivals = structure.marginals(shape, theta, delta, space.work)
        else:
            best = space.output[: len(gold)]
            structure.argmax(shape, theta, best, space.work)
            fill(delta, 0.0)
            rivals = structure.add_parts(shape, best, theta, 1.0, delta)
            for site in range(len(gold)):
                space.flat &= best[site] == gold[site]
        return rivals - structure.add_parts(shape, gold, theta, -1.0, delta)


class LogLoss(ContrastLoss):
    name = "log"
    smooth = True
    probabilistic = True


class PerceptronLoss(ContrastLoss):
    name = "perceptron"
    smooth = False
