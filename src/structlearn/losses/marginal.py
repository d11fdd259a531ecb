"""The log loss of each site's own marginals (Kakade, Teh and Roweis, 2002)."""

import math

from structlearn._kernels.arrays import Ints
from structlearn._kernels.compiling import kernel
from structlearn._kernels.rows import add_scaled, copy, fill, log_sum_exp
from structlearn.losses.base import Loss
from structlearn.structures.base import Structure
from structlearn.structures.workspace import Workspace


class Marginal(Loss):
    """The sum over sites of -log p(the gold label), with p as inference gives it, exact or not.

    Under a cost matrix each label's -log p counts by what it saves over the dearest mistake, so
    the likeliest label is the cheapest. A set of labels has the sum of their probabilities.
    """

    name = "marginal"
    smooth = True
    convex = False

    @kernel
    def evaluate(self, structure: Structure, shape: Ints, gold: Ints, space: Workspace) -> float:
        theta, delta = space.theta[: space.n_parts], space.delta[: space.n_parts]
        stride, n_labels = structure.stride, structure.n_labels
        sites, wanted = delta[len(delta) - len(gold) * stride :], space.spare[:stride]
        structure.site_scores(shape, theta, sites, space.work)
        space.flat, value = False, 0.0
        for site in range(len(gold)):
            row, costs = sites[site * stride :][:stride], self.cost.matrix[gold[site] * stride :]
            dearest, log_total, total = 0.0, log_sum_exp(row), 0.0
            for label in range(n_labels):
                dearest = max(dearest, costs[label])
            fill(wanted, 0.0)
            if gold[site] < n_labels:
                for label in range(n_labels):
                    wanted[label] = dearest - costs[label]
                    value += wanted[label] * (log_total - row[label])
            elif dearest:
                copy(row, wanted)
                add_scaled(self.cost.bars[gold[site] * stride :][:stride], 1.0, wanted)
                log_inside = log_sum_exp(wanted)
                value += dearest * (log_total - log_inside)
                for label in range(stride):
                    wanted[label] = dearest * math.exp(wanted[label] - log_inside)
            for label in range(n_labels):
                total += wanted[label]
            for label in range(stride):
                row[label] = total * math.exp(row[label] - log_total) - wanted[label]
        structure.through_site_scores(shape, theta, delta, space.work)
        return value
