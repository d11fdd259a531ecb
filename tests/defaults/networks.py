"""Simulated graphs, each as a `Graph` and its labels."""

import numpy as np

from structlearn import Graph
from structlearn.graphs import grid_edges


def halves(count, seed):
    rng, labels = np.random.default_rng(seed), np.tile(np.repeat([0, 1], 6), 10)
    edges = grid_edges((10, 12))[0]
    nodes = np.eye(2)[labels] + 1.5 * rng.normal(size=(count, 120, 2))
    return [Graph(own, edges) for own in nodes], [labels] * count


def blobs(count, seed, side=40):
    """A disc that covers about 3% of the cells, and is fainter than the noise."""
    rng, edges = np.random.default_rng(seed), grid_edges((side, side))[0]
    cells = np.indices((side, side)).reshape(2, -1).T
    centres = rng.uniform(2, side - 2, (count, 2))
    y = [(np.linalg.norm(cells - centre, axis=1) < 4.2).astype(int) for centre in centres]
    return [Graph((own + 1.5 * rng.normal(size=side**2))[:, None], edges) for own in y], y


def communities(n_nodes, seed, n_labels=4, alike=0.85):
    """Most edges join nodes of one label or, with a low `alike`, of two."""
    rng = np.random.default_rng(seed)
    labels = rng.integers(n_labels, size=n_nodes)
    pairs = np.unique(np.sort(rng.integers(n_nodes, size=(12 * n_nodes, 2))), axis=0)
    chances = np.where(
        labels[pairs[:, 0]] == labels[pairs[:, 1]], alike, (1 - alike) / (n_labels - 1)
    )
    edges = pairs[(rng.random(len(pairs)) < chances) & (pairs[:, 0] < pairs[:, 1])]
    return Graph(np.eye(n_labels)[labels] + rng.normal(size=(n_nodes, n_labels)), edges), labels
