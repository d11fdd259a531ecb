"""Hidden states for each label: the hidden-state CRF, and the latent structured SVM.

Training needs none of this. It sees the inner structure, and each label as a set of its states.
"""

import math
import operator
from collections.abc import Sequence
from typing import Any

import numpy as np

from structlearn._arrays import Floats, Ints, Longs
from structlearn._kernels.compiling import kernel
from structlearn._kernels.random import Random
from structlearn.limits import MAX_LABELS
from structlearn.structures.axes import Group, PartName
from structlearn.structures.base import Links, Structure, keep_only_bars
from structlearn.structures.candidates import heap_size
from structlearn.structures.hidden.searches import (
    NODE,
    STEPS_PER_OUTPUT,
    best_outputs,
    likeliest_labels,
    likeliest_outputs,
)
from structlearn.structures.hidden.states import States, as_labels, chance_of

_INNER = ("chain", "higher-order chain", "multiclass", "graph")
_DECISIVE = 1e4
"""Scores times this leave nearly all the mass to the best output."""


class _StateGroup(Group):
    """It names the states of a label A as A#1, A#2 and so on."""

    def __init__(self, group: Group, n_states: int) -> None:
        vars(self).update(vars(group), n_states=n_states)

    def name(self, row: int, column: int, labels: Sequence[Any]) -> PartName:
        numbers = range(1, vars(self)["n_states"] + 1)
        return super().name(row, column, [f"{label}#{i}" for label in labels for i in numbers])


class Hidden(States):
    name = "hidden states"
    searches: int
    """Whether inference is cheap and exact enough to search for the likeliest whole output."""

    def __init__(self, n_labels: int, sublabels: int, sums: bool, inner: Any) -> None:
        """`inner` may also be given by its name and arguments."""
        from structlearn.structures import STRUCTURES  # Which lists this class.

        super().__init__(n_labels)
        self.sublabels = self.n_states = operator.index(sublabels)
        if isinstance(inner, dict):
            if not (
                inner["name"] in _INNER and inner["n_labels"] == n_labels * sublabels <= MAX_LABELS
            ):
                raise ValueError("the hidden states do not fit the labels")
            inner = STRUCTURES[inner["name"]](**{k: v for k, v in inner.items() if k != "name"})
        self.inner, self.stride, self.sums = inner, inner.stride, bool(sums)
        self.searches = inner.provides("nbest")

    def arguments(self) -> dict[str, Any]:
        own = {"sublabels": self.sublabels, "sums": bool(self.sums)}
        return (
            super().arguments()
            | own
            | {"inner": {"name": self.inner.name} | self.inner.arguments()}
        )

    @property
    def of_states(self) -> Structure:
        return self.inner

    def groups(self) -> dict[str, Group]:
        return {name: _StateGroup(x, self.sublabels) for name, x in self.inner.groups().items()}

    def provides(self, operation: str) -> bool:  # type: ignore[override]
        return self.inner.provides(operation)

    def is_exact(self, operation: str, shapes: Ints, shape_starts: Longs) -> bool:
        return self.inner.is_exact(operation, shapes, shape_starts)

    def has_fitted_marginals(self) -> bool:
        return self.inner.has_fitted_marginals()

    def may_bar_everything(self) -> bool:
        return self.inner.may_bar_everything()

    def gold_columns(self, group: str, gold: Ints, site_starts: Longs) -> Ints:
        states = gold * self.sublabels + np.arange(self.sublabels, dtype=np.int32)[:, None]
        return np.where(gold < 0, gold, states)

    def to_outputs(self, codes: Ints, site_starts: Longs, labels: Sequence[Any]) -> list[Any]:
        return self.inner.to_outputs(codes, site_starts, labels)

    def shapes(self, n_sites: Longs, links: Links | None) -> tuple[Ints, Longs]:
        return self.inner.shapes(n_sites, links)

    def work_size(self, n_sites: int, n_best: int = 2, n_links: int = 0) -> int:
        groups = self.inner.groups().values()
        n_parts = sum((x.tied_rows or max(n_sites, n_links)) * len(x.blank) for x in groups)
        search = NODE * (2 * STEPS_PER_OUTPUT * (n_best + 1) + 1) + heap_size(n_best)
        return 4 * n_parts + 3 * n_sites + search + self.inner.work_size(n_sites, 2, n_links)

    def operations(self, n_sites: Longs) -> Longs:
        return 3 * self.inner.operations(n_sites)

    @kernel
    def marginals(self, shape: Ints, theta: Floats, mu: Floats, work: Floats) -> float:
        return self.inner.marginals(shape, theta, mu, work)

    @kernel
    def argmax(self, shape: Ints, theta: Floats, output: Ints, work: Floats) -> float:
        output = output[: shape[0]]
        for site in range(len(output)):
            output[site] = 0
        if self.sums and self.searches:
            return work[0] if self.nbest(shape, theta, output, work[:1], work[1:]) else -math.inf
        if self.sums:
            log_partition = self.inner.marginals(
                shape, theta, work[: len(theta)], work[len(theta) :]
            )
            likeliest_labels(self, shape, theta, work[: len(theta)], output, work[len(theta) :])
            return log_partition
        output[0] = -1
        score = self.inner.argmax(shape, theta, output, work)
        as_labels(self, output)
        return score

    @kernel
    def nbest(self, shape: Ints, theta: Floats, outputs: Ints, scores: Floats, work: Floats) -> int:
        if self.sums:
            return likeliest_outputs(self, shape, theta, outputs, scores, work)
        return best_outputs(self, shape, theta, outputs, scores, work)

    @kernel
    def sample(
        self,
        shape: Ints,
        theta: Floats,
        random: Random,
        outputs: Ints,
        scores: Floats,
        work: Floats,
    ) -> float:
        log_partition = self.inner.sample(shape, theta, random, outputs, scores, work)
        as_labels(self, outputs[: shape[0] * len(scores)])
        for index in range(len(scores)):
            output = outputs[index * shape[0] :]
            scores[index] = self.add_output(shape, output, theta, 0.0, theta, work)
        return log_partition

    @kernel
    def score_by_expected_cost(
        self, shape: Ints, mu: Floats, matrix: Floats, theta: Floats
    ) -> None:
        keep_only_bars(theta)
        width, scale = len(matrix) // self.n_labels, 1e-300
        for cost in matrix:
            scale = max(scale, abs(cost))
        for site in range(shape[0]):
            row = theta[len(theta) - (shape[0] - site) * self.stride :]
            for gold in range(self.n_labels):
                chance = _DECISIVE / scale * chance_of(self, shape, site, gold, mu)
                for state in range(self.n_labels * self.n_states):
                    row[state] -= chance * matrix[gold * width + state // self.n_states]
