"""The log loss of each site's own marginals (Kakade, Teh and Roweis, 2002)."""

import math

from structlearn._arrays import Floats, Ints
from structlearn._kernels.compiling import inlined, kernel
from structlearn._kernels.rows import add_scaled, copy, fill, log_sum_exp
from structlearn.losses.base import Loss
from structlearn.structures.base import Structure
from structlearn.structures.workspace import Workspace

_ALL = 2
"""The value of `half` that means all sites. The two halves are 0 and 1."""


class Marginal(Loss):
    """The sum over sites of -log p(the gold label), with p as inference gives it, exact or not.

    A site counts by the cost of missing its label, and a set of labels has their summed p.
    """

    name = "marginal"
    smooth = True
    convex = False

    gives_hints: int
    """Whether half of the loss is for predicting each half of the sites, given the other's labels.

    Only that teaches a model to spread known labels, as `allowed` will ask it to. A labelled
    site's own scores are left out there, or its features could learn its label by heart.
    """

    @kernel
    def evaluate(self, structure: Structure, shape: Ints, gold: Ints, space: Workspace) -> float:
        theta, delta = space.theta[: space.n_parts], space.delta[: space.n_parts]
        space.flat, share, stride = False, 0.5 if self.gives_hints else 1.0, structure.stride
        value = self.of_sites(structure, shape, gold, _ALL, share, theta, delta, space.work)
        hinted, gradient = space.scratch[: space.n_parts], space.spare[: space.n_parts]
        first, n_labels = len(theta) - len(gold) * stride, structure.n_labels
        for half in range(2 if self.gives_hints else 0):
            copy(theta, hinted)
            for site in range(len(gold)):
                row = hinted[first + site * stride :][:stride]
                if _half_of(site) != half:
                    add_scaled(self.cost.bars[gold[site] * stride :][:stride], 1.0, row)
                elif gold[site] < n_labels:
                    for label in range(n_labels):
                        row[label] = 0.0
            value += self.of_sites(
                structure, shape, gold, half, share, hinted, gradient, space.work
            )
            for site in range(len(gold)):
                if _half_of(site) == half and gold[site] < n_labels:
                    fill(gradient[first + site * stride :][:stride], 0.0)
            add_scaled(gradient, 1.0, delta)
        return value

    @kernel
    def of_sites(
        self,
        structure: Structure,
        shape: Ints,
        gold: Ints,
        half: int,
        share: float,
        theta: Floats,
        gradient: Floats,
        work: Floats,
    ) -> float:
        stride, n_labels, value = structure.stride, structure.n_labels, 0.0
        sites = gradient[len(gradient) - len(gold) * stride :]
        structure.site_scores(shape, theta, sites, work)
        for site in range(len(gold)):
            row, first, weight = sites[site * stride :][:stride], gold[site] * stride, 0.0
            for label in range(n_labels if half == _ALL or half == _half_of(site) else 0):
                weight = max(weight, share * self.cost.matrix[first + label])
            if not weight:
                fill(row, 0.0)
                continue
            log_total, top, mass = log_sum_exp(row), -math.inf, 0.0
            for label in range(n_labels):
                top = max(top, row[label]) if _fits(self, gold[site], label, stride) else top
            for label in range(n_labels):
                mass += math.exp(row[label] - top) if _fits(self, gold[site], label, stride) else 0
            value += weight * (log_total - top - math.log(mass))
            for label in range(stride):
                fits = label < n_labels and _fits(self, gold[site], label, stride)
                wanted = math.exp(row[label] - top) / mass if fits else 0.0
                row[label] = weight * (math.exp(row[label] - log_total) - wanted)
        structure.through_site_scores(shape, theta, gradient, work)
        return value


@inlined
def _fits(loss: Marginal, code: int, label: int, stride: int) -> bool:
    return loss.cost.bars[code * stride + label] == 0 if len(loss.cost.bars) else label == code


@inlined
def _half_of(site: int) -> int:
    """Splits the sites in two by a hash, since labels often follow their order."""
    mixed = (site + 1) * 0x9E3779B1 & 0x7FFFFFFF
    return ((mixed ^ mixed >> 15) * 0x2C1B3C6D >> 27) & 1
