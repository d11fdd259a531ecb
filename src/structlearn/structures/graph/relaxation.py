"""The linear-programming relaxation over the local polytope, solved by SciPy's HiGHS."""

import functools
import math
from typing import Any

import numpy as np

from structlearn._arrays import Floats, Ints, Longs
from structlearn._importing import sparse
from structlearn._kernels.callbacks import call_back, callback_address, floats_at, ints_at
from structlearn._kernels.compiling import CallbackError, kernel
from structlearn._kernels.pauses import heeding_interrupts
from structlearn.errors import InputError
from structlearn.structures.base import Links, first_peak
from structlearn.structures.graph import Pairwise
from structlearn.structures.graph.parts import first_label_part
from structlearn.structures.graph.topology import IS_FOREST, N_EDGES, N_NODES

MAX_VARIABLES = 200_000
_QUICKLY_SOLVED = 5_000


class Relaxed(Pairwise):
    """Its `marginals` are the relaxation's optimum, a bound on the best score that may be
    fractional. Its `argmax` rounds them."""

    name = "relaxed_graph"
    solver: int
    own_address: int

    def __init__(self, n_labels: int, sharing: str = "directed") -> None:
        super().__init__(n_labels, sharing)
        self.fractional, self.solver, self.own_address = True, _SOLVER, id(self)

    def __reduce__(self) -> tuple[Any, ...]:
        return Relaxed, (self.n_labels, self.sharing)

    def arguments(self) -> dict[str, Any]:
        return {"n_labels": self.n_labels, "sharing": self.sharing}

    def shapes(self, n_sites: Longs, links: Links | None) -> tuple[Ints, Longs]:
        assert links is not None
        sizes = np.diff(links.starts) * self.n_labels**2
        if (too_large := sizes > MAX_VARIABLES).any():
            graph = too_large.argmax()
            raise InputError(
                f'graph {graph} is too large for inference="lp": it needs {sizes[graph]:,} '
                f'variables, and the limit is {MAX_VARIABLES:,}. Use "auto".'
            )
        return super().shapes(n_sites, links)

    def work_size(self, n_sites: int, n_best: int = 2, n_links: int = 0) -> int:
        return n_links * self.pair_stride + n_sites * self.stride

    def is_exact(self, operation: str, shapes: Ints, shape_starts: Longs) -> bool:
        tight = self.associative and self.n_labels <= 2
        return bool(tight or shapes[shape_starts[:-1] + IS_FOREST].all())

    @kernel
    def marginals(self, shape: Ints, theta: Floats, mu: Floats, work: Floats) -> float:
        value = call_back(
            self.solver, self.own_address, shape.ctypes.data, theta.ctypes.data, mu.ctypes.data
        )
        if math.isnan(value):
            raise CallbackError
        return value

    @kernel
    def argmax(self, shape: Ints, theta: Floats, output: Ints, work: Floats) -> float:
        self.marginals(shape, theta, work, work)
        for node in range(shape[0]):
            shares = work[first_label_part(self, shape) + node * self.stride :]
            output[node] = first_peak(shares[: self.n_labels])
        self.settle(shape, theta, True, output, work)
        return self.add_parts(shape, output, theta, 0.0, theta)


def _solve(graph: Relaxed, shape_address: int, theta_address: int, mu_address: int) -> float:
    from scipy.optimize import linprog  # Slow to import, and prediction seldom needs it.

    header = ints_at(shape_address, IS_FOREST + 1)
    n_nodes, n_edges, n_labels = int(header[N_NODES]), int(header[N_EDGES]), graph.n_labels
    node_at = ints_at(shape_address, len(header) + 2 * n_edges)[len(header) :]
    size = graph.work_size(n_nodes, n_links=n_edges)
    theta, mu = floats_at(theta_address, size), floats_at(mu_address, size)

    # One variable for each edge's each pair of labels, then for each node's each label.
    pairs = np.arange(n_edges)[:, None] * graph.pair_stride + graph.pair_parts
    labels = (
        n_edges * graph.pair_stride
        + np.arange(n_nodes)[:, None] * graph.stride
        + np.arange(n_labels)
    )
    parts = np.append(np.where(graph.pair_parts >= 0, pairs, -1), labels)
    scores = np.where(parts >= 0, theta[parts], 0.0)
    allowed = scores > -np.inf
    constraints, totals = _local_polytope(node_at, n_nodes, n_labels)
    bounds = np.column_stack((np.zeros(len(parts)), allowed))
    scores = np.where(allowed, scores, 0)
    # The solver's tolerances are absolute, so it would take small scores for ties.
    unit = np.median(np.abs(scores[scores != 0])) if scores.any() else 1.0
    unit = max(unit, np.abs(scores).max() / 1e12)
    solve = functools.partial(linprog, -scores / unit, A_eq=constraints, b_eq=totals, bounds=bounds)
    result = solve() if len(parts) < _QUICKLY_SOLVED else heeding_interrupts(solve)
    if not result.success:
        raise InputError(f"the LP relaxation was not solved: {result.message}")
    mu[:] = np.bincount(parts[parts >= 0], result.x[parts >= 0], size)
    return -float(result.fun * unit)


def _local_polytope(node_at: Ints, n_nodes: int, n_labels: int) -> tuple[Any, Floats]:
    """An edge's shares sum to those of the node at each end, and a node's sum to 1."""
    one, eye, n_ends = np.ones((1, n_labels)), sparse.eye(n_labels), len(node_at)
    to_ends = sparse.vstack([sparse.kron(eye, one), sparse.kron(one, eye)])
    node_of_end = sparse.csr_array(
        (np.ones(n_ends), (np.arange(n_ends), node_at)), (n_ends, n_nodes)
    )
    agreement = [sparse.kron(sparse.eye(n_ends // 2), to_ends), -sparse.kron(node_of_end, eye)]
    matrix = sparse.bmat([agreement, [None, sparse.kron(sparse.eye(n_nodes), one)]])
    return matrix, np.append(np.zeros(n_ends * n_labels), np.ones(n_nodes))


_SOLVER = callback_address(_solve)
