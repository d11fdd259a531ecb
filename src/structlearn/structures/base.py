"""What every structure provides."""

from typing import Any, ClassVar, NamedTuple

import numpy as np

from structlearn._kernels.arrays import Floats, Ints, Longs, padded
from structlearn._kernels.compiling import kernel
from structlearn._kernels.records import Record

LABELS = "labels"
"""The group of parts that has one row per site and one column per label."""


class Group(NamedTuple):
    """Parts of one kind, such as transitions: in theta, a matrix with padded rows."""

    blank: Floats
    """A row before any weight is added: 0 for a part, minus infinity for padding."""
    tied_rows: int | None = None
    """The number of rows if all examples have the same and share their weights directly."""


class Structure(Record):
    """A set of outputs, each of them a bag of parts, whose score is the sum of its parts' scores.

    An output is one integer per *site*, such as a token. In the kernels, `shape` describes one
    example, starting with its number of sites, which is at least 1. `theta` holds its part scores,
    group after group, and `mu` has the same layout. A barred part scores minus infinity.
    """

    name: ClassVar[str]
    n_labels: int
    stride: int

    def __init__(self, n_labels: int) -> None:
        super().__init__(n_labels=n_labels, stride=padded(n_labels))

    def arguments(self) -> dict[str, Any]:
        """What the constructor needs to make this structure again."""
        return {"n_labels": self.n_labels}

    def groups(self) -> dict[str, Group]:
        """The groups of parts, in their order in theta."""
        raise NotImplementedError

    def label_row(self) -> Floats:
        return np.where(np.arange(self.stride) < self.n_labels, 0.0, -np.inf)

    def shapes(self, n_sites: Longs) -> tuple[Ints, Longs]:
        """The shapes of all examples, end to end, and where each starts."""
        return n_sites.astype(np.int32), np.arange(len(n_sites) + 1, dtype=np.int64)

    def work_size(self, n_sites: int) -> int:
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
    def argmax(self, shape: Ints, theta: Floats, output: Ints, work: Floats) -> float:
        """Write the best output and return its score. Ties go to lower labels."""
        raise NotImplementedError

    @kernel
    def marginals(self, shape: Ints, theta: Floats, mu: Floats, work: Floats) -> float:
        """Write each part's expected count under p(y) = exp(score(y)) / Z, and return log Z."""
        raise NotImplementedError
