"""Tied weights of which some are held at zero, such as transitions that were never seen."""

import numpy as np
from numpy.typing import NDArray

from structlearn._arrays import LANES, Floats
from structlearn._kernels.compiling import kernel
from structlearn._kernels.lanes import load, splat, store
from structlearn.linear.base import Term
from structlearn.linear.rows import Rows
from structlearn.linear.tied import TiedTable, TiedTerm


class MaskedTerm(TiedTerm):
    mask: Floats

    @kernel
    def add_transposed(self, example: int, delta: Floats, scale: float, target: Floats) -> None:
        for at in range(0, len(target), LANES):
            change = splat(scale) * load(self.mask, at) * load(delta, at)
            store(target, at, load(target, at) + change)


class MaskedTable(TiedTable):
    def __init__(self, group: str, present: NDArray[np.bool_], stride: int) -> None:
        super().__init__(group, (present.shape[0], present.shape[1]), stride)
        self._mask = self.from_matrix(present.astype(float))

    def bind(self, rows: Rows) -> Term:
        return MaskedTerm(mask=self._mask)
