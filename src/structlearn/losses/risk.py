"""The expected cost under the model's distribution."""

import math

from structlearn._arrays import Ints
from structlearn._kernels.compiling import kernel
from structlearn._kernels.rows import add_scaled, fill
from structlearn.losses.base import Loss
from structlearn.losses.contrast import LogLoss
from structlearn.structures.base import Structure
from structlearn.structures.workspace import Workspace


class Risk(Loss):
    """cost . marginals(theta), whose gradient is the marginals' derivative along the cost."""

    name = "risk"
    smooth = True
    takes_bundles = True
    convex = False
    needs_exact_inference = True
    convex_start = LogLoss

    @kernel
    def evaluate(self, structure: Structure, shape: Ints, gold: Ints, space: Workspace) -> float:
        theta, delta = space.theta[: space.n_parts], space.delta[: space.n_parts]
        space.flat = False
        if self.cost.whole:
            log_partition = structure.marginals(shape, theta, delta, space.work)
            right = math.exp(structure.add_parts(shape, gold, theta, -1.0, delta) - log_partition)
            add_scaled(delta, right - 1, delta)
            return 1 - right
        costs = space.spare[: space.n_parts]
        fill(costs, 0.0)
        structure.add_cost(shape, gold, self.cost.matrix, 1.0, costs)
        return structure.expectation(shape, theta, costs, delta, space.scratch, space.work)
