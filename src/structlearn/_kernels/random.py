"""Random numbers for kernels."""

import numpy as np

from structlearn._arrays import Floats
from structlearn._kernels.compiling import inlined
from structlearn._kernels.memory import scramble
from structlearn._kernels.records import Record


class Random(Record):
    """A counter, scrambled twice. It belongs to one thread."""

    state: int

    def __init__(self, rng: np.random.Generator) -> None:
        super().__init__(state=int(rng.integers(2**63)))


@inlined
def uniform(random: Random) -> float:
    """From 0 up to, but not including, 1."""
    random.state = (random.state + 0x2545_F491_4F6C_DD1D) & 0x3FFF_FFFF_FFFF_FFFF
    bits = scramble(scramble(random.state) ^ random.state)
    return (bits & (2**53 - 1)) / 2**53


@inlined
def draw(random: Random, masses: Floats) -> int:
    """An index, with a chance in proportion to its mass. It is 0 if no mass is positive."""
    total = 0.0
    for index in range(len(masses)):
        total += masses[index]
    rest, chosen = total * uniform(random), 0
    for index in range(len(masses)):
        if masses[index] > 0 and rest >= 0:
            chosen = index
            rest -= masses[index]
    return chosen
