"""sum over examples of s * loss(w, x, y)  +  l1 * |w|_1  +  l2 * |w|^2."""

import functools
import math
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from structlearn._arrays import Floats, Ints, Longs, aligned_copy, aligned_zeros
from structlearn._kernels.compiling import kernel, sweep
from structlearn._kernels.records import Record
from structlearn._kernels.rows import fill
from structlearn.linear.layout import Layout
from structlearn.linear.rows import Rows
from structlearn.losses.base import Loss
from structlearn.objective.bundles import bundle
from structlearn.objective.dataset import Dataset, locate, rows_by_group
from structlearn.objective.team import Team
from structlearn.structures.base import Structure
from structlearn.structures.workspace import Workspace


@dataclass(frozen=True)
class Penalty:
    l1: float = 0.0
    l2: float = 0.0


@dataclass(frozen=True)
class TrainingSet:
    rows: Rows
    gold: Ints
    sample_weight: Floats
    possible: NDArray[np.bool_] | None = None
    """[gold code, label], if some labels are only partly known."""


class Objective(Record):
    """Use it in a `with` block, which ends its threads."""

    data: Dataset
    loss: Loss
    gold: Ints
    sample_weight: Floats
    l1: float
    l2: float
    n_weights: int
    n_penalised: int
    """The penalty applies to this many leading weights."""
    n_bounded: int
    """This many of those must not be negative."""
    is_rough = False
    """Whether training starts from nothing, and may stop some percent above the optimum."""
    for_one_pass = False
    """Whether it is dropped after a pass, so that bundling has only that one to pay for it."""

    def __init__(
        self,
        structure: Structure,
        layout: Layout,
        training: TrainingSet,
        loss: Loss,
        penalty: Penalty,
        n_jobs: int | None = None,
    ) -> None:
        super().__init__(
            data=Dataset(structure, layout, training.rows),
            loss=loss,
            gold=training.gold,
            sample_weight=training.sample_weight,
            l1=penalty.l1,
            l2=penalty.l2,
            n_weights=layout.size,
            n_penalised=layout.n_penalised,
            n_bounded=layout.n_bounded,
        )
        self.exact = self.data.is_exact(loss.needs(bool(loss.cost.whole)))
        self.layout, self.rows = layout, training.rows
        self.examples = np.flatnonzero((self.data.n_sites > 0) & (training.sample_weight > 0))
        self.team, self._n_jobs = Team(self.data, self.examples, n_jobs), n_jobs

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.team.__exit__()
        if bundled := vars(self).get("_bundled"):
            bundled.__exit__()

    def statistics(self) -> tuple[Floats, Floats]:
        """For each weight, how often its attribute occurs, and the typical size of its value."""
        return self.layout.statistics(
            rows_by_group(self.data.structure, self.rows),
            self.sample_weight * (self.data.n_sites > 0),
        )

    def measure_rows(self) -> float:
        """Prepare the map for `estimate_norm`, and return a row's mean squared norm."""
        return self._mean_squared_norm

    @functools.cached_property
    def _mean_squared_norm(self) -> float:
        grouped = rows_by_group(self.data.structure, self.rows)
        return self.layout.measure_rows(self.data.linear_map, grouped)

    def value(self, weights: Floats) -> float:
        return self.losses(weights) + self.penalty(weights)

    def losses(self, weights: Floats) -> float:
        return sum(self.team.share_out(self.sum_losses, weights, np.zeros(0)))

    def value_and_gradient(self, weights: Floats, gradient: Floats) -> float:
        """Return the whole objective, and write the gradient of all but its L1 term."""
        return self.losses_and_gradient(weights, gradient) + self.add_penalty(weights, gradient)

    def losses_and_gradient(self, weights: Floats, gradient: Floats) -> float:
        """The same without the penalty."""
        if self.loss.takes_bundles and not self.loss.cost.whole and (bundled := self._bundled):
            bundled.loss = self.loss
            if not math.isnan(total := bundled.losses_and_gradient(weights, gradient)):
                return total
        # With no bundles, or with scores too extreme for them, go an example at a time.
        gradients = [gradient, *self._spare_gradients]
        threads = zip(self.team.shares, self.team.spaces, gradients, strict=True)
        calls = [(share, space, weights, target) for share, space, target in threads]
        losses = self.team.run(self.sum_losses, calls)
        for other in self._spare_gradients:
            gradient += other
        return sum(losses)

    def project(self, vector: Floats, shrink: float = 0.0) -> Floats:
        """A copy within the bounds, whose penalised entries are `shrink` closer to zero."""
        weights = aligned_copy(vector)
        if shrink:
            weights[: self.n_penalised] -= np.clip(vector[: self.n_penalised], -shrink, shrink)
        weights[: self.n_bounded] = np.maximum(weights[: self.n_bounded], 0)
        return weights

    def penalty(self, weights: Floats) -> float:
        return self.add_penalty(weights, np.zeros(0))

    @functools.cached_property
    def _bundled(self) -> "Objective | None":
        bundles = bundle(
            self.data, self.layout, self.rows, self.sample_weight, for_one_pass=self.for_one_pass
        )
        if bundles is None:
            return None
        training = TrainingSet(bundles.rows, self.gold, bundles.sample_weight)
        return Objective(
            bundles.structure, bundles.layout, training, self.loss, Penalty(), self._n_jobs
        )

    @functools.cached_property
    def _spare_gradients(self) -> list[Floats]:
        return [aligned_zeros(self.n_weights) for _ in self.team.shares[1:]]

    @kernel
    def evaluate(
        self, example: int, weights: Floats, scale: float, shrink: float, space: Workspace
    ) -> float:
        """One example's unweighted loss at w = scale * soft_threshold(weights, shrink).

        Leaves theta, and the loss's gradient in it, in the workspace.
        """
        data = self.data
        space.n_parts = data.linear_map.scores(example, weights, scale, shrink, space.theta)
        shape, first, end = locate(data, example)
        return self.loss.evaluate(data.structure, shape, self.gold[first:end], space)

    @kernel
    def sum_losses(
        self, examples: Longs, space: Workspace, weights: Floats, gradient: Floats
    ) -> float:
        """Also writes their gradient, unless that array is empty."""
        fill(gradient, 0.0)
        total = 0.0
        for example in examples:
            if space.cancelled:
                break
            amount = self.sample_weight[example]
            total += amount * self.evaluate(example, weights, 1.0, 0.0, space)
            if len(gradient) and not space.flat:
                self.data.linear_map.add_transposed(example, space.delta, amount, gradient)
        return total

    @sweep
    def add_penalty(self, weights: Floats, gradient: Floats) -> float:
        """Return the penalty, and add its L2 term's gradient unless that array is empty."""
        l1, l2, total = self.l1, self.l2, 0.0
        for index in range(self.n_penalised):
            total += l1 * abs(weights[index]) + l2 * weights[index] ** 2
        for index in range(min(self.n_penalised, len(gradient))):
            gradient[index] += 2 * l2 * weights[index]
        return total
