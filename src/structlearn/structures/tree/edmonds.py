"""The best tree with one root, whose arcs may cross: Chu, Liu and Edmonds, in O(words^2)."""

import math

from structlearn._arrays import Floats
from structlearn._kernels.compiling import inlined


@inlined
def best_spanning(n: int, scores: Floats, heads: Floats, work: Floats) -> float:
    """Write each word's head, the word itself for the root, and return the tree's score.

    A node is a word or a contracted cycle. It takes the root as its head only if it can take no
    word, as it would if arcs from the root had a huge penalty. So the tree has the fewest roots.
    """
    width = n + 1  # The last column is the root's.
    gains, entries = work, work[2 * n * width :]
    rest = work[4 * n * width :]
    chosen, cycle_of, outermost = rest, rest[2 * n :], rest[4 * n :]
    for word in range(n):
        for head in range(n):
            gains[word * width + head] = scores[word * n + head]
        gains[word * width + n], outermost[word] = scores[word * n + word], word
    node, n_nodes = 0, n
    while node < n_nodes:
        row, head, best = gains[node * width :], n, -math.inf
        for word in range(n):
            if row[word] > best and outermost[word] != node:
                head, best = word, row[word]
        chosen[node], cycle_of[node] = head, -1
        if head < n:
            for column in range(width):
                row[column] -= best
            above = int(outermost[head])
            while above < node and chosen[above] < n:
                above = int(outermost[int(chosen[above])])
            if above == node:
                _contract(n, node, n_nodes, gains, entries, rest)
                n_nodes += 1
        node += 1
    # The member through which a cycle is entered gives up its own head.
    for node in range(n_nodes - 1, -1, -1):
        cycle = int(cycle_of[node])
        if cycle >= 0 and entries[cycle * width + int(chosen[cycle])] == node:
            chosen[node] = chosen[cycle]
    score, n_roots = 0.0, 0
    for word in range(n):
        heads[word] = word if chosen[word] == n else chosen[word]
        n_roots += chosen[word] == n
        score += scores[word * n + int(heads[word])]
    return score if n_roots == 1 else -math.inf


@inlined
def _contract(n: int, start: int, cycle: int, gains: Floats, entries: Floats, rest: Floats) -> None:
    """Make a node of the cycle through `start`, noting where each head would best enter it."""
    width, chosen, cycle_of, outermost = n + 1, rest, rest[2 * n :], rest[4 * n :]
    member = start
    while cycle_of[member] < 0:
        cycle_of[member] = cycle
        for head in range(width):
            if member == start or gains[member * width + head] > gains[cycle * width + head]:
                gains[cycle * width + head] = gains[member * width + head]
                entries[cycle * width + head] = member
        member = int(outermost[int(chosen[member])])
    for word in range(n):
        if outermost[word] <= start and cycle_of[int(outermost[word])] == cycle:
            outermost[word] = cycle
