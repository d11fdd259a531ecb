"""One label for each node of a graph, with scores for the labels at the two ends of each edge."""

import math
from typing import Any

import numpy as np

from structlearn._arrays import Floats, Ints, Longs
from structlearn._kernels.compiling import kernel
from structlearn._kernels.pauses import EXP, pause
from structlearn._kernels.rows import fill
from structlearn.structures.axes import Group, Labels, Sites
from structlearn.structures.base import LABELS, Links, first_peak
from structlearn.structures.graph.expansion import WORK_PER_NODE, attracts, expand
from structlearn.structures.graph.messages import choose_labels, split_work, sweep
from structlearn.structures.graph.parts import PAIRS, Edges, first_label_part
from structlearn.structures.graph.shares import BETHE, SCHEMES, UNROLLED
from structlearn.structures.graph.sum_product import SumProduct
from structlearn.structures.graph.topology import IS_FOREST, graph_shapes

_AUTO, _MAX_PRODUCT, _EXPANSION = range(3)
METHODS = ("auto", "max_product", "expansion")
_MAX_SWEEPS, _IDLE_SWEEPS, _MAX_POLISHES = 100, 10, 20
_SETTLED = 1e-9


class Pairwise(SumProduct):
    """Exact on forests, and for two labels that attract. Elsewhere inference is approximate.

    Weights that were fitted to reweighted marginals make up for their errors, and their best
    score means little. So with such a `scheme`, "auto" gives each node its likeliest label.
    """

    name = "graph"
    method: int
    associative: int

    def __init__(
        self,
        n_labels: int,
        sharing: str = "directed",
        inference: str = "auto",
        scheme: str = "bethe",
    ) -> None:
        super().__init__(n_labels, sharing)
        self.scheme = SCHEMES.index(scheme)
        self.method, self.associative = METHODS.index(inference), sharing == "associative"

    def arguments(self) -> dict[str, Any]:
        settings = {"sharing": self.sharing, "inference": METHODS[self.method]}
        return super().arguments() | settings | {"scheme": SCHEMES[self.scheme]}

    def groups(self) -> dict[str, Group]:
        labels = Labels.every(self.n_labels)
        return {PAIRS: Group(Edges(), self.label_pairs()), LABELS: Group(Sites(), labels)}

    def shapes(self, n_sites: Longs, links: Links | None) -> tuple[Ints, Longs]:
        assert links is not None
        return graph_shapes(n_sites, *links)

    def work_size(self, n_sites: int, n_best: int = 2, n_links: int = 0) -> int:
        return super().work_size(n_sites, n_best, n_links) + WORK_PER_NODE * n_sites

    def operations(self, n_sites: Longs) -> Longs:
        return 100 * n_sites * self.n_labels**2

    def is_exact(self, operation: str, shapes: Ints, shape_starts: Longs) -> bool:
        forests = bool(shapes[shape_starts[:-1] + IS_FOREST].all())
        if operation == "marginals" or self.method == _MAX_PRODUCT:
            return forests
        return bool(self.associative and self.n_labels <= 2) or (forests and self.method == _AUTO)

    @kernel
    def argmax(self, shape: Ints, theta: Floats, output: Ints, work: Floats) -> float:
        reweighted = self.scheme == UNROLLED or (self.scheme != BETHE and not shape[IS_FOREST])
        if reweighted and self.method == _AUTO:
            self.likeliest_labels(shape, theta, output, work)
            return self.add_parts(shape, output, theta, 0.0, theta)
        cuts = self.method == _EXPANSION
        if self.method == _AUTO and not shape[IS_FOREST]:
            cuts = bool(self.associative) or (self.n_labels == 2 and attracts(self, shape, theta))
        if cuts:
            return self.argmax_by_cuts(shape, theta, output, work)
        return self.argmax_by_messages(shape, theta, output, work)

    @kernel
    def argmax_by_cuts(self, shape: Ints, theta: Floats, output: Ints, work: Floats) -> float:
        for node in range(shape[0] if output[0] < 0 else 0):
            scores = theta[first_label_part(self, shape) + node * self.stride :]
            output[node] = first_peak(scores[: self.n_labels])
        return expand(self, shape, theta, output, work)

    @kernel
    def argmax_by_messages(self, shape: Ints, theta: Floats, output: Ints, work: Floats) -> float:
        """The best of the outputs that the messages suggest as they settle."""
        messages = split_work(self, shape, work)[3]
        candidate = work[3 * self.stride + len(messages) :].view(np.int32)[: shape[0]]
        fill(messages, 0.0)
        known, best, n_idle = output[0] >= 0 and not shape[IS_FOREST], -math.inf, 0
        if known:
            best = self.add_parts(shape, output, theta, 0.0, theta)
        for turn in range(_MAX_SWEEPS):
            pause(turn, EXP * len(theta) * self.n_labels)
            change = self.pass_messages(shape, theta, True, work)
            self.settle(shape, theta, False, candidate, messages)
            score, n_idle = self.add_parts(shape, candidate, theta, 0.0, theta), n_idle + 1
            if score > best or not known:
                known, best, n_idle = True, score, 0
                for node in range(shape[0]):
                    output[node] = candidate[node]
            if shape[IS_FOREST] or n_idle >= _IDLE_SWEEPS or change < _SETTLED:
                break
            self.pass_messages(shape, theta, False, work)
        return best

    @kernel
    def settle(
        self, shape: Ints, theta: Floats, labelled: bool, output: Ints, messages: Floats
    ) -> None:
        """Read labels off the messages, unless `output` has some, and then change single nodes."""
        for turn in range(labelled, 1 if shape[IS_FOREST] else _MAX_POLISHES):
            pause(turn, EXP * len(theta))
            if not choose_labels(self, shape, theta, turn > 0, output, messages) and turn > 0:
                break

    @kernel
    def pass_messages(self, shape: Ints, theta: Floats, backward: bool, work: Floats) -> float:
        return sweep(self, shape, theta, backward, work)
