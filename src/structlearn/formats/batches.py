"""Cuts a stream of examples into batches that fit in memory."""

import itertools
from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

T = TypeVar("T")

SITES_AT_ONCE = 100_000
"""Enough that the work on a batch far outweighs that of adding up its gradient."""
EXAMPLES_AT_ONCE = 20_000


def in_groups(examples: Iterable[T], length: Callable[[T], int]) -> Iterator[list[T]]:
    """`length` gives an example's number of sites. A group with none at all is left out.

    A few examples at the end join the group before, as checks on so few would mislead.
    """
    rest = iter(examples)
    ahead: list[T] = []
    while True:
        group, n_sites = [], 0
        unread = iter(ahead)
        for example in itertools.islice(itertools.chain(unread, rest), EXAMPLES_AT_ONCE):
            group.append(example)
            if (n_sites := n_sites + length(example)) >= SITES_AT_ONCE:
                break
        ahead, few = list(unread), max(len(group) // 4, 1)
        ahead += itertools.islice(rest, max(few - len(ahead), 0))
        is_last = len(ahead) < few
        if is_last:
            group += ahead
        if any(map(length, group)):
            yield group
        if is_last:
            return
