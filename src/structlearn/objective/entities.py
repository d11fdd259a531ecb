"""The entities in a chain's outputs, each with the probability that all of it is right."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from structlearn._arrays import Floats, Ints, Longs
from structlearn._kernels.compiling import kernel
from structlearn.objective.dataset import Dataset, locate
from structlearn.objective.team import Team
from structlearn.schemes import roles
from structlearn.structures.chain.log_space import log_forward
from structlearn.structures.chain.parts import ChainParts
from structlearn.structures.chain.runs import Joining, joins, run_probability
from structlearn.structures.workspace import Workspace

Entity = tuple[int, int, Any, float]


def find_entities(
    data: Dataset, weights: Floats, labels: Sequence[Any], outputs: Ints, n_jobs: int | None
) -> list[list[Entity]]:
    types, opens, closes = zip(*roles(labels), strict=True)
    numbers = {kind: number for number, kind in enumerate(types)} | {None: -1}
    kinds = list(map(numbers.__getitem__, types))
    joining = Joining(
        kinds=np.array(kinds, np.int32),
        opens=np.array(opens, np.int32),
        closes=np.array(closes, np.int32),
    )
    stops, chances = np.zeros(len(outputs), np.int64), np.zeros(len(outputs))
    with Team(data, np.flatnonzero(data.n_sites), n_jobs) as team:
        team.share_out(
            _mark_entities, data, data.structure, weights, joining, outputs, stops, chances
        )
    firsts = np.flatnonzero(stops)
    owners = np.searchsorted(data.site_starts, firsts, side="right") - 1
    columns = (
        owners,
        firsts - data.site_starts[owners],
        *(own[firsts] for own in (stops, outputs, chances)),
    )
    entities: list[list[Entity]] = [[] for _ in data.n_sites]
    for owner, start, stop, label, chance in zip(*(own.tolist() for own in columns), strict=True):
        entities[owner].append((start, stop, types[label], chance))
    return entities


@kernel
def _mark_entities(
    examples: Longs,
    space: Workspace,
    data: Dataset,
    chain: ChainParts,
    weights: Floats,
    joining: Joining,
    outputs: Ints,
    stops: Longs,
    chances: Floats,
) -> None:
    """Write where each entity stops, and its probability, at its first token."""
    for example in examples:
        if space.cancelled:
            return
        size = data.linear_map.scores(example, weights, 1.0, 0.0, space.theta)
        theta, mu, forward = space.theta[:size], space.delta[:size], space.work
        shape, first, end = locate(data, example)
        output, n_tokens, start = outputs[first:end], end - first, 0
        chain.marginals(shape, theta, mu, space.work)
        log_forward(chain, n_tokens, theta, space.spare[: chain.n_labels], forward)
        for stop in range(1, n_tokens + 1):
            if stop < n_tokens and joins(joining, output[stop - 1], output[stop]):
                continue
            run = (start, stop, joining.kinds[output[start]] + 0)
            if run[2] >= 0:
                stops[first + start] = stop
                chances[first + start] = run_probability(
                    chain, n_tokens, theta, mu, forward, joining, run, space.spare
                )
            start = stop
