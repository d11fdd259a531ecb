"""How an output holds spans that nest: in two sites a token, as a label with a length above it.

The longest span that starts at a token is at that token's first site. Any other span starts where
its parent does, so it is the longest that ends at its last token, and is at that one's second site.
A site with no span has the outside label and the length 0.
"""

import numpy as np

from structlearn._arrays import Ints, Longs
from structlearn._kernels.compiling import inlined
from structlearn.data.codes import LABEL_BITS, LABEL_MASK

_LONGEST = (1 << 31 - LABEL_BITS) - 1
"""No model has room for such a span, so it may stand for any longer one."""


def with_lengths(labels: Ints, sites: Longs, lengths: Longs) -> Ints:
    """The codes of sites with these labels, of which some hold spans."""
    codes = labels.astype(np.int32)
    codes[sites] |= np.minimum(lengths, _LONGEST).astype(np.int32) << LABEL_BITS
    return codes


def spans_in(codes: Ints) -> tuple[Longs, Longs, Ints]:
    """Starts, stops and labels, by start and then longest first, counted over all the tokens."""
    sites = np.flatnonzero(codes >> LABEL_BITS > 0)
    lengths = codes[sites] >> LABEL_BITS
    starts = sites // 2 - sites % 2 * (lengths - 1)
    order = np.lexsort((-lengths, starts))
    return starts[order], (starts + lengths)[order], codes[sites[order]] & LABEL_MASK


@inlined
def span_at(output: Ints, site: int) -> tuple[int, int, int]:
    """The stop, the length and the label."""
    length = output[site] >> LABEL_BITS
    return (site >> 1) + (1 if site & 1 else length), length, output[site] & LABEL_MASK


@inlined
def write_span(output: Ints, start: int, stop: int, label: int) -> None:
    """The spans around it must have been written."""
    site = 2 * stop - 1 if output[2 * start] >> LABEL_BITS else 2 * start
    output[site] = label | (stop - start) << LABEL_BITS
