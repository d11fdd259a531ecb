"""The expected counts from which a generative model's weights follow in closed form."""

from structlearn._arrays import Ints
from structlearn._kernels.compiling import kernel
from structlearn.losses.base import Loss
from structlearn.structures.base import Structure
from structlearn.structures.workspace import Workspace


class JointLikelihood(Loss):
    """log p(x, the known labels), where theta holds log-probabilities.

    It is to be maximised, and its gradient in w is each weight's expected count.
    """

    name = "joint"
    smooth = True
    takes_bundles = True
    cost_aware = False

    @kernel
    def evaluate(self, structure: Structure, shape: Ints, gold: Ints, space: Workspace) -> float:
        theta, delta = space.theta[: space.n_parts], space.delta[: space.n_parts]
        space.flat = False
        structure.restrict(shape, gold, theta)
        return structure.marginals(shape, theta, delta, space.work)
