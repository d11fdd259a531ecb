"""The entities in a sequence's labels, each with the probability that all of it is right."""

import bisect
import functools
import itertools
import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from structlearn._arrays import Floats, Ints, Longs, aligned_copy
from structlearn._kernels.compiling import inlined, kernel
from structlearn._kernels.pauses import EXP, pause
from structlearn._kernels.records import Record
from structlearn.objective.dataset import Dataset, locate
from structlearn.objective.team import share_out
from structlearn.schemes import roles
from structlearn.structures.base import Structure
from structlearn.structures.chain import Chain
from structlearn.structures.chain.log_space import log_forward, softmax
from structlearn.structures.chain.parts import ChainParts, into, split_parts
from structlearn.structures.chain.varying import VaryingChain
from structlearn.structures.workspace import Workspace

Entity = tuple[int, int, Any, float]


def find_entities(
    data: Dataset, weights: Floats, labels: Sequence[Any], outputs: Ints, n_jobs: int | None
) -> list[list[Entity]]:
    types, finder = _finder_for(*labels)
    stops, chances = np.zeros(len(outputs), np.int64), np.zeros(len(outputs))
    # A subclass of a chain may score more than neighbouring labels, so only the exact types pass.
    find = finder.in_chains if type(data.structure) in (Chain, VaryingChain) else finder.by_barring
    share_out(data, n_jobs, find, data, data.structure, weights, outputs, stops, chances)
    (firsts,), starts = stops.nonzero(), data.site_starts.tolist()
    entities: list[list[Entity]] = [[] for _ in starts[1:]]
    for first in firsts.tolist():
        owner, kind = bisect.bisect(starts, first) - 1, types[outputs.item(first)]
        entities[owner].append(
            (first - starts[owner], stops.item(first), kind, chances.item(first))
        )
    return entities


@functools.lru_cache(16, typed=True)
def _finder_for(*labels: Any) -> tuple[tuple[Any, ...], "_Finder"]:
    types, opens, closes = zip(*roles(labels), strict=True)
    numbers = {kind: number for number, kind in enumerate(types)} | {None: -1}
    return types, _Finder(
        kinds=np.array([numbers[kind] for kind in types], np.int32),
        opens=np.array(opens, np.int32),
        closes=np.array(closes, np.int32),
    )


class _Finder(Record):
    """Writes where each entity of `outputs` stops, and its probability, at its first token.

    Two labels of one kind join into an entity, unless the first closes or the second opens.
    """

    kinds: Ints
    """-1 for a label outside all entities."""
    opens: Ints
    closes: Ints

    def by_barring(
        self,
        examples: Longs,
        space: Workspace,
        data: Dataset,
        structure: Structure,
        weights: Floats,
        outputs: Ints,
        stops: Longs,
        chances: Floats,
    ) -> None:
        """For any structure with a label at each token.

        An entity is a stretch that joins up, less the cases in which a neighbour joins it too. By
        inclusion and exclusion, that takes up to four partition functions.
        """
        kinds, opens, closes = self.kinds, self.opens > 0, self.closes > 0

        def log_mass(shape: Ints, theta: Floats, start: int, stop: int, kind: int) -> float:
            """Of the outputs in which these tokens all join, as that kind."""
            if start < 0 or stop > shape[0]:
                return -math.inf
            barred = aligned_copy(theta)
            rows = barred[-shape[0] * structure.stride :].reshape(shape[0], -1)[start:stop]
            others, opening, closing = (
                np.flatnonzero(np.repeat(x, structure.sublabels))
                for x in (kinds != kind, opens, closes)
            )
            rows[:, others] = rows[1:, opening] = rows[:-1, closing] = -math.inf
            return structure.marginals(shape, barred, space.delta[: len(theta)], space.work)

        for example in examples:
            size = data.linear_map.scores(example, weights, 1.0, 0.0, space.theta)
            theta, (first, end) = space.theta[:size], data.site_starts[example : example + 2]
            shape = data.shapes[slice(*data.shape_starts[example : example + 2])]
            left, right = outputs[first : end - 1], outputs[first + 1 : end]
            cuts = np.flatnonzero((kinds[left] != kinds[right]) | closes[left] | opens[right]) + 1
            log_partition = structure.marginals(shape, theta, space.delta[:size], space.work)
            for start, stop in itertools.pairwise([0, *cuts, end - first]):
                if space.cancelled:
                    return
                if (kind := kinds[outputs[first + start]]) >= 0:
                    stretches = itertools.product((start, start - 1), (stop, stop + 1))
                    masses = np.array([log_mass(shape, theta, *ends, kind) for ends in stretches])
                    chance = np.exp(masses - log_partition) @ (1, -1, -1, 1)
                    stops[first + start] = stop
                    chances[first + start] = np.clip(chance, 0, 1)

    @kernel
    def in_chains(
        self,
        examples: Longs,
        space: Workspace,
        data: Dataset,
        chain: ChainParts,
        weights: Floats,
        outputs: Ints,
        stops: Longs,
        chances: Floats,
    ) -> None:
        """For a first-order chain, where one forward pass serves all the entities."""
        for example in examples:
            if space.cancelled:
                return
            size = data.linear_map.scores(example, weights, 1.0, 0.0, space.theta)
            theta, mu = space.theta[:size], space.delta[:size]
            shape, first, end = locate(data, example)
            output, n_tokens, start = outputs[first:end], end - first, 0
            chain.marginals(shape, theta, mu, space.work)
            log_forward(chain, n_tokens, theta, space.spare[: chain.n_labels], space.work)
            for stop in range(1, n_tokens + 1):
                if stop < n_tokens and _joins(self, output[stop - 1], output[stop]):
                    continue
                run = (start, stop, self.kinds[output[start]] + 0)
                if run[2] >= 0:
                    stops[first + start] = stop
                    chances[first + start] = _run_probability(self, chain, n_tokens, run, space)
                start = stop


@inlined
def _joins(finder: _Finder, previous: int, label: int) -> bool:
    same = finder.kinds[previous] == finder.kinds[label] and finder.kinds[label] >= 0
    return same and finder.closes[previous] + finder.opens[label] == 0


@inlined
def _run_probability(
    finder: _Finder, chain: ChainParts, n_tokens: int, run: tuple[int, int, int], space: Workspace
) -> float:
    """Of the labellings in which tokens `start` to `stop` join, and neither neighbour joins them.

    Read backwards the chain is Markov too, so the marginals at `stop` are carried back to before
    `start`, losing the paths that break the run. `space.work` is what `log_forward` wrote.
    """
    (start, stop, kind), n_labels, stride = run, chain.n_labels, chain.stride
    transitions, forward = split_parts(chain, n_tokens, space.theta)[0], space.work
    last = min(stop, n_tokens - 1)
    marginals = split_parts(chain, n_tokens, space.delta)[3][last * stride :]
    shares, mass, earlier = space.spare[:n_labels], space.spare[stride:], space.spare[2 * stride :]
    for label in range(n_labels):
        mass[label] = marginals[label] if stop < n_tokens or finder.kinds[label] == kind else 0.0
    for token in range(last, max(start - 1, 0), -1):
        pause(token, EXP * n_labels * stride)
        for previous in range(n_labels):
            earlier[previous] = 0.0
        for label in range(n_labels):
            if mass[label] == 0:
                continue
            pairs = transitions[into(chain, token) + label :]
            softmax(forward[(token - 1) * stride :], pairs, stride, shares)
            for previous in range(n_labels):
                fits = token == start or finder.kinds[previous] == kind
                if fits and _joins(finder, previous, label) == (start < token < stop):
                    earlier[previous] += mass[label] * shares[previous]
        mass, earlier = earlier, mass
    probability = 0.0
    for label in range(n_labels):
        probability += mass[label]
    return min(probability, 1.0)
