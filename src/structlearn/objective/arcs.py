"""The probabilities of the arcs of dependency trees."""

import numpy as np
from numpy.typing import NDArray

from structlearn._arrays import Floats, Ints, Longs, starts_of
from structlearn._kernels.compiling import kernel
from structlearn.objective.dataset import Dataset, locate
from structlearn.objective.team import share_out
from structlearn.structures.tree.parts import head_and_label, rows_of
from structlearn.structures.workspace import Workspace

Tables = list[NDArray[np.float64]]


def arc_probabilities(
    data: Dataset, weights: Floats, n_jobs: int | None, outputs: Ints | None = None
) -> tuple[Tables, Tables]:
    """For each sentence, probabilities [word, head], and those of the outputs' labelled arcs."""
    starts, n_words = starts_of(data.n_sites * (data.n_sites + 1)), data.site_starts[-1]
    heads, chosen = np.zeros(starts[-1]), np.zeros(n_words)
    codes = np.zeros(n_words, np.int32) if outputs is None else outputs
    share_out(data, n_jobs, _write, data, weights, starts, heads, codes, chosen)
    sentences = list(enumerate(data.n_sites.tolist()))
    return (
        [heads[starts[i] : starts[i + 1]].reshape(n, n + 1) for i, n in sentences],
        [chosen[data.site_starts[i] :][:n] for i, n in sentences],
    )


@kernel
def _write(
    examples: Longs,
    space: Workspace,
    data: Dataset,
    weights: Floats,
    starts: Longs,
    heads: Floats,
    codes: Ints,
    chosen: Floats,
) -> None:
    for example in examples:
        if space.cancelled:
            return
        size = data.linear_map.scores(example, weights, 1.0, 0.0, space.theta)
        shape, first, end = locate(data, example)
        n, mu = end - first, space.delta[:size]
        data.structure.marginals(shape, space.theta[:size], mu, space.work)
        for word in range(n):
            row = heads[starts[example] + word * (n + 1) :]
            for head in range(n):
                row[0 if head == word else head + 1] = min(mu[word * n + head], 1.0)
            head, label = head_and_label(word, codes[first + word])
            part = rows_of(n, data.structure.stride, word, head)[0] + label
            chosen[first + word] = min(mu[part], 1.0)
