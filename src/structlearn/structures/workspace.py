"""The memory that one thread reuses for every example."""

import numpy as np

from structlearn._arrays import Floats, Ints, aligned_zeros
from structlearn._kernels.records import Record
from structlearn.structures.base import Structure


class Workspace(Record):
    theta: Floats
    delta: Floats
    """Laid out like theta: marginals, or the gradient of a loss."""
    spare: Floats
    scratch: Floats
    """Two more of the same layout. Memory that is never touched costs nothing."""
    work: Floats
    output: Ints
    scores: Floats
    """With `output`, room for the two best outputs."""
    other_output: Ints
    n_parts: int
    """How much of theta and delta the current example fills."""
    flat: int
    """Set by a loss when delta is all zeros, so that an update can be skipped."""
    cancelled: int
    """Set by another thread, and checked between examples."""

    def __init__(
        self, structure: Structure, max_sites: int, max_parts: int, max_links: int, n_best: int
    ) -> None:
        super().__init__(
            theta=aligned_zeros(max_parts),
            delta=aligned_zeros(max_parts),
            work=aligned_zeros(structure.work_size(max_sites, n_best, max_links)),
            spare=aligned_zeros(max_parts),
            scratch=aligned_zeros(max_parts),
            output=np.zeros(2 * max_sites, np.int32),
            scores=np.zeros(2),
            other_output=np.zeros(max_sites, np.int32),
        )
