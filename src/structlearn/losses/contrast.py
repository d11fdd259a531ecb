"""Losses that set a reference output, usually the gold one, against its rivals."""

import math
from typing import ClassVar

from structlearn._arrays import Ints
from structlearn._kernels.compiling import inlined, kernel
from structlearn._kernels.rows import add_scaled, copy, fill
from structlearn.losses.base import Loss
from structlearn.losses.cost import Cost
from structlearn.structures.base import Structure
from structlearn.structures.workspace import Workspace


class ContrastLoss(Loss):
    """The rivals' score minus the reference's score.

    The rivals score log Z if `soft`, and otherwise as the best of them. With `margin`, each gains
    its cost. The reference is the gold output or, if `ramp`, the model's own best. Where labels
    are only partly known, it is all the outputs that agree with them, scored as the rivals are.
    """

    is_ramp: ClassVar[bool] = False
    soft: int
    margin: int
    ramp: int

    def __init__(self, cost: Cost) -> None:
        super().__init__(cost)
        self.soft, self.margin, self.ramp = self.smooth, self.cost_aware, self.is_ramp

    @kernel
    def evaluate(self, structure: Structure, shape: Ints, gold: Ints, space: Workspace) -> float:
        theta, delta = space.theta[: space.n_parts], space.delta[: space.n_parts]
        rival, reference = space.output[: len(gold)], gold
        partial = len(self.cost.bars) > 0 and not self.ramp and _has_sets(structure, gold)
        agreeing = theta
        if partial:
            agreeing = space.scratch[: space.n_parts]
            copy(theta, agreeing)
            structure.add_cost(shape, gold, self.cost.bars, 1.0, agreeing)
        if self.ramp or (partial and not self.soft):
            reference = space.other_output[: len(gold)]
            reference[0] = -1
            structure.argmax(shape, agreeing, reference, space.work)
        whole, augmented = self.margin and self.cost.whole, theta
        if self.margin and not whole:
            augmented = space.spare[: space.n_parts]
            copy(theta, augmented)
            structure.add_cost(shape, gold, self.cost.matrix, 1.0, augmented)

        space.flat = False
        if self.soft or structure.fractional:
            rivals = structure.marginals(shape, augmented, delta, space.work)
        else:
            bonus = 0.0
            if whole:
                bonus = self.find_whole_cost_rival(structure, shape, gold, space)
            else:
                # A search that starts from the reference ends no lower: no negative loss.
                for site in range(len(gold)):
                    rival[site] = reference[site] if self.margin else -1
                structure.argmax(shape, augmented, rival, space.work)
            fill(delta, 0.0)
            rivals = bonus + structure.add_parts(shape, rival, augmented, 1.0, delta)
            space.flat = same_output(rival, reference)
        if partial and self.soft:
            mu = space.spare[: space.n_parts]
            rivals -= structure.marginals(shape, agreeing, mu, space.work)
            add_scaled(mu, -1.0, delta)
            return rivals
        value = rivals - structure.add_parts(shape, reference, theta, -1.0, delta)
        if self.soft and whole:
            # All outputs but the gold one gain 1, so Z becomes Z * (e - (e - 1) * p(gold)).
            gain = math.e - (math.e - 1) * math.exp(-value)
            add_scaled(delta, math.e / gain - 1, delta)
            value += math.log(gain)
        return value

    @kernel
    def find_whole_cost_rival(
        self, structure: Structure, shape: Ints, gold: Ints, space: Workspace
    ) -> float:
        """Leave the best output under the 0/1 cost in `space.output`, and return its cost."""
        outputs, scores, n_sites = space.output, space.scores, len(gold)
        found = structure.nbest(shape, space.theta[: space.n_parts], outputs, scores, space.work)
        if not same_output(outputs, gold):
            return 1.0
        if found < 2 or scores[1] + 1 <= scores[0]:
            return 0.0
        for site in range(n_sites):
            outputs[site] = outputs[n_sites + site]
        return 1.0


@inlined
def _has_sets(structure: Structure, gold: Ints) -> bool:
    site = 0
    while site < len(gold) and gold[site] < structure.n_labels:
        site += 1
    return site < len(gold)


@inlined
def same_output(first: Ints, second: Ints) -> bool:
    """Compares as many sites as `second` has."""
    site = 0
    while site < len(second) and first[site] == second[site]:
        site += 1
    return site == len(second)


class LogLoss(ContrastLoss):
    name = "log"
    smooth = True
    takes_bundles = True
    cost_aware = False


class SoftmaxMargin(ContrastLoss):
    name = "softmax_margin"
    smooth = True
    takes_bundles = True


class PerceptronLoss(ContrastLoss):
    name = "perceptron"
    smooth = False
    cost_aware = False


class Hinge(ContrastLoss):
    name = "hinge"
    smooth = False


class Ramp(ContrastLoss):
    name = "ramp"
    smooth = False
    convex = False
    convex_start = Hinge
    is_ramp = True
