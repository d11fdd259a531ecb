"""Cuts a stream of examples into batches that fit in memory."""

import itertools
from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

T = TypeVar("T")

SITES_AT_ONCE = 100_000
"""Enough that the work on a batch far outweighs that of adding up its gradient."""
EXAMPLES_AT_ONCE = 20_000


def in_groups(examples: Iterable[T], length: Callable[[T], int]) -> Iterator[list[T]]:
    """`length` gives an example's number of sites. A group with none at all is left out."""
    rest = iter(examples)
    while True:
        group, n_sites = [], 0
        for example in itertools.islice(rest, EXAMPLES_AT_ONCE):
            group.append(example)
            if (n_sites := n_sites + length(example)) >= SITES_AT_ONCE:
                break
        if not group:
            return
        if n_sites:
            yield group
