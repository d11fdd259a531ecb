"""Where a chain's parts lie in theta."""

from structlearn._arrays import Floats, Longs
from structlearn._kernels.compiling import inlined
from structlearn.structures.axes import Named
from structlearn.structures.base import Structure

TRANSITIONS = "transitions"
BOUNDARIES = "boundaries"
START_AND_END = Named("(start)", "(end)")


class ChainParts(Structure):
    is_sequence = True
    pair_step: int
    """From one token's matrix of transitions to the next one's: 0 if they all share one."""

    def operations(self, n_sites: Longs) -> Longs:
        return n_sites * self.n_labels * self.stride


@inlined
def split_parts(
    chain: ChainParts, n_tokens: int, parts: Floats
) -> tuple[Floats, Floats, Floats, Floats]:
    """Views of transitions [previous, next], starts, ends, and labels [token, label]."""
    starts = (n_tokens - 1) * chain.pair_step if chain.pair_step else chain.n_labels * chain.stride
    ends = starts + chain.stride
    labels = ends + chain.stride
    return parts[:starts], parts[starts:ends], parts[ends:labels], parts[labels:]


@inlined
def into(chain: ChainParts, token: int) -> int:
    """Where the transitions from the token before to this one start."""
    return max(token - 1, 0) * chain.pair_step
