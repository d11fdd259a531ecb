"""Where a chain's parts lie in theta."""

from structlearn._kernels.arrays import Floats
from structlearn._kernels.compiling import inlined
from structlearn.structures.base import Structure


@inlined
def split_parts(chain: Structure, parts: Floats) -> tuple[Floats, Floats, Floats, Floats]:
    """Views of transitions [previous, next], starts, ends, and labels [token, label]."""
    starts = chain.n_labels * chain.stride
    ends = starts + chain.stride
    labels = ends + chain.stride
    return parts[:starts], parts[starts:ends], parts[ends:labels], parts[labels:]
