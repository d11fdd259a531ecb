"""The outputs that wait for a place in an n-best list, in a heap: O(log n) for each.

A candidate departs from an earlier output, its *parent*, by another *choice* at one *place*.
Of equal scores, the one that was offered first comes first.
"""

import math

from structlearn._arrays import Floats
from structlearn._kernels.compiling import inlined, kernel

_SIZE, _WANTED, _FLOOR, _N_OFFERED = range(4)
"""The header, which is entry 0. No score at or below the floor can still get a place."""
_SCORE, _TURN, _PARENT, _PLACE, _CHOICE, _ENTRY = range(6)


def heap_size(n_best: int) -> int:
    return _ENTRY * (2 * n_best + 2)


@inlined
def split_heap(work: Floats, n_best: int) -> tuple[Floats, Floats]:
    """A heap, and the rest."""
    return work[: _ENTRY * (2 * n_best + 2)], work[_ENTRY * (2 * n_best + 2) :]


@inlined
def reset(heap: Floats, wanted: int) -> None:
    """Empty it. At most `wanted` candidates will be taken."""
    heap[_SIZE], heap[_WANTED], heap[_N_OFFERED] = 0, wanted, 0
    heap[_FLOOR] = -math.inf if wanted else math.inf


@inlined
def is_empty(heap: Floats) -> bool:
    return heap[_SIZE] == 0 or heap[_WANTED] == 0


@inlined
def offer(heap: Floats, score: float, parent: int, place: int, choice: int) -> None:
    if score > heap[_FLOOR]:
        _push(heap, score, parent, place, choice)


@inlined
def take(heap: Floats) -> tuple[float, int, int, int]:
    """Remove the best candidate, and return its score, parent, place and choice."""
    best = heap[_ENTRY * _pop(heap) :]
    heap[_WANTED] -= 1
    return best[_SCORE], int(best[_PARENT]), int(best[_PLACE]), int(best[_CHOICE])


@kernel
def _push(heap: Floats, score: float, parent: int, place: int, choice: int) -> None:
    heap[_SIZE] += 1
    heap[_N_OFFERED] += 1
    at = int(heap[_SIZE])
    entry = heap[_ENTRY * at :]
    entry[_SCORE], entry[_TURN] = score, heap[_N_OFFERED]
    entry[_PARENT], entry[_PLACE], entry[_CHOICE] = parent, place, choice
    while at > 1 and _precedes(heap, at, at >> 1):
        _swap(heap, at, at >> 1)
        at >>= 1
    size, wanted = int(heap[_SIZE]), int(heap[_WANTED])
    if size >= 2 * wanted:  # Keep the better half. In order, it is a heap again.
        for _ in range(wanted):
            heap[_FLOOR] = heap[_ENTRY * _pop(heap) + _SCORE]
        for rank in range(wanted):
            _swap(heap, 1 + rank, size - rank)
        heap[_SIZE] = wanted


@kernel
def _pop(heap: Floats) -> int:
    """Move the best entry to just past the end, and return where that is."""
    end, at = int(heap[_SIZE]), 1
    _swap(heap, 1, end)
    heap[_SIZE] -= 1
    while 2 * at < end:
        child = 2 * at + (2 * at + 1 < end and _precedes(heap, 2 * at + 1, 2 * at))
        if not _precedes(heap, child, at):
            break
        _swap(heap, at, child)
        at = child
    return end


@inlined
def _precedes(heap: Floats, first: int, second: int) -> bool:
    lead = heap[_ENTRY * first + _SCORE] - heap[_ENTRY * second + _SCORE]
    return lead > 0 or (lead == 0 and heap[_ENTRY * first + _TURN] < heap[_ENTRY * second + _TURN])


@inlined
def _swap(heap: Floats, first: int, second: int) -> None:
    for field in range(_ENTRY):
        one, other = _ENTRY * first + field, _ENTRY * second + field
        heap[one], heap[other] = heap[other], heap[one]
