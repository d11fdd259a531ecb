"""What every structure provides."""

import math
from collections.abc import Sequence
from typing import Any, ClassVar, NamedTuple

import numpy as np
from numpy.typing import NDArray

from structlearn._arrays import LANES, Floats, Ints, Longs, padded, split
from structlearn._kernels.compiling import inlined, kernel
from structlearn._kernels.lanes import highest, load, maximum, splat, store, where_greater
from structlearn._kernels.random import Random
from structlearn._kernels.records import Record
from structlearn._kernels.rows import add_combination, add_scaled, dot
from structlearn.data.codes import LABEL_MASK
from structlearn.structures.axes import Group, View

LABELS = "labels"
"""The group of parts that has one row per site and one column per label. It comes last."""
_NUDGE = 1e-4
"""The step of a central difference, at which rounding and truncation both err by about 1e-9."""
_INFERENCE = ("argmax", "marginals", "nbest", "sample", "site_scores", "through_site_scores")


class Links(NamedTuple):
    """The edges of all examples, as pairs of sites, and the edge at which each example starts."""

    edges: Ints
    starts: Longs


class Structure(Record):
    """A set of outputs, each of them a bag of parts, whose score is the sum of its parts' scores.

    An output is one *code* per *site*, such as a token. In the kernels, `shape` describes one
    example, starting with its number of sites, which is at least 1. `theta` holds its part scores,
    group after group, and `mu` has the same layout. A barred part scores minus infinity.
    """

    name: ClassVar[str]
    has_sparse_marginals: ClassVar[bool] = False
    """Whether a site has very many parts, of which a trained model finds only a few likely."""
    is_sequence: ClassVar[bool] = False
    """Whether the rows that `n_site_parts` counts are those of neighbouring sites, in order."""
    sublabels = 1
    """Each label has so many neighbouring columns in the last group, one for each hidden state."""
    n_labels: int
    stride: int
    fractional: int
    """Set if `marginals` maximises, over mixtures of parts that need not be outputs."""
    sites_per_row: int

    def __init_subclass__(cls) -> None:
        """A class that gives outputs other parts inherits no inference, which would miss them."""
        super().__init_subclass__()
        if "add_parts" in vars(cls):
            for operation in set(_INFERENCE) - set(vars(cls)):
                setattr(cls, operation, getattr(Structure, operation))

    def __init__(self, n_labels: int) -> None:
        super().__init__(n_labels=n_labels, stride=padded(n_labels), sites_per_row=1)

    def arguments(self) -> dict[str, Any]:
        """What the constructor needs to make this structure again."""
        return {"n_labels": self.n_labels}

    @property
    def of_states(self) -> "Structure":
        """Itself or, if its labels have hidden states, the structure whose labels those are."""
        return self

    def groups(self) -> dict[str, Group]:
        """The groups of parts, in their order in theta."""
        raise NotImplementedError

    @classmethod
    def provides(cls, operation: str) -> bool:
        """Whether it has `argmax`, `marginals`, `nbest` or `sample`."""
        return getattr(cls, operation) is not getattr(Structure, operation)

    def is_exact(self, operation: str, shapes: Ints, shape_starts: Longs) -> bool:
        """Whether that operation is exact on all these examples, whatever their scores."""
        return True

    def has_fitted_marginals(self) -> bool:
        """Whether its marginals, though not exact, were trained to be good probabilities."""
        return False

    def may_bar_everything(self) -> bool:
        """Whether its constraints might leave some example with no output."""
        return False

    def bundled(self, example_starts: Longs, cuts: Longs) -> "Structure | None":
        """A structure that joins the examples between two cuts into one, if that is quicker.

        It needs `add_parts` and `marginals` only, and the latter may give up by writing NaN.
        """
        return None

    def views(self) -> dict[str, View]:
        """Tables of weights may name these in place of groups. An encoder need not feed them."""
        return {}

    def groups_and_views(self) -> dict[str, Group]:
        return {**self.groups(), **self.views()}

    def gold_columns(self, group: str, gold: Ints, site_starts: Longs) -> Ints:
        """For each row of an untied group, its gold part's column or -1. Codes of -1 have none.

        Where a row may have several, there are several such lists, as the rows of a matrix.
        """
        return np.where(gold < 0, gold, gold & LABEL_MASK)

    def impossible_sites(self, codes: Ints, site_starts: Longs) -> NDArray[np.bool_]:
        """The sites at which given outputs are impossible, whatever their parts score."""
        return codes & LABEL_MASK >= self.n_labels

    def to_outputs(self, codes: Ints, site_starts: Longs, labels: Sequence[Any]) -> list[Any]:
        """Outputs as users see them, from their codes end to end."""
        return split(list(map(labels.__getitem__, codes.tolist())), site_starts)

    def shapes(self, n_sites: Longs, links: Links | None) -> tuple[Ints, Longs]:
        """The shapes of all examples, end to end, and where each starts."""
        return n_sites.astype(np.int32), np.arange(len(n_sites) + 1, dtype=np.int64)

    def work_size(self, n_sites: int, n_best: int = 2, n_links: int = 0) -> int:
        """The length of `work` that suffices for examples of up to this size."""
        return 0

    def operations(self, n_sites: Longs) -> Longs:
        """Roughly the cost of inference on each example, by which threads share them out."""
        return n_sites * self.stride

    @kernel
    def add_parts(
        self, shape: Ints, output: Ints, theta: Floats, scale: float, mu: Floats
    ) -> float:
        """Add `scale` to mu for each part of `output`, and return the output's score."""
        raise NotImplementedError

    @kernel
    def add_output(
        self, shape: Ints, output: Ints, theta: Floats, scale: float, mu: Floats, work: Floats
    ) -> float:
        """The same, also where an output has hidden states, whose expected parts it then adds."""
        return self.add_parts(shape, output, theta, scale, mu)

    @kernel
    def argmax(self, shape: Ints, theta: Floats, output: Ints, work: Floats) -> float:
        """Write the best output and return its score. Ties go to lower labels.

        An approximate search starts from what `output` holds, unless that begins with -1.
        """
        raise NotImplementedError

    @kernel
    def marginals(self, shape: Ints, theta: Floats, mu: Floats, work: Floats) -> float:
        """Write each part's expected count under p(y) = exp(score(y)) / Z, and return log Z."""
        raise NotImplementedError

    @kernel
    def nbest(self, shape: Ints, theta: Floats, outputs: Ints, scores: Floats, work: Floats) -> int:
        """Write up to `len(scores)` outputs end to end, best first, and return how many exist."""
        raise NotImplementedError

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
        """Write `len(scores)` draws from p(y) end to end, with their scores, and return log Z."""
        raise NotImplementedError

    @kernel
    def site_scores(self, shape: Ints, theta: Floats, scores: Floats, work: Floats) -> None:
        """Write a padded row for each site: its labels' log-probabilities, plus any constant."""
        raise NotImplementedError

    @kernel
    def through_site_scores(
        self, shape: Ints, theta: Floats, gradient: Floats, work: Floats
    ) -> None:
        """Turn a gradient in those rows, which `gradient` ends with, into the gradient in theta.

        `work` must be as `site_scores` left it.
        """
        raise NotImplementedError

    @kernel
    def n_site_parts(self, shape: Ints) -> int:
        """How many of theta's last parts have marginals that tell what happens at each site."""
        return shape[0] * self.stride

    @kernel
    def expectation(
        self,
        shape: Ints,
        theta: Floats,
        values: Floats,
        gradient: Floats,
        scratch: Floats,
        work: Floats,
    ) -> float:
        """Return values . mu, and write its gradient in theta: mu's derivative along `values`.

        By default a central difference, which leaves theta changed in its last digits.
        """
        peaks, other = splat(1e-300), scratch[: len(theta)]
        for at in range(0, len(values), LANES):
            peaks = maximum(peaks, maximum(load(values, at), splat(0.0) - load(values, at)))
        nudge = _NUDGE / highest(peaks)
        add_scaled(values, nudge, theta)
        self.marginals(shape, theta, gradient, work)
        add_scaled(values, -2 * nudge, theta)
        self.marginals(shape, theta, other, work)
        add_scaled(values, nudge, theta)
        expected = (dot(values, gradient) + dot(values, other)) / 2
        for at in range(0, len(values), LANES):
            store(gradient, at, (load(gradient, at) - load(other, at)) * splat(0.5 / nudge))
        return expected

    @kernel
    def add_cost(
        self, shape: Ints, gold: Ints, matrix: Floats, scale: float, theta: Floats
    ) -> None:
        """Add each part's cost, times `scale`. `matrix` is [gold label, label], in padded rows."""
        stride = self.stride
        labels = theta[len(theta) - shape[0] * stride :]
        for site in range(shape[0]):
            row = (gold[site] & LABEL_MASK) * stride
            add_scaled(matrix[row : row + stride], scale, labels[site * stride :])

    @kernel
    def score_by_expected_cost(
        self, shape: Ints, mu: Floats, matrix: Floats, theta: Floats
    ) -> None:
        """Score each part that is not barred by minus its expected cost: Bayes' decision rule."""
        keep_only_bars(theta)
        for at in range(len(theta) - shape[0] * self.stride, len(theta), self.stride):
            add_combination(mu[at:], 1, self.n_labels, matrix, -1.0, theta[at : at + self.stride])

    @kernel
    def restrict(self, shape: Ints, known: Ints, theta: Floats) -> None:
        """Bar the parts that contradict an output whose unknown sites are -1."""
        labels = theta[len(theta) - shape[0] * self.stride :]
        for site in range(shape[0]):
            for label in range(self.n_labels if known[site] >= 0 else 0):
                if label != known[site] & LABEL_MASK:
                    labels[site * self.stride + label] = -math.inf


@inlined
def keep_only_bars(theta: Floats) -> None:
    """Set the score of each part that is not barred to 0."""
    barred = splat(-math.inf)
    for at in range(0, len(theta), LANES):
        store(theta, at, where_greater(load(theta, at), barred, splat(0.0), barred))


@inlined
def first_peak(scores: Floats) -> int:
    """The index of the highest score. Ties go to the lowest index."""
    best = 0
    for at in range(1, len(scores)):
        if scores[at] > scores[best]:
            best = at
    return best
